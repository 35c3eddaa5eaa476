// Calls to the server. A failure is an Error with the server's `status` and `code`, if it answered.
import { prompted } from "./dialogs.js";

const POLL_MILLISECONDS = 2000,
  RETRY_MILLISECONDS = 700,
  MOST_RETRY_FACTOR = 5;
const SECRET = { type: "password", pattern: "\\s*[!-~]+\\s*" };
let askingForKey, reconnecting;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function call(path, { query = {}, ...options } = {}) {
  const { apiKey } = sessionStorage;
  const headers = { "X-Weebill-Code": localStorage.code ?? "" };
  if (apiKey) headers.Authorization = `Bearer ${apiKey}`;
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { headers, ...options });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    reconnected();
    const message = "The server can't be reached. Is weebill serve still running?";
    throw Object.assign(new Error(message), { isOffline: true });
  }
  if (response.ok) return response;
  if (response.status === 401 && (apiKey !== sessionStorage.apiKey || (await hasNewKey())))
    return call(path, { query, ...options });
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status, code: error?.code });
}

export const get = async (path, query, signal) => (await call(path, { query, signal })).json();
export const post = async (path, body, query) =>
  (await call(path, { method: "POST", body: JSON.stringify(body), query })).json();

/** Every call that was refused waits for the one answer. */
function hasNewKey() {
  const text = sessionStorage.apiKey
    ? "The last key is not the one that weebill serve was started with."
    : "It is the one that weebill serve was started with.";
  return (askingForKey ??= prompted("This server needs its key", text, "Key", "Unlock", SECRET).then(
    (key) => {
      askingForKey = null;
      return key && (sessionStorage.apiKey = key);
    },
  ));
}

/** Whether this browser has the owner's code. If it has none, the user is asked for it. */
export async function isOwner() {
  let text = "It is at the end of the link that weebill serve printed. You can paste the whole link.";
  while (!(await get("about")).agent.is_owner) {
    const given = await prompted("This takes the owner's code", text, "Code", "Unlock", SECRET);
    if (!given) return false;
    localStorage.code = given.split("code=").at(-1);
    text = "That is not the code. It is at the end of the link that weebill serve printed.";
  }
  return true;
}

/** Resolves once the server answers. Until then, a banner says that it does not. */
export function reconnected() {
  async function wait() {
    const banner = document.getElementById("offline");
    const answers = (tries) =>
      pause(RETRY_MILLISECONDS * Math.min(tries, MOST_RETRY_FACTOR)).then(() =>
        fetch("health").catch(() => null),
      );
    for (let tries = 1; !(await answers(tries))?.ok; tries++)
      banner.textContent ||= "The connection to the server is lost. The page carries on when it is back.";
    banner.replaceChildren();
    reconnecting = null;
  }
  return (reconnecting ??= wait());
}

/** Server-sent events, until the server or the connection ends them. */
export async function* stream(path, query, signal) {
  const reader = (await call(path, { query, signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const events = (unread + value).split("\n\n");
    unread = events.pop();
    for (const event of events) if (event.startsWith("data: ")) yield JSON.parse(event.slice(6));
  }
}

/** Draw what `load` gives, now and whenever it changes, until `signal`. Returns a way to load at once. */
export async function live(signal, load, draw) {
  let shown,
    latest = 0,
    loading = 0;
  async function refresh() {
    const turn = ++latest;
    loading++;
    const data = await load().finally(() => loading--);
    const text = JSON.stringify(data);
    if (turn !== latest || text === shown || signal.aborted) return;
    shown = text;
    draw(data);
  }
  await refresh();
  // What is shown was true, and the next poll may work.
  const timer = setInterval(() => {
    if (signal.aborted) clearInterval(timer);
    else if (!document.hidden && !loading) refresh().catch(() => {});
  }, POLL_MILLISECONDS);
  return refresh;
}
