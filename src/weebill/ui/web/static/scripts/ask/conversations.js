// The list of conversations, and what can be done with the one that is open.
import { call, get, live, post } from "../api.js";
import { guarded, prompted, showDialog, showToast } from "../dialogs.js";
import { fill, h, link, redraw } from "../dom.js";
import { confirmedErasing } from "../erasing.js";
import { icon, iconButton } from "../icons.js";
import { searchBox, unlockButton } from "../widgets.js";

const LISTED_AT_FIRST = 100,
  LONGEST_TITLE = 200;
const DAY_MILLISECONDS = 86_400_000;
// Opening a conversation builds the view anew, and must not end a search.
const wanted = { q: "", limit: LISTED_AT_FIRST };

/** `current()` is the id of the one that is open. */
export async function conversationList(agent, signal, current) {
  const rows = h("nav", { "aria-label": "Kept conversations" });
  const begin = h("a.button", { href: link("ask") }, icon("plus"), "New conversation");
  const element = h("aside.conversations", { id: "conversations", popover: true }, begin);
  element.addEventListener("click", ({ target }) => target.closest("a") && element.togglePopover(false));
  if (!agent.is_owner) {
    element.append(h("p.muted.small", "Conversations are kept only for the server's owner."), unlockButton());
    return { element, refresh() {} };
  }

  function draw({ found, open }) {
    const row = ({ id, title, is_waiting: isWaiting }) =>
      h(
        "a",
        { href: link("ask", { id }), title, "aria-current": id === open && "page", "data-focus": id },
        h("span", { dir: "auto" }, title),
        isWaiting && h("span.badge.partial", "to approve"),
      );
    const onclick = () => change({ limit: 2 * wanted.limit });
    fill(
      rows,
      [...Map.groupBy(found, period)].map(([name, some]) => [h("h2", name), some.map(row)]),
      found.length === wanted.limit && h("button.quiet", { onclick }, "Show older ones"),
      !found.length && h("p.muted.small", wanted.q ? "None has those words." : "What you ask is kept here."),
    );
  }

  const load = async () => ({ found: await get("conversations", wanted, signal), open: current() });
  const reload = await live(signal, load, draw);
  // The next poll makes up for a failure.
  const refresh = () => reload().catch(() => {});
  const change = (changes) => (Object.assign(wanted, changes), refresh());
  element.append(
    searchBox("Search conversations", wanted.q, (q) => change({ q })),
    rows,
  );
  requestAnimationFrame(() => rows.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }));
  return { element, refresh };
}

function period({ changed }) {
  const when = new Date(1000 * changed);
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - when) / DAY_MILLISECONDS);
  if (days < 7) return days < 1 ? "Today" : days < 2 ? "Yesterday" : "The last week";
  return when.toLocaleDateString("en", { month: "long", year: "numeric" });
}

export function conversationBar({ id, title, is_kept: isKept }, onRename) {
  const heading = h("h1", { dir: "auto" }, title);

  async function rename() {
    const limits = { value: heading.textContent.slice(0, LONGEST_TITLE), maxlength: LONGEST_TITLE };
    const given = await prompted("Rename the conversation", "", "Title", "Rename", limits);
    if (!given) return;
    heading.textContent = (await post("rename", { title: given }, { id })).title;
    onRename();
  }

  function chooseExport() {
    const choice = (kind, text) =>
      h(
        "button",
        { onclick: guarded(() => (dialog.close(), download(id, kind, heading.textContent))) },
        text,
      );
    const dialog = showDialog(
      "Export the conversation",
      h("p", "Markdown has the questions, answers and quotes. JSON also has every step."),
      h("div.bar.buttons", choice("md", "Markdown"), choice("json", "JSON")),
    );
  }

  async function remove() {
    const text = "Its questions, answers and corrections are erased from the disk. This can't be undone.";
    const taught = await get("conversation/taught", { id });
    const choice = await confirmedErasing("Delete this conversation?", text, "Delete", taught);
    if (!choice) return;
    await call("conversation", { method: "DELETE", query: { id, ...choice } });
    sessionStorage.removeItem(`draft ${id}`);
    redraw(link("ask"));
    showToast("The conversation was deleted.");
  }

  return [
    heading,
    !isKept && h("span.badge", { title: "It lasts only until the server stops." }, "not kept"),
    iconButton("pencil", "Rename", { onclick: guarded(rename) }),
    iconButton("download", "Export", { onclick: chooseExport }),
    iconButton("trash", "Delete", { onclick: guarded(remove) }),
  ];
}

async function download(id, kind, title) {
  const href = URL.createObjectURL(await (await call("export", { query: { id, kind } })).blob());
  const name = title.replace(/[^\p{L}\p{N}]+/gu, " ").slice(0, 60);
  h("a", { href, download: `${name.trim() || "conversation"}.${kind}` }).click();
  URL.revokeObjectURL(href);
}
