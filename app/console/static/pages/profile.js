// Each column of a corpus, by class.

import { get, path } from "../api.js";
import { bars } from "../charts/bars.js";
import { colour, legend, MOST_COLOURS, palette } from "../charts/colours.js";
import { plot } from "../charts/plot.js";
import { chooser } from "../controls.js";
import { h } from "../dom.js";
import { brief, count, plural, roundPercent } from "../format.js";
import { card, columns, notes } from "../panels.js";
import { cell, table } from "../tables.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const day = (days) => new Date(days * 864e5).toISOString().slice(0, 10);

export const giveaway = (column) =>
  `${column} all but settles the label by itself. Leave it out unless it will be known when you predict.`;

export async function profile({ name }) {
  const found = await get(path`corpora/${name}/profile`);
  const classes = found.classes.map(({ label }) => label);
  const view = (focus) => {
    const groups = focus == null ? everyClass(classes) : oneAgainstRest(classes, focus);
    const ofText = found.columns.filter((column) => column.top_words);
    return [
      ofText.map((column) => typicalWords(column, groups)),
      columns(found.columns.map((column) => distribution(column, groups))),
    ];
  };
  return [
    notes([
      ...found.giveaways.map(giveaway),
      ...found.likely_ids.map(
        (column) => `${column} looks like an id, which says nothing about a new row.`,
      ),
      ...(found.profiled_rows < found.rows
        ? [`These charts show a sample of ${plural(found.profiled_rows, "row")}.`]
        : []),
    ]),
    classes.length > MOST_COLOURS ? chooser("Class", classes.toSorted(), view) : view(),
    repeatedTexts(found.duplicates),
  ];
}

function everyClass(classes) {
  const colourOf = palette(classes);
  return classes.map((name) => ({ name, members: [name], colour: colourOf(name) }));
}

const oneAgainstRest = (classes, name) => [
  { name, members: [name], colour: colour(0) },
  {
    name: "All other classes",
    members: classes.filter((other) => other !== name),
    colour: "var(--faint)",
  },
];

const isCut = ({ summary, edges }) =>
  Object.values(summary ?? {}).some(({ min, max }) => min < edges[0] || max > edges.at(-1));

function distribution(column, groups) {
  const series = groups.map((group) => {
    const lists = group.members.map((name) => column.counts[name]).filter(Array.isArray);
    return {
      ...group,
      counts: lists[0]?.map((_, bin) => sum(lists.map((list) => list[bin]))) ?? [],
    };
  });
  const missing = sum(Object.values(column.missing));
  const about = [
    {
      text: "Length in characters",
      number: column.dated ? "Date" : "Number",
      category: plural(column.distinct, "category", "categories"),
    }[column.kind],
    missing > 0 && `${count(missing)} missing`,
    isCut(column) && "with the farthest values in the end bins",
  ];
  const chart = column.levels
    ? byLevel(column, series)
    : column.edges?.length > 1 && byBin(column, series);
  return card(column.name, about.filter(Boolean).join(", "), chart);
}

function byBin({ name, kind, edges, dated, summary }, series) {
  const format = dated ? day : brief;
  const title = ({ name, members }) => {
    const median = members.length === 1 ? summary?.[name]?.median : null;
    return median == null ? name : `${name}, median ${format(median)}`;
  };
  const steps = (counts) =>
    counts.flatMap((rows, bin) =>
      [edges[bin], edges[bin + 1]].map((x) => ({ x, y: rows / (sum(counts) || 1) })),
    );
  return plot({
    series: series.map((each) => ({ ...each, name: title(each), points: steps(each.counts) })),
    x: { title: kind === "text" ? "Characters" : name, format },
    y: { title: "Share of the class", format: roundPercent },
  });
}

function byLevel({ levels }, series) {
  const entries = [...levels, "All others"]
    .map((name, at) => {
      const parts = series.map(({ counts, colour }) => ({ value: counts[at] ?? 0, colour }));
      const value = sum(parts.map((part) => part.value));
      return { name, value, parts, text: count(value) };
    })
    .filter(({ value }) => value);
  return [bars(entries, { shown: 8 }), legend(series)];
}

function typicalWords(column, groups) {
  const ofClass = ({ members: [name], colour }) => {
    const words = column.top_words[name] ?? [];
    const entries = words.map(({ word, rows, score }) => ({
      name: word,
      value: score,
      text: plural(rows, "row"),
      colour,
    }));
    return h(
      "div.stack",
      h("h3", name),
      words.length ? bars(entries, { shown: 10 }) : h("p.quiet", "No word stands out."),
    );
  };
  const about =
    "The longer the bar, the more surely the word is commoner in this class than in the others.";
  return card(
    `Typical words in ${column.name}`,
    about,
    columns(groups.filter(({ members }) => members.length === 1).map(ofClass)),
  );
}

const repeatedTexts = ({ texts, conflicting, examples }) =>
  texts > 0 &&
  card(
    "Repeated texts",
    `${plural(texts, "text occurs", "texts occur")} more than once, ${conflicting ? count(conflicting) : "none"} with conflicting labels.`,
    table(examples, [
      ["Text", ({ text }) => cell(text), "prose"],
      ["Labels", ({ labels }) => labels.join(", ")],
      ["Times", (example) => count(example.count), "number"],
    ]),
  );
