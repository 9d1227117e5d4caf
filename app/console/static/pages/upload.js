// Each change of the file or an option is a dry run, so nothing is stored until it reads right.

import { path, send } from "../api.js";
import { dropZone, field, form, NAME, submit } from "../controls.js";
import { fill, h } from "../dom.js";
import { go, to } from "../navigation.js";
import { card, columns, failure, heading, notes, slot } from "../panels.js";
import {
  classShares,
  columnKinds,
  decisions,
  filled,
  readingOptions,
  rowTable,
  totals,
} from "./reading.js";

const FORMATS = "CSV, TSV, Excel, JSON, Parquet or fastText, compressed or not";

/** Make a corpus, or add rows to the one that is named. */
export function upload(existing) {
  let file;
  let kinds = new Map();
  const name = h("input", { name: "name", ...NAME });
  const candidates = h("datalist", { id: "label-candidates" });
  const label = h("input", {
    name: "label_column",
    list: candidates.id,
    placeholder: "Automatic",
    autocomplete: "off",
  });
  const preview = slot();

  function post(dryRun) {
    const body = filled(new FormData(settings));
    if (kinds.size) body.set("kinds", JSON.stringify(Object.fromEntries(kinds)));
    body.set("dry_run", dryRun);
    body.set("file", file);
    return send("POST", existing ? path`corpora/${existing}/rows` : "corpora", body);
  }

  function correct(column, kind) {
    kinds.set(column, kind);
    preview.show(read).then(() => {
      const menus = [...preview.querySelectorAll("select")];
      menus.find((menu) => menu.ariaLabel === `Kind of ${column}`)?.focus();
    });
  }

  async function read() {
    const suggest = (names) =>
      fill(
        candidates,
        names.map((value) => h("option", { value })),
      );
    try {
      const corpus = await post(true);
      suggest(corpus.columns.map((column) => column.name));
      label.placeholder = corpus.label_column;
      return [
        notes(corpus.warnings),
        totals(corpus),
        columns(classShares(corpus), decisions(corpus)),
        columnKinds(corpus, !existing && correct),
        card("First rows", null, rowTable(corpus, corpus.preview)),
      ];
    } catch (error) {
      if (error.code === "no_label_column") {
        suggest(error.choices ?? []);
        label.focus();
      }
      return failure(error);
    }
  }

  function reread({ target }) {
    // The name has no bearing on how the file is read, unless it was the trouble.
    if (target !== name || preview.querySelector("[role=alert]")) preview.show(read);
  }

  function take(chosen) {
    [file, kinds] = [chosen, new Map()];
    name.value ||=
      file.name
        .split(".")[0]
        .normalize("NFKD")
        .replace(/\p{M}/gu, "")
        .match(/[A-Za-z0-9]+/g)
        ?.join("-")
        .slice(0, 100) ?? "corpus";
    panel.hidden = false;
    preview.show(read);
  }

  const settings = form(
    async () => go(to`corpora/${(await post(false)).name}`),
    h(
      "div.stack",
      { onchange: reread },
      !existing && h("div.fields", field("Name", name), field("Label column", label), candidates),
      readingOptions(),
    ),
    submit(existing ? "Add the rows" : "Save corpus"),
  );
  const panel = Object.assign(card(null, null, settings), { hidden: true });
  return [
    heading(existing ? "Add rows" : "New corpus", {
      above: [["Corpora", to`corpora`], ...(existing ? [[existing, to`corpora/${existing}`]] : [])],
      about:
        "A file with one example a row, and a column that holds each one's class. You see how it is read before it is stored.",
    }),
    dropZone(FORMATS, take),
    panel,
    preview,
  ];
}
