import { get, path, send } from "../api.js";
import { chooser, confirmed, form, submit } from "../controls.js";
import { h } from "../dom.js";
import { count, moment, sentence } from "../format.js";
import { go, refresh, to } from "../navigation.js";
import { announce, badge, card, columns, empty, heading, link, notes, tabs } from "../panels.js";
import { can } from "../session.js";
import { paged, table } from "../tables.js";
import { profile } from "./profile.js";
import { classShares, columnKinds, decisions, rowTable, totals, usable } from "./reading.js";

export const uploadButton = () =>
  can("write") && h("a.button.primary", { href: to`upload` }, "Upload a file");

const SIZES = [
  ["Rows", ({ rows }) => count(rows), "number"],
  ["Classes", ({ classes }) => count(Object.keys(classes).length), "number"],
  ["Columns", (corpus) => count(usable(corpus).length), "number"],
];

export function corpora() {
  const list = (items) =>
    card(
      null,
      null,
      table(items, [
        ["Corpus", ({ name }) => link(to`corpora/${name}`, name), "name"],
        ...SIZES,
        ["Version", ({ version }) => version, "number"],
        ["Changed", ({ created_at }) => moment(created_at), "number"],
      ]),
    );
  return [
    heading("Corpora", {
      about: "The labelled data that models learn from.",
      actions: uploadButton(),
    }),
    paged(
      (page) => get("corpora", page),
      list,
      empty("No corpora yet", "A corpus is a file of examples, each with its class."),
    ),
  ];
}

export async function corpus(name, tab) {
  const found = await get(path`corpora/${name}`);
  const remove = confirmed("Delete", {
    question: `Delete the corpus ${name}?`,
    consequence: "Every version of it goes, for good. Models that were trained on it keep serving.",
    tone: "danger",
    act: () => send("DELETE", path`corpora/${name}`).then(() => go(to`corpora`)),
  });
  const actions = can("write") && [
    remove,
    h("a.button", { href: to`upload/${name}` }, "Add rows"),
    h("a.button.primary", { href: to`train/${name}` }, "Train a model"),
  ];
  const pages = {
    "": ["Overview", overview],
    profile: ["By class", profile],
    rows: ["Rows", rows],
    versions: ["Versions", versions],
  };
  return [
    heading(name, {
      above: [["Corpora", to`corpora`]],
      badges: badge(`version ${found.version}`),
      actions,
    }),
    tabs(to`corpora/${name}`, pages, tab, found),
  ];
}

function overview(corpus) {
  const kinds = new Map();
  const saveButton = Object.assign(submit("Save the changed kinds"), { hidden: true });
  const change = (name, kind) => {
    kinds.set(name, kind);
    saveButton.hidden = false;
  };
  const save = async () => {
    const { version } = await send("PATCH", path`corpora/${corpus.name}/columns`, {
      kinds: Object.fromEntries(kinds),
    });
    announce(`Saved as version ${version}.`);
    refresh();
  };
  return [
    notes(corpus.warnings),
    totals(corpus),
    columns(classShares(corpus), decisions(corpus)),
    form(save, columnKinds(corpus, can("write") && change), saveButton),
  ];
}

function rows(corpus) {
  const ofClass = (label) =>
    paged(
      (page) => get(path`corpora/${corpus.name}/rows`, { ...page, label: label || null }),
      (items) => rowTable(corpus, items),
      empty("No rows", "They have all been erased."),
    );
  return card(
    null,
    null,
    chooser("Class", [["", "All classes"], ...Object.keys(corpus.classes)], ofClass),
  );
}

function versions({ name, version: latest }) {
  const restore = ({ version }) =>
    version < latest &&
    confirmed("Restore", {
      question: `Restore version ${version}?`,
      consequence: `A copy of it becomes version ${latest + 1}, which later jobs train on. The versions in between stay.`,
      act: () => send("POST", path`corpora/${name}/versions/${version}/restore`).then(refresh),
    });
  const list = (items) =>
    table(items, [
      ["Version", ({ version }) => version],
      ["Change", ({ change }) => sentence(change)],
      ...SIZES,
      ["Made", ({ created_at }) => moment(created_at), "number"],
      can("write") && ["Undo", restore, "number"],
    ]);
  return card(
    null,
    null,
    paged((page) => get(path`corpora/${name}/versions`, page), list),
  );
}
