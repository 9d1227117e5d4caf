// Horizontal bars, each with a name, a value and the value's text, and perhaps in parts.

import { button } from "../controls.js";
import { h } from "../dom.js";
import { count } from "../format.js";

/** With a negative value among them, bars grow both ways from the middle. */
export function bars(entries, { full, shown = 12 } = {}) {
  const largest = full ?? (Math.max(...entries.map(({ value }) => Math.abs(value))) || 1);
  const zero = entries.some(({ value }) => value < 0) ? 0.5 : 0;
  const row = ({ name, value, text, colour, parts = [{ value: 1, colour }] }) => {
    const width = (Math.abs(value) / largest) * (1 - zero);
    const place = { "--start": value < 0 ? zero - width : zero, "--width": width };
    const bar = h(
      "span",
      place,
      parts.map((part) => h("i", { "--size": part.value, "--colour": part.colour })),
    );
    return h("li", h("bdi", { title: name }, name), h("span.track", bar), h("span.number", text));
  };
  const list = h("ul.bars", entries.slice(0, shown).map(row));
  const showAll = () => {
    list.append(...entries.slice(shown).map(row));
    more.remove();
  };
  const more = h("div", button(`Show all ${count(entries.length)}`, showAll, "subtle"));
  return [list, entries.length > shown && more];
}

export const directed = (value) => (value < 0 ? "var(--against)" : "var(--for)");
