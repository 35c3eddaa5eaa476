// The documents that answers come from: which are read, which were left out and why.
import { get, live, post } from "./api.js";
import { guarded } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { confirmedErasing } from "./erasing.js";
import { count, counted, dotted, folded, size } from "./format.js";
import { iconButton } from "./icons.js";
import { limitsLine, uploadButtons, uploadTray } from "./uploads.js";
import { empty, path, searchBox, table, toggle, unlockButton } from "./widgets.js";

const STATES = {
  reading: ["running", "reading"],
  ready: ["good", "ready"],
  part: ["partial", "read in part"],
  left_out: ["bad", "left out"],
};
const MOST_LISTED = 200,
  REMOVED_AT_ONCE = 150;

export async function documentsView({ signal, about: { agent } }) {
  if (!agent.is_owner)
    return empty("Documents are the owner's", "Seeing and changing them takes the code.", unlockButton());
  const limits = agent.upload_limits;
  const [summary, chips, list] = [h("div"), h("div.bar.chips"), h("div")];
  const wanted = { q: "", state: "" };
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  let listing;

  const remove = guarded(async (files) => {
    const what = files.length > 1 ? counted(files.length, "file") : files[0].name;
    const text = "The server's copy is erased, with its text in the index. Conversations keep their quotes.";
    const [all, batches, taught] = [files.map(({ upload }) => upload), [], []];
    while (all.length) batches.push(all.splice(0, REMOVED_AT_ONCE));
    for (const names of batches) taught.push(...(await post("documents/taught", { names })));
    const choice = await confirmedErasing(`Remove ${what}?`, text, "Remove", new Set(taught).size);
    if (!choice) return;
    for (const names of batches) await post("remove", { names, ...choice });
    fill(uploadTray);
    await refresh();
    search.focus();
  });

  function draw(changes) {
    Object.assign(wanted, changes);
    const { files, progress, embedded, failure } = listing;
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    const meaning = embedded !== null && `search by meaning is ${Math.floor(100 * embedded)}% ready`;
    fill(
      summary,
      h("p.muted", dotted(counted(files.length, "file"), bytes && size(bytes), progress, meaning)),
      failure && h("p.caveat", failure),
    );
    const byState = Map.groupBy(files, ({ state }) => state);
    if (!byState.has(wanted.state)) wanted.state = "";
    fill(chips, byState.size > 1 && [...byState].map(chip));
    const words = folded(wanted.q).split(/\s+/);
    const shown = (byState.get(wanted.state) ?? files).filter(({ name }) =>
      words.every((word) => folded(name).includes(word)),
    );
    const removable = shown.filter(({ upload }) => upload);
    const ifEmpty = files.length
      ? "No file matches."
      : `No files yet.${limits ? " Drop some on this page." : ""}`;
    fill(
      list,
      table(columns(remove), shown.slice(0, MOST_LISTED), { ifEmpty }),
      h(
        "div.bar",
        shown.length > MOST_LISTED &&
          h("span.muted.small", `The first ${MOST_LISTED} of ${count(shown.length)}.`),
        removable.length > 1 &&
          h(
            "button.quiet.push",
            { onclick: () => remove(removable) },
            `Remove these ${count(removable.length)}`,
          ),
      ),
    );
  }

  function chip([state, files]) {
    const isOn = wanted.state === state;
    const attributes = { "data-focus": state, onclick: () => draw({ state: isOn ? "" : state }) };
    return toggle("button", isOn, attributes, STATES[state][1], h("span", count(files.length)));
  }

  const search = searchBox("Search file names", "", (q) => draw({ q }), { "aria-keyshortcuts": "/" });
  const refresh = await live(
    signal,
    () => get("documents", {}, signal),
    (found) => {
      listing = found;
      listing.files.sort((one, other) => byName(one.name, other.name));
      draw();
    },
  );
  addEventListener("documents", guarded(refresh), { signal });
  return h(
    "div.documents",
    h("div.bar", h("h1.grow", "Documents"), limits && uploadButtons()),
    summary,
    uploadTray,
    h("div.bar", search, chips),
    list,
    limits
      ? limitsLine(limits)
      : h("p.muted.small", "To add files on this page, start the server with --uploads."),
  );
}

const columns = (remove) => [
  ["Name", "", ({ name, reasons }) => [path(name), reasons.map((reason) => h("span.sub", reason))]],
  ["State", "tight", ({ state }) => h(`span.badge.${STATES[state][0]}`, STATES[state][1])],
  ["Size", "wide.figure.tight", (file) => file.size !== null && h("span.muted", size(file.size))],
  [
    "",
    "tight.action",
    (file) =>
      file.upload &&
      iconButton("trash", `Remove ${file.name}`, { onclick: () => remove([file]), "data-focus": file.name }),
  ],
];
