// The JSON API, called with the session's cookie.

/** Where the service is, with any path prefix. */
export const ROOT = new URL("..", import.meta.url);

/** A path with its values escaped: path`models/${name}`. */
export const path = (pieces, ...values) =>
  String.raw({ raw: pieces }, ...values.map(encodeURIComponent));

export function address(route, query = {}) {
  const url = new URL(`v1/${route}`, ROOT);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  return url;
}

export const get = (route, query) => request("GET", address(route, query));
export const send = (method, route, body) => request(method, address(route), body);

export async function request(method, url, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  // No other site can add a header of its own, so this one shows where a request came from.
  const headers = {
    "X-Sortal-Console": "1",
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server did not answer. Check that it is running, then try again.");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({}));
  if (problem.code === "session_ended" || problem.code === "missing_key") {
    dispatchEvent(new Event("signedout"));
  }
  const message = problem.detail ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { code: problem.code, choices: problem.choices });
}

/** The names of the newest corpora, to choose from. */
export async function corpusNames() {
  const { items } = await get("corpora", { limit: 1000 });
  return items.map((corpus) => corpus.name);
}
