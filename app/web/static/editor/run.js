/** The last step: what the server makes of the draft, the settings of the search and the chains, and starting. */

import { start } from "../job/status.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/format.js";
import { action, loading, note, panel, readout, remarks } from "../lib/widgets.js";
import { recordsTable } from "../results/inputs.js";
import { checked, lacking } from "./checks.js";
import { draft } from "./draft.js";
import { currentErrors, inPageWords, report, slot } from "./errors.js";
import { choiceField, numberField, textField } from "./fields.js";
import { toSpec } from "./load.js";
import { PRIORS } from "./rates.js";

const METHODS = [
  ["auto", "Gradient, from several starts"],
  ["simplex", "Simplex"],
  ["scipy", "Nelder-Mead"],
];
const KEEP = [
  ["guess", "The one reached from the guess"],
  ["best", "The highest found"],
];
const INTERVALS = [
  [undefined, "Standard errors"],
  ["profile", "Profile likelihood too"],
];
const SAMPLERS = [
  ["auto", "Automatic, until converged"],
  ["nuts", "NUTS"],
  ["adaptive", "Adaptive Metropolis"],
  ["mwg", "Metropolis within Gibbs"],
  ["rwm", "Random walk"],
  ["mala", "MALA"],
  ["smmala", "Manifold MALA"],
];

/** The step that has the field for an error. */
export function stepOf({ place }) {
  return place.startsWith("data") ? "records" : /^(mechanism|mcmc\.priors)/.test(place) ? "mechanism" : "run";
}

function fieldsOf(section) {
  const about = (key, label, more) => ({ label, place: `${section}.${key}`, ...more });
  return {
    choice: (key, label, choices, more) => choiceField(draft.form[section], key, choices, about(key, label, more)),
    number: (key, label, unit) =>
      numberField(draft.form[section], key, about(key, label, { unit, placeholder: "default" })),
  };
}

function searchFields({ method = "auto" }) {
  const { choice, number } = fieldsOf("search");
  return [
    choice("method", "Search", METHODS, { reshapes: true }),
    method === "auto" && [number("starts", "Other starts"), choice("keep", "Maximum to report", KEEP)],
    choice("intervals", "Errors", INTERVALS),
  ];
}

function chainFields({ sampler = "auto" }) {
  const { choice, number } = fieldsOf("mcmc");
  return [
    choice("sampler", "Sampler", SAMPLERS, { reshapes: true }),
    choice("prior", "Default prior", PRIORS),
    number("chains", "Chains"),
    sampler === "auto"
      ? [number("ess", "Effective sample size"), number("max_seconds", "Time limit", "s")]
      : [number("n", "Iterations"), number("burnin", "Of which burn-in")],
    number("seed", "Seed"),
  ];
}

/** A place as the form shows it: records by their numbers, and rates by their names. */
function placeInForm(place) {
  const rate = (i) => draft.form.mechanism.rows[i]?.name ?? Number(i) + 1;
  return place
    .replace(/^data\[(\d+)]\.?/, (_, i) => `Record ${Number(i) + 1} `)
    .replace(/^mechanism\.transitions\[(\d+)]\.?(rate)?/, (_, i) => `Rate ${rate(i)} `)
    .replace(/^data$/, "Records")
    .trim();
}

/** The errors that keep the draft from running, each with a link to its step. */
export function obstacles(errors) {
  const link = (error) => h("a", { href: `#/new/${stepOf(error)}` }, placeInForm(error.place));
  const item = (error) => h("li", error.place && [link(error), ": "], inPageWords(error));
  return h("div.failure", h("p", "This must be put right first:"), h("ul", errors.map(item)));
}

function summary() {
  if (currentErrors().length) return obstacles(currentErrors());
  if (!checked.problem) return loading("Checking…");
  const { records, mechanism, ln_likelihood: atGuess, notes } = checked.problem;
  const names = draft.form.data.map(({ name }) => name);
  return [
    recordsTable(records, names),
    readout([
      ["States", count(mechanism.states.length)],
      ["Free rates", count(mechanism.free_names.length)],
      ["ln L at the guess", fixed(atGuess, 3)],
    ]),
    remarks(notes),
  ];
}

async function begin(kind) {
  const refused = new Error("Not started: see above.");
  if (lacking(draft.form).length) throw refused;
  await start(kind, toSpec(draft.form)).catch((error) => {
    if (error.status !== 422) throw error;
    report("whole", error.errors);
    draft.dispatchEvent(new Event("checked"));
    throw refused;
  });
}

export function runStep(signal) {
  const { form } = draft;
  const status = h("div.stack", summary());
  draft.addEventListener("checked", () => fill(status, summary()), { signal });
  const way = (title, about, section, fields, button) =>
    panel(
      title,
      note(about),
      h("div.fields", fields),
      slot(() => [section]),
      h("div.row.last", button),
    );
  return [
    panel("What will run", textField(form, "title", { label: "Title", place: "title", wide: true }), status),
    form.toml != null && remarks(["The changes typed under TOML have not been applied, and will not be used."]),
    h(
      "div.columns",
      way(
        "Fit",
        "The most likely rates, with their errors.",
        "search",
        searchFields(form.search),
        action("Start the fit", () => begin("fit"), { class: "primary" }),
      ),
      way(
        "Posterior",
        "That fit, and then chains that start from it.",
        "mcmc",
        chainFields(form.mcmc),
        action("Sample the posterior", () => begin("sample"), { class: "primary" }),
      ),
    ),
  ];
}
