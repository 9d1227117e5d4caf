// Lines, dots and error bars on two axes, drawn again whenever the width changes.

import { fill, h, svg } from "../dom.js";
import { brief } from "../format.js";
import { colour, legend } from "./colours.js";

const HEIGHT = 250;
const MARGIN = { top: 26, right: 18, bottom: 42, left: 50 };

/**
 * A series has points ({x, y, low, high}) and may have a name, a colour and a `style`: "line",
 * "dots", "both" or "faint". An axis has a title, and may have a `format`, a `domain`, or the
 * `levels` whose positions its values are. `marks` are labelled places on the x axis.
 */
export function plot({ series, x, y, marks = [], diagonal = false }) {
  series = series.map((each, index) => ({ colour: colour(index), style: "line", ...each }));
  const frame = h("div.plot", {
    role: "img",
    "aria-label": `${y.title} by ${x.title}`,
    "--height": `${HEIGHT}px`,
  });
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) fill(frame, draw(contentRect.width, series, x, y, marks, diagonal));
  }).observe(frame);
  const named = series.filter(({ name }) => name != null);
  return h("figure", frame, named.length > 1 && legend(named));
}

function draw(width, series, xAxis, yAxis, marks, diagonal) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const points = series.flatMap((each) => each.points);
  const x = scale(
    xAxis,
    points.map((point) => point.x),
    left,
    right,
    width / 95,
  );
  const y = scale(
    yAxis,
    points.flatMap((p) => [p.low ?? p.y, p.high ?? p.y]),
    bottom,
    top,
    5,
  );
  const line = (kind, x1, y1, x2, y2) => svg(`line.${kind}`, { x1, y1, x2, y2 });
  const text = (words, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, words);
  return svg(
    "svg",
    { width, height: HEIGHT },
    y.ticks.map((tick) => [
      line("grid", left, y.at(tick), right, y.at(tick)),
      text(y.write(tick), left - 8, y.at(tick) + 4, "end"),
    ]),
    x.ticks.map((tick) => text(shortened(x.write(tick)), x.at(tick), bottom + 18, "middle")),
    text(yAxis.title, 0, 11, "start"),
    text(xAxis.title, (left + right) / 2, HEIGHT - 4, "middle"),
    diagonal && line("guide", left, bottom, right, top),
    marks.map(({ at, label }) => [
      line("guide", x.at(at), top, x.at(at), bottom),
      text(label, x.at(at), top - 4, "middle"),
    ]),
    series.map((each) => trace(each, x, y)),
  );
}

function trace({ points, name, colour, style }, x, y) {
  const corners = points.map((point) => `${x.at(point.x)},${y.at(point.y)}`).join(" ");
  const errorBar = (point) =>
    svg("path.error", {
      d: `M${x.at(point.x) - 3},${y.at(point.low)}h6h-3V${y.at(point.high)}h-3h6`,
    });
  const dot = (point) =>
    svg(
      "circle",
      { cx: x.at(point.x), cy: y.at(point.y), r: 3 },
      svg("title", name != null && `${name}, `, `${x.write(point.x)}: ${y.write(point.y)}`),
    );
  return svg(
    `g.series.${style}`,
    { "--colour": colour },
    points.filter((point) => point.low != null).map(errorBar),
    style !== "dots" && svg("polyline", { points: corners }),
    (style === "dots" || style === "both") && points.map(dot),
  );
}

function scale({ levels, domain, format = brief }, values, start, end, tickCount) {
  let [low, high] = domain ?? [Math.min(...values), Math.max(...values)];
  let ticks;
  if (levels) {
    [low, high] = [-0.5, levels.length - 0.5];
    const longest = Math.max(...levels.map((level) => shortened(format(level)).length));
    const fitting = (end - start) / (longest * 8 + 12);
    ticks = [...levels.keys()].filter((index) => index % Math.ceil(levels.length / fitting) === 0);
  } else {
    if (low === high)
      [low, high] = [low - (Math.abs(low) / 10 || 0), high + (Math.abs(high) / 10 || 1)];
    const step = roundStep((high - low) / tickCount);
    const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
    ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
    [low, high] = [ticks[0], ticks.at(-1)];
  }
  return {
    ticks,
    at: (value) => start + ((value - low) / (high - low)) * (end - start),
    write: (value) => format(levels ? levels[value] : value),
  };
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

const shortened = (text) => (text.length > 14 ? `${[...text].slice(0, 13).join("")}…` : text);
