/** The table of a mechanism's rates: for each its states, guess, constraint, limits and prior. */

import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { typed } from "../lib/units.js";
import { table, words } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { choiceField, concentrationField, numberField, textField } from "./fields.js";
import { isDerived } from "./mechanism-form.js";

const ROLES = [
  ["free", "Free"],
  ["fixed", "Fixed"],
  ["tied", "Tied"],
  ["mr", "Reversibility"],
  ["ec50", "From EC50"],
];
export const PRIORS = [
  ["uniform", "Uniform"],
  ["loguniform", "Log-uniform"],
];

/** The options of a row's field. `within` names the tables, keyed by the rate's name, whose errors it shows. */
function about(row, i, key, label, { within = [], more = () => [], ...options } = {}) {
  const place = `mechanism.transitions[${i}].${key}`;
  const places = () => [place, ...within.map((path) => path.replace("*", () => row.name)), ...more()];
  return { label: `${label} of ${row.name ?? `rate ${i + 1}`}`, hidden: true, place, places, ...options };
}

function tie(row, i, { rows }) {
  const others = rows.filter((other) => other !== row).map((other) => [other.key, other.name]);
  if (!others.some(([key]) => key === row.tiedTo)) row.tiedTo = undefined;
  return [
    numberField(
      row,
      "times",
      about(row, i, "times", "Factor", { within: ["mechanism.tied.*.times"], unit: "×", required: true }),
    ),
    choiceField(
      row,
      "tiedTo",
      [[undefined, "Choose…"], ...others],
      about(row, i, "tie", "Tie", { within: ["mechanism.tied.*.to"] }),
    ),
  ];
}

function constraint(row, i, mechanism) {
  const taken = (role) =>
    role === "mr" ? !mechanism.reversible : role === "ec50" && mechanism.rows.some((other) => other.role === role);
  const roles = ROLES.filter(([role]) => role === row.role || !taken(role));
  const more = () => (["mr", "ec50"].includes(row.role) ? [`mechanism.${row.role}`] : []);
  const ec50 = about(row, i, "ec50", "EC50", { within: ["mechanism.ec50.value"], required: true });
  return [
    choiceField(
      row,
      "role",
      roles,
      about(row, i, "role", "Constraint", { within: ["mechanism.tied.*"], more, reshapes: true }),
    ),
    row.role === "tied" && tie(row, i, mechanism),
    row.role === "ec50" && concentrationField(mechanism.ec50, "value", ec50),
  ];
}

function prior(row, i) {
  const options = (key, label, more) => about(row, i, key, label, { within: [`mcmc.priors.*.${key}`], ...more });
  const kinds = [[undefined, "Default"], ...PRIORS, ["lognormal", "Log-normal"]];
  return (
    row.role === "free" && [
      choiceField(row.prior, "kind", kinds, options("kind", "Prior", { within: ["mcmc.priors.*"], reshapes: true })),
      row.prior.kind === "lognormal" && [
        numberField(row.prior, "median", options("median", "Prior median", { required: true, hint: "median" })),
        numberField(row.prior, "sigma", options("sigma", "Prior SD", { required: true, hint: "SD of ln rate" })),
      ],
    ]
  );
}

function guess(row, i) {
  const within = ["mechanism.fixed.*", "mechanism.rates.*"];
  return numberField(
    row,
    "rate",
    about(row, i, "rate", "Value", { within, required: !isDerived(row), readonly: isDerived(row) }),
  );
}

function removal(row, i, { rows }) {
  const onclick = () => draft.undoably(`removing ${row.name ?? "a rate"}`, () => rows.splice(i, 1));
  return h("button.plain", { onclick, "aria-label": `Remove ${row.name}`, title: "Remove" }, "✕");
}

export function ratesTable(mechanism) {
  const text = (head, key, options) => words(head, (row, i) => textField(row, key, about(row, i, key, head, options)));
  const value = (head, key, options) =>
    words(head, (row, i) => numberField(row, key, about(row, i, key, head, options)));
  return h(
    "div.rates",
    table(
      "Rates",
      [
        text("Name", "name", { required: true }),
        text("From", "from", { required: true }),
        text("To", "to", { required: true }),
        text("Ligand", "ligand"),
        words("Value", guess),
        words("Unit", () => h("span.note.sign")),
        words("Constraint", (row, i) => [h("div.row", constraint(row, i, mechanism)), h("p.note.follows")]),
        value("Lower limit", "low", { within: ["mechanism.limits.*"] }),
        value("Upper limit", "high", { within: ["mechanism.limits.*[1]"] }),
        words("Prior", prior),
        words("", (row, i) => removal(row, i, mechanism)),
      ],
      mechanism.rows,
    ),
  );
}

/** Bring up to date what the table shows but nobody types: units, default limits, derived values and names in menus. */
export function annotate(element, { rows }) {
  element.querySelectorAll("tbody tr").forEach((line, i) => {
    const { ligand, described } = rows[i];
    const follows = described && !isDerived(rows[i]) && ["mr", "ec50"].includes(described.role);
    const why = described?.role === rows[i].role ? "" : " by reversibility";
    if (isDerived(rows[i]))
      line.querySelector('[name$=".rate"]').value = described ? typed(Number(described.value.toPrecision(6))) : "";
    fill(line.querySelector(".sign"), ligand ? "M⁻¹s⁻¹" : "s⁻¹");
    fill(line.querySelector(".follows"), follows && `= ${number(described.value)}${why}`);
    ["low", "high"].forEach(
      (end, j) => (line.querySelector(`[name$=".${end}"]`).placeholder = described ? typed(described.limits[j]) : ""),
    );
    const menu = line.querySelector('[name$=".tie"]');
    if (menu) rows.toSpliced(i, 1).forEach((other, j) => fill(menu.options[j + 1], other.name));
  });
}
