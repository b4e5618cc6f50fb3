/** Several jobs side by side: which mechanism the data prefer, and each one's rates. */

import { at, get } from "../api.js";
import { h } from "../lib/dom.js";
import { labelled, number } from "../lib/format.js";
import { badge, figures, note, panel, table, words } from "../lib/widgets.js";
import { comparison } from "../results/comparison.js";
import { followUp } from "../results/follow-up.js";
import { addressOf, kindOf, titleOf } from "./status.js";

/** A job's free rates as text, by name and unit. */
function estimates({ job, result }) {
  const rates =
    job.kind === "sample"
      ? result.summary.map((rate) => [rate, rate.mean, rate.sd])
      : result.fit.free_names.map((name, i) => [
          { name, unit: result.units[i] },
          result.fit.free_values[i],
          result.standard_errors[i],
        ]);
  return new Map(rates.map(([rate, value, error]) => [labelled(rate), `${number(value)} ± ${number(error, 2)}`]));
}

function sideBySide(found, names) {
  const byJob = found.map(estimates);
  const head = ({ job, result }, i) => [
    h("a", { href: addressOf(job) }, names[i]),
    h("br"),
    !(result.converged ?? result.fit.success) && badge("bad", "not converged"),
    ` ${kindOf(job)}`,
  ];
  const columns = found.map((one, i) => figures(head(one, i), (rate) => byJob[i].get(rate) ?? ""));
  const rates = [...new Set(byJob.flatMap((each) => [...each.keys()]))];
  return panel(
    "Rates",
    table("Rates side by side", [words("Rate", (rate) => rate), ...columns], rates),
    note("A fit gives its estimate ± standard error; a posterior, its mean ± SD."),
  );
}

export async function compareView(inputs, signal) {
  const load = async (id) => ({ job: await get(at`jobs/${id}`), result: await get(at`jobs/${id}/result`) });
  const found = await Promise.all(inputs.map(load));
  const names = found.map(({ job }, i) => `${i + 1}. ${titleOf(job).slice(0, 50)}`);
  const request = { kind: "compare", inputs, options: { names } };
  return [h("h1", "Comparison"), followUp(request, comparison, signal), sideBySide(found, names)];
}
