// Scoring a file or a corpus, and what came of it.

import { address, corpusNames, path, send } from "../api.js";
import { checkbox, chooser, dropZone, field, form, select, submit } from "../controls.js";
import { h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { go, to } from "../navigation.js";
import { card, empty } from "../panels.js";
import { can } from "../session.js";
import { className, table } from "../tables.js";
import { filled, readingOptions } from "./reading.js";
import { versionOptions } from "./versions.js";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };
const CORPUS_ROWS = [
  ["unlabelled", "The unlabelled ones"],
  ["all", "All"],
];

export async function scoring(model) {
  if (!can("write"))
    return empty("This key cannot score rows", "Sign in with a key that has the scope write.");
  const corpora = (await corpusNames()).map((name) => [name, `The corpus ${name}`]);
  const view = (corpus) => (corpus ? corpusForm(model, corpus) : fileForm(model));
  return card(null, null, chooser("Rows from", [["", "A file"], ...corpora], view, ""));
}

async function start({ name }, body) {
  const job = await send("POST", path`models/${name}/score`, body);
  go(to`jobs/${job.id}`);
}

const fileForm = (model) =>
  form(
    (values) => start(model, filled(values)),
    dropZone(
      "With the columns that the model was trained on. Each row comes back with its answer.",
    ),
    h("div.fields", settings(model)),
    randomSample(),
    readingOptions(),
    submit("Score the file"),
  );

const corpusForm = (model, corpus) =>
  form(
    (values) =>
      start(model, {
        corpus,
        rows: values.get("rows"),
        version: Number(values.get("version")),
        min_confidence: Number(values.get("min_confidence")) || undefined,
        group_column: values.get("group_column") || undefined,
        random_sample: values.has("random_sample"),
      }),
    h(
      "div.fields",
      field("Rows", select(CORPUS_ROWS, "unlabelled", { name: "rows" })),
      settings(model),
    ),
    randomSample(),
    submit("Score the corpus"),
  );

const randomSample = () =>
  checkbox("The training rows were drawn at random from the same source, which narrows the shares", {
    name: "random_sample",
  });

function settings(model) {
  const least = h("input", {
    name: "min_confidence",
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    placeholder: "None",
  });
  return [
    field("Version", select(versionOptions(model), model.aliases.production, { name: "version" })),
    field("Least confidence", least, "From 0 to 1. Rows below it get no label."),
    field(
      "Group by",
      h("input", { name: "group_column", placeholder: "None" }),
      "A column. Each of its values gets class shares too.",
    ),
  ];
}

export function scores({ id, version, spec, result }) {
  const { rows, failed, abstained, shares, groups } = result;
  const parts = [result, ...(groups ?? [])];
  const options = parts.map((part, index) => [
    index,
    index ? `${spec.group_column} = ${part.group || "(missing)"}` : "All rows",
  ]);
  const download = ([format, title], index) =>
    h(
      index ? "a.button" : "a.button.primary",
      { href: address(path`jobs/${id}/result`, { format }) },
      index ? title : `Download ${title}`,
    );
  return [
    h(
      "div.row.apart",
      h(
        "p",
        `Version ${version} scored ${plural(rows - failed, "row")}.`,
        failed > 0 && ` ${count(failed)} could not be scored, and the column error says why.`,
        abstained > 0 && ` It was too unsure to label ${count(abstained)}.`,
      ),
      h("div.row", Object.entries(FORMATS).map(download)),
    ),
    shares &&
      h(
        "p.quiet",
        "A count of predictions is biased by the model's errors. The corrected share allows for them.",
      ),
    chooser("Group", options, (index) => sharesTable(parts[index])),
  ];
}

const sharesTable = ({ predicted, shares }) =>
  table(
    Object.keys(predicted).sort((a, b) => predicted[b] - predicted[a]),
    [
      ["Class", className, "name"],
      ["Predicted", (name) => count(predicted[name]), "number"],
      shares && ["Corrected share", (name) => percent(shares[name].share), "number"],
      shares && [
        "95% interval",
        (name) => shares[name].interval.map(percent).join(" to "),
        "number",
      ],
    ],
    "tall",
  );
