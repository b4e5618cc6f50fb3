/** A plot: a title, two labelled axes, layers (see layers.js) and a readout of the point under the mouse. */

import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import uPlot from "../vendor/uplot/uPlot.esm.js";
import { axisOptions, scaleOptions } from "./axes.js";
import { extent, paint } from "./layers.js";

function chartOptions({ x, y, layers }, readout) {
  const values = extent(layers);
  function point(chart) {
    const { left, top } = chart.cursor;
    fill(readout, left >= 0 && `${number(chart.posToVal(left, "x"))}, ${number(chart.posToVal(top, "y"))}`);
  }
  return {
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { drag: { x: false, y: false }, points: { show: false } },
    scales: { x: scaleOptions(x, values.x, 0.02), y: scaleOptions(y, values.y, 0.06) },
    axes: [axisOptions(x, 75, false), axisOptions(y, 36, true)],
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

/** The key to those of `layers` that have a label. */
export function legend(layers) {
  const named = new Map(layers.filter((layer) => layer.label).map((layer) => [layer.label, layer]));
  const swatch = ({ kind, dashed, colour }) => h(`i.${kind}`, { class: dashed && "dashed", style: { color: colour } });
  return h(
    "ul.legend",
    [...named.values()].map((layer) => h("li", swatch(layer), layer.label)),
  );
}

/** `x` and `y` are `{label, scale?, min?, max?}`, and the label carries the unit. */
export function plot(description) {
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

/** Plots in a grid, under one key. */
export function plots(descriptions, size = "small") {
  return [legend(descriptions.flatMap(({ layers }) => layers)), h(`div.plots.${size}`, descriptions.map(plot))];
}
