/** The first step: taking in record files, new or uploaded before. */

import { get, upload } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { chooser, dropZone, failure, loading, note } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { baseName, isToml, loadToml, only } from "./load.js";
import { recordCard } from "./record-card.js";

/** Give an upload to `entry`, or to the records that wait for a file of its name, or else add it as a new record. */
function take({ id }, name, entry) {
  const waiting = draft.form.data.filter((each) => !each.record && baseName(each.name) === name);
  const takers = entry ? [entry] : only(waiting.map((each) => each.name)) ? waiting : [];
  for (const taker of takers) Object.assign(taker, { record: id, name });
  if (!takers.length) draft.form.data.push({ record: id, name });
  draft.changed(true);
}

/** Uploads in progress and those that failed. It outlives the fields, which are made anew as each file arrives. */
const arrivals = h("div.stack");

async function receive(files, entry) {
  fill(arrivals);
  for (const file of files.toSorted((a, b) => isToml(b) - isToml(a))) {
    const status = arrivals.appendChild(loading(`Uploading ${file.name}…`));
    try {
      if (isToml(file)) await loadToml(await file.text());
      else take(await upload("records", file), file.name, entry);
      status.remove();
    } catch (error) {
      status.replaceWith(failure({ message: `${file.name} was not added. ${error.message}` }));
    }
  }
}

function earlierUploads(uploads, verb, entry) {
  const choices = uploads.map((each) => [each, `${each.name} (${each.owner}, ${date(each.created)})`]);
  return chooser("Earlier upload", choices, verb, (chosen) => take(chosen, chosen.name, entry));
}

export const uploadedRecords = async () => (await get("records", { limit: 200 })).items;

export function recordsStep(signal, uploads) {
  const missing = (entry) => [
    dropZone(`Choose the file for ${entry.name}`, "or drop it here", (files) => receive(files.slice(0, 1), entry)),
    earlierUploads(uploads, "Use", entry),
  ];
  const kinds = "SCAN, QuB, Clampfit, TAC, ASCAM or plain columns, with a TOML specification if you have one";
  return [
    dropZone("Drop record files here, or choose them", kinds, receive, { multiple: true }),
    earlierUploads(uploads, "Add"),
    arrivals,
    draft.form.data.map((entry, i) => recordCard(entry, i, missing)),
    !draft.form.data.length &&
      note("No records yet. Each is one patch at one concentration, and all share one set of rates."),
  ];
}
