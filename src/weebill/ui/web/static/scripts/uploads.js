// Adding documents. Files are sent one at a time, and a tray says how far that is and what was left out.
import { call, get, isOwner, pause } from "./api.js";
import { guarded, showToast } from "./dialogs.js";
import { fill, h, link, redraw } from "./dom.js";
import { count, counted, size } from "./format.js";
import { iconButton } from "./icons.js";

const POLL_MILLISECONDS = 400,
  MOST_NAMED = 50;
const NO_UPLOADS = "This server takes no uploads. Start it with --uploads.";

/** It moves to whichever view is open. */
export const uploadTray = h("div.card.tray", { role: "status", "aria-label": "Uploads" });
let batches = Promise.resolve();

/** A report that has been read makes room for the conversation. */
export const dismissReport = () => uploadTray.querySelector("[aria-label=Dismiss]")?.click();

export const limitsLine = ({ file, total, files }) =>
  h("p.muted.small", `Up to ${size(file)} a file, and ${count(files)} files or ${size(total)} in all.`);

export const uploadButtons = () =>
  h(
    "div.bar",
    h("button.primary", { onclick: () => chooseFiles() }, "Add files"),
    h("button", { onclick: () => chooseFiles({ webkitdirectory: true }) }, "Add a folder"),
  );

export function chooseFiles(attributes = {}) {
  const named = (file) => ({ name: file.webkitRelativePath || file.name, file });
  const input = h("input", { type: "file", multiple: true, ...attributes });
  input.addEventListener("change", () => add([...input.files].map(named)));
  input.click();
}

/** Each item is {name, file}, or {name, reason} if it can't be read. */
function add(items, replaces = false) {
  batches = batches.then(
    guarded(async () => {
      const { agent } = await get("about");
      if (!agent?.upload_limits) return showToast(NO_UPLOADS);
      if (!agent.is_owner && !((await isOwner()) && (redraw(), true))) return;
      if (!uploadTray.isConnected) location.assign(link("documents"));
      const leftOut = [];
      const sent = await send(items, replaces, agent.upload_limits, leftOut);
      const files = await whenRead().finally(() => fill(uploadTray));
      report(
        files.filter(({ upload }) => sent.has(upload)),
        leftOut,
      );
      dispatchEvent(new Event("documents"));
    }),
  );
}

/** The hidden folder or file that a name lies in. The search would pass it over, so it is not sent. */
const hiddenPart = (name) => name.match(/^(?:[^/]*\/)*?(?:\.[^/]*|node_modules)(?:\/|$)/)?.[0];

async function send(items, replaces, limits, leftOut) {
  const hidden = new Set(items.map(({ name }) => hiddenPart(name)).filter(Boolean));
  for (const name of hidden) leftOut.push({ name, reason: "It is hidden, or holds installed packages." });
  const wanted = items.filter(({ name }) => !hiddenPart(name));
  const [sent, stopping] = [new Set(), new AbortController()];
  const stop = h("button.quiet", { onclick: () => stopping.abort() }, "Stop");
  const [status, meter] = [h("span.grow"), h("progress", { max: wanted.length, "aria-label": "Files sent" })];
  fill(uploadTray, h("div.bar", status, meter, stop));
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: stopping.signal });
  for (const [index, { name, file, reason }] of wanted.entries()) {
    status.textContent = `Sending ${count(index + 1)} of ${count(wanted.length)}: ${name}`;
    meter.value = index;
    try {
      if (reason) throw new Error(reason);
      if (file.size > limits.file) throw new Error(`It is larger than the limit of ${size(limits.file)}.`);
      const query = { name, replaces, modified: file.lastModified / 1000 };
      await call("upload", { method: "PUT", body: file, query, signal: stopping.signal });
      sent.add(name.normalize());
    } catch (error) {
      const why = stopping.signal.aborted ? "You stopped the upload." : error.message;
      leftOut.push({ name, reason: why, file: error.code === "name_taken" && file });
    }
  }
  stopping.abort();
  return sent;
}

async function whenRead() {
  for (;;) {
    const { files, progress, is_reading: isReading, failure } = await get("documents");
    if (failure && !isReading) throw new Error(failure);
    if (!isReading) return files;
    const text = `${progress ?? "Getting ready to search"}…`;
    if (uploadTray.textContent !== text) fill(uploadTray, h("p.pulse", text));
    await pause(POLL_MILLISECONDS);
  }
}

function report(files, unsent) {
  const ready = files.filter(({ state }) => state !== "left_out").length;
  const unread = files.flatMap(({ name, state, reasons }) =>
    reasons.map((reason) => ({ name, reason: state === "part" ? `In part: ${reason}` : reason })),
  );
  const leftOut = [...unsent, ...unread];
  const taken = leftOut.filter(({ file }) => file).map(({ name, file }) => ({ name, file }));
  const summary = ready
    ? `${counted(ready, "file")} ${ready > 1 ? "are" : "is"} ready.`
    : "No file was added.";
  fill(
    uploadTray,
    h(
      "div.bar",
      h("span.grow", h("b", summary), leftOut.length > 0 && " Left out:"),
      taken.length > 0 &&
        h("button", { onclick: () => add(taken, true) }, `Replace ${counted(taken.length, "file")}`),
      iconButton("close", "Dismiss", { onclick: () => fill(uploadTray) }),
    ),
    leftOut.length > 0 &&
      h(
        "ul",
        { tabindex: 0 },
        leftOut
          .slice(0, MOST_NAMED)
          .map(({ name, reason }) => h("li", name, h("span.muted", ` · ${reason}`))),
        leftOut.length > MOST_NAMED && h("li.muted", `and ${count(leftOut.length - MOST_NAMED)} more`),
      ),
  );
}

async function itemsIn(entry) {
  const name = entry.fullPath.slice(1) + (entry.isDirectory ? "/" : "");
  const result = (method, of) => new Promise(method.bind(of));
  try {
    if (hiddenPart(name)) return [{ name }];
    if (entry.isFile) return [{ name, file: await result(entry.file, entry) }];
    const [items, reader] = [[], entry.createReader()];
    for (let some; (some = await result(reader.readEntries, reader)).length;)
      for (const each of some) items.push(await itemsIn(each));
    return items.flat();
  } catch {
    return [{ name, reason: "The browser can't read it." }];
  }
}

const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");
const showTarget = (isOver) => document.body.classList.toggle("dropping", isOver);

addEventListener("dragover", (event) => holdsFiles(event) && (event.preventDefault(), showTarget(true)));
addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
addEventListener("drop", async (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  showTarget(false);
  // What was dropped can be taken only before the first await.
  const taken = [...event.dataTransfer.items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const items = await Promise.all(
    taken.map(([entry, file]) => (entry ? itemsIn(entry) : { name: file.name, file })),
  );
  add(items.flat());
});
