/** A mechanism drawn as states and arrows. */

import { h, svg } from "../lib/dom.js";
import { layout } from "./layout.js";

const HALF_HEIGHT = 14;
const LETTER = 7.2;
const shortened = (name) => (name.length > 16 ? `${name.slice(0, 15)}…` : name);
const halfWidth = (name) => 11 + (LETTER * shortened(name).length) / 2;
const rateLabel = ({ name, ligand }) => shortened(name) + (ligand ? ` [${shortened(ligand)}]` : "");

function state({ name, open, x, y }) {
  const half = halfWidth(name);
  return svg(
    "g",
    { class: open ? "state open" : "state" },
    svg("title", {}, `${name}: ${open ? "open" : "shut"}`),
    svg("rect", { x: x - half, y: y - HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT, rx: open ? 14 : 3 }),
    svg("text", { x, y }, shortened(name)),
  );
}

/** A half-headed arrow, set to the left of its direction of travel with its label beyond, as chemists draw them. */
function arrow(rate, from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [ux, uy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const clear = ({ name }) => 6 + Math.min(halfWidth(name) / Math.abs(ux), HALF_HEIGHT / Math.abs(uy));
  const at = (along, aside) => [from.x + along * ux + aside * uy, from.y + along * uy - aside * ux];
  const [start, end] = [clear(from), length - clear(to)];
  const middle = (start + end) / 2;
  let [x, y] = at(middle, 14);
  let placing = { "text-anchor": Math.abs(uy) < 0.8 ? "middle" : uy > 0 ? "start" : "end" };
  if (Math.abs(ux * uy) > 0.1 && Math.abs(uy) < 0.8) {
    // A slanting arrow may cross another half-way, so its label lies along it, nearer its start.
    [x, y] = at((start + middle) / 2 + 6, 11);
    placing = { ...placing, transform: `rotate(${(180 * Math.atan(uy / ux)) / Math.PI} ${x} ${y})` };
  }
  return svg(
    "g",
    { class: rate.held ? "rate held" : "rate" },
    svg("title", {}, `${rate.name}: ${rate.from} → ${rate.to}`),
    svg("polyline", { points: [at(start, 2.5), at(end, 2.5), at(end - 8, 7)].join(" ") }),
    svg("text", { x, y, ...placing }, rateLabel(rate)),
  );
}

/** The states, by name, each with its place in pixels. */
function placed(open, rates) {
  const names = [...new Set(rates.flatMap((rate) => [rate.from, rate.to]))];
  const edges = rates.map((rate) => [names.indexOf(rate.from), names.indexOf(rate.to), Boolean(rate.ligand)]);
  const points = layout(
    names.map((name) => open.includes(name)),
    edges,
  );
  const longest = Math.max(...rates.map((rate) => rateLabel(rate).length));
  const across = 2 * Math.max(...names.map(halfWidth)) + Math.max(70, 7 * longest + 24);
  const place = (name, i) => ({ name, open: open.includes(name), x: points[i].x * across, y: points[i].y * 80 });
  return new Map(names.map((name, i) => [name, place(name, i)]));
}

/** `open` names the open states; `rates` are `{name, from, to, ligand, held}`, where a held rate is not a free one. */
export function scheme(open, rates) {
  const states = placed(open, rates);
  const [xs, ys] = ["x", "y"].map((axis) => [...states.values()].map((place) => place[axis]));
  const [left, top] = [Math.min(...xs) - 85, Math.min(...ys) - 30];
  const [width, height] = [Math.max(...xs) + 85 - left, Math.max(...ys) + 30 - top];
  const label = `Mechanism of ${states.size} states and ${rates.length} rates`;
  return h(
    "figure.scheme",
    svg(
      "svg",
      { viewBox: [left, top, width, height].join(" "), width, height, role: "img", "aria-label": label },
      rates.map((rate) => arrow(rate, states.get(rate.from), states.get(rate.to))),
      [...states.values()].map(state),
    ),
    h("figcaption.note", "Open states are filled. A dashed arrow is a rate that is fixed or follows from others."),
  );
}
