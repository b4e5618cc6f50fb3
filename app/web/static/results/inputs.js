/** What went into a job: its records, its mechanism and its specification. */

import { post } from "../api.js";
import { fileName } from "../editor/load.js";
import { h } from "../lib/dom.js";
import { concentration, count, time } from "../lib/format.js";
import { figures, note, panel, table, words } from "../lib/widgets.js";
import { scheme } from "../scheme/drawing.js";

const RECORDS = [
  figures("Concentration", (record) => concentration(record.conc)),
  figures("Dead time", (record) => time(record.tres)),
  figures("Critical time", (record) => time(record.cut ?? record.tcrit)),
  figures("Groups", (record) => count(record.groups)),
  figures("Intervals", (record) => count(record.intervals)),
];

export const recordsTable = (records, names) =>
  table("Records", [words("Record", (_, i) => `${i + 1}. ${names[i]}`), ...RECORDS], records);

export async function inputsTab({ job: { spec } }) {
  const [{ records, mechanism }, { toml }, ...names] = await Promise.all([
    post("jobs/validate", { spec }),
    post("specs/to-toml", { spec }),
    ...spec.data.map(fileName),
  ]);
  const open = mechanism.states.filter((state) => state.open).map((state) => state.name);
  const drawing = scheme(
    open,
    mechanism.rates.map((rate) => ({ ...rate, held: rate.role !== "free" })),
  );
  return [
    h("div.columns", panel("Records", recordsTable(records, names)), panel("Mechanism", drawing)),
    panel("Specification", note("On the server, each record goes by the SHA-256 of its file."), h("pre", toml)),
  ];
}
