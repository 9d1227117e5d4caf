// A decision tree, from the top down. Its largest branches start open, and the rest open on request.

import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { percent, plural } from "../format.js";

const FIRST_SPLITS = 6;

export function tree(nodes, colourOf) {
  const children = Map.groupBy(nodes, (node) => node.parent);
  const splits = nodes.filter((node) => !node.leaf).sort((a, b) => b.rows - a.rows);
  const startsOpen = new Set(splits.slice(0, FIRST_SPLITS));

  function branch(node) {
    const item = h("li");
    const below = () => h("ul", children.get(node.id).map(branch));
    const open = () => {
      fill(item, box, below());
      item.querySelector("button")?.focus();
    };
    const box = [
      node.condition != null && h("bdi.condition", { title: node.condition }, node.condition),
      h(
        "div.node",
        {
          "--colour": colourOf(node.class),
          "--strength": node.probabilities[node.class],
          title: plural(node.rows, "row"),
        },
        h("strong", h("bdi", node.class)),
        h("span", `${percent(node.probabilities[node.class])} likely`),
        h("span", `${percent(node.share)} of rows`),
      ),
    ];
    return fill(
      item,
      box,
      !node.leaf && (startsOpen.has(node) ? below() : button("Open", open, "subtle")),
    );
  }

  const frame = h("div.scroll", h("ul.tree", branch(nodes[0])));
  requestAnimationFrame(() => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2));
  return frame;
}
