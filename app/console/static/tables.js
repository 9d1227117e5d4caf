// Tables. A column is a title, a function from an item to its cell, and perhaps a class.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { slot } from "./panels.js";

const SHOWN_CHARACTERS = 300;

/** With a `height`, "tall" or "short", a long table scrolls. */
export function table(items, columns, height) {
  const shown = columns.filter(Boolean);
  const head = shown.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const row = (item) =>
    h(
      "tr",
      shown.map(([title, cell, kind]) => h("td", { class: kind, "data-title": title }, cell(item))),
    );
  return h(
    height ? `div.scroll.${height}` : "div.scroll",
    h("table.list", h("thead", h("tr", head)), h("tbody", items.map(row))),
  );
}

/** A list that the API pages. `load` takes a limit and an offset. */
export function paged(load, view, nothing, limit = 25) {
  const place = slot();
  async function page(offset) {
    const { items, total } = await load({ limit, offset });
    if (!total) return nothing;
    const step = (text, start) => {
      const turn = async () => {
        await place.show(() => page(start));
        place.querySelector(`.pager .${text.toLowerCase()}`)?.focus();
      };
      return Object.assign(button(text, turn, text.toLowerCase()), {
        disabled: start < 0 || start >= total,
      });
    };
    const range = `${count(offset + 1)}–${count(offset + items.length)} of ${count(total)}`;
    return [
      view(items),
      total > limit &&
        h(
          "div.row.pager",
          h("span.quiet", range),
          step("Previous", offset - limit),
          step("Next", offset + limit),
        ),
    ];
  }
  place.show(() => page(0));
  return place;
}

/** A user's value, which opens if it is long. */
export function cell(value) {
  if (value == null) return h("span.quiet", "–");
  const text = String(value);
  if (text.length <= SHOWN_CHARACTERS) return h("bdi", text);
  const more = button("Show all", () => start.replaceWith(h("bdi.whole", text)), "subtle");
  const start = h("span", h("bdi", `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}… `), more);
  return start;
}

/** A class's name, which may break after each underscore. */
export const className = (name) =>
  h(
    "bdi",
    name.split(/(?<=_)/).map((part) => [part, h("wbr")]),
  );

/** A table column for each of a corpus's or a model's columns. */
export const valueColumns = (columns) =>
  columns.map(({ name, kind }) => [
    name,
    (row) => cell(row.values?.[name]),
    { text: "prose", number: "number" }[kind],
  ]);
