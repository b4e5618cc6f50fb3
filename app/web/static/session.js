/** Who is using the page: signing in by link or by hand, and signing out. */

import { TOKEN, whoHas } from "./api.js";
import { fill, h } from "./lib/dom.js";
import { empty } from "./lib/widgets.js";

/** The user, once known. */
export const session = { user: null };

/** A token is kept only once the server has accepted it, so a stale link cannot sign anyone out. */
async function signIn(token) {
  session.user = await whoHas(token);
  localStorage.setItem(TOKEN, token);
}

/** Take the token out of a `#token=…` link, before anything can bookmark or copy it. */
function tokenInLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", "#/");
  return token;
}

let linked;

/** Sign in with the link's token or else the one kept from before, and say whether anyone is signed in. */
export async function resume() {
  linked = tokenInLink() ?? linked;
  for (const token of [linked, !session.user && localStorage.getItem(TOKEN)].filter(Boolean)) {
    try {
      await signIn(token);
      break;
    } catch (error) {
      if (error.status !== 401) throw error;
    }
  }
  linked = null;
  return Boolean(session.user);
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  location.reload();
}

// Tabs share the token, so when one signs in or out the others must stop showing the last user's things.
addEventListener("storage", ({ key }) => key === TOKEN && location.reload());

export function signInForm(done) {
  const input = h("input", { type: "password", required: true, size: 44, "aria-label": "Token", autocomplete: "off" });
  const problem = h("p.error", { role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    const refused = (error) =>
      fill(problem, error.status === 401 ? "The server does not know this token." : error.message);
    signIn(input.value.trim()).then(done, refused);
  }
  return empty(
    "Sign in",
    h("p", "Open the link that ", h("code", "openshut serve"), " printed, or paste the token that you were given."),
    h("form.row", { onsubmit }, input, h("button.primary", "Sign in")),
    problem,
  );
}
