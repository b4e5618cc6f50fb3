/** One record in the form: its fields, and what they make of it. */

import { at, get } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { concentration } from "../lib/format.js";
import { newest } from "../lib/timing.js";
import { failure, loading } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { report, slot } from "./errors.js";
import { choiceField, concentrationField, listField, numberField, spansField } from "./fields.js";
import { ligandsOf } from "./mechanism-form.js";
import { counts, recordPlots, recordTables } from "./record-view.js";

const FORMATS = ["scn", "dwt", "evt", "clampfit", "ascam", "scan", "columns", "json"];
const VECTORS = [
  [undefined, "CHS if there is a critical time"],
  ["chs", "CHS (bursts)"],
  ["equilibrium", "Equilibrium (clusters)"],
];
const TIME_UNITS = [
  [undefined, "As the file says"],
  ["s", "s"],
  ["ms", "ms"],
  ["us", "µs"],
];

/** One field, or one for each ligand where the mechanism has several. */
function concentrations(entry, place) {
  const ligands = ligandsOf(draft.form.mechanism);
  const isTable = typeof entry.conc === "object";
  if (ligands.length < 2 && !isTable) {
    return concentrationField(entry, "conc", { label: "Concentration", place, required: true });
  }
  const byLigand = isTable ? entry.conc : {};
  const hint = typeof entry.conc === "number" && `The one ligand had ${concentration(entry.conc)}.`;
  const then = () => (entry.conc = byLigand);
  const field = (label) =>
    concentrationField(byLigand, label, {
      label,
      place: `${place}.${label}`,
      required: ligands.includes(label),
      then,
      hint,
    });
  return [...new Set([...ligands, ...Object.keys(byLigand)])].map(field);
}

function fields(entry, place, then) {
  const about = (key, label, more) => ({ label, place: `${place}.${key}`, then, ...more });
  const usual = [
    concentrations(entry, `${place}.conc`),
    numberField(entry, "tres", about("tres", "Dead time", { unit: "µs", required: true })),
    numberField(entry, "tcrit", about("tcrit", "Critical time", { unit: "ms", word: "auto", placeholder: "or auto" })),
    choiceField(entry, "vectors", VECTORS, about("vectors", "Start and end vectors", { then: null })),
    numberField(entry, "max_open", about("max_open", "Longest opening", { unit: "ms", placeholder: "any" })),
    spansField(entry, "exclude", about("exclude", "Leave out", { placeholder: "10-12.5" })),
  ];
  const reading = [
    choiceField(
      entry,
      "format",
      [[undefined, "Recognise it"], ...FORMATS.map((name) => [name, name])],
      about("format", "Format"),
    ),
    choiceField(entry, "time_unit", TIME_UNITS, about("time_unit", "Unit of the file's times")),
    listField(entry, "columns", about("columns", "Columns", { placeholder: "level, duration", wide: true })),
  ];
  const open = Boolean(entry.format || entry.time_unit || entry.columns);
  return {
    usual: h("div.fields", usual),
    reading: h("details", { open }, h("summary", "How to read the file"), h("div.fields", reading)),
  };
}

/** The query that describes a record as the form has it, or null while a field holds something that is no number. */
function queryOf({ tres, tcrit, max_open: longest, exclude = [], format, time_unit: unit, columns }) {
  if ([tres, longest, exclude, tcrit === "auto" ? 0 : tcrit].some((value) => typeof value === "string")) return null;
  return {
    tres,
    tcrit,
    max_open: longest,
    exclude: exclude.map((span) => span.join(":")),
    format,
    time_unit: unit,
    columns: columns?.join(),
  };
}

/** The record's description, asked for again by `refresh`. It is dimmed while it does not match the fields. */
function preview(entry, place, onUnread) {
  const element = h("div.stack", loading("Reading the record…"));
  const more = h("details", h("summary", "Suggested critical times, and what was left out"));
  const use = (tcrit) => draft.undoably("choosing a critical time", () => (entry.tcrit = tcrit));
  function show(record) {
    if (!record || !element.isConnected) return;
    fill(more, more.firstChild, recordTables(record, use));
    fill(element, counts(record), recordPlots(record), more).classList.remove("stale");
    report(place);
  }
  function refused(error) {
    if (!element.isConnected) return;
    if (error.status !== 422) return fill(element, failure(error, refresh)).classList.remove("stale");
    element.querySelector(".loading")?.remove();
    const inside = ({ place: key, reason }) =>
      /^[a-z_]+$/.test(key) ? { place: `${place}.${key}`, reason } : { place, reason: error.message };
    report(place, error.errors.map(inside));
    if (!element.hasChildNodes()) onUnread();
  }
  const ask = newest(async () => queryOf(entry) && get(at`records/${entry.record}`, queryOf(entry)), show, refused);
  function refresh() {
    element.classList.add("stale");
    ask();
  }
  if (entry.record) ask(0);
  return { element, refresh };
}

/** `missing` stands in for the description of a record whose file has not been given. */
export function recordCard(entry, index, missing) {
  const place = `data[${index}]`;
  const described = preview(entry, place, () => (reading.open = true));
  const { usual, reading } = fields(entry, place, entry.record && described.refresh);
  const onclick = () => draft.undoably(`removing ${entry.name}`, (form) => form.data.splice(index, 1));
  return h(
    "section.panel",
    { "aria-label": entry.name },
    h("div.row.apart", h("h2", `${index + 1}. ${entry.name}`), h("button.plain", { onclick }, "Remove")),
    usual,
    slot(
      () => [place],
      null,
      () => (entry.record ? null : "This record's file has not been uploaded."),
    ),
    entry.record ? described.element : missing(entry),
    reading,
  );
}
