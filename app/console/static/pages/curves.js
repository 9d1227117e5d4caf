// The charts of a version's report. Each is left out where the version has no such figures.

import { get } from "../api.js";
import { MOST_COLOURS, palette } from "../charts/colours.js";
import { plot } from "../charts/plot.js";
import { chooser } from "../controls.js";
import { algorithm, brief, count, roundPercent, score, sentence } from "../format.js";
import { versionRoute } from "../navigation.js";
import { card, columns, later } from "../panels.js";
import { table } from "../tables.js";

const share = (title, domain) => ({ title, domain, format: roundPercent });

export function curves(version, metrics) {
  const tunings = (metrics.leaderboard ?? [{ tuning: metrics.tuning }]).filter(
    ({ tuning }) => tuning?.curve.length > 1,
  );
  const options = tunings.map(({ name }, index) => [index, name && algorithm(name)]);
  return columns(
    tunings.length > 0 &&
      card(
        "Tuning",
        "Each setting's held-out score, with one standard error.",
        chooser("Algorithm", options, (index) => tuningCurve(tunings[index].tuning)),
      ),
    metrics.oob_curve && outOfBag(metrics.oob_curve),
    metrics.reliability && [
      roc(version),
      reliability(metrics.reliability),
      coverage(metrics.accuracy_by_coverage),
    ],
    metrics.learning_curve && learning(metrics.learning_curve),
    metrics.cp_table && pruning(metrics.cp_table),
  );
}

/** One line for each combination of the other settings. Paths are geometric, so steps are even. */
function tuningCurve({ setting, metric, chosen, curve }) {
  const scored = curve.filter((point) => point.score != null);
  const levels = [...new Set(scored.map((point) => point[setting]))].sort((a, b) => a - b);
  const others = Object.keys(chosen).filter((name) => name !== setting);
  const lines = Map.groupBy(scored, (point) =>
    others.map((name) => `${name} ${brief(point[name])}`).join(", "),
  );
  const place = ({ score: y, standard_error: error, ...point }) => ({
    x: levels.indexOf(point[setting]),
    y,
    ...(error != null && { low: y - error, high: y + error }),
  });
  return plot({
    series: Array.from(lines, ([name, points]) => ({
      name: name || null,
      style: "both",
      points: points.map(place).sort((a, b) => a.x - b.x),
    })),
    x: { title: setting, levels },
    y: metric === "accuracy" ? share("Accuracy") : { title: sentence(metric).replace("f1", "F1") },
    marks: [{ at: levels.indexOf(chosen[setting]), label: "chosen" }],
  });
}

const outOfBag = (curve) =>
  card(
    "Out-of-bag error",
    "Once the line is flat, more trees will not help.",
    plot({
      series: [
        {
          points: curve
            .filter(({ error }) => error != null)
            .map(({ trees, error }) => ({ x: trees, y: error })),
        },
      ],
      x: { title: "Trees" },
      y: share("Error"),
    }),
  );

function roc(version) {
  const colourOf = palette(version.classes);
  const view = async () => {
    const byClass = await get(`${versionRoute(version)}/curves`);
    const line = (name) => {
      const { recall, false_positive_rate: alarms } = byClass[name];
      return {
        name,
        colour: colourOf(name),
        points: [{ x: 0, y: 0 }, ...recall.map((y, at) => ({ x: alarms[at], y }))],
      };
    };
    const draw = (names) =>
      plot({
        series: names.map(line),
        x: share("False positives", [0, 1]),
        y: share("Recall", [0, 1]),
        diagonal: true,
      });
    const names = version.classes.filter((name) => byClass[name]);
    return names.length > MOST_COLOURS
      ? chooser("Class", names, (name) => draw([name]))
      : draw(names);
  };
  return card("ROC curve", "A class against the rest. Nearer the top left is better.", later(view));
}

const reliability = (bins) =>
  card(
    "Reliability",
    "On the diagonal, its confidence can be taken at its word.",
    plot({
      series: [
        {
          style: "both",
          points: bins.map(({ confidence, accuracy }) => ({ x: confidence, y: accuracy })),
        },
      ],
      x: share("Confidence", [0, 1]),
      y: share("Accuracy", [0, 1]),
      diagonal: true,
    }),
  );

const coverage = (curve) =>
  card(
    "Accuracy by coverage",
    "What you gain by leaving the least sure rows to a person.",
    plot({
      series: [
        {
          style: "both",
          points: curve.map(({ coverage, accuracy }) => ({ x: coverage, y: accuracy })),
        },
      ],
      x: share("Rows answered", [0, 1]),
      y: share("Accuracy"),
    }),
  );

function learning(curve) {
  const point = ({ training_rows: x, accuracy: y, accuracy_interval: [low, high] }) => ({
    x,
    y,
    low,
    high,
  });
  return card(
    "Learning curve",
    "If it is still rising, more labelled rows would help.",
    plot({
      series: [{ style: "both", points: curve.map(point) }],
      x: { title: "Training rows" },
      y: share("Accuracy"),
    }),
  );
}

function pruning(rows) {
  const list = table(
    rows,
    [
      ["cp", ({ cp }) => brief(cp)],
      ["Splits", ({ splits }) => count(splits), "number"],
      ["Training", ({ relative_error }) => score(relative_error), "number"],
      ["Held out", ({ cv_error }) => score(cv_error), "number"],
      ["± s.e.", ({ cv_standard_error }) => score(cv_standard_error), "number"],
    ],
    "short",
  );
  return card("Pruning", "Errors as a share of those made with no split.", list);
}
