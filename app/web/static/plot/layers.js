/**
 * Painting a plot's layers on uPlot's canvas. Each layer has its own x values, and a `kind`:
 * line, band, bars, points, rule or cells, as core/figures/description.py lists them.
 */

export const COLOURS = { data: "#8b9aa5", model: "#17607d", other: "#c2571a", faint: "#5d6b75" };
/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
export const seriesColour = (i) => SERIES[i % SERIES.length];

/** Orange below zero, white at zero and blue above, for a value from −1 to 1. */
export function diverging(value) {
  return `rgb(${value < 0 ? "194 87 26" : "23 96 125"} / ${Math.min(Math.abs(value), 1) * 0.8})`;
}

function trace(context, points) {
  context.beginPath();
  points.forEach(([x, y], i) => {
    if (Number.isFinite(y)) context[Number.isFinite(points[i - 1]?.[1]) ? "lineTo" : "moveTo"](x, y);
  });
}

const PAINTERS = {
  line(context, layer, { along }) {
    trace(context, along(layer.x, layer.y));
    context.stroke();
  },
  band(context, layer, { along }) {
    const outline = [...along(layer.x, layer.high), ...along(layer.x, layer.low).reverse()];
    trace(
      context,
      outline.filter(([, y]) => Number.isFinite(y)),
    );
    context.globalAlpha = 0.28;
    context.fill();
  },
  bars(context, { edges, y }, { across, up, box }) {
    const floor = box.top + box.height;
    const tops = y.flatMap((value, i) => [i, i + 1].map((j) => [across(edges[j]), value ? up(value) : floor]));
    trace(context, [[across(edges[0]), floor], ...tops, [across(edges.at(-1)), floor]]);
    context.lineWidth = devicePixelRatio;
    context.stroke();
    context.globalAlpha = 0.3;
    context.fill();
  },
  points(context, layer, { along, up }) {
    const radius = (layer.radius ?? 2.6) * devicePixelRatio;
    along(layer.x, layer.y).forEach(([x, y], i) => {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
      if (!layer.low) return;
      trace(context, [
        [x, up(layer.low[i])],
        [x, up(layer.high[i])],
      ]);
      context.stroke();
    });
  },
  rule(context, { x, y }, { across, up, box }) {
    const upright = [box.top, box.top + box.height].map((end) => [across(x), end]);
    const level = [box.left, box.left + box.width].map((end) => [end, up(y)]);
    trace(context, x == null ? level : upright);
    context.stroke();
  },
  cells(context, { edges, rows, z, limit = 1 }, { across, up }) {
    z.forEach((line, j) =>
      line.forEach((value, i) => {
        const [left, top] = [across(edges[i]), up(rows[j + 1])];
        context.fillStyle = value == null ? "transparent" : diverging(value / limit);
        context.fillRect(left, top, across(edges[i + 1]) - left, up(rows[j]) - top);
      }),
    );
  },
};

export function paint(chart, layers) {
  const { ctx: context, bbox: box } = chart;
  const position = (scale) => (value) => (value == null ? NaN : chart.valToPos(value, scale, true));
  const [across, up] = [position("x"), position("y")];
  const along = (xs, ys) => xs.map((x, i) => [across(x), up(ys[i])]);
  for (const layer of layers) {
    context.save();
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
    context.strokeStyle = context.fillStyle = layer.colour;
    context.globalAlpha = layer.opacity ?? 1;
    context.lineWidth = (layer.width ?? 1.5) * devicePixelRatio;
    context.lineJoin = "round";
    context.setLineDash(layer.dashed ? [5 * devicePixelRatio, 3 * devicePixelRatio] : []);
    PAINTERS[layer.kind](context, layer, { across, up, along, box });
    context.restore();
  }
}

/** The values that the two axes must cover. A layer that is `clipped` may run off them. */
export function extent(layers) {
  const values = (...keys) => layers.flatMap((layer) => (layer.clipped ? [] : keys.flatMap((key) => layer[key])));
  return { x: values("x", "edges"), y: values("y", "low", "high", "rows") };
}
