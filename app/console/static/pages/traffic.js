// How a model is doing in service: its traffic, its drift and its accuracy on feedback.

import { get, path, send } from "../api.js";
import { bars } from "../charts/bars.js";
import { plot } from "../charts/plot.js";
import { button, chooser } from "../controls.js";
import { h } from "../dom.js";
import { count, percent, plural, score, sentence } from "../format.js";
import { refresh } from "../navigation.js";
import { announce, badge, card, columns, dialog, empty, figures, live } from "../panels.js";
import { can } from "../session.js";
import { cell, table } from "../tables.js";

const PERIODS = [
  ["10m", "10 minutes"],
  ["1h", "hour"],
  ["24h", "24 hours"],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["365d", "year"],
];
const DRIFT = {
  too_few: ["too few to say", "plain"],
  stable: ["stable", "good"],
  drifted: ["drifted", "bad"],
};

export const driftBadge = (status) => badge(...DRIFT[status]);

export function traffic({ name }) {
  const view = (window) => [
    live(() => volume(name, window)),
    card(
      "Drift",
      "How far production's recent inputs and answers are from those that validation saw.",
      live(() => drift(name, window)),
    ),
    card(
      "Live accuracy",
      "On the true labels that callers have sent as feedback.",
      live(() => liveAccuracy(name, window)),
    ),
  ];
  return chooser("The last", PERIODS, view, "24h");
}

async function volume(name, window) {
  const found = await get(path`models/${name}/traffic`, { window });
  const { predictions, points, step_seconds: step } = found;
  if (!predictions)
    return empty(
      "No predictions in this period",
      "They show here a few seconds after they are made.",
    );
  const style =
    step * points.length > 2 * 86400 ? { day: "numeric", month: "short" } : { timeStyle: "short" };
  const answers = Object.entries(found.classes)
    .sort(([, a], [, b]) => b - a)
    .map(([name, value]) => ({ name, value, text: percent(value / predictions) }));
  return [
    figures(
      ["Predictions", count(predictions)],
      ["Mean confidence", percent(found.mean_confidence)],
      ["With a warning", percent(found.warned / predictions), "no known word, or a new category"],
      ["Abstentions", percent(found.abstentions / predictions)],
    ),
    columns(
      card(
        "Predictions over time",
        null,
        plot({
          series: [{ points: points.map(({ predictions: y }, x) => ({ x, y })) }],
          x: {
            title: "Time",
            levels: points.map(({ start }) => new Date(start).toLocaleString("en-GB", style)),
          },
          y: { title: "Predictions" },
        }),
      ),
      card("Answers by class", null, bars(answers, { shown: 8 })),
    ),
  ];
}

async function drift(name, window) {
  const { status, predictions, signals } = await get(path`models/${name}/drift`, { window });
  const title = ({ signal, column }) => column ?? sentence(signal);
  const shares = ({ bins }) =>
    table(bins, [
      ["Value", (bin) => cell(bin.name)],
      ["In validation", ({ reference }) => percent(reference), "number"],
      ["Now", ({ current }) => percent(current), "number"],
    ]);
  const change = (signal) =>
    signal.bins.length
      ? button("See the shares", () => dialog(title(signal), shares(signal)), "subtle")
      : `${percent(signal.reference)} → ${percent(signal.current)}`;
  const columns = [
    ["Signal", (signal) => cell(title(signal))],
    ["Status", ({ drifted }) => driftBadge(drifted ? "drifted" : "stable")],
    ["Score", (signal) => score(signal.score), "number"],
    ["Threshold", ({ threshold }) => score(threshold), "number"],
    ["Change", change, "number"],
  ];
  return [
    h("div.row", driftBadge(status), `after ${plural(predictions, "prediction")}`),
    status !== "too_few" &&
      table(
        signals.toSorted((a, b) => b.score / b.threshold - a.score / a.threshold),
        columns,
        "tall",
      ),
  ];
}

async function liveAccuracy(name, window) {
  const { versions, pending } = await get(path`models/${name}/live-accuracy`, { window });
  const append = async () => {
    const corpus = await send("POST", path`models/${name}/feedback/append`, {});
    announce(`Saved as version ${corpus.version} of ${corpus.name}. Retrain to learn from it.`);
    refresh();
  };
  const list = table(versions.toReversed(), [
    ["Version", ({ version }) => version],
    ["Rows", ({ rows }) => count(rows), "number"],
    ["Accuracy", ({ accuracy }) => percent(accuracy), "number"],
    ["95% interval", ({ interval }) => interval.map(percent).join(" to "), "number"],
    ["In validation", ({ validation_accuracy }) => percent(validation_accuracy), "number"],
  ]);
  return [
    versions.length
      ? list
      : h(
          "p",
          "None in this period. Send inputs and their labels to ",
          h("code", `POST /v1/models/${name}/feedback`),
          ".",
        ),
    pending > 0 &&
      can("write") &&
      h("div", button(`Add ${plural(pending, "row")} to the corpus`, append)),
  ];
}
