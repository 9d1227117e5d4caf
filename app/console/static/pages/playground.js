// Try a model on one input, see why it answered as it did, and copy the call.

import { get, path, send } from "../api.js";
import { bars, directed } from "../charts/bars.js";
import { legend, palette } from "../charts/colours.js";
import { highlighted } from "../charts/highlight.js";
import { button, chooser, copyable, field, form, submit } from "../controls.js";
import { fill, h } from "../dom.js";
import { brief, percent, signed } from "../format.js";
import { versionRoute } from "../navigation.js";
import { card, columns, empty, notes } from "../panels.js";
import { can } from "../session.js";
import { curl, python } from "../snippets.js";
import { versionOptions } from "./versions.js";

export function playground(model, first = model.aliases.production) {
  if (!can("predict"))
    return empty("This key cannot predict", "Sign in with a key that has the scope predict.");
  const typed = new Map(); // kept from one version to the next
  const view = async (number) => {
    const version = await get(versionRoute({ model: model.name, version: number }));
    return trial(version, typed, version.version === model.aliases.production);
  };
  return chooser("Version", versionOptions(model), view, first);
}

function trial(version, typed, isProduction) {
  const route = path`models/${version.model}/predict`;
  const result = h("div.stack", { "aria-live": "polite" });
  const controls = new Map(version.columns.map((column) => [column, control(column, typed)]));

  async function predict() {
    const body = {
      inputs: [inputOf(controls)],
      ...(!isProduction && { version: version.version }),
    };
    const { predictions } = await send("POST", route, { ...body, explain: true });
    const calls = { curl, Python: python };
    fill(
      result,
      notes(predictions[0].warnings ?? []),
      columns(posteriors(version, predictions[0]), reasons(predictions[0].explanation, controls)),
      card(
        "The same call from your code",
        "Set SORTAL_API_KEY to a key with the scope predict.",
        chooser("Language", Object.keys(calls), (name) =>
          copyable(calls[name](version.model, body)),
        ),
      ),
    );
  }

  async function fillFromCorpus() {
    const rows = (offset) => get(path`corpora/${version.corpus}/rows`, { limit: 1, offset });
    const { items } = await rows(Math.floor(Math.random() * (await rows(0)).total));
    for (const [{ name }, element] of controls)
      typed.set(name, (element.value = items[0]?.values[name] ?? ""));
    entry.requestSubmit();
  }

  const fields = (wanted) =>
    [...controls]
      .filter(([{ kind }]) => (kind === "text") === wanted)
      .map(([{ name }, element]) => field(name, element));
  const actions = submit("Predict");
  if (version.corpus) actions.append(button("Use a row of the corpus", fillFromCorpus));
  const entry = form(predict, fields(true), h("div.fields.compact", fields(false)), actions);
  return [card(null, null, entry), result];
}

function control({ name, kind }, typed) {
  const oninput = ({ target }) => typed.set(name, target.value);
  const onkeydown = ({ key, ctrlKey, metaKey, target }) =>
    key === "Enter" && (ctrlKey || metaKey) && target.form.requestSubmit();
  const element =
    kind === "text"
      ? h("textarea", {
          rows: 3,
          dir: "auto",
          placeholder: "Type or paste a document",
          oninput,
          onkeydown,
        })
      : h("input", { placeholder: kind, oninput });
  return Object.assign(element, { value: typed.get(name) ?? "" });
}

/** An empty field is a missing value. What is not plainly a number is left for the service to read. */
function inputOf(controls) {
  const values = Array.from(controls, ([{ name, kind }, { value }]) => {
    if (kind === "text") return [name, value];
    return [
      name,
      !value.trim() ? null : kind === "number" && Number.isFinite(+value) ? +value : value,
    ];
  });
  const [[{ kind }]] = controls;
  return values.length === 1 && kind === "text" ? values[0][1] : Object.fromEntries(values);
}

function posteriors({ classes }, { label, confidence, probabilities }) {
  const colourOf = palette(classes);
  const entries = Object.entries(probabilities)
    .sort(([, a], [, b]) => b - a)
    .map(([name, value]) => ({ name, value, text: percent(value), colour: colourOf(name) }));
  return card(
    "Answer",
    null,
    h("p.answer", h("strong", h("bdi", label)), h("span.quiet", ` ${percent(confidence)}`)),
    bars(entries, { full: 1, shown: 8 }),
  );
}

function reasons({ label, contributions, parts, rules, scale }, controls) {
  const texts = [...controls].filter(([{ kind }, { value }]) => kind === "text" && value);
  const termsOf = (name) =>
    contributions.filter(({ column, term }) => column === name && term != null);
  const cause = ({ column, term, value, absent_terms, embedding }) => {
    if (embedding) return `(embedding of ${column})`;
    if (absent_terms) return "(words it lacks)";
    return term ?? `${column} = ${value == null ? "missing" : brief(value)}`;
  };
  const totals = Object.entries(parts ?? {})
    .filter(([, amount]) => amount)
    .map(([name, amount]) => `${name} ${signed(amount)}`);
  const bar = (part) => ({
    name: cause(part),
    value: part.contribution,
    text: signed(part.contribution),
    colour: directed(part.contribution),
  });
  return card(
    "Why",
    `What each part adds to the answer's ${scale.replace("_", " ")}.`,
    texts.map(([{ name }, { value }]) => highlighted(value, termsOf(name))),
    bars(contributions.filter(({ contribution }) => contribution).map(bar), { shown: 6 }),
    totals.length > 0 && h("p", `In all: ${totals.join(", ")}.`),
    legend([
      { name: `For ${label}`, colour: directed(1) },
      { name: "Against", colour: directed(-1) },
    ]),
    rules?.length > 0 &&
      h(
        "details",
        h("summary", "Its way down the tree"),
        h(
          "ol.rules",
          rules.map((rule) => h("li", rule)),
        ),
      ),
  );
}
