/** A job's files: its result, chains, draws and figures. */

import { at, download, get } from "../api.js";
import { h } from "../lib/dom.js";
import { action, table, words } from "../lib/widgets.js";

/** Rows of `[what, [[button's text, path within the job], ...]]`. */
function files({ result, diagnostics }) {
  const simulated = (result?.records ?? []).filter((record) => record.file);
  return [
    result && ["Result", [["JSON", "result", "result.json"]]],
    diagnostics && ["Diagnostics", [["JSON", "diagnostics", "diagnostics.json"]]],
    diagnostics?.draws > 0 && [
      "Draws after burn-in",
      [
        ["CSV", "draws.csv"],
        ["ArviZ", "draws.arviz", "draws.nc"],
      ],
    ],
    diagnostics && ["Chain archives", diagnostics.chains.map((_, i) => [`Chain ${i}`, `chains/${i}`, `chain${i}.npz`])],
    simulated.length > 0 && ["Simulated records", simulated.map(({ file }) => [file, at`files/${file}`, file])],
  ].filter(Boolean);
}

const figure = ({ name, title }) => [
  `Figure: ${title}`,
  ["svg", "png", "csv"].map((type) => [type.toUpperCase(), at`figures/${name}.${type}`, `${name}.${type}`]),
];

export async function downloads(found) {
  const { id, title, kind } = found.job;
  const stem = [
    title
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, ""),
    kind,
  ]
    .filter(Boolean)
    .join("-");
  const drawn = (await get(at`jobs/${id}/figures`)).items;
  const button =
    (what) =>
    ([text, path, name = path]) =>
      action(text, () => download(at`jobs/${id}/` + path, `${stem}_${name}`), { "aria-label": `${what}, ${text}` });
  const columns = [words("What", ([what]) => what), words("As", ([what, as]) => h("div.row", as.map(button(what))))];
  return table("Downloads", columns, [...files(found), ...drawn.map(figure)]);
}
