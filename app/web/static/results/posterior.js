/** A posterior's rates: the table, and each marginal with the Gaussian approximation over it. */

import { editCopyOf } from "../editor/load.js";
import { h } from "../lib/dom.js";
import { count, fixed, number } from "../lib/format.js";
import { action, badge, empty, figures, note, panel, table, words } from "../lib/widgets.js";
import { figuresOf } from "./figures.js";

export const NAME_AND_UNIT = [words("Name", (row) => row.name), words("Unit", (row) => row.unit)];

const SUMMARY = [
  ...NAME_AND_UNIT,
  figures("Mean", (row) => number(row.mean)),
  figures("SD", (row) => number(row.sd, 3)),
  figures("2.5%", (row) => number(row["q2.5"])),
  figures("Median", (row) => number(row.median)),
  figures("97.5%", (row) => number(row["q97.5"])),
];

const RATES = [
  ...SUMMARY,
  figures("MCSE", (rate) => number(rate.mcse, 2)),
  figures("Bulk ESS", (rate) => count(rate.ess_bulk)),
  figures("Tail ESS", (rate) => count(rate.ess_tail)),
  figures("R-hat", (rate) => fixed(rate.rhat_rank, 3)),
  words("Set by", (rate) => (rate.determined_by === "prior" ? badge("caution", "prior") : rate.determined_by)),
];

/** The rates that follow from the free ones, and the equilibrium constants, in the same `columns`. */
export function consequences({ derived, equilibrium_constants: constants }, columns) {
  const tables = [
    ["Derived rates", derived],
    ["Equilibrium constants", constants],
  ];
  return tables.map(([title, rows]) => rows?.length > 0 && panel(title, table(title, columns, rows)));
}

/** A button that copies a job into the form with `values`, by rate name, as the guess. */
export function startFrom(label, { spec }, values) {
  const mechanism = { ...spec.mechanism, rates: { ...spec.mechanism.rates, ...Object.fromEntries(values) } };
  return action(`Start a new analysis from these ${label}`, () => editCopyOf({ ...spec, mechanism }), {
    class: "plain",
  });
}

export function posteriorTab({ job, diagnostics }) {
  const { rates, draws } = diagnostics;
  if (!draws) return empty("No draws after burn-in", h("p", "The traces so far are under Chains."));
  const source = `From ${count(draws)} draws after burn-in. R-hat and the effective sample sizes are rank-normalised.`;
  const medians = rates.map((rate) => [rate.name, rate.median]);
  return [
    panel("Rates", table("Rates", RATES, rates), h("div.row.apart", note(source), startFrom("medians", job, medians))),
    figuresOf(job, ["marginals"]),
    consequences(diagnostics, SUMMARY),
  ];
}
