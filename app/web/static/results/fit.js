/** A maximum-likelihood fit: its rates, the other maxima, and the intervals that it explains worst. */

import { h } from "../lib/dom.js";
import { count, fixed, labelled, number, percent, time } from "../lib/format.js";
import { badge, figures, note, panel, readout, table, words } from "../lib/widgets.js";
import { correlationPanel } from "./pairs.js";
import { consequences, NAME_AND_UNIT, startFrom } from "./posterior.js";

const ESTIMATES = [
  ...NAME_AND_UNIT,
  figures("Estimate", (row) => number(row.value)),
  figures("Standard error", (row) => number(row.standard_error, 3)),
  figures("Relative error", (row) => percent(row.standard_error == null ? null : row.standard_error / row.value)),
  words("", (row) => [
    row.limit && badge("caution", `on its ${row.limit.which} limit`),
    row.undetermined && badge("caution", "not determined by the data"),
    row.outside_limits && badge("caution", "outside its limits"),
  ]),
];

const bound =
  (end) =>
  ({ profile }) =>
    profile?.[end] == null ? "no bound" : number(profile[end]);
const PROFILE = [figures("95% from", bound("lower")), figures("95% to", bound("upper"))];

const freeRates = (result) =>
  result.fit.free_names.map((name, i) => ({
    name,
    unit: result.units[i],
    value: result.fit.free_values[i],
    standard_error: result.standard_errors[i],
    limit: result.at_limits.find(({ rate }) => rate === name),
    undetermined: result.undetermined.includes(name),
    profile: result.intervals?.find((interval) => interval.name === name),
  }));

export function fitTab({ job, result }) {
  const rates = freeRates(result);
  const again = startFrom(
    "estimates",
    job,
    rates.map((rate) => [rate.name, rate.value]),
  );
  const { fit } = result;
  const columns = result.intervals ? ESTIMATES.toSpliced(-1, 0, ...PROFILE) : ESTIMATES;
  const facts = [
    ["ln L", fixed(fit.ln_likelihood, 3)],
    ["log₁₀ L", fixed(fit.log10_likelihood, 3)],
  ];
  return [
    panel("Rates", readout([...facts, ["Evaluations", count(fit.nevals)]]), table("Rates", columns, rates), again),
    consequences(result, ESTIMATES),
    correlationPanel(fit.free_names, result.correlation),
  ];
}

const RECORD = words("Record", (row) => String(row.record + 1));
const EXPLAINED = [
  RECORD,
  words("Intervals", (row) => `${row.kind}, ${time(row.from)} to ${time(row.to)}`),
  figures("Number", (row) => count(row.intervals)),
  figures("Gain in ln L", (row) => fixed(row.gain, 1)),
];
const WORST = [
  RECORD,
  figures("Time in record (s)", (row) => fixed(row.time, 3)),
  words("Kind", (row) => row.kind),
  figures("Duration", (row) => time(row.duration)),
  figures("ln density", (row) => fixed(row.ln_density, 1)),
];

/** The maxima of a fit, or of the fit that started a posterior. `rates` are the free ones, with names and units. */
export function maximaTab({ maxima, higher_maximum: higher, worst_intervals: worst }, rates) {
  const rows = [
    ["ln L", (maximum) => fixed(maximum.ln_likelihood, 2)],
    ["Climbs that ended here", (maximum) => count(maximum.starts)],
    ...rates.map((rate, i) => [labelled(rate), (maximum) => number(maximum.free_values[i])]),
  ];
  const column = (maximum, i) =>
    figures(maximum.estimate ? badge("busy", "Estimate") : `${i + 1}`, ([, of]) => of(maximum));
  const better = "What the highest maximum explains better";
  return [
    panel(
      "Maxima of the likelihood",
      table("Maxima", [words("", ([label]) => label), ...maxima.map(column)], rows),
      note("Highest first. A higher maximum need not be a more sensible one: look at its rates."),
    ),
    h(
      "div.columns",
      higher && panel(better, table(better, EXPLAINED, higher.explains)),
      worst && panel("The intervals that fit worst", table("Worst intervals", WORST, worst)),
    ),
  ];
}

export const fitMaximaTab = (result) => maximaTab(result, freeRates(result));
