/** uPlot's scales and axes for a linear, logarithmic or square-root axis. */

import { number } from "../lib/format.js";

const FONT = "11px system-ui, sans-serif";
const INK = "#4a5760";

/** Round values about `n` steps apart. */
function linearTicks(low, high, n) {
  const rough = (high - low) / n;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= rough * 0.85);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(low, high, n) {
  const decades = Math.log10(high / low);
  if (decades < 0.8) return linearTicks(low, high, n);
  const first = Math.floor(Math.log10(low));
  const multiples = decades * 3 <= n ? [1, 2, 5] : decades < 2 ? [1, 3] : [1];
  const powers = Array.from({ length: Math.ceil(decades) + 1 }, (_, i) => first + i);
  return powers
    .filter((power) => power % Math.ceil(decades / (n + 1)) === 0)
    .flatMap((power) => multiples.map((multiple) => Number(`${multiple}e${power}`)))
    .filter((tick) => tick >= low && tick <= high);
}

/** Round values that are about evenly spaced on a square-root axis. */
function rootTicks(low, high, n) {
  const ticks = linearTicks(0, Math.sqrt(high), n).map((root) => Number((root * root).toPrecision(1)));
  return [...new Set(ticks)].filter((tick) => tick >= low && tick <= high);
}

const SCALES = {
  linear: { ticks: linearTicks, forward: (value) => value, back: (value) => value },
  log: { ticks: logTicks, forward: Math.log10, back: (value) => 10 ** value },
  sqrt: { ticks: rootTicks, forward: (value) => Math.sqrt(Math.max(value, 0)), back: (value) => value * value },
};
const kindOf = (axis) => SCALES[axis.scale ?? "linear"];

/** The span that holds `values` with a margin, unless the axis sets `min` or `max`. */
function span(axis, values, margin) {
  const { forward, back } = kindOf(axis);
  const shown = values
    .filter((value) => value != null)
    .map(forward)
    .filter(Number.isFinite);
  const low = axis.min == null ? shown.reduce((a, b) => Math.min(a, b), shown[0] ?? 0) : forward(axis.min);
  const high = axis.max == null ? shown.reduce((a, b) => Math.max(a, b), low) : forward(axis.max);
  const pad = (high - low) * margin || Math.abs(high) / 10 || 1;
  return [axis.min ?? (axis.scale === "sqrt" ? 0 : back(low - pad)), axis.max ?? back(high + pad)];
}

export function scaleOptions(axis, values, margin) {
  const { forward, back } = kindOf(axis);
  return { time: false, distr: 100, fwd: forward, bwd: back, range: span(axis, values, margin) };
}

/** `gap` is the room for one tick, in pixels. The label is HTML beside the canvas, where it can be read and wrap. */
export function axisOptions(axis, gap, upright) {
  const room = (chart) => (upright ? chart.height - 30 : chart.width - 50);
  const named = axis.ticks && {
    splits: () => axis.ticks.map((_, i) => i),
    values: () => axis.ticks.map((name) => name.slice(0, 40)),
    ...(!upright && { rotate: 35, size: (chart, labels) => 20 + 3.6 * widest(labels) }),
  };
  const widest = (labels) => Math.max(2, ...(labels ?? []).map((label) => label.length));
  return {
    font: FONT,
    stroke: INK,
    gap: 2,
    size: upright ? (chart, labels) => 10 + 6.6 * widest(labels) : 22,
    space: 1,
    grid: { stroke: "#edf0f2", width: 1 },
    ticks: { stroke: "#b9c2c8", width: 1, size: 4 },
    border: { show: true, stroke: "#b9c2c8", width: 1 },
    splits: (chart, index, low, high) => kindOf(axis).ticks(low, high, Math.max(2, room(chart) / gap)),
    filter: (chart, ticks) => ticks,
    values: (chart, ticks) => ticks.map((tick) => number(tick, 8)),
    ...named,
  };
}
