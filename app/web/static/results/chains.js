/** How the chains behaved: traces, autocorrelation, and a row for each. */

import { count, duration, fixed, percent } from "../lib/format.js";
import { badge, figures, panel, table, words } from "../lib/widgets.js";
import { figuresOf } from "./figures.js";

const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const COLUMNS = [
  words("Chain", (chain, i) => [String(i), " ", chain.stuck && badge("bad", "Stuck")]),
  words("Sampler", (chain) => chain.sampler),
  figures("Iterations", (chain) => count(chain.n)),
  figures("Burn-in", (chain) => count(chain.burnin)),
  figures("Acceptance", (chain) => percent(chain.n > chain.burnin ? mean([chain.acceptance].flat()) : null)),
  figures("Divergences", (chain) => count(chain.divergences)),
  figures("Failed evaluations", (chain) => count(chain.nfailures)),
  figures("Mean ln posterior", (chain) => fixed(chain.mean_log_posterior, 2)),
  figures("Time", (chain) => duration(chain.seconds)),
];

export const chainsTab = ({ job, diagnostics }) => [
  panel("Chains", table("Chains", COLUMNS, diagnostics.chains)),
  figuresOf(job, ["traces", "autocorrelation"]),
];
