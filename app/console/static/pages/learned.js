// What a version has learned: its tree, its influential words and columns, and their effects.

import { get, send } from "../api.js";
import { bars, directed } from "../charts/bars.js";
import { legend, MOST_COLOURS, palette } from "../charts/colours.js";
import { plot } from "../charts/plot.js";
import { tree } from "../charts/tree.js";
import { button, chooser } from "../controls.js";
import { fill, h } from "../dom.js";
import { roundPercent, signed } from "../format.js";
import { versionRoute } from "../navigation.js";
import { card, columns, later } from "../panels.js";
import { can } from "../session.js";
import { progress } from "./jobs.js";

export function learned(version) {
  const tabular = version.columns.filter(({ kind }) => kind !== "text").map(({ name }) => name);
  const influences = get(`${versionRoute(version)}/influence`, { limit: 30 });
  return [
    version.algorithm === "tree" &&
      card(
        "The tree",
        "Each node shows its likeliest class, that class's probability, and the share of rows that reach it.",
        later(() => drawnTree(version)),
      ),
    card(
      `Influential ${tabular.length ? "columns" : "words"}`,
      tabular.length
        ? "What a word, a category or a larger number does for the class, relative to the strongest."
        : "What each does for the class, relative to the strongest.",
      later(async () => influence(version, (await influences).classes)),
    ),
    tabular.length > 0 &&
      card(
        "Partial dependence",
        "The average probability as one column changes and the others stay as they are. Faint lines are single rows.",
        later(async () => {
          const strongest = Object.values((await influences).classes)
            .flat()
            .find(({ column }) => tabular.includes(column));
          return chooser(
            "Column",
            tabular,
            (column) => dependence(version, column),
            strongest?.column,
          );
        }),
      ),
    can("write") && importance(version),
  ];
}

async function drawnTree(version) {
  const { nodes, rules } = await get(`${versionRoute(version)}/tree`);
  return [
    tree(nodes, palette(version.classes)),
    h(
      "details",
      h("summary", "As rules"),
      h(
        "ol.rules",
        rules.map(({ rule }) => h("li", rule)),
      ),
    ),
  ];
}

function influence({ classes }, byClass) {
  const bar = ({ column, term, level, direction, influence }) => {
    const value = direction === "against" ? -influence : influence;
    const name = term ?? (level == null ? column : `${column} = ${level}`);
    return direction
      ? { name, value, text: signed(value), colour: directed(value) }
      : { name, value, text: value.toFixed(2), colour: "var(--faint)" };
  };
  const chart = (name) =>
    byClass[name].length ? bars(byClass[name].map(bar)) : h("p.quiet", "Nothing moves this class.");
  const isUndirected = Object.values(byClass).some((entries) =>
    entries.some(({ direction }) => !direction),
  );
  return [
    classes.length > 4
      ? chooser("Class", classes, chart)
      : columns(classes.map((name) => h("div.stack", h("h3", name), chart(name)))),
    legend([
      { name: "For the class", colour: directed(1) },
      { name: "Against it", colour: directed(-1) },
      ...(isUndirected ? [{ name: "Depends on the category", colour: "var(--faint)" }] : []),
    ]),
  ];
}

async function dependence(version, column) {
  const { grid, average, ice } = await get(`${versionRoute(version)}/partial-dependence`, {
    column,
  });
  const levels = typeof grid[0] === "string" ? grid : undefined;
  const colourOf = palette(version.classes);
  const points = (values) => values.map((y, at) => ({ x: levels ? at : grid[at], y }));
  const mean = (name) => ({
    name,
    colour: colourOf(name),
    style: levels ? "dots" : "both",
    points: points(average[name]),
  });
  const singleRows = (name) =>
    ice.map((row) => ({
      colour: colourOf(name),
      style: "faint",
      points: points(row.probabilities[name]),
    }));
  const draw = (name) =>
    plot({
      series: name ? [...(levels ? [] : singleRows(name)), mean(name)] : version.classes.map(mean),
      x: { title: column, levels },
      y: { title: "Probability", format: roundPercent },
    });
  return chooser(
    "Class",
    [...(version.classes.length > MOST_COLOURS ? [] : [["", "All classes"]]), ...version.classes],
    draw,
  );
}

function importance(version) {
  const measure = async () =>
    fill(place, progress(await send("POST", `${versionRoute(version)}/importance`, {})));
  const place = h("div", button("Measure it", measure));
  return card(
    "Permutation importance",
    "How much worse it does on held-out rows when a column or a word is shuffled. This trains the model once more.",
    place,
  );
}
