/** The figures that the server describes, drawn here from the same description as its SVG and PNG files. */

import { at, get } from "../api.js";
import { awaiting, panel } from "../lib/widgets.js";
import { plots } from "../plot/plot.js";

const LAYOUTS = {
  dwell_times: "pairs",
  dependency: "pairs",
  dose_response: "large",
  traces: "wide",
  marginals: "small",
  autocorrelation: "small",
  sensitivity: "large",
  comparison: "large",
};

/** A figure of many panels goes on as `name_2`, `name_3` and so on. */
const stem = (name) => name.replace(/_\d+$/, "");

/** A panel for each of the job's figures that is in `names`, or for all of them. */
export async function loadFigures({ id }, names) {
  const { items } = await get(at`jobs/${id}/figures`);
  async function draw({ name }) {
    const { title, panels } = await get(at`jobs/${id}/figures/${name}.json`);
    return panel(title, plots(panels, LAYOUTS[stem(name)] ?? "medium"));
  }
  return Promise.all(items.filter(({ name }) => names?.includes(stem(name)) ?? true).map(draw));
}

export const figuresOf = (job, names) => awaiting(() => loadFigures(job, names), "Drawing…");
