/** The results of the kinds of job that scripts start: a likelihood, a simulation, a study of sensitivity. */

import { count, fixed, percent } from "../lib/format.js";
import { badge, figures, note, panel, readout, remarks, table, words } from "../lib/widgets.js";
import { figuresOf } from "./figures.js";

export const evaluation = ({ result }) =>
  panel(
    "The likelihood at the guess",
    readout([
      ["ln L", fixed(result.ln_likelihood, 3)],
      ["log₁₀ L", fixed(result.log10_likelihood, 3)],
    ]),
  );

const REFITS = [
  words("Rate", (row) => row.name),
  figures("Bias", (row) => percent(row.bias)),
  figures("Coefficient of variation", (row) => percent(row.cv)),
  figures("Coverage", (row) => percent(row.coverage)),
  figures("Times undetermined", (row) => count(row.undetermined)),
];

export const simulation = ({ job, result: { notes, refits } }) => [
  remarks(notes),
  refits
    ? panel(`${count(refits.n)} simulated experiments, each fitted`, table("Refits", REFITS, refits.summary))
    : note("The simulated records are under Downloads."),
  figuresOf(job),
];

export function sensitivity({ job, result: { notes, free_names: names, variants } }) {
  const shift = (name, i) =>
    figures(name, ({ shifts, moved }) =>
      moved?.includes(name) ? badge("caution", fixed(shifts[i], 1)) : fixed(shifts?.[i], 1),
    );
  const change = words("Change", ({ label, error }) => (error ? `${label}: ${error}` : label));
  const shifts = table("Shifts", [change, ...names.map(shift)], variants);
  return [remarks(notes), panel("How far each rate moves, in standard errors", shifts), figuresOf(job)];
}
