/** Asking the server, after each change, whether the draft is sound. The draft then sends the event "checked". */

import { post } from "../api.js";
import { newest } from "../lib/timing.js";
import { draft } from "./draft.js";
import { report } from "./errors.js";
import { toSpec } from "./load.js";
import { isDerived, toSection } from "./mechanism-form.js";

/** What the server made of the whole draft, or null if it has not accepted it. */
export const checked = { problem: null };

/** What the draft lacks before the server can judge it. */
export function lacking({ data, mechanism }) {
  return [
    !data.length && { place: "data", reason: "Add at least one record." },
    data.map(({ record }, i) => !record && { place: `data[${i}]`, reason: "Its file has not been uploaded." }),
    !mechanism?.rows.length && { place: "mechanism", reason: "Choose a mechanism, or add its rates." },
  ]
    .flat()
    .filter(Boolean);
}

function announce(check, errors) {
  report(check, errors);
  draft.dispatchEvent(new Event("checked"));
}

/** The mechanism is checked alone as well, so that it can be edited before there are records. */
export const checkMechanism = newest(
  async () => {
    const { mechanism } = draft.form;
    const rows = [...(mechanism?.rows ?? [])];
    return { rows, answer: rows.length && (await post("mechanisms/describe", { mechanism: toSection(mechanism) })) };
  },
  ({ rows, answer }) => {
    for (const row of rows) {
      row.described = answer.description.rates.find(({ name }) => name === row.name);
      if (isDerived(row) && row.described) row.rate = Number(row.described.value.toPrecision(6));
    }
    announce("mechanism");
  },
  (error) => announce("mechanism", error.errors),
);

export const checkWhole = newest(
  async () => (lacking(draft.form).length ? null : post("jobs/validate", { spec: toSpec(draft.form) })),
  (problem) => {
    checked.problem = problem;
    announce("whole", lacking(draft.form));
  },
  (error) => {
    checked.problem = null;
    announce("whole", error.errors);
  },
);
