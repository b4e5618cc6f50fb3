/** Numbers, quantities and dates as they are read. A missing number is a dash. */

import { concentrationUnit, inUnit, timeUnit } from "./units.js";

const DASH = "–";
const raised = (power) => String(power).replace(/./g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻");
const minus = (text) => text.replace("-", "−");

/** `digits` significant figures, with a power of ten outside 0.001 to 999,999. Zeros after `least` figures go. */
export function number(value, digits = 4, least = digits) {
  if (value == null) return DASH;
  const write = (x) =>
    minus(x.toLocaleString("en", { minimumSignificantDigits: value ? least : 1, maximumSignificantDigits: digits }));
  const [mantissa, power] = value
    .toExponential(digits - 1)
    .split("e")
    .map(Number);
  return power >= 6 || power < -3 ? `${write(mantissa)}×10${raised(power)}` : write(value);
}

/** A number that was set rather than measured, so its last zeros say nothing. */
export const brief = (value, digits = 4) => number(value, digits, 1);

export const fixed = (value, places) => (value == null ? DASH : minus(Number(value.toFixed(places)).toFixed(places)));
export const count = (value) => (value == null ? DASH : Math.round(value).toLocaleString("en"));
export const percent = (share) => (share == null ? DASH : `${brief(100 * share, 3)}%`);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

const quantity = (value, unit) => `${brief(inUnit(value, unit))} ${unit}`;
export const time = (seconds) => (seconds == null ? DASH : quantity(seconds, timeUnit(seconds)));

/** A concentration, or a table of them by ligand. */
export function concentration(molar) {
  if (molar == null) return DASH;
  if (typeof molar === "number") return quantity(molar, concentrationUnit(molar));
  return Object.entries(molar)
    .map(([ligand, value]) => `${concentration(value)} ${ligand}`)
    .join(", ");
}

/** A wait, or a time spent. */
export function duration(seconds) {
  if (seconds < 100) return `${brief(Math.ceil(10 * seconds) / 10, 2)} s`;
  return seconds < 6000 ? `${count(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

export const date = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const labelled = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
