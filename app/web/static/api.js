/** The public REST API. The token travels only in the Authorization header. */

import { save } from "./lib/dom.js";
import { sentence } from "./lib/format.js";

export const TOKEN = "openshut.token";

/** `status` is 0 where the server did not answer; `errors` are `{place, reason}`. */
export class ApiError extends Error {
  constructor(status, { detail, errors }) {
    super(sentence(detail));
    this.status = status;
    this.errors = errors?.length ? errors : [{ place: "", reason: this.message }];
  }
}

async function problemOf(response) {
  const isProblem = response.headers.get("Content-Type")?.includes("problem+json");
  return isProblem ? response.json() : { detail: `The server answered ${response.status} ${response.statusText}.` };
}

async function request(method, path, body, token = localStorage.getItem(TOKEN)) {
  const isJson = body && !(body instanceof FormData);
  const headers = { Authorization: `Bearer ${token}`, ...(isJson && { "Content-Type": "application/json" }) };
  const response = await fetch(`v1/${path}`, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(
    () => {
      throw new ApiError(0, {
        detail: "The server does not answer. Check that it is running and that you are connected.",
      });
    },
  );
  if (!response.ok) throw new ApiError(response.status, await problemOf(response));
  return response;
}

/** A tag for paths, as in at`jobs/${id}`: each value stays one segment, whatever it holds. */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Missing values are left out, and an array repeats its key. */
function queryString(query) {
  const pairs = Object.entries(query).flatMap(([key, values]) => [values ?? []].flat().map((value) => [key, value]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const get = async (path, query = {}) => (await request("GET", path + queryString(query))).json();
export const post = async (path, body) => (await request("POST", path, body)).json();
export const patch = async (path, body) => (await request("PATCH", path, body)).json();
export const remove = (path) => request("DELETE", path);
export const whoHas = async (token) => (await request("GET", "me", undefined, encodeURIComponent(token))).json();
export const download = async (path, name) => save(await (await request("GET", path)).blob(), name);

export function upload(path, file) {
  const form = new FormData();
  form.append("file", file);
  return post(path, form);
}
