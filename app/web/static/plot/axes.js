/** uPlot's scales and axes for a linear, logarithmic or square-root axis. */

import { brief } from "../lib/format.js";

const FONT = "11px system-ui, sans-serif";
const LETTER = 6.6;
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
  const multiples = decades * 4 <= n ? [1, 2, 5] : decades * 2.5 <= n ? [1, 3] : [1];
  const powers = Array.from({ length: Math.ceil(decades) + 1 }, (_, i) => first + i);
  return powers
    .filter((power) => power % Math.ceil(decades / n) === 0)
    .flatMap((power) => multiples.map((multiple) => Number(`${multiple}e${power}`)))
    .filter((tick) => tick >= low && tick <= high);
}

/** The squares of round values. */
function rootTicks(low, high, n) {
  const ticks = linearTicks(Math.sqrt(low), Math.sqrt(high), n);
  return ticks.map((root) => root * root);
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

const tickLabel = (tick) => brief(tick, 8);
const widest = (labels) => LETTER * Math.max(2, ...(labels ?? []).map((label) => label.length));

/** The most ticks whose labels keep clear of each other along `pixels`, and never fewer than two. */
function ticksFor(axis, low, high, pixels, upright) {
  const { ticks, forward } = kindOf(axis);
  const place = (tick) => (pixels * forward(tick)) / (forward(high) - forward(low));
  function clear(set) {
    const room = upright ? 24 : Math.max(widest(set.map(tickLabel)) + 12, pixels / 10);
    return set.every((tick, i) => !i || place(tick) - place(set[i - 1]) >= room);
  }
  const sets = [12, 9, 7, 5, 4, 3, 2].map((n) => ticks(low, high, n)).filter((set) => set.length > 1);
  return sets.find(clear) ?? sets.at(-1) ?? [];
}

/** The axis's label is HTML beside the canvas, where it can be read aloud and can wrap. */
export function axisOptions(axis, upright) {
  const pixels = (chart) => (upright ? chart.height - 30 : chart.width - 70);
  const named = axis.ticks && {
    splits: () => axis.ticks.map((_, i) => i),
    values: () => axis.ticks.map((name) => name.slice(0, 32)),
    ...(!upright && { rotate: 40, size: (chart, labels) => 20 + 0.6 * widest(labels) }),
  };
  return {
    font: FONT,
    stroke: INK,
    gap: 2,
    size: upright ? (chart, labels) => 10 + widest(labels) : 22,
    space: 1,
    grid: { stroke: "#edf0f2", width: 1 },
    ticks: { stroke: "#b9c2c8", width: 1, size: 4 },
    border: { show: true, stroke: "#b9c2c8", width: 1 },
    splits: (chart, index, low, high) => ticksFor(axis, low, high, pixels(chart), upright),
    filter: (chart, ticks) => ticks,
    values: (chart, ticks) => ticks.map(tickLabel),
    ...named,
  };
}
