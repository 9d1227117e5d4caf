import { h } from "../dom.js";

/** Beyond this many, colours cannot be told apart, and a chart shows one class at a time. */
export const MOST_COLOURS = 8;

export const colour = (index) => `var(--series-${index % MOST_COLOURS})`;

/** A function that gives each class the same colour on every page. */
export function palette(classes) {
  const sorted = classes.toSorted();
  return (name) => colour(sorted.length > MOST_COLOURS ? 0 : sorted.indexOf(name));
}

export const legend = (series) =>
  h(
    "ul.legend",
    series.map(({ name, colour }) => h("li", { "--colour": colour }, h("bdi", name))),
  );
