/** What a job found: the verdict first, then a tab for each part of the result. */

import { editCopyOf } from "../editor/load.js";
import { addressOf } from "../job/status.js";
import { fill, h } from "../lib/dom.js";
import { action, empty, panel, tabs, verdict } from "../lib/widgets.js";
import { chainsTab } from "./chains.js";
import { comparison } from "./comparison.js";
import { downloads } from "./downloads.js";
import { fitMaximaTab, fitTab, maximaTab } from "./fit.js";
import { followUp } from "./follow-up.js";
import { inputsTab } from "./inputs.js";
import { pairsTab } from "./pairs.js";
import { posteriorTab } from "./posterior.js";
import { predictions } from "./predictions.js";
import { evaluation, sensitivity, simulation } from "./studies.js";

const OTHER_KINDS = {
  predict: predictions,
  compare: comparison,
  evaluate: evaluation,
  simulate: simulation,
  sensitivity,
};

function tone({ job, result }, { converged = true, failed, reasons }) {
  if (job.kind === "fit" ? !result.fit.success : failed) return "bad";
  return converged && !reasons.length ? "good" : "caution";
}

function conclusion(found) {
  const higher = found.result?.higher_maximum;
  const climb = higher && action("Start a new analysis at the higher maximum", () => editCopyOf(higher.spec));
  const said = (found.diagnostics ?? found.result).verdict;
  const reasons = [...new Set([...said.reasons, ...(found.result?.notes ?? [])])].filter(
    (text) => text !== said.headline,
  );
  return verdict(tone(found, said), { ...said, reasons }, climb);
}

/** The refits take many times as long as one fit, so they wait to be asked for. */
function sensitivityTab({ id }, signal) {
  const onclick = () => fill(place, followUp({ kind: "sensitivity", inputs: [id] }, sensitivity, signal));
  const about =
    "Refit with other dead times and critical times, and with each record left out, to see which rates move.";
  const place = h("div.stack", empty("Sensitivity", h("p", about), h("button.primary", { onclick }, "Refit")));
  return place;
}

/** The tabs that depend on the kind of job, as `tabs` takes them. */
function findings(found, signal) {
  const { job, result, diagnostics } = found;
  const followUps = result && {
    predictions: ["Predictions", () => followUp({ kind: "predict", inputs: [job.id] }, predictions, signal)],
    sensitivity: ["Sensitivity", () => sensitivityTab(job, signal)],
  };
  if (job.kind === "fit") {
    return {
      rates: ["Rates", () => fitTab(found)],
      maxima: ["Maxima", () => fitMaximaTab(result)],
      ...followUps,
    };
  }
  if (job.kind !== "sample") return { result: ["Result", () => OTHER_KINDS[job.kind](found)] };
  return {
    rates: ["Rates", () => posteriorTab(found)],
    pairs: ["Pairs", () => pairsTab(found)],
    chains: ["Chains", () => chainsTab(found)],
    ...(result?.maxima?.length > 1 && { maxima: ["Maxima", () => maximaTab(result, diagnostics.rates)] }),
    ...followUps,
  };
}

/** `found` is `{job, result, diagnostics}`. Chains that were stopped have diagnostics and no result. */
export function report(found, tab, signal) {
  const parts = {
    ...findings(found, signal),
    inputs: ["Inputs", () => inputsTab(found)],
    downloads: ["Downloads", async () => panel("Downloads", await downloads(found))],
  };
  return [!(found.job.kind in OTHER_KINDS) && conclusion(found), tabs(addressOf(found.job), parts, tab)];
}
