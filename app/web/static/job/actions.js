/** What can be done to a job: cancel, retry, extend, share, copy and delete. */

import { at, patch, post, remove } from "../api.js";
import { editCopyOf } from "../editor/load.js";
import { fill, h } from "../lib/dom.js";
import { parse } from "../lib/units.js";
import { action, note } from "../lib/widgets.js";
import { session } from "../session.js";
import { addressOf, isActive, titleOf } from "./status.js";

/** What a longer run may change, as `[key, label, suggested value]`. The suggestion raises what stopped the run. */
function extensions({ spec: { mcmc = {} } }, { chains, summary, stopped, seconds }) {
  if ((mcmc.sampler ?? "auto") !== "auto") return [["n", "Iterations per chain, in all", 2 * chains[0].n]];
  const twice = (value) => Number((2 * value).toPrecision(2));
  const reached = Math.min(...summary.flatMap((rate) => [rate.ess_bulk, rate.ess_tail]));
  const outOfTime = stopped === "max_seconds";
  return [
    ["ess", "Effective sample size", !outOfTime && twice(reached)],
    ["max_seconds", "Time limit, in all (s)", outOfTime && twice(seconds)],
  ];
}

function extendForm(job, result, reload) {
  const inputs = extensions(job, result).map(([name, label, value]) => ({
    label,
    input: h("input", { name, value, inputmode: "numeric", size: 10, placeholder: "as before" }),
  }));
  async function extend() {
    const given = inputs.filter(({ input }) => input.value.trim());
    const entries = given.map(({ input }) => [input.name, parse(input.value.trim())]);
    const bad = entries.findIndex(([, value]) => !(value > 0));
    if (bad >= 0) throw new Error(`${given[bad].label} needs a number above zero.`);
    await post(at`jobs/${job.id}/extend`, Object.fromEntries(entries));
    await reload();
  }
  return h(
    "section.panel",
    h(
      "div.row",
      inputs.map(({ label, input }) => h("label.row", label, input)),
      action("Run on", extend, { class: "primary" }),
    ),
    note("The chains go on from where they stopped, and keep their draws."),
  );
}

export function shareLink(job) {
  const value = new URL(addressOf(job), location.href).href;
  const link = h("input.link", { readonly: true, value, onfocus: ({ target }) => target.select() });
  return h(
    "div.row",
    h("label.row", "Link for the lab", link),
    note("It holds no token: each person signs in as themselves."),
  );
}

async function discard(job) {
  if (!confirm(`Delete “${titleOf(job)}”, with its results and chains? This cannot be undone.`)) return;
  await remove(at`jobs/${job.id}`);
  location.hash = "#/";
}

/** The buttons for `job`. A form that one of them opens goes in `drawer`, and `reload` shows the job anew. */
export function actions(job, result, drawer, reload) {
  const then = (change) => () => change().then(reload);
  const order = (label, verb) =>
    action(
      label,
      then(() => post(at`jobs/${job.id}/${verb}`)),
      { name: "run" },
    );
  const share = then(() => patch(at`jobs/${job.id}`, { shared: !job.shared }));
  const extend = () =>
    fill(drawer, extendForm(job, result, reload))
      .querySelector("input")
      .focus();
  const copy = action("Copy as new analysis", () => editCopyOf(job.spec));
  if (job.owner !== session.user.name) return copy;
  return [
    isActive(job) && order("Cancel", "cancel"),
    ["cancelled", "failed"].includes(job.status) && order("Retry", "retry"),
    job.status === "succeeded" && job.kind === "sample" && h("button", { name: "run", onclick: extend }, "Extend"),
    action(job.shared ? "Stop sharing" : "Share with the lab", share, { name: "share" }),
    copy,
    action("Delete", () => discard(job)),
  ];
}
