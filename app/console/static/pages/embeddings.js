// What pretrained embeddings gained, and what they cost.

import { h } from "../dom.js";
import { brief, bytes, percent, signed } from "../format.js";
import { card } from "../panels.js";
import { table } from "../tables.js";
import { SCORES } from "./versions.js";

export function embeddings(found) {
  const side = (name, key) => ({ name, time: found[`milliseconds_${key}`], ...found[key] });
  const points = (share) => signed(100 * share);
  const { estimate, interval } = found.difference?.accuracy ?? {};
  return card(
    "Embeddings",
    `From ${found.encoder}, which takes about ${bytes(found.memory_bytes)} in memory.`,
    table(
      [side("Without", "without"), side("With", "with")],
      [
        ["Embeddings", ({ name }) => name],
        ...SCORES,
        ["Time to predict", ({ time }) => `${brief(time)} ms`, "number"],
      ],
    ),
    h(
      "p",
      interval &&
        `They change accuracy by ${points(estimate)} points (95% interval ${interval.map(points).join(" to ")}). `,
      !found.used && "This version does without them. ",
      found.truncated_share > 0 &&
        `The encoder reads only the start of ${percent(found.truncated_share)} of the texts; words are counted in all of each.`,
    ),
  );
}
