// How a file is read: the options, and what came of them.

import { bars } from "../charts/bars.js";
import { palette } from "../charts/colours.js";
import { field, select } from "../controls.js";
import { h } from "../dom.js";
import { count, percent, plural, sentence } from "../format.js";
import { card, facts, figures } from "../panels.js";
import { cell, table, valueColumns } from "../tables.js";

const KINDS = ["text", "category", "number", "ignored"];
const DELIMITERS = { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space" };

export const usable = (corpus) => corpus.columns.filter(({ kind }) => kind !== "ignored");

export const totals = (corpus) =>
  figures(
    [
      "Labelled rows",
      count(corpus.rows),
      corpus.unlabelled_rows > 0 && `and ${count(corpus.unlabelled_rows)} without a label`,
    ],
    [
      "Classes",
      count(Object.keys(corpus.classes).length),
      `from the column ${corpus.label_column}`,
    ],
    ["Columns in use", count(usable(corpus).length), `of ${count(corpus.columns.length)}`],
  );

export function classShares({ classes, rows }) {
  const colourOf = palette(Object.keys(classes));
  const entries = Object.entries(classes)
    .sort(([, a], [, b]) => b - a)
    .map(([name, value]) => ({
      name,
      value,
      text: `${count(value)} · ${percent(value / rows)}`,
      colour: colourOf(name),
    }));
  return card("Class shares", null, bars(entries, { shown: 8 }));
}

export function decisions({ reading }) {
  const found = [
    [
      "Format",
      reading.format && [sentence(reading.format), reading.compression].filter(Boolean).join(", "),
    ],
    ["Encoding", reading.encoding?.toUpperCase()],
    ["Delimiter", DELIMITERS[reading.delimiter] ?? reading.delimiter],
    ["Sheet", reading.sheet],
    ["First row", reading.header != null && (reading.header ? "Column names" : "Data")],
    ["Rows skipped", reading.skip_rows],
    ["Decimal mark", reading.decimal],
    ["Also missing", reading.missing_values.join(", ")],
    ...Object.entries(reading.left_out).map(([why, rows]) => [
      "Left out",
      `${plural(rows, "row")}: ${why.replaceAll("_", " ")}`,
    ]),
  ].filter(([, value]) => value);
  return found.length > 0 && card("How the file was read", null, facts(found));
}

/** With `change`, each column's kind is a menu. */
export function columnKinds(corpus, change) {
  const menu = ({ name, kind }) =>
    select(KINDS, kind, {
      "aria-label": `Kind of ${name}`,
      onchange: ({ target }) => change(name, target.value),
    });
  const listing = table(
    corpus.columns,
    [
      ["Column", ({ name }) => cell(name)],
      ["Kind", change ? menu : ({ kind }) => kind],
      ["Missing", ({ missing }) => count(missing), "number"],
      [
        "Why",
        ({ reason, holds }) => h("span.quiet", reason ?? `it holds ${holds.replace("_", " ")}`),
        "prose",
      ],
    ],
    "tall",
  );
  return card(
    "Columns",
    "Text is split into words, a category is compared whole, and an ignored column is not learned from.",
    listing,
  );
}

export const rowTable = (corpus, rows) =>
  table(rows, [
    ["Row", ({ row }) => row, "number"],
    [corpus.label_column, ({ label }) => h("strong", cell(label))],
    ...valueColumns(corpus.columns),
  ]);

export function readingOptions() {
  const menu = (name, options) => select([["", "Automatic"], ...options], "", { name });
  const text = (name, placeholder = "Automatic") => h("input", { name, placeholder });
  return h(
    "details",
    h("summary", "Reading options"),
    h(
      "div.fields",
      field("Delimiter", menu("delimiter", Object.values(DELIMITERS))),
      field(
        "First row",
        menu("header", [
          ["true", "Column names"],
          ["false", "Data"],
        ]),
      ),
      field(
        "Decimal mark",
        menu("decimal", [
          [".", "Point"],
          [",", "Comma"],
        ]),
      ),
      field(
        "Dates",
        menu("day_first", [
          ["true", "Day first"],
          ["false", "Month first"],
        ]),
      ),
      field("Encoding", text("encoding")),
      field("Sheet", text("sheet")),
      field("Rows to skip", text("skip_rows")),
      field("Also means missing", text("missing_values", "Such as: unknown")),
    ),
  );
}

/** A form's values, without the fields that were left empty. */
export function filled(values) {
  const body = new FormData();
  for (const [name, value] of values) if (value) body.set(name, value);
  return body;
}
