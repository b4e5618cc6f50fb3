/** Which of several mechanisms the data prefer, by each criterion. */

import { count, fixed, number } from "../lib/format.js";
import { badge, figures, note, panel, table, verdict, words } from "../lib/widgets.js";

const CRITERIA = { evidence: "The evidence", cross_validation: "Cross-validation", aic: "AIC", bic: "BIC" };

function conclusion({ best, notes, mechanisms }) {
  const choices = Object.keys(CRITERIA).filter((criterion) => best[criterion] != null);
  const winners = new Set(choices.map((criterion) => best[criterion]));
  const headline =
    winners.size === 1 ? `The data prefer “${[...winners][0]}”.` : "The criteria do not agree on one mechanism.";
  const cautions = [...notes, ...mechanisms.flatMap((one) => one.notes.map((text) => `${one.name}: ${text}`))];
  const reasons = [
    ...choices.map((criterion) => `${CRITERIA[criterion]} ranks “${best[criterion]}” first.`),
    ...cautions,
  ];
  return verdict(winners.size === 1 && !cautions.length ? "good" : "caution", { headline, reasons });
}

const measured = (estimate, key) =>
  estimate
    ? [
        !estimate.reliable && badge("caution", "unreliable"),
        ` ${fixed(estimate[key], 2)} ± ${number(estimate.error, 2)}`,
      ]
    : "–";

const MECHANISMS = [
  words("Job", (row) => row.name),
  figures("Free rates", (row) => count(row.n_free)),
  figures("ln L", (row) => fixed(row.ln_likelihood, 2)),
  figures("ΔAIC", (row) => fixed(row.delta_aic, 2)),
  figures("ΔBIC", (row) => fixed(row.delta_bic, 2)),
  figures("ln evidence", (row) => measured(row.evidence, "ln_evidence")),
  figures("With log-uniform prior", (row) => measured(row.evidence?.log_uniform, "ln_evidence")),
  figures("Cross-validation (elpd)", (row) => measured(row.cross_validation, "elpd")),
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
