/** The draft as a TOML specification, to read, change, paste over or save. */

import { h, save } from "../lib/dom.js";
import { action, awaiting, note, panel } from "../lib/widgets.js";
import { draft } from "./draft.js";
import { loadToml, toToml } from "./load.js";
import { obstacles } from "./run.js";

/** The form as text, or the reasons why it cannot be written yet. */
async function written(form) {
  if (!form.mechanism) return { text: "" };
  try {
    return { text: await toToml(form) };
  } catch (error) {
    if (error.status !== 422) throw error;
    return { text: "", errors: error.errors };
  }
}

async function tomlPanel(form) {
  const { text, errors } = form.toml == null ? await written(form) : { text: form.toml };
  const attributes = {
    rows: 24,
    name: "toml",
    spellcheck: "false",
    "aria-label": "Specification",
    placeholder: "Paste a specification here.",
  };
  const editor = h("textarea", attributes, text);
  const discard = () => draft.undoably("discarding TOML", () => delete form.toml);
  const revert = h("button", { hidden: form.toml == null, onclick: discard }, "Discard these changes");
  editor.addEventListener("input", () => {
    form.toml = editor.value;
    revert.hidden = false;
    draft.changed();
  });
  return panel(
    "Specification",
    note("The form's analysis, in seconds and molar. Saved beside its record files, it runs on the command line."),
    errors && obstacles(errors),
    editor,
    h(
      "div.row",
      action("Apply to the form", () => loadToml(editor.value), { class: "primary", name: "apply" }),
      revert,
      h("button", { onclick: () => save(new Blob([editor.value]), "analysis.toml") }, "Save as a file"),
    ),
  );
}

export const tomlStep = () => awaiting(() => tomlPanel(draft.form));
