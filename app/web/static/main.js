/** Shows the view that the address names. Each view is `(path parts, signal) => element`; the signal ends its work. */

import { editorView } from "./editor/view.js";
import { compareView } from "./job/compare.js";
import { listView } from "./job/list.js";
import { jobView } from "./job/view.js";
import { fill, h } from "./lib/dom.js";
import { awaiting, empty, links } from "./lib/widgets.js";
import { resume, session, signInForm, signOut } from "./session.js";

const VIEWS = new Map([
  ["", listView],
  ["new", editorView],
  ["jobs", jobView],
  ["compare", compareView],
]);
const SECTIONS = [
  ["#/", "Jobs"],
  ["#/new", "New analysis"],
];
const missing = () => empty("There is nothing at this address", h("a", { href: "#/" }, "See the jobs"));
const part = (id) => document.getElementById(id);

async function view(signal) {
  if (!(await resume())) return signInForm(route);
  const [, name = "", ...parts] = location.hash.split("/");
  fill(part("nav"), links(SECTIONS, name === "new" ? "#/new" : "#/"));
  fill(part("account"), session.user.name, " ", h("button.plain", { onclick: signOut }, "Sign out"));
  return (VIEWS.get(name) ?? missing)(parts, signal);
}

let shown;

function route() {
  shown?.abort();
  const { signal } = (shown = new AbortController());
  document.title = "openshut";
  fill(
    part("view"),
    awaiting(() => view(signal)),
  ).focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
// A file dropped beside its place must not make the browser leave the page for it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
route();
