/** What a mechanism predicts, over each record's data, and in numbers. A band is `{value, low, high}`. */

import { h } from "../lib/dom.js";
import { count, fixed, labelled, number } from "../lib/format.js";
import { inUnit } from "../lib/units.js";
import { badge, figures, note, panel, readout, remarks, table, words } from "../lib/widgets.js";
import { figuresOf } from "./figures.js";

function interval(band, unit) {
  const [value, low, high] = [band.value, band.low, band.high].map((part) => number(part && inUnit(part, unit), 3));
  return band.low == null ? value : `${value} (${low} to ${high})`;
}

function components(record) {
  const part = ({ value, low, high }, i) => ({ value: value[i], low: low?.[i], high: high?.[i] });
  const rows = ["open", "shut"].flatMap((kind) => {
    const { tau, area } = record[kind].components;
    return tau.value.map((_, i) => ({ kind, tau: part(tau, i), area: part(area, i) }));
  });
  return table(
    "Components",
    [
      words("Apparent times", (row) => row.kind),
      figures("Time constant (ms)", (row) => interval(row.tau, "ms")),
      figures("Area", (row) => interval(row.area)),
    ],
    rows,
  );
}

const CHECK = [
  words("Predictive check", ({ label, unit }) => labelled({ name: label, unit })),
  figures("Observed", (row) => number(row.observed, 3)),
  figures("Simulated", (row) => interval(row.replicated)),
  figures("p", (row) => (row.outside ? badge("caution", `${fixed(row.p, 2)}, outside`) : fixed(row.p, 2))),
];

function inNumbers(record) {
  const { length, openings } = record.bursts.ideal;
  return panel(
    `Record ${record.label}`,
    readout([
      ["Mean burst length with no dead time (ms)", interval(length, "ms")],
      ["Openings per burst with no dead time", interval(openings)],
    ]),
    h("div.columns", components(record), record.check && table("Predictive check", CHECK, record.check.statistics)),
  );
}

const doseResponse = ({ ec50, max_popen: most, hill_slope: slope }) =>
  readout([
    ["EC50 (µM)", interval(ec50, "µM")],
    ["Maximum Popen", interval(most)],
    ["Hill slope", interval(slope)],
  ]);

export function predictions({ job, result }) {
  const source = result.at === "posterior" && `Medians and 95% intervals over ${count(result.draws)} draws.`;
  return [
    remarks(result.notes),
    h("div.row.apart", result.dose_response && doseResponse(result.dose_response), note(source)),
    figuresOf(job),
    result.records.map(inNumbers),
  ];
}
