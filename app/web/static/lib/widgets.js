/** The parts that every view is made of: panels, tables, buttons, and the loading, empty and error states. */

import { fill, h } from "./dom.js";

export const panel = (title, ...children) => h("section.panel", h("h2", title), children);
export const note = (...children) => h("p.note", children);
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);
export const empty = (title, ...children) => h("div.empty", h("h2", title), children);

export function failure(error, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div.failure", { role: "alert" }, h("p", error.message), again);
}

/** A place that shows that it is loading, then what `load` gives, or else the error and a way to try again. */
export function awaiting(load, text) {
  const place = h("div.stack");
  async function attempt() {
    fill(place, loading(text));
    try {
      fill(place, await load());
    } catch (error) {
      fill(place, failure(error, attempt));
    }
  }
  attempt();
  return place;
}

/** A button that runs `act` once at a time, and shows its failure beside itself. */
export function action(label, act, attributes = {}) {
  const problem = h("span.error", { role: "alert" });
  const button = h("button", { ...attributes, onclick: press }, label);
  async function press() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    fill(problem);
    try {
      await act();
    } catch (error) {
      fill(problem, error.message);
    } finally {
      button.ariaBusy = null;
    }
  }
  return h("span.action", button, problem);
}

/** A column of text and one of numbers. `cell` gives a row's content. */
export const words = (head, cell) => ({ head, cell });
export const figures = (head, cell) => ({ head, cell, class: "number" });

export function table(label, columns, rows) {
  const head = columns.map((column) => h("th", { scope: "col", class: column.class }, column.head));
  const line = (row, i) =>
    h(
      "tr",
      columns.map((column) => h("td", { class: column.class }, column.cell(row, i))),
    );
  return h("div.scroll", h("table", { "aria-label": label }, h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

/** Labelled values side by side, from `[label, value]` pairs. */
export const readout = (pairs) =>
  h(
    "dl.readout",
    pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** A menu of `[value, text]` choices. */
export function select(choices, chosen, onchoose, attributes = {}) {
  const options = choices.map(([value, text]) => h("option", { selected: value === chosen }, text));
  const onchange = ({ target }) => onchoose(choices[target.selectedIndex][0]);
  return h("select", { ...attributes, onchange }, options);
}

/** A menu with a button that acts on the choice, so that moving through it by keyboard does nothing yet. */
export function chooser(label, choices, verb, act) {
  let [[chosen] = []] = choices;
  const menu = select(choices, chosen, (value) => (chosen = value), { name: label });
  const button = action(verb, () => act(chosen), { name: `${verb} ${label}`, "aria-label": `${verb}: ${label}` });
  return choices.length > 0 && h("div.row", h("label.row", label, menu), button);
}

/** Links of which one, `current`, is the view on show. */
export const links = (items, current) =>
  items.map(([href, ...text]) => h("a", { href, "aria-current": href === current && "page" }, text));

/** A place to drop files, or to choose them by keyboard or mouse. */
export function dropZone(label, hint, onfiles, { multiple = false } = {}) {
  const input = h("input", { type: "file", multiple, "aria-label": label });
  input.addEventListener("change", () => {
    onfiles([...input.files]);
    input.value = "";
  });
  const zone = h("label.drop", input, h("strong", label), h("span", hint));
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
  };
  zone.addEventListener("dragover", hover(true));
  zone.addEventListener("dragleave", hover(false));
  zone.addEventListener("drop", hover(false));
  zone.addEventListener("drop", (event) => onfiles([...event.dataTransfer.files]));
  return zone;
}

/**
 * Tabs from `{name: [label, render]}`, opening at `first`. Each has the address `base/name`, so it can be linked to,
 * and changing tab leaves the rest of the view as it is.
 */
export function tabs(base, parts, first) {
  const names = Object.keys(parts);
  const anchors = links(names.map((name) => [`${base}/${name}`, parts[name][0]]));
  const body = h("div.stack");
  function open(name) {
    anchors.forEach((anchor, i) => (anchor.ariaCurrent = names[i] === name ? "page" : null));
    fill(body, awaiting(parts[name][1]));
  }
  anchors.forEach((anchor, i) =>
    anchor.addEventListener("click", (event) => {
      event.preventDefault();
      history.replaceState(null, "", anchor.href);
      open(names[i]);
    }),
  );
  open(names.includes(first) ? first : names[0]);
  return [h("nav.tabs", { "aria-label": "Sections" }, anchors), body];
}

/** The conclusion in plain words: a headline, then reasons, then what to do. */
export function verdict(tone, { headline, reasons = [], advice = [] }, ...more) {
  const list = (items) =>
    items.length > 0 &&
    h(
      "ul",
      items.map((item) => h("li", item)),
    );
  const next = advice.length > 0 && [h("h3", "What to do"), list(advice)];
  return h(`section.verdict.${tone}`, { "aria-label": "Verdict" }, h("h2", headline), list(reasons), next, more);
}

/** Sentences that a result asks to be read first. */
export const remarks = (notes) =>
  notes?.length > 0 &&
  h(
    "div.verdict.caution",
    notes.map((text) => h("p", text)),
  );
