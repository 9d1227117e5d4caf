// Scoring a file, and what came of it.

import { address, path, send } from "../api.js";
import { bars } from "../charts/bars.js";
import { palette } from "../charts/colours.js";
import { dropZone, field, form, select, submit } from "../controls.js";
import { h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { go, to } from "../navigation.js";
import { card, empty } from "../panels.js";
import { can } from "../session.js";
import { filled, readingOptions } from "./reading.js";
import { versionOptions } from "./versions.js";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };

export function scoring(model) {
  if (!can("write"))
    return empty("This key cannot score files", "Sign in with a key that has the scope write.");
  const start = async (values) => {
    const job = await send("POST", path`models/${model.name}/score`, filled(values));
    go(to`jobs/${job.id}`);
  };
  const least = h("input", {
    name: "min_confidence",
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    placeholder: "None",
  });
  return card(
    null,
    null,
    form(
      start,
      dropZone(
        "With the columns that the model was trained on. Each row comes back with its answer.",
      ),
      h(
        "div.fields",
        field(
          "Version",
          select(versionOptions(model), model.aliases.production, { name: "version" }),
        ),
        field("Least confidence", least, "From 0 to 1. Rows below it get no label."),
      ),
      readingOptions(),
      submit("Score the file"),
    ),
  );
}

export function scores({ id, version, result: { rows, failed, abstained, predicted, shares } }) {
  const colourOf = palette(Object.keys(predicted));
  const bar = ([name, value]) => {
    const corrected =
      shares &&
      ` · ${percent(shares[name].share)} (${shares[name].interval.map(percent).join(" to ")})`;
    return { name, value, text: [count(value), corrected], colour: colourOf(name) };
  };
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
    h(
      "div",
      h("h3", "Rows by predicted class"),
      shares &&
        h(
          "p.quiet",
          "With each class's share, corrected for the model's errors, and its 95% interval.",
        ),
    ),
    bars(
      Object.entries(predicted)
        .sort(([, a], [, b]) => b - a)
        .map(bar),
    ),
  ];
}
