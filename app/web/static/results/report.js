/** What a job found: the verdict first, then a tab for each part of the result. */

import { editCopyOf } from "../editor/load.js";
import { action, panel, tabs, verdict } from "../lib/widgets.js";
import { addressOf } from "../job/status.js";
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

function tone({ job, result, diagnostics }) {
  if (job.kind === "fit") {
    const doubts = result.higher_maximum || result.undetermined.length || result.at_limits.length;
    return !result.fit.success ? "bad" : doubts ? "caution" : "good";
  }
  const { converged, failed, local } = diagnostics.verdict;
  const doubts = !converged || local || diagnostics.rates.some((rate) => rate.determined_by === "prior");
  return failed ? "bad" : doubts ? "caution" : "good";
}

function conclusion(found) {
  const higher = found.result?.higher_maximum;
  const climb = higher && action("Start a new analysis at the higher maximum", () => editCopyOf(higher.spec));
  return verdict(tone(found), (found.diagnostics ?? found.result).verdict, climb);
}

/** The tabs that depend on the kind of job, as `tabs` takes them. */
function findings(found, signal) {
  const { job, result, diagnostics } = found;
  const predicted = ["Predictions", () => followUp({ kind: "predict", inputs: [job.id] }, predictions, signal)];
  if (job.kind === "fit") {
    return {
      rates: ["Rates", () => fitTab(result)],
      maxima: ["Maxima", () => fitMaximaTab(result)],
      predictions: predicted,
    };
  }
  if (job.kind !== "sample") return { result: ["Result", () => OTHER_KINDS[job.kind](found)] };
  return {
    rates: ["Rates", () => posteriorTab(found)],
    pairs: ["Pairs", () => pairsTab(found)],
    chains: ["Chains", () => chainsTab(found)],
    ...(result?.maxima?.length > 1 && { maxima: ["Maxima", () => maximaTab(result, diagnostics.rates)] }),
    ...(result && { predictions: predicted }),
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
