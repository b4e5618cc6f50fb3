/** Between what people type (nM, µs, ms) and what a specification holds (M, s). */

/** Each unit's power of ten. */
const POWERS = { pM: -12, nM: -9, µM: -6, mM: -3, M: 0, µs: -6, ms: -3, s: 0 };
export const CONCENTRATIONS = ["pM", "nM", "µM", "mM", "M"];
const TIMES = ["µs", "ms", "s"];

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/i;

/** Move the decimal point, where multiplying would round: 25 µs is then the very number 25e-6. */
function shift(value, power) {
  const [digits, exponent] = value.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + power}`);
}

export const inUnit = (value, unit) => shift(value, -(POWERS[unit] ?? 0));

/** The value of `text`, typed in `unit`, in seconds or molar; NaN unless it is a plain finite number. */
export function parse(text, unit) {
  const value = DECIMAL.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? shift(value, POWERS[unit] ?? 0) : NaN;
}

/** What to put in a field: every digit of the value, in `unit`. */
export function typed(value, unit) {
  const shown = inUnit(value, unit);
  return Math.abs(shown) >= 1e6 ? shown.toExponential().replace("e+", "e") : String(shown);
}

/** The largest of `units` in which the value is at least 1. */
const fitting = (value, units) => units.findLast((unit) => inUnit(value, unit) >= 1) ?? units[0];
export const concentrationUnit = (molar) => (molar ? fitting(molar, CONCENTRATIONS) : "nM");
export const timeUnit = (seconds) => (seconds ? fitting(seconds, TIMES) : "s");
