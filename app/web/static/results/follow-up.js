/** A job that builds on finished ones, run and shown in place. */

import { runFollowUp } from "../job/status.js";
import { fill, h } from "../lib/dom.js";
import { failure, loading, panel } from "../lib/widgets.js";
import { downloads } from "./downloads.js";

/** `render` is given `{job, result}`. */
export function followUp(request, render, signal) {
  const place = h("div.stack");
  async function attempt() {
    fill(place, loading());
    try {
      const found = await runFollowUp(request, place, signal);
      fill(place, render(found), panel("Downloads", await downloads(found)));
    } catch (error) {
      fill(place, failure(error, error.status !== 422 && attempt));
    }
  }
  attempt();
  return place;
}
