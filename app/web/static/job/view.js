/** One job: its heading and buttons, then its progress and live traces, or what it found. */

import { at, get } from "../api.js";
import { fill, h, refill } from "../lib/dom.js";
import { date, duration } from "../lib/format.js";
import { empty, failure, note, panel, verdict } from "../lib/widgets.js";
import { loadFigures } from "../results/figures.js";
import { report } from "../results/report.js";
import { actions, shareLink } from "./actions.js";
import { follow, isActive, kindOf, statusBadge, titleOf } from "./status.js";

/** An answer, or null where the job has not got so far. */
const ifThere = (answer) => answer.catch((error) => (error.status === 409 ? null : Promise.reject(error)));
const diagnosticsOf = (job) => (job.kind === "sample" ? ifThere(get(at`jobs/${job.id}/diagnostics`)) : null);

function heading(job) {
  const facts = [kindOf(job), job.owner, date(job.created), !isActive(job) && `${duration(job.seconds)} of work`];
  return h("div", h("h1", titleOf(job)), note(statusBadge(job), " ", facts.filter(Boolean).join(" · ")));
}

/** Traces that are drawn again, by `update`, whenever the job has stored more. One request runs at a time. */
function liveTraces() {
  const place = h("div.stack", note("Traces appear here once the chains have stored their first draws."));
  let [revision, busy] = [null, false];
  async function update(job) {
    if (job.kind !== "sample" || busy || job.revision === revision || !isActive(job)) return;
    busy = true;
    try {
      const traces = await ifThere(loadFigures(job, ["traces"]));
      if (traces?.length) fill(place, traces);
      revision = job.revision;
    } catch (error) {
      fill(place, failure(error));
    }
    busy = false;
  }
  return { element: place, update };
}

function unfinished(job, diagnostics) {
  if (job.status === "failed") return verdict("bad", { headline: "The job failed.", reasons: [job.error] });
  const reasons = ["Retry it to go on from where it stopped."];
  return (
    job.status === "cancelled" && !diagnostics && verdict("caution", { headline: "The job was cancelled.", reasons })
  );
}

async function load(id) {
  const job = await get(at`jobs/${id}`);
  const result = job.status === "succeeded" ? get(at`jobs/${id}/result`) : null;
  const [answer, diagnostics] = await Promise.all([result, isActive(job) ? null : diagnosticsOf(job)]);
  return { job, result: answer, diagnostics };
}

export async function jobView([id], leaving) {
  const place = h("div.stack");
  let shown;

  function watch(job, signal, restate) {
    const [progress, traces] = [h("div.stack"), liveTraces()];
    const changed = (latest) => {
      restate(latest);
      traces.update(latest);
    };
    follow(job, progress, signal, changed)
      .then(() => signal.aborted || show())
      .catch((error) => {
        if (!signal.aborted)
          fill(
            progress,
            failure(error, () => location.reload()),
          );
      });
    const leave = note("You can close this tab. The job goes on, and is listed under Jobs.");
    return [panel("Progress", progress, leave), job.kind === "sample" && traces.element];
  }

  async function show() {
    const found = await load(id);
    const { job, result, diagnostics } = found;
    shown?.abort();
    const signal = AbortSignal.any([leaving, (shown = new AbortController()).signal]);
    if (signal.aborted) return;
    const [title, drawer] = [h("div", heading(job)), h("div.stack")];
    document.title = `${titleOf(job)} · openshut`;
    refill(
      place,
      h("div.row.apart", title, h("div.row", actions(job, result, drawer, show))),
      job.shared && shareLink(job),
      drawer,
      isActive(job) ? watch(job, signal, (latest) => fill(title, heading(latest))) : unfinished(job, diagnostics),
      (result || diagnostics) && report(found, location.hash.split("/")[3], signal),
    );
  }

  try {
    await show();
  } catch (error) {
    if (error.status !== 404) throw error;
    return empty("This job is not here", h("p", "It has been deleted, or its owner has not shared it with the lab."));
  }
  return place;
}
