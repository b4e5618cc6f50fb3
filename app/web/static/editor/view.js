/** Setting up an analysis: the steps, kept in step with the draft. */

import { fill, h, refill } from "../lib/dom.js";
import { badge, links } from "../lib/widgets.js";
import { checked, checkMechanism, checkWhole } from "./checks.js";
import { blank, draft, draftKey } from "./draft.js";
import { currentErrors, forgetErrors, showErrors } from "./errors.js";
import { mechanismStep } from "./mechanism.js";
import { recordsStep, uploadedRecords } from "./records.js";
import { runStep, stepOf } from "./run.js";
import { sources } from "./sources.js";
import { tomlStep } from "./toml.js";

/**
 * `render` is called whenever the form needs other fields, with a signal that ends when those are taken down, and with
 * what `prepare` gave when the step was opened.
 */
const STEPS = new Map([
  ["records", { label: "1. Records", render: recordsStep, prepare: uploadedRecords, next: "mechanism" }],
  ["mechanism", { label: "2. Mechanism", render: mechanismStep, prepare: sources, next: "run" }],
  ["run", { label: "3. Run", render: runStep }],
  ["toml", { label: "TOML", render: tomlStep }],
]);
const address = (name) => `#/new/${name}`;

/** A step that has not been begun has no errors to flag. */
function flag(name) {
  const errors = currentErrors().filter(
    ({ place }) => !["data", "mechanism"].includes(place) || draft.form[place]?.rows,
  );
  if (name === "toml") return draft.form.toml != null && badge("caution", "not applied");
  return errors.some((error) => stepOf(error) === name) && badge("bad", "to fix");
}

function heading() {
  const last = draft.earlier.at(-1);
  return [
    h("h1", "New analysis"),
    h(
      "div.row",
      last && h("button.plain", { name: "undo", onclick: () => draft.undo() }, `Undo ${last.what}`),
      h("button", { name: "clear", onclick: () => draft.replace("clearing the form", blank()) }, "Clear the form"),
    ),
  ];
}

export async function editorView([asked], leaving) {
  const name = STEPS.has(asked) ? asked : "records";
  const { render, prepare, next } = STEPS.get(name);
  const prepared = await prepare?.();
  leaving.throwIfAborted();
  const [top, body] = [h("div.row.apart"), h("div.stack")];
  const steps = links(
    [...STEPS].map(([key, { label }]) => [address(key), label, " ", h("span")]),
    address(name),
  );
  let shown;

  function reshape() {
    shown?.abort();
    shown = new AbortController();
    forgetErrors();
    const onward = next && h("div.row", h("a.button", { href: address(next) }, `Next: ${next}`));
    refill(top, heading());
    refill(body, render(AbortSignal.any([leaving, shown.signal]), prepared), onward);
  }
  function check(pause) {
    checked.problem = null;
    showErrors();
    checkMechanism(pause);
    checkWhole(2 * pause);
  }
  function load() {
    draft.load();
    reshape();
    check(0);
  }
  const on = (target, type, handle) => target.addEventListener(type, handle, { signal: leaving });
  on(draft, "reshape", reshape);
  on(draft, "change", () => check(250));
  on(draft, "checked", () => [...STEPS.keys()].forEach((key, i) => fill(steps[i].lastChild, flag(key))));
  on(window, "storage", ({ key }) => key === draftKey() && load());
  load();
  return [top, h("nav.tabs", { "aria-label": "Steps" }, steps), body];
}
