/** A job's kind and status in words, its progress, and following it until it ends. */

import { at, get, post } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, sentence } from "../lib/format.js";
import { sleep } from "../lib/timing.js";
import { badge, note } from "../lib/widgets.js";

const KINDS = { sample: "Posterior", predict: "Predictions", compare: "Comparison", evaluate: "Likelihood" };
/** "Finished", since a job that succeeds may still have chains that did not converge. */
const STATUSES = {
  queued: ["neutral", "Queued"],
  running: ["busy", "Running"],
  succeeded: ["neutral", "Finished"],
  failed: ["bad", "Failed"],
  cancelled: ["caution", "Cancelled"],
};

export const kindOf = ({ kind }) => KINDS[kind] ?? sentence(kind);
export const titleOf = ({ title }) => title || "Untitled";
export const addressOf = ({ id }) => at`#/jobs/${id}`;
export const statusBadge = ({ status }) => badge(...STATUSES[status]);
export const isActive = ({ status }) => status === "queued" || status === "running";
export const STATUS_CHOICES = Object.entries(STATUSES).map(([status, [, text]]) => [status, text]);

function task({ label, done, total }) {
  const bar = h("progress", { "aria-label": label, value: total ? done : null, max: total });
  return h("div.task", h("span", sentence(label)), bar, h("span.note", count(done), total && ` of ${count(total)}`));
}

export function progressOf({ status, progress }) {
  const left = progress?.seconds_left == null ? "" : `, about ${duration(progress.seconds_left)} left in this stage`;
  return [
    h("p.loading", { role: "status" }, status === "queued" ? "Waiting for a worker" : `Running${left}`),
    h("div.tasks", progress?.tasks.map(task)),
  ];
}

/**
 * Keep `place` showing the job's progress until the job ends, telling `changed` of each answer, and give the job as it
 * ended. A server that is away is waited for. Asking, unlike an event stream, holds none of the few connections that a
 * browser allows to one server, so any number of tabs can watch.
 */
export async function follow(job, place, signal, changed = () => {}) {
  for (let pause = 100; isActive(job); pause = Math.min(pause * 1.3, 1000)) {
    fill(place, progressOf(job));
    await sleep(pause);
    signal.throwIfAborted();
    try {
      job = await get(at`jobs/${job.id}`);
      changed(job);
    } catch (error) {
      if (error.status > 0 && error.status < 500) throw error;
      fill(place, note("Lost contact with the server; trying again. The job is kept."));
      await sleep(1500);
    }
  }
  fill(place);
  return job;
}

/** Run a job that builds on others, with its progress in `place`. The server gives back one that it has already run. */
export async function runFollowUp(request, place, signal) {
  const job = await follow(await post("jobs", request), place, signal);
  if (job.status !== "succeeded") throw new Error(job.error ?? "The job was cancelled.");
  return { job, result: await get(at`jobs/${job.id}/result`) };
}

/** Start a job and go to it. */
export async function start(kind, spec) {
  location.hash = addressOf(await post("jobs", { kind, spec }));
}
