/** Where a mechanism comes from: the built-in ones, a .mec file, a TOML specification, or nothing. */

import { at, get, upload } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { awaiting, chooser, dropZone, panel } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { isToml, mechanismFrom, parseToml } from "./load.js";
import { toRows } from "./mechanism-form.js";

const adopt = (mechanism) => draft.undoably("choosing a mechanism", (form) => (form.mechanism = mechanism));

function catalogue(label, entries) {
  const name = ({ sample, title, mec_number: n }) =>
    sample?.replace("load_", "").replaceAll("_", " ") ?? `${n}. ${title}`;
  const size = ({ description }) => (description ? `${description.states.length} states` : "cannot be used");
  const choices = entries.map((entry) => [entry, `${name(entry)} (${size(entry)})`]);
  return chooser(label, choices, "Use", ({ error, mechanism }) => {
    if (error) throw new Error(error);
    adopt(toRows(mechanism));
  });
}

/** The file is remembered, so that a TOML specification can name it. */
function contents({ id, name, mechanisms }) {
  draft.form.mec = { id, name };
  draft.changed();
  return catalogue(`In ${name}`, mechanisms);
}

async function read(file) {
  if (!isToml(file)) return contents(await upload("mechanisms", file));
  const { mechanism, mcmc } = await parseToml(await file.text());
  return adopt(await mechanismFrom(mechanism, mcmc?.priors));
}

export async function sources() {
  const { builtin, items } = await get("mechanisms", { limit: 200 });
  const opened = h("div.stack");
  const show = (load) => fill(opened, awaiting(load));
  const files = items.map(({ id, name }) => [id, name]);
  const scratch = () => adopt(toRows({ open: [], transitions: [] }));
  return panel(
    "Start from",
    catalogue("Built in", builtin),
    chooser("Earlier upload", files, "Open", (id) => show(async () => contents(await get(at`mechanisms/${id}`)))),
    dropZone(
      "Upload a mechanism",
      "a DCprogs .mec file or a TOML specification",
      ([file]) => file && show(() => read(file)),
    ),
    opened,
    h("div.row", h("button", { name: "scratch", onclick: scratch }, "Write one from nothing")),
  );
}
