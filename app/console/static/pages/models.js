import { get, path, send } from "../api.js";
import { checkbox, confirmed } from "../controls.js";
import { h } from "../dom.js";
import { algorithm, count, moment, percent } from "../format.js";
import { go, to } from "../navigation.js";
import { badge, card, empty, heading, link, tabs } from "../panels.js";
import { can } from "../session.js";
import { paged, table } from "../tables.js";
import { uploadButton } from "./corpora.js";
import { playground } from "./playground.js";
import { scoring } from "./scoring.js";
import { traffic } from "./traffic.js";
import { versions } from "./versions.js";

export function models() {
  const list = (items) =>
    card(
      null,
      null,
      table(items, [
        ["Model", ({ name }) => link(to`models/${name}`, name), "name"],
        [
          "In production",
          ({ production }) => `Version ${production.version} · ${algorithm(production.algorithm)}`,
        ],
        ["Accuracy", ({ production }) => percent(production.scores.accuracy), "number"],
        ["Versions", ({ version_count }) => count(version_count), "number"],
        ["Updated", ({ updated_at }) => moment(updated_at), "number"],
      ]),
    );
  const nothing = empty(
    "No models yet",
    "Upload a file of labelled examples, check how it was read, and train. Sortal picks the algorithm and tells you how good it is.",
    link(to`corpora`, "See the corpora"),
  );
  return [
    heading("Models", {
      about: "Each answers with its production version.",
      actions: uploadButton(),
    }),
    paged((page) => get("models", page), list, nothing),
  ];
}

export async function model(name, tab, version) {
  const found = await get(path`models/${name}`);
  const { corpus } = found.versions.at(-1);
  const actions = can("write") && [
    confirmed("Delete", {
      question: `Delete the model ${name}?`,
      consequence: "Every version goes, for good, and requests for its predictions will fail.",
      tone: "danger",
      act: () => send("DELETE", path`models/${name}`).then(() => go(to`models`)),
    }),
    corpus &&
      confirmed("Retrain", {
        question: `Retrain ${name}?`,
        consequence:
          "A new version is trained on the corpus as it is now, with production's settings.",
        options: checkbox("Promote it if it proves better", { name: "promote" }),
        act: async (values) => {
          const job = await send("POST", path`models/${name}/retrain`, {
            promote: values.has("promote"),
          });
          go(to`jobs/${job.id}`);
        },
      }),
    corpus && h("a.button.primary", { href: to`train/${corpus}/${name}` }, "Train a new version"),
  ];
  const pages = {
    "": ["Versions", versions],
    try: ["Try it", playground],
    score: ["Score rows", scoring],
    traffic: ["Traffic", traffic],
  };
  return [
    heading(name, {
      above: [["Models", to`models`]],
      badges: badge(`version ${found.aliases.production} in production`, "good"),
      actions,
    }),
    tabs(to`models/${name}`, pages, tab, found, version && Number(version)),
  ];
}
