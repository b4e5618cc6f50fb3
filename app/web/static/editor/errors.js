/** Errors beside their fields. The server names a place, such as `data[1].tcrit`; the nearest slot on show takes it. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { sentence, time } from "../lib/format.js";

/** The errors of each check that is failing, by the check's name. */
const failing = new Map();

export const currentErrors = () => [
  ...new Map([...failing.values()].flat().map((error) => [error.place, error])).values(),
];

/** A line for errors at or inside any of `places()`. `own` gives an error that the page can see for itself. */
export function slot(places, control, own = () => null) {
  const element = Object.assign(h("p.error.slot", { id: uniqueId(), "aria-live": "polite" }), { places, control, own });
  control?.setAttribute("aria-describedby", element.id);
  return element;
}

const WORDS = { tres: "the dead time", tcrit: "the critical time", max_open: "the longest opening" };

/** The server speaks of a record's times in seconds and by their keys. The fields have other units and names. */
export function inPageWords({ place, reason }) {
  if (!/^data\[\d+]\.(tres|tcrit|max_open)$/.test(place)) return reason;
  return reason
    .replace(/ (Both|Times) are in seconds.*/, "")
    .replace(/(\d[\d.]*(?:e[+-]\d+)?) s\b/g, (_, seconds) => time(Number(seconds)))
    .replace(/\b(tres|tcrit|max_open)\b/g, (key) => WORDS[key]);
}

const holds = (outer, place) => place === outer || [".", "["].some((joint) => place.startsWith(outer + joint));
const nearness = (element, { place }) =>
  Math.max(
    0,
    ...element
      .places()
      .filter((at) => holds(at, place))
      .map((at) => at.length),
  );

export function showErrors() {
  const slots = [...document.querySelectorAll(".slot")];
  const reasons = new Map(slots.map((element) => [element, []]));
  for (const error of currentErrors()) {
    const [nearest] = slots
      .filter((element) => nearness(element, error))
      .sort((a, b) => nearness(b, error) - nearness(a, error));
    const exact = nearest?.control || nearest?.places().includes(error.place);
    reasons.get(nearest)?.push(exact ? sentence(inPageWords(error)) : `${error.place}: ${error.reason}`);
  }
  for (const [element, found] of reasons) {
    const text = element.own() ?? found.join("\n");
    if (text !== element.textContent) fill(element, text || null);
    element.control?.setAttribute("aria-invalid", Boolean(text));
  }
}

export function report(check, errors = []) {
  failing.set(check, errors);
  showErrors();
}

export const forgetErrors = () => failing.clear();
