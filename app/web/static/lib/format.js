/** Numbers, quantities and dates as they are read. A missing number is a dash. */

import { concentrationUnit, inUnit, timeUnit } from "./units.js";

const DASH = "–";
const raised = (power) => String(power).replace(/./g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻");
const minus = (text) => text.replace("-", "−");

/** At most `digits` significant figures, with a power of ten outside 0.001 to 999,999. */
export function number(value, digits = 4) {
  if (value == null) return DASH;
  const [mantissa, power] = value
    .toExponential(digits - 1)
    .split("e")
    .map(Number);
  if (power >= 6 || power < -3) return minus(`${mantissa}×10${raised(power)}`);
  return minus(value.toLocaleString("en", { maximumSignificantDigits: digits }));
}

export const fixed = (value, places) => (value == null ? DASH : minus(value.toFixed(places)));
export const count = (value) => (value == null ? DASH : Math.round(value).toLocaleString("en"));
export const percent = (share) => (share == null ? DASH : `${number(100 * share, 3)}%`);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

const quantity = (value, unit) => `${number(inUnit(value, unit))} ${unit}`;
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
  if (seconds < 100) return `${number(seconds, 2)} s`;
  return seconds < 6000 ? `${count(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

export const date = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const UNITS = { "1/s": "s⁻¹", "1/(M s)": "M⁻¹s⁻¹", "1/M": "M⁻¹" };
export const unitSign = (unit) => UNITS[unit] ?? unit;
export const labelled = ({ name, unit }) => (unit ? `${name} (${unitSign(unit)})` : name);
