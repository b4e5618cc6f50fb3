/** Rates two at a time: the correlation matrix, any pair's draws and proposals, and the most correlated pairs. */

import { at, get } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { fixed, labelled } from "../lib/format.js";
import { awaiting, empty, figures, panel, select, table, words } from "../lib/widgets.js";
import { COLOURS, diverging, seriesColour } from "../plot/layers.js";
import { plots } from "../plot/plot.js";

const STRONGEST = 10;

/** A logarithmic axis for a rate that spans more than a factor of ten. */
function rateAxis(rate, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { label: labelled(rate), scale: low > 0 && high > 10 * low ? "log" : "linear" };
}

export function correlationPanel(names, correlation) {
  const cell = (value) => h("span.heat", { style: { background: diverging((value ?? 0) * 0.7) } }, fixed(value, 2));
  const columns = names.slice(0, -1).map((name, j) => figures(name, (i) => j < i && cell(correlation[i][j])));
  const rows = names.map((_, i) => i).slice(1);
  const matrix = table("Correlations", [words("", (i) => names[i]), ...columns], rows);
  return names.length > 1 && panel("Correlations", h("div.matrix", matrix));
}

/** The axes follow the draws, since a rejected proposal can lie anywhere. */
function pairPlot({ names, samples, proposals }, rates) {
  const [x, y] = names.map((name, i) =>
    rateAxis(
      rates.find((rate) => rate.name === name),
      samples[i],
    ),
  );
  const cloud = (points, colour, label) => ({
    kind: "points",
    x: points[0],
    y: points[1],
    colour,
    label,
    radius: 1.6,
    opacity: 0.5,
  });
  const proposed = proposals && { ...cloud(proposals, COLOURS.other, "Proposals"), clipped: true, opacity: 0.3 };
  return plots([{ x, y, layers: [proposed, cloud(samples, COLOURS.model, "Draws")].filter(Boolean) }], "large");
}

function chosenPair(job, { pair, rates, free_names: names }) {
  const place = h("div.stack", pairPlot(pair, rates));
  const chosen = [...pair.names];
  const load = async () => pairPlot((await get(at`jobs/${job.id}/diagnostics`, { pair: chosen })).pair, rates);
  function menu(label, i) {
    function choose(name) {
      chosen[i] = name;
      fill(place, awaiting(load));
    }
    return h(
      "label.row",
      label,
      select(
        names.map((name) => [name, name]),
        chosen[i],
        choose,
      ),
    );
  }
  return panel("Draws and proposals", h("div.row", menu("Across", 0), menu("Up", 1)), place);
}

function strongestPairs({ rates, chains, correlation }) {
  const kept = (rate) =>
    rate.trace.map((values, c) => values.filter((_, k) => chains[c].iterations[k] >= chains[c].burnin));
  const pairs = rates.flatMap((_, i) => rates.slice(0, i).map((__, j) => ({ i, j, r: correlation[i][j] })));
  function scatter({ i, j, r }) {
    const [xs, ys] = [kept(rates[j]), kept(rates[i])];
    const layers = xs.map((x, c) => ({
      kind: "points",
      x,
      y: ys[c],
      colour: seriesColour(c),
      radius: 1.2,
      opacity: 0.5,
      label: `Chain ${c}`,
    }));
    return { title: `r = ${fixed(r, 2)}`, x: rateAxis(rates[j], xs.flat()), y: rateAxis(rates[i], ys.flat()), layers };
  }
  const strongest = pairs.sort((a, b) => Math.abs(b.r) - Math.abs(a.r)).slice(0, STRONGEST);
  return panel("The most correlated pairs", plots(strongest.map(scatter), "square"));
}

export function pairsTab({ job, diagnostics }) {
  if (!diagnostics.pair) return empty("No pairs to show", h("p", "They need two free rates, and draws after burn-in."));
  const matrix = correlationPanel(diagnostics.free_names, diagnostics.correlation);
  return [h("div.columns.lean", matrix, chosenPair(job, diagnostics)), strongestPairs(diagnostics)];
}
