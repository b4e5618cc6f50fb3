/** What went into a job: its records, its mechanism and its specification. */

import { post } from "../api.js";
import { h } from "../lib/dom.js";
import { concentration, count, time } from "../lib/format.js";
import { figures, panel, table, words } from "../lib/widgets.js";
import { scheme } from "../scheme/drawing.js";

export const RECORDS = [
  words("Record", (record, i) => String(i + 1)),
  figures("Concentration", (record) => concentration(record.conc)),
  figures("Dead time", (record) => time(record.tres)),
  figures("Critical time", (record) => time(record.cut ?? record.tcrit)),
  figures("Groups", (record) => count(record.groups)),
  figures("Intervals", (record) => count(record.intervals)),
];

export async function inputsTab({ job: { spec } }) {
  const [{ records, mechanism }, { toml }] = await Promise.all([
    post("jobs/validate", { spec }),
    post("specs/to-toml", { spec }),
  ]);
  const open = mechanism.states.filter((state) => state.open).map((state) => state.name);
  const drawing = scheme(
    open,
    mechanism.rates.map((rate) => ({ ...rate, held: rate.role !== "free" })),
  );
  return [
    h("div.columns", panel("Records", table("Records", RECORDS, records)), panel("Mechanism", drawing)),
    panel("Specification", h("pre", toml)),
  ];
}
