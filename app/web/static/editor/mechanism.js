/** The second step: picking, uploading or writing a mechanism, with its drawing. */

import { at, get, upload } from "../api.js";
import { fill, h, refill } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { awaiting, dropZone, empty, note, panel, select } from "../lib/widgets.js";
import { scheme } from "../scheme/drawing.js";
import { draft } from "./draft.js";
import { slot } from "./errors.js";
import { checkBox } from "./fields.js";
import { mechanismFrom, parseToml } from "./load.js";
import { statesOf, toRows } from "./mechanism-form.js";
import { annotate, ratesTable } from "./rates.js";
import { isToml } from "./records.js";

const adopt = (mechanism) => draft.undoably("choosing a mechanism", (form) => (form.mechanism = mechanism));

/** A menu of a catalogue's mechanisms. What choosing one comes to, if it is an error, goes in `status`. */
function menu(label, entries, status) {
  const choices = entries.map((entry) => [entry, entry.title]);
  const choose = (entry) =>
    entry &&
    fill(
      status,
      awaiting(async () => {
        if (entry.error) throw new Error(entry.error);
        adopt(await mechanismFrom(entry.mechanism));
      }),
    );
  return select([[null, `${label}…`], ...choices], null, choose, { "aria-label": label, name: label });
}

function sources({ builtin, items }) {
  const status = h("div.stack");
  function offer({ id, name, mechanisms }) {
    draft.form.mec = { id, name };
    draft.changed();
    return h("div.row", menu(`Mechanism in ${name}`, mechanisms, status));
  }
  async function read(file) {
    if (!isToml(file)) return offer(await upload("mechanisms", file));
    const { mechanism, mcmc } = await parseToml(await file.text());
    return adopt(await mechanismFrom(mechanism, mcmc?.priors));
  }
  const reopen = (id) =>
    id &&
    fill(
      status,
      awaiting(async () => offer(await get(at`mechanisms/${id}`))),
    );
  const files = [[null, "Earlier upload…"], ...items.map(({ id, name }) => [id, name])];
  const scratch = h("button", { onclick: () => adopt(toRows({ open: [], transitions: [] })) }, "Start from nothing");
  return panel(
    "Start from",
    h("div.row", menu("Built-in mechanism", builtin, status), scratch),
    items.length > 0 && h("div.row", select(files, null, reopen, { "aria-label": "Earlier upload" })),
    dropZone(
      "Upload a mechanism",
      "a DCprogs .mec file or a TOML specification",
      ([file]) =>
        file &&
        fill(
          status,
          awaiting(() => read(file)),
        ),
    ),
    status,
  );
}

/** A form that adds a rate each way between two states, new or old. */
function joiner(mechanism) {
  const state = (label) =>
    h("input", { required: true, size: 9, name: label, "aria-label": label, placeholder: "state", list: "states" });
  const inputs = [state("First state"), state("Second state")];
  function onsubmit(event) {
    event.preventDefault();
    const [a, b] = inputs.map((input) => input.value.trim());
    const key = Math.max(-1, ...mechanism.rows.map((row) => row.key)) + 1;
    const row = ([from, to], i) => ({
      key: key + i,
      name: `${from}>${to}`,
      from,
      to,
      role: "free",
      times: 1,
      prior: {},
    });
    mechanism.rows.push(
      ...[
        [a, b],
        [b, a],
      ].map(row),
    );
    draft.changed(true);
  }
  return h("form.row", { onsubmit }, inputs[0], "⇌", inputs[1], h("button", "Add these two rates"));
}

function openStates(mechanism) {
  const toggle = (state) => (open) => {
    mechanism.open = open ? [...mechanism.open, state] : mechanism.open.filter((other) => other !== state);
    draft.changed();
  };
  const states = statesOf(mechanism);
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

function drawing({ open, rows }) {
  const rates = rows.filter((row) => row.from && row.to && row.from !== row.to);
  const held = (row) => row.role !== "free" || row.described?.role === "mr";
  const free = rows.filter((row) => !held(row)).length;
  return rates.length
    ? [
        note(plural(free, "free rate")),
        scheme(
          open,
          rates.map((row) => ({ ...row, name: row.name ?? "", held: held(row) })),
        ),
      ]
    : note("Add rates below, and the mechanism is drawn here.");
}

export function mechanismStep(catalogue, signal) {
  const start = sources(catalogue);
  const { mechanism } = draft.form;
  if (!mechanism)
    return h("div.columns", start, empty("No mechanism yet", h("p", "Pick one, upload one or write your own.")));
  const [picture, states, rates] = [h("div.stack"), h("div.row.states"), ratesTable(mechanism)];
  function update() {
    fill(picture, drawing(mechanism));
    refill(states, openStates(mechanism));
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
