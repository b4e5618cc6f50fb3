/** The second step: a mechanism's states and rates, with its drawing. */

import { h, refill } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { empty, note, panel } from "../lib/widgets.js";
import { scheme } from "../scheme/drawing.js";
import { draft } from "./draft.js";
import { slot } from "./errors.js";
import { checkBox } from "./fields.js";
import { addRate, statesOf } from "./mechanism-form.js";
import { annotate, ratesTable } from "./rates.js";

/** A form that adds a rate each way between two states, new or old. */
function joiner(mechanism) {
  const state = (label) =>
    h("input", { required: true, size: 9, name: label, "aria-label": label, placeholder: "state", list: "states" });
  const inputs = [state("First state"), state("Second state")];
  function onsubmit(event) {
    event.preventDefault();
    const [a, b] = inputs.map((input) => input.value.trim());
    addRate(mechanism, a, b);
    addRate(mechanism, b, a);
    draft.changed(true);
  }
  return h("form.row", { onsubmit }, inputs[0], "⇌", inputs[1], h("button", "Add these two rates"));
}

function openStates(mechanism, states) {
  const toggle = (state) => (open) => {
    mechanism.open = open ? [...mechanism.open, state] : mechanism.open.filter((other) => other !== state);
    draft.changed();
  };
  return [
    h("h3", "Open states"),
    states.map((state) => checkBox(state, mechanism.open.includes(state), toggle(state), `open ${state}`)),
    h(
      "datalist",
      { id: "states" },
      states.map((value) => h("option", { value })),
    ),
  ];
}

function reversibility(mechanism) {
  function choose(reversible) {
    draft.undoably("changing reversibility", () => {
      mechanism.reversible = reversible;
      delete mechanism.rest.cycles;
      for (const row of mechanism.rows) if (row.role === "mr") row.role = "free";
    });
  }
  const cycles = mechanism.rest.cycles ? "The cycles listed in the TOML obey" : "Every cycle obeys";
  return checkBox(`${cycles} microscopic reversibility`, mechanism.reversible, choose, "reversible");
}

/** What the drawing shows of each rate. */
function arrows({ rows }) {
  const held = (row) => row.role !== "free" || row.described?.role === "mr";
  const whole = rows.filter((row) => row.from && row.to && row.from !== row.to);
  return whole.map((row) => ({
    name: row.name ?? "",
    from: row.from,
    to: row.to,
    ligand: row.ligand,
    held: held(row),
  }));
}

function drawing(open, rates) {
  if (!rates.length) return note("Add rates below, and the mechanism is drawn here.");
  return [note(plural(rates.filter((rate) => !rate.held).length, "free rate")), scheme(open, rates)];
}

/** A function that refills `element` from `render(...values)`, unless the values are those that it shows already. */
function showing(element, render) {
  let shown;
  return (...values) => {
    const wanted = JSON.stringify(values);
    if (wanted !== shown) refill(element, render(...values));
    shown = wanted;
  };
}

/** `start` is the panel of sources. */
export function mechanismStep(signal, start) {
  const { mechanism } = draft.form;
  if (!mechanism)
    return h("div.columns", start, empty("No mechanism yet", h("p", "Pick one, upload one or write your own.")));
  const [picture, states, rates] = [h("div.stack"), h("div.row.states"), ratesTable(mechanism)];
  const [draw, list] = [showing(picture, drawing), showing(states, (names) => openStates(mechanism, names))];
  function update() {
    draw(mechanism.open, arrows(mechanism));
    list(statesOf(mechanism));
    annotate(rates, mechanism);
  }
  update();
  draft.addEventListener("checked", update, { signal });
  const whole = panel(
    "States",
    states,
    slot(() => ["mechanism.open"]),
    reversibility(mechanism),
  );
  return [
    h("div.columns.lead", h("div.stack", start, whole), panel("Scheme", picture)),
    panel(
      "Rates",
      slot(() => ["mechanism"]),
      rates,
      joiner(mechanism),
      note("A free rate's value is its first guess. Its prior lies between its limits."),
    ),
  ];
}
