// How good a version is: in words first, then in detail.

import { address, get } from "../api.js";
import { matrix } from "../charts/matrix.js";
import { button, chooser } from "../controls.js";
import { h } from "../dom.js";
import { algorithm, count, percent, plural, score } from "../format.js";
import { versionRoute } from "../navigation.js";
import { card, columns, dialog, figures, link, notes } from "../panels.js";
import { className, paged, table, valueColumns } from "../tables.js";
import { curves } from "./curves.js";
import { embeddings } from "./embeddings.js";
import { SCORES } from "./versions.js";

const FOCUSED_CLASSES = 20;
const MOST_DRAWN_CLASSES = 150;

export async function report(version) {
  const metrics = await get(`${versionRoute(version)}/metrics`);
  if (metrics.accuracy == null) {
    const words = `This version was trained without validation, so its accuracy on new rows is unknown. It gets ${percent(metrics.training_accuracy)} of its own training rows right, which flatters it.`;
    return [
      card(null, null, h("p.lead", words)),
      notes(version.warnings),
      metrics.embeddings && embeddings(metrics.embeddings),
      curves(version, metrics),
    ];
  }
  const mistakes = mistakesOf(metrics.confusion_matrix);
  const open = (label, predicted) => showRows(version, label, predicted);
  return [
    card(null, null, summary(version, metrics, mistakes[0])),
    notes(version.warnings),
    figures(
      [
        "Accuracy",
        percent(metrics.accuracy),
        `95% interval ${metrics.intervals.accuracy.map(percent).join(" to ")}`,
      ],
      ["Macro F1", score(metrics.macro_f1), "every class counts alike"],
      ["Kappa", score(metrics.kappa), "agreement beyond chance"],
      ["Log loss", score(metrics.log_loss), "lower is better"],
      ["ROC AUC", score(metrics.roc_auc), "0.5 is chance, 1 is perfect"],
    ),
    metrics.embeddings && embeddings(metrics.embeddings),
    confusion(metrics.confusion_matrix, mistakes, open),
    perClass(metrics.per_class),
    metrics.leaderboard && leaderboard(metrics.leaderboard),
    curves(version, metrics),
    h(
      "p",
      link(
        address(`${versionRoute(version)}/predictions`, { format: "csv" }),
        "Download the held-out predictions as CSV",
      ),
    ),
  ];
}

/** The filled cells off the diagonal, the largest first. */
const mistakesOf = ({ classes, counts }) =>
  counts
    .flatMap((row, i) =>
      row.flatMap((rows, j) =>
        rows && i !== j ? { label: classes[i], predicted: classes[j], rows } : [],
      ),
    )
    .sort((a, b) => b.rows - a.rows);

function summary(version, metrics, mistake) {
  const rows = plural(metrics.rows, "row");
  const method = {
    cv: `by ${version.settings.validation.folds}-fold cross-validation on ${rows}`,
    holdout: `on ${rows} that were held out`,
    oob: `on ${rows}, each judged by the trees that had not seen it`,
  };
  const name = (text) => h("bdi.class", text);
  return [
    h(
      "p.lead",
      "Expect it to be right about ",
      h("strong", percent(metrics.accuracy)),
      ` of the time on new rows like these. Always answering the commonest class would be right ${percent(metrics.baseline_accuracy)} of the time.`,
    ),
    h(
      "p",
      `That was measured ${method[metrics.method]}. On average it claimed to be ${percent(metrics.mean_confidence)} sure. `,
      mistake && [
        "Its commonest mistake is to take ",
        name(mistake.label),
        " for ",
        name(mistake.predicted),
        ` (${plural(mistake.rows, "time")}).`,
      ],
    ),
  ];
}

function confusion(found, mistakes, open) {
  const { classes } = found;
  const byTrouble = [
    ...new Set([...mistakes.flatMap(({ label, predicted }) => [label, predicted]), ...classes]),
  ];
  // A part keeps the order of trouble, which puts classes that are confused side by side.
  const draw = (size) =>
    matrix(
      found,
      size < classes.length
        ? byTrouble.slice(0, size).map((name) => classes.indexOf(name))
        : [...classes.keys()],
      open,
    );
  const sizes = [
    ...new Set([FOCUSED_CLASSES, MOST_DRAWN_CLASSES].map((size) => Math.min(size, classes.length))),
  ];
  const options = sizes.map((size) => [
    size,
    size < classes.length ? `The ${size} most confused classes` : `All ${size} classes`,
  ]);
  const grid = card(
    "Confusion matrix",
    "Choose a cell to read its rows.",
    chooser("Show", options, draw),
  );
  const commonest =
    mistakes.length > 0 &&
    card(
      "Commonest mistakes",
      null,
      table(mistakes.slice(0, 8), [
        ["True class", ({ label }) => className(label), "label"],
        ["Taken for", ({ predicted }) => className(predicted), "label"],
        [
          "Rows",
          ({ label, predicted, rows }) =>
            button(count(rows), () => open(label, predicted), "subtle"),
          "number",
        ],
      ]),
    );
  return classes.length > 4 ? [grid, commonest] : columns(grid, commonest);
}

function showRows(version, label, predicted) {
  const list = (items) =>
    table(items, [
      ["Row", ({ row }) => row, "number"],
      ["Confidence", ({ confidence }) => percent(confidence), "number"],
      ...valueColumns(version.columns),
    ]);
  const load = (page) => get(`${versionRoute(version)}/predictions`, { ...page, label, predicted });
  dialog(
    label === predicted ? `${label}, predicted rightly` : `${label}, taken for ${predicted}`,
    paged(load, list, null, 10),
  ).classList.add("wide");
}

function perClass(byClass) {
  const rows = Object.entries(byClass)
    .map(([name, row]) => ({ name, ...row }))
    .sort((a, b) => a.f1 - b.f1);
  const list = table(
    rows,
    [
      ["Class", ({ name }) => className(name), "label"],
      ["Rows", ({ support }) => count(support), "number"],
      ["Precision", ({ precision }) => percent(precision), "number"],
      ["Recall", ({ recall }) => percent(recall), "number"],
      ["F1", ({ f1 }) => score(f1), "number"],
      ["ROC AUC", ({ roc_auc }) => score(roc_auc), "number"],
    ],
    "tall",
  );
  return card(
    "By class",
    "The weakest first. Precision is how often the answer is right; recall is how much of the class is found.",
    list,
  );
}

const leaderboard = (rows) =>
  card(
    "Algorithms tried",
    "Each on the same rows, at its best setting. The weights also calibrate the model, so they need not add up to 1.",
    table(rows, [
      ["Algorithm", ({ name }) => algorithm(name)],
      ...SCORES,
      ["Weight in the model", ({ weight }) => score(weight), "number"],
    ]),
  );
