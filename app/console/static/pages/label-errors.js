// Rows whose label the model contradicts. Corrections are gathered across pages and saved together.

import { get, path, send } from "../api.js";
import { button, form, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { percent, plural } from "../format.js";
import { refresh, versionRoute } from "../navigation.js";
import { announce, badge, card, empty } from "../panels.js";
import { can } from "../session.js";
import { className, paged, table, valueColumns } from "../tables.js";

export function labelErrors(version) {
  if (version.scores.accuracy == null) {
    return empty(
      "Nothing to review",
      "Label errors are found by validation, and this version was trained without it.",
    );
  }
  const corrections = new Map();
  const saveButton = h("button.primary", { type: "submit", disabled: true }, "Save corrections");

  function correction({ row, label, suggested, current_label: current, values }) {
    if (!values) return badge("removed");
    if (current !== label) return badge(`now ${current ?? "unlabelled"}`, "good");
    if (!can("write")) return null;
    const note = () => {
      if (menu.value === label) corrections.delete(row);
      else corrections.set(row, menu.value);
      fill(
        saveButton,
        corrections.size ? `Save ${plural(corrections.size, "correction")}` : "Save corrections",
      ).disabled = !corrections.size;
    };
    const others = version.classes.filter((name) => name !== label);
    const menu = select([[label, "Keep the label"], ...others], corrections.get(row), {
      "aria-label": `Label of row ${row}`,
      onchange: note,
    });
    const accept = () => {
      menu.value = suggested;
      note();
    };
    return h("div.row", button("Accept", accept), menu);
  }

  const stated = (name, probability) => [className(name), h("small.quiet", percent(probability))];
  const isText = version.columns.length === 1;
  const list = (items) => [
    table(items, [
      ["Row", ({ row }) => row, "number"],
      ...(isText ? valueColumns(version.columns) : []),
      ["Labelled", (item) => stated(item.label, item.label_probability), "label"],
      ["The model says", (item) => stated(item.suggested, item.confidence), "label"],
      ["Correction", correction, "correction"],
      ...(isText ? [] : valueColumns(version.columns)),
    ]),
    can("write") && h("div", saveButton),
  ];
  const save = async () => {
    const labels = Array.from(corrections, ([row, label]) => ({ row, label }));
    const corpus = await send("PATCH", path`corpora/${version.corpus}/labels`, { labels });
    announce(`Saved as version ${corpus.version} of ${corpus.name}. Train again to learn from it.`);
    refresh();
  };
  const load = (page) => get(`${versionRoute(version)}/label-errors`, page);
  return card(
    "Likely label errors",
    "The model judged these rows without having seen them, and is sure of another class. Corrections make a new version of the corpus.",
    form(
      save,
      paged(load, list, empty("None found", "The model confidently contradicts no label."), 15),
    ),
  );
}
