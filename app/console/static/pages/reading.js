// How a corpus was read: shown before an upload is kept, and afterwards.

import { bars } from "../charts/bars.js";
import { palette } from "../charts/colours.js";
import { select } from "../controls.js";
import { h } from "../dom.js";
import { count, percent, plural, sentence } from "../format.js";
import { card, facts, figures } from "../panels.js";
import { cell, table, valueColumns } from "../tables.js";

const KINDS = ["text", "category", "number", "ignored"];
export const DELIMITERS = { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space" };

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
  const listing = table(corpus.columns, [
    ["Column", ({ name }) => cell(name)],
    ["Kind", change ? menu : ({ kind }) => kind],
    ["Missing", ({ missing }) => count(missing), "number"],
    [
      "Why",
      ({ reason, holds }) => h("span.quiet", reason ?? `it holds ${holds.replace("_", " ")}`),
      "prose",
    ],
  ]);
  listing.classList.add("tall");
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
