/** What a record holds once it is cut as the form says: counts, histograms, stability and critical times. */

import { h } from "../lib/dom.js";
import { count, number, percent, time } from "../lib/format.js";
import { inUnit } from "../lib/units.js";
import { figures, readout, table, words } from "../lib/widgets.js";
import { COLOURS } from "../plot/layers.js";
import { plots } from "../plot/plot.js";

const milliseconds = (seconds) => seconds.map((value) => value && inUnit(value, "ms"));

export const counts = (record) =>
  readout([
    ["Groups", count(record.groups)],
    ["Intervals in groups", count(record.intervals)],
    ["Openings", count(record.openings)],
    ["Popen in groups", number(record.popen, 3)],
    ["Critical time used", time(record.tcrit)],
    ["Dwells in file", count(record.dwells)],
    ["Length (s)", number(record.seconds)],
  ]);

/** Logarithmic time and square-root counts (Sigworth & Sine 1987). */
function histogram(kind, { histogram: { edges, counts: y, fitted }, mean }, tcrit) {
  const bins = milliseconds(edges);
  const x = y.map((_, i) => Math.sqrt(bins[i] * bins[i + 1]));
  const layers = [
    { kind: "bars", edges: bins, y, colour: COLOURS.data, label: "Data" },
    fitted && { kind: "line", x, y: fitted, colour: COLOURS.model, label: "Mixture of exponentials" },
    tcrit && { kind: "rule", x: inUnit(tcrit, "ms"), colour: COLOURS.other, dashed: true, label: "Critical time" },
  ];
  return {
    title: `${kind} times, mean ${time(mean)}`,
    x: { label: `${kind} time (ms)`, scale: "log" },
    y: { label: "Count (square-root scale)", scale: "sqrt" },
    layers: layers.filter(Boolean),
  };
}

/** Points, not lines, which would bridge the gaps in a record. */
function stability({ window, time: x, mean_open: open, mean_shut: shut, popen }) {
  const running = (y, values) => ({
    title: `Stability: means of ${count(window)} openings`,
    x: { label: "Time in record (s)" },
    y,
    layers: [{ kind: "points", x, y: values, colour: COLOURS.faint, radius: 1.1 }],
  });
  return [
    running({ label: "Open (ms)", scale: "log" }, milliseconds(open)),
    running({ label: "Shut (ms)", scale: "log" }, milliseconds(shut)),
    running({ label: "Popen", min: 0 }, popen),
  ];
}

export const recordPlots = (record) =>
  record.open.count > 0 &&
  plots(
    [histogram("Open", record.open), histogram("Shut", record.shut, record.tcrit), ...stability(record.stability)],
    "record",
  );

const CRITERIA = { equal_proportions: "Equal proportions", equal_numbers: "Equal numbers", least_total: "Least total" };
const LEFT_OUT = [
  words("Left out", (row) => row.what),
  figures("Number", (row) => count(row.count)),
  figures("Time (s)", (row) => number(row.seconds)),
];

/** `use` is given the critical time that the user picks. */
export function recordTables(record, use) {
  function offer({ tcrit, misclassified }) {
    const rounded = Number(tcrit.toPrecision(4));
    const title = `Use this critical time, which misclassifies ${percent(misclassified)} of shut times`;
    return h("button.plain", { title, onclick: () => use(rounded) }, time(rounded));
  }
  const criteria = Object.entries(CRITERIA).map(([key, head]) =>
    figures(head, (row) => (row[key] ? offer(row[key]) : "–")),
  );
  const between = words("Critical time between", (row) => row.between.map(time).join(" and "));
  return h(
    "div.columns",
    record.critical_times.length > 0 && table("Critical times", [between, ...criteria], record.critical_times),
    record.left_out.length > 0 && table("Left out", LEFT_OUT, record.left_out),
  );
}
