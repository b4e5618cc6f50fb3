/**
 * Where to draw each state, in units of one arrow's length.
 *
 * Stress majorisation (Gansner, Koren & North 2004) makes distances on the page match the numbers of steps between
 * states. The picture is then turned as schemes are usually drawn: arrows level or upright, binding from left to
 * right, open states below.
 */

import { onGrid } from "./grid.js";

/** Slanting arrows need more room for their labels. */
const ROOMIER = 1.8;
const STARTS = 8;
const SWEEPS = 120;
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The least number of steps between each two states. Parts that are not joined lie a little apart. */
function steps(n, edges) {
  const d = Array.from({ length: n }, (_, i) => Array.from({ length: n }, (__, j) => (i === j ? 0 : Infinity)));
  for (const [i, j] of edges) if (i !== j) d[i][j] = d[j][i] = 1;
  for (let k = 0; k < n; k++) {
    for (const row of d) for (let j = 0; j < n; j++) row[j] = Math.min(row[j], row[k] + d[k][j]);
  }
  const apart = Math.max(...d.map((row) => Math.max(...row.filter(Number.isFinite)))) + 1;
  return d.map((row) => row.map((value) => Math.min(value, apart)));
}

/** Move state `i` to where its stress is least, with weights 1/d². */
function relax(points, d, i) {
  let [x, y, total] = [0, 0, 0];
  points.forEach((other, j) => {
    if (i === j) return;
    const [dx, dy] = [points[i].x - other.x, points[i].y - other.y];
    const [reach, weight] = [d[i][j] / (Math.sqrt(dx * dx + dy * dy) || 1), 1 / (d[i][j] * d[i][j])];
    x += weight * (other.x + reach * dx);
    y += weight * (other.y + reach * dy);
    total += weight;
  });
  if (total) points[i] = { x: x / total, y: y / total };
}

function settle(d, start) {
  const points = d.map((_, i) => ({ x: Math.cos(i * (start + 1) * 2.4) * 2, y: Math.sin(i * i + start) * 2 }));
  for (let sweep = 0; sweep < SWEEPS; sweep++) points.forEach((_, i) => relax(points, d, i));
  const strain = (p, i) =>
    sum(points.map((q, j) => (i === j ? 0 : (Math.hypot(p.x - q.x, p.y - q.y) / d[i][j] - 1) ** 2)));
  return { points, stress: sum(points.map(strain)) };
}

const turned = (points, angle) =>
  points.map(({ x, y }) => ({
    x: x * Math.cos(angle) - y * Math.sin(angle),
    y: x * Math.sin(angle) + y * Math.cos(angle),
  }));

/** Turn the picture so that its arrows are as nearly level or upright as can be, and it is wider than it is tall. */
function squared(points, edges) {
  const angles = edges.map(([i, j]) => 4 * Math.atan2(points[j].y - points[i].y, points[j].x - points[i].x));
  const level = turned(points, -Math.atan2(sum(angles.map(Math.sin)), sum(angles.map(Math.cos))) / 4);
  const breadth = (axis) => Math.max(...level.map((p) => p[axis])) - Math.min(...level.map((p) => p[axis]));
  return breadth("y") > breadth("x") ? turned(level, Math.PI / 2) : level;
}

/** `open` says which states are open; `edges` are `[from, to, binds]`, by index. Gives `{x, y}` for each state. */
export function layout(open, edges) {
  const d = steps(open.length, edges);
  const tries = Array.from({ length: STARTS }, (_, start) => settle(d, start));
  const points = squared(tries.reduce((a, b) => (b.stress < a.stress - 1e-3 ? b : a)).points, edges);
  const middle = sum(points.map(({ y }) => y)) / points.length;
  const rightwards = sum(edges.map(([i, j, binds]) => (binds ? points[j].x - points[i].x : 0)));
  const downwards = sum(points.map(({ y }, i) => (open[i] ? y - middle : 0)));
  const upright = points.map(({ x, y }) => ({ x: rightwards < 0 ? -x : x, y: downwards < 0 ? -y : y }));
  return onGrid(upright, d, open) ?? upright.map(({ x, y }) => ({ x: ROOMIER * x, y: ROOMIER * y }));
}
