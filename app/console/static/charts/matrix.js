// A confusion matrix. Each filled cell is a button, and the arrow keys move between them.

import { h } from "../dom.js";
import { count } from "../format.js";

const ROOMY_CLASSES = 8;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** `shown` holds the positions of the classes to draw. */
export function matrix({ classes, counts }, shown, open) {
  const name = (k, scope) => h("th", { scope, title: classes[k] }, h("bdi", classes[k]));
  const row = (truth) => {
    const total = counts[truth].reduce((sum, rows) => sum + rows);
    const cell = (predicted) => {
      const rows = counts[truth][predicted];
      if (!rows) return h("td");
      const words = `${classes[truth]} predicted as ${classes[predicted]}: ${count(rows)}`;
      const attributes = {
        class: truth === predicted ? "right" : "wrong",
        title: words,
        "aria-label": words,
        tabindex: -1,
        "--strength": Math.sqrt(rows / total), // the root keeps rare mistakes visible
        onclick: () => open(classes[truth], classes[predicted]),
      };
      return h("td", h("button", attributes, count(rows)));
    };
    return h("tr", name(truth, "row"), shown.map(cell));
  };
  const grid = h(
    `table.matrix.${shown.length > ROOMY_CLASSES ? "dense" : "roomy"}`,
    { onkeydown: move },
    h(
      "thead",
      h(
        "tr",
        h("td.quiet", "Predicted →\nTrue ↓"),
        shown.map((k) => name(k, "col")),
      ),
    ),
    h("tbody", shown.map(row)),
  );
  grid.querySelector("button")?.setAttribute("tabindex", 0);
  return h("div.scroll.tall", grid);
}

function move(event) {
  if (!Object.hasOwn(MOVES, event.key)) return;
  event.preventDefault();
  const [down, across] = MOVES[event.key];
  let cell = event.target.parentElement;
  do
    cell =
      event.currentTarget.rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + across];
  while (cell && !cell.querySelector("button"));
  cell?.firstChild.focus();
}
