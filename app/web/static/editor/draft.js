/**
 * The analysis being set up. It is written to the browser's storage at every change, under the user's name, with the
 * states from before each removal or replacement so that those can be undone.
 *
 * `form` is a specification but for two parts: each of `data` has the `name` of its file, and no `record` until that
 * file is uploaded; and `mechanism` is as mechanism-form.js has it, or null. Text that is not a number stays as text.
 */

import { session } from "../session.js";

const VERSION = 1;
const MOST_UNDONE = 20;

export const blank = () => ({ title: "", data: [], mechanism: null, search: {}, likelihood: {}, mcmc: {} });
export const draftKey = () => `openshut.draft.v${VERSION}.${session.user.name}`;

class Draft extends EventTarget {
  load() {
    const { form = blank(), earlier = [] } = JSON.parse(localStorage.getItem(draftKey())) ?? {};
    Object.assign(this, { form, earlier });
  }

  /** Call after changing `form`. `reshaped` says that it needs other fields than those on show. */
  changed(reshaped = false) {
    localStorage.setItem(draftKey(), JSON.stringify({ form: this.form, earlier: this.earlier }));
    if (reshaped) this.dispatchEvent(new Event("reshape"));
    this.dispatchEvent(new Event("change"));
  }

  /** Make a change that loses something. `what` finishes the phrase "Undo …". */
  undoably(what, change) {
    this.earlier = [...this.earlier, { what, form: structuredClone(this.form) }].slice(-MOST_UNDONE);
    change(this.form);
    this.changed(true);
  }

  replace(what, form) {
    this.undoably(what, () => (this.form = form));
  }

  undo() {
    this.form = this.earlier.pop().form;
    this.changed(true);
  }
}

export const draft = new Draft();
