/** How several mechanisms rank, by each criterion. */

import { count, fixed, number } from "../lib/format.js";
import { badge, figures, note, panel, table, verdict, words } from "../lib/widgets.js";

/** Each criterion's name, and a mechanism's distance from the best by it. */
const CRITERIA = Object.entries({
  evidence: ["ln evidence", (row) => row.evidence.delta],
  cross_validation: ["cross-validation", (row) => row.cross_validation.delta],
  aic: ["AIC", (row) => row.delta_aic],
  bic: ["BIC", (row) => row.delta_bic],
});

/** A first place is always given with its lead, which may be next to nothing. */
function conclusion({ best, notes, mechanisms }) {
  const firsts = CRITERIA.filter(([key]) => best[key] != null).map(([key, [criterion, distance]]) => {
    const others = mechanisms.filter(({ name }) => name !== best[key]).map((row) => Math.abs(distance(row)));
    return { name: best[key], lead: `${fixed(Math.min(...others), 1)} in ${criterion}` };
  });
  const winners = [...Map.groupBy(firsts, ({ name }) => name)];
  const leads = winners.map(([name, wins]) => `“${name}” leads by ${wins.map(({ lead }) => lead).join(", ")}.`);
  const headline = [winners.length > 1 && "The criteria disagree.", ...leads].filter(Boolean).join(" ");
  return verdict(winners.length > 1 || notes.length ? "caution" : "busy", { headline, reasons: notes });
}

function measured(estimate, key, error = "error") {
  if (!estimate) return "–";
  const doubt = !estimate.reliable && badge("caution", "unreliable");
  return [doubt, ` ${fixed(estimate[key], 2)} ± ${fixed(estimate[error], 2)}`];
}

const MECHANISMS = [
  words("Job", (row) => row.name),
  figures("Free rates", (row) => count(row.n_free)),
  figures("ln L", (row) => fixed(row.ln_likelihood, 2)),
  figures("ΔAIC", (row) => fixed(row.delta_aic, 2)),
  figures("ΔBIC", (row) => fixed(row.delta_bic, 2)),
  figures("ln evidence", (row) => measured(row.evidence, "ln_evidence")),
  figures("With log-uniform prior", (row) => measured(row.evidence?.log_uniform, "ln_evidence")),
  figures("Cross-validation (Δelpd)", (row) => measured(row.cross_validation, "delta", "delta_error")),
];

const RATIOS = [
  words("Smaller", (row) => row.smaller),
  words("Larger", (row) => row.larger),
  figures("ln likelihood ratio", (row) => fixed(row.ln_ratio, 2)),
  figures("Degrees of freedom", (row) => count(row.df)),
  figures("p, if nested", (row) => number(row.p_if_nested, 2)),
];

export function comparison({ result }) {
  const ratios = result.likelihood_ratios;
  return [
    conclusion(result),
    panel(
      "Mechanisms",
      table("Mechanisms", MECHANISMS, result.mechanisms),
      note(`On ${count(result.intervals)} intervals. The evidence and cross-validation need posteriors, not fits.`),
    ),
    ratios.length > 0 && panel("Likelihood ratios", table("Likelihood ratios", RATIOS, ratios)),
  ];
}
