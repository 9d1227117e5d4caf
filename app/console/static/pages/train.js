import { get, path, send } from "../api.js";
import { checkbox, field, form, NAME, select, submit } from "../controls.js";
import { fill, h } from "../dom.js";
import { ALGORITHMS, plural } from "../format.js";
import { go, to } from "../navigation.js";
import { card, heading, notes } from "../panels.js";
import { giveaway } from "./profile.js";
import { usable } from "./reading.js";

// What each algorithm is good for, and the settings that the form offers.
const OFFERS = {
  auto: ["Tries several algorithms, and keeps the best or a blend of them.", []],
  logistic: ["Strong on text, with a weight for every word.", ["lambda", "alpha"]],
  naive_bayes: ["The quickest, and good with few examples.", ["smoothing", "distribution"]],
  tree: ["Rules that a person can read and follow.", ["cp", "max_depth", "min_leaf"]],
  forest: ["Many trees that vote. Needs little tuning.", ["trees", "mtry", "min_leaf"]],
  boosting: ["Often the most accurate on tables.", ["trees", "learning_rate", "leaves"]],
};

const VALIDATION = [
  ["", "Automatic"],
  ["cv", "Cross-validation"],
  ["holdout", "Hold some rows out"],
  ["none", "None"],
];

export async function train(name, model = name) {
  const corpus = await get(path`corpora/${name}`);
  const names = usable(corpus).map((column) => column.name);
  const giveaways = names.length > 1 ? (await get(path`corpora/${name}/profile`)).giveaways : [];
  const hasText = usable(corpus).some(({ kind }) => kind === "text");
  const offered = hasText && (await get("encoders"));
  const settings = h("div.fields");
  const offerSettings = ({ target }) =>
    fill(
      settings,
      OFFERS[target.value][1].map((key) =>
        field(key, h("input", { name: key, placeholder: "Automatic" })),
      ),
    );
  const choice = ([value, [about]]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name: "algorithm", value, checked: value === "auto" }),
      h("strong", ALGORITHMS[value]),
      h("span.quiet", about),
    );
  const start = async (values) => {
    const job = await send("POST", "jobs", { corpus: name, ...specOf(values, names) });
    go(to`jobs/${job.id}`);
  };
  const content = [
    h(
      "div.fields",
      field(
        "Model name",
        h("input", { name: "model", value: model, ...NAME }),
        "A name in use gets a new version.",
      ),
    ),
    h(
      "fieldset",
      h("legend", "Algorithm"),
      h("div.choices", { onchange: offerSettings }, Object.entries(OFFERS).map(choice)),
    ),
    offered && offered.encoders.length > 0 && embeddings(offered),
    names.length > 1 &&
      h(
        "fieldset",
        h("legend", "Columns to learn from"),
        notes(giveaways.map(giveaway)) ||
          h("p.quiet", "Leave out any that will not be known when you predict."),
        h(
          "div.checks",
          names.map((value) => checkbox(value, { name: "columns", value, checked: true })),
        ),
      ),
    h(
      "details",
      h("summary", "Settings"),
      h(
        "div.stack",
        h(
          "p.quiet",
          "An empty setting is tuned or takes its default. Several values, with commas between them, are all tried.",
        ),
        settings,
        h(
          "div.fields",
          field("Validation", select(VALIDATION, "", { name: "method" })),
          field(
            "Folds",
            h("input", { name: "folds", type: "number", min: 2, placeholder: "Automatic" }),
          ),
        ),
        checkbox("Draw a learning curve, to see whether more rows would help", {
          name: "learning_curve",
        }),
        checkbox("Give rare classes as much weight as common ones", { name: "balanced" }),
      ),
    ),
  ];
  return [
    heading("Train a model", {
      above: [
        ["Corpora", to`corpora`],
        [name, to`corpora/${name}`],
      ],
      about: `On ${plural(corpus.rows, "labelled row")} in ${plural(Object.keys(corpus.classes).length, "class", "classes")}.`,
    }),
    card(null, null, form(start, content, submit("Start training"))),
  ];
}

const embeddings = ({ installed, encoders }) =>
  h(
    "fieldset",
    h("legend", "Meaning"),
    checkbox("Add pretrained embeddings", { name: "embeddings", disabled: !installed }),
    h(
      "p.quiet",
      installed
        ? "They know that different words can mean the same, which helps most with short texts and few labels. Training takes longer, and a prediction takes milliseconds."
        : "This server needs Sortal's extra “embeddings” for them.",
    ),
    encoders.length > 1 &&
      h("div.inline", field("Encoder", select(encoders, encoders[0], { name: "encoder" }))),
  );

/** Only what was chosen is sent, so that the service decides the rest. */
function specOf(values, names) {
  const given = (key, read = (text) => text) =>
    values.get(key)?.trim() ? read(values.get(key)) : undefined;
  const algorithm = values.get("algorithm");
  const columns = values.getAll("columns");
  return {
    model: values.get("model"),
    algorithm,
    columns: names.length > 1 && columns.length < names.length ? columns : undefined,
    params: Object.fromEntries(OFFERS[algorithm][1].map((key) => [key, given(key, valueOrGrid)])),
    text: given("embeddings", () => ({ embeddings: values.get("encoder") ?? true })),
    validation: {
      method: given("method"),
      folds: given("folds", Number),
      learning_curve: given("learning_curve", Boolean),
    },
    class_weight: given("balanced", () => "balanced"),
  };
}

function valueOrGrid(text) {
  const values = text
    .split(",")
    .map((word) => word.trim())
    .filter(Boolean)
    .map((word) => (Number.isFinite(+word) ? +word : word));
  return values.length === 1 ? values[0] : values;
}
