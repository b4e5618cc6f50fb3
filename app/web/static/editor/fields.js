/**
 * Fields, each bound to `target[key]` in the draft. A blank field leaves its key out.
 *
 * Options: `label`; `place`, the specification's name for the value (`places` for a function that gives several);
 * `hidden`, to leave the label to screen readers; `required`; `readonly`; `placeholder`; `hint`; `wide`;
 * `reshapes`, if a change calls for other fields; `then`, called after a change.
 */

import { h, uniqueId } from "../lib/dom.js";
import { CONCENTRATIONS, concentrationUnit, parse, typed } from "../lib/units.js";
import { select } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { slot } from "./errors.js";

function frame(options, control, beside, own) {
  const { label, place, places = () => [place], hidden, hint, wide } = options;
  Object.assign(control, { id: uniqueId(), name: place, ariaLabel: hidden ? label : null });
  return h(
    wide ? "div.field.wide" : "div.field",
    !hidden && h("label", { for: control.id }, label),
    h("div.control", control, beside),
    hint && h("p.note", hint),
    slot(places, control, own),
  );
}

function store(target, key, value, { then, reshapes }) {
  target[key] = value;
  then?.();
  draft.changed(reshapes);
}

/** A field whose text `read` turns into a value. `own` says what is wrong with that value, if the page can tell. */
function typedField(target, key, options, { text, read, beside, own = () => null, numeric }) {
  const { placeholder, readonly, required } = options;
  const attributes = {
    value: text,
    placeholder,
    readonly,
    autocomplete: "off",
    spellcheck: "false",
    inputmode: numeric && "decimal",
  };
  const input = h("input", attributes);
  input.addEventListener("input", () =>
    store(target, key, input.value.trim() ? read(input.value.trim()) : undefined, options),
  );
  return frame(options, input, beside, () =>
    target[key] == null ? (required ? "Required." : null) : own(target[key]),
  );
}

export const textField = (target, key, options) =>
  typedField(target, key, options, { text: target[key], read: (text) => text });

/** Names with commas between them. */
export const listField = (target, key, options) =>
  typedField(target, key, options, { text: target[key]?.join(", "), read: (text) => text.split(/\s*,\s*/) });

const numberOrText = (text, unit) => (Number.isNaN(parse(text, unit)) ? text : parse(text, unit));
const asText = (value, unit) => (typeof value === "number" ? typed(value, unit) : value);
const notNumber = (value) => (typeof value === "string" ? "Type a number, such as 2.5 or 1e8." : null);

/** A number typed in `options.unit` and kept in seconds or molar. `options.word` is a word that it also takes. */
export function numberField(target, key, options) {
  const { unit, word } = options;
  return typedField(target, key, options, {
    numeric: true,
    text: asText(target[key], unit),
    read: (text) => numberOrText(text, unit),
    beside: unit && h("span.unit", unit),
    own: (value) => (value === word ? null : notNumber(value)),
  });
}

/** A concentration with a menu of units. Choosing another unit keeps the number as typed. */
export function concentrationField(target, key, options) {
  let unit = concentrationUnit(typeof target[key] === "number" ? target[key] : 0);
  const field = typedField(target, key, options, {
    numeric: true,
    text: asText(target[key], unit),
    read: (text) => numberOrText(text, unit),
    beside: select(
      CONCENTRATIONS.map((name) => [name, name]),
      unit,
      choose,
      { "aria-label": `Unit of ${options.label}` },
    ),
    own: notNumber,
  });
  function choose(chosen) {
    unit = chosen;
    field.querySelector("input").dispatchEvent(new Event("input"));
  }
  return field;
}

/** Spans of time in seconds, as in "10-12.5, 40-41". */
export function spansField(target, key, options) {
  function read(text) {
    const spans = text.split(",").map((span) =>
      span
        .trim()
        .split(/\s*(?<!e)[-–]\s*/)
        .map((end) => parse(end)),
    );
    return spans.every((span) => span.length === 2 && span.every(Number.isFinite)) ? spans : text;
  }
  const value = target[key];
  return typedField(target, key, options, {
    text: Array.isArray(value) ? value.map((span) => span.join("-")).join(", ") : value,
    read,
    beside: h("span.unit", "s"),
    own: (spans) => (Array.isArray(spans) ? null : "Type spans such as 10-12.5, 40-41."),
  });
}

/** `choices` are `[value, text]`; the first is what a missing key means. A value that is not among them is added. */
export function choiceField(target, key, choices, options) {
  const value = target[key];
  const all = value == null || choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];
  return frame(
    options,
    select(all, value, (chosen) => store(target, key, chosen, options)),
  );
}

export const checkBox = (label, checked, onchoose, name) =>
  h(
    "label.row",
    h("input", { type: "checkbox", name, checked, onchange: ({ target }) => onchoose(target.checked) }),
    label,
  );
