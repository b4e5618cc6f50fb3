/** The jobs that a user can see, to search, open and choose for comparison. */

import { get, post } from "../api.js";
import { fill, h, refill } from "../lib/dom.js";
import { date, duration, percent } from "../lib/format.js";
import { newest, sleep } from "../lib/timing.js";
import { action, badge, empty, failure, figures, select, table, words } from "../lib/widgets.js";
import { addressOf, isActive, kindOf, start, STATUS_CHOICES, statusBadge, titleOf } from "./status.js";

const PAGE = 25;
const runExample = async () => start("sample", (await post("example")).spec);

const welcome = () =>
  empty(
    "No jobs yet",
    h(
      "p",
      "openshut fits a mechanism to single-channel records, with exact correction for missed events, and samples " +
        "the posterior distribution of its rates. The example has simulated records at several concentrations.",
    ),
    h("div.row", action("Run the example", runExample, { class: "primary" }), newAnalysis("Start from my own records")),
  );
const newAnalysis = (text, kind = "button") => h("a", { href: "#/new", class: kind }, text);

/** A button to compare the chosen jobs, and a way to make each job's check box. */
function comparison() {
  const chosen = new Set();
  const onclick = () => (location.hash = ["#/compare", ...chosen].join("/"));
  const button = h("button", { disabled: true, onclick, title: "Choose two or more fits or posteriors" }, "Compare");
  function box(job) {
    function onchange({ target }) {
      chosen[target.checked ? "add" : "delete"](job.id);
      button.disabled = chosen.size < 2;
    }
    const attributes = { type: "checkbox", name: job.id, checked: chosen.has(job.id), onchange };
    const comparable = job.status === "succeeded" && ["fit", "sample"].includes(job.kind);
    return comparable && h("input", { ...attributes, "aria-label": `Compare ${titleOf(job)}` });
  }
  return { button, box };
}

const columns = (box) => [
  { head: "", cell: box, class: "narrow" },
  words("Title", (job) => h("a", { href: addressOf(job), name: `open ${job.id}` }, titleOf(job))),
  words("Kind", kindOf),
  words("Status", (job) => [statusBadge(job), job.progress?.fraction != null && ` ${percent(job.progress.fraction)}`]),
  words("Owner", (job) => [job.owner, " ", job.shared && badge("busy", "Shared")]),
  figures("Submitted", (job) => date(job.created)),
  figures("Worker time", (job) => duration(job.seconds)),
];

/** `cursors` are the places at which this page and the newer ones begin. */
function pager({ next }, cursors, turn) {
  const to = (name, places, enabled) => h("button", { name, disabled: !enabled, onclick: () => turn(places) }, name);
  const buttons = [to("Newer", cursors.slice(0, -1), cursors.length), to("Older", [...cursors, next], next)];
  return Boolean(next || cursors.length) && h("div.row", buttons);
}

export async function listView(parts, signal) {
  const query = { limit: PAGE, scope: "all" };
  let [page, cursors] = [await get("jobs", query), []];
  if (!page.items.length) return welcome();

  const [list, compare] = [h("div.stack"), comparison()];
  const ask = () => get("jobs", { ...query, after: cursors.at(-1) });
  const refresh = newest(ask, show, (error) =>
    fill(
      list,
      failure(error, () => refresh(0)),
    ),
  );
  function turn(places, keys = {}) {
    cursors = places;
    Object.assign(query, keys);
    refresh(keys.search ? 200 : 0);
  }
  function show(answer) {
    page = answer;
    const rows = page.items.length ? table("Jobs", columns(compare.box), page.items) : empty("No job matches");
    refill(list, rows, pager(page, cursors, turn));
  }
  async function keepCurrent() {
    for (await sleep(1500); !signal.aborted; await sleep(1500)) if (page.items.some(isActive)) await refresh(0);
  }
  show(page);
  keepCurrent();

  const oninput = ({ target }) => turn([], { search: target.value || null });
  const filters = h(
    "div.row",
    h("input", { type: "search", placeholder: "Search titles", "aria-label": "Search titles", oninput }),
    select([[null, "Any status"], ...STATUS_CHOICES], null, (status) => turn([], { status }), {
      "aria-label": "Status",
    }),
    compare.button,
  );
  const starts = h("div.row", action("Run the example", runExample), newAnalysis("New analysis", "button primary"));
  return [h("div.row.apart", h("h1", "Jobs"), starts), h("section.panel", filters, list)];
}
