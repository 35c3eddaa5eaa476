// Calls to the server. A failure is an Error with the server's `status` and `code`, if it answered.

const POLL_MILLISECONDS = 2000;

async function call(path, { query = {}, body, signal } = {}) {
  const headers = sessionStorage.apiKey ? { Authorization: `Bearer ${sessionStorage.apiKey}` } : {};
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { headers, signal, ...sent });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server can't be reached. Is weebill serve still running?");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status, code: error?.code });
}

export const get = async (path, query, signal) => (await call(path, { query, signal })).json();
export const post = async (path, body, query) => (await call(path, { body, query })).json();

/** The server-sent events that answer a POST. */
export async function* stream(path, body) {
  const reader = (await call(path, { body })).body.pipeThrough(new TextDecoderStream()).getReader();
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
  // A poll that fails is no news: the next may work, and what is shown was true.
  const timer = setInterval(() => {
    if (signal.aborted) clearInterval(timer);
    else if (!document.hidden && !loading) refresh().catch(() => {});
  }, POLL_MILLISECONDS);
  return refresh;
}
