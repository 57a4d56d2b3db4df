// Calls to the server. Paths are relative, so the console also works under a proxy's prefix.

const KEY = "spamfilter-key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  clear: () => sessionStorage.removeItem(KEY),
};

export const get = (path, options = {}) => call(`${path}?${new URLSearchParams(options)}`, "GET");

export const post = (path, fields) =>
  call(path, "POST", "application/json", JSON.stringify(fields));

/** Post a message, which has either `text` or a raw `mail`. */
export const send = (path, { text, mail }, options) =>
  mail
    ? call(`${path}?${new URLSearchParams(options)}`, "POST", "message/rfc822", mail)
    : post(path, { text, ...options });

/** A refusal is thrown with its `status`. One for want of a key also fires "locked". */
async function call(path, method, type, body) {
  const headers = {};
  if (type) headers["Content-Type"] = type;
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  const response = await fetch(`v1/${path}`, { method, headers, body, cache: "no-store" }).catch(
    () => Promise.reject(new Error("The server does not answer.")),
  );
  if (response.ok) return response.json();
  const { status } = response;
  if (status === 401) dispatchEvent(new Event("locked"));
  const { detail = `the server answered ${status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`), { status });
}

/** Wraps requests so that a slow answer to an old one never overwrites the newest. */
export function newestOnly() {
  let newest;
  return (request) => {
    newest = request;
    return new Promise((resolve) => {
      const settle = () => newest === request && resolve(request);
      request.then(settle, settle);
    });
  };
}
