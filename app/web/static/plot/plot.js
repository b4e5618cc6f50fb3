/** A plot: a title, two labelled axes, layers (see layers.js) and a readout of the point under the mouse. */

import { fill, h } from "../lib/dom.js";
import { brief, number } from "../lib/format.js";
import uPlot from "../vendor/uplot/uPlot.esm.js";
import { axisOptions, scaleOptions } from "./axes.js";
import { diverging, extent, paint } from "./layers.js";

function chartOptions({ x, y, layers }, readout) {
  const values = extent(layers);
  function point(chart) {
    const { left, top } = chart.cursor;
    fill(readout, left >= 0 && `${number(chart.posToVal(left, "x"))}, ${number(chart.posToVal(top, "y"))}`);
  }
  return {
    padding: [8, 26, 0, 0],
    legend: { show: false },
    cursor: { drag: { x: false, y: false }, points: { show: false } },
    scales: { x: scaleOptions(x, values.x, 0.02), y: scaleOptions(y, values.y, 0.06) },
    axes: [axisOptions(x, false), axisOptions(y, true)],
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [(chart) => paint(chart, layers)], setCursor: [point] },
  };
}

/** Holds a chart for as long as it is on the page, at whatever size the style sheet gives it. */
class Canvas extends HTMLElement {
  #chart;
  #observer = new ResizeObserver(
    ([
      {
        contentRect: { width, height },
      },
    ]) => {
      const corners = [this.options.scales.x.range, this.options.scales.y.range];
      if (this.#chart) this.#chart.setSize({ width, height });
      else if (width) this.#chart = new uPlot({ ...this.options, width, height }, corners, this);
    },
  );

  connectedCallback() {
    this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
    this.#chart?.destroy();
    this.#chart = undefined;
  }
}
customElements.define("plot-canvas", Canvas);

function colourBar({ quantity, limit }) {
  const background = `linear-gradient(to right, ${[-1, 0, 1].map(diverging)})`;
  return h("li", `${quantity}: ${brief(-limit)} `, h("i.cells", { style: { background } }), `${brief(limit)} or more`);
}

/** The key to those of `layers` that have a label. */
function legend(layers) {
  const named = new Map(layers.filter((layer) => layer.label).map((layer) => [layer.label, layer]));
  const swatch = ({ kind, dashed, colour }) => h(`i.${kind}`, { class: dashed && "dashed", style: { color: colour } });
  const cells = layers.find(({ kind }) => kind === "cells");
  const entries = [...named.values()].map((layer) => h("li", swatch(layer), layer.label));
  return h("ul.legend", entries, cells && colourBar(cells));
}

/** `x` and `y` are `{label, scale?, min?, max?}`, and the label carries the unit. */
function plot(description) {
  const { title, x, y } = description;
  const readout = h("span.pointer");
  const canvas = h("plot-canvas", { role: "img", "aria-label": `${title ?? "Plot"}: ${y.label} against ${x.label}` });
  canvas.options = chartOptions(description, readout);
  return h(
    "figure.plot",
    h("figcaption", h("span", title), readout),
    h("span.y", y.label),
    canvas,
    h("span.x", x.label),
  );
}

/** Plots under one key, in a grid of the style sheet's `layout`. In `pairs`, every second one is under the last. */
export function plots(descriptions, layout) {
  const drawn = descriptions.map(plot);
  const cells = layout === "pairs" ? drawn.map((_, i) => i % 2 === 0 && h("div.stack", drawn.slice(i, i + 2))) : drawn;
  return [legend(descriptions.flatMap(({ layers }) => layers)), h(`div.plots.${layout}`, cells)];
}
