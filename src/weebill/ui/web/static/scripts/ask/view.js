// One conversation, beside the list of them all.
import { get, post } from "../api.js";
import { guarded } from "../dialogs.js";
import { fill, h, link, replaceAddress } from "../dom.js";
import { counted, dotted, lastName, listed } from "../format.js";
import { iconButton } from "../icons.js";
import { dismissReport, limitsLine, uploadButtons, uploadTray } from "../uploads.js";
import { empty, unlockButton } from "../widgets.js";
import { Composer } from "./composer.js";
import { conversationBar, conversationList } from "./conversations.js";
import { Turn } from "./turn.js";

export async function askView({ query, signal, about: { agent } }) {
  let found = query.id ? await get("conversation", query, signal).catch(ifMissing) : null;
  const list = await conversationList(agent, signal, () => found?.id);
  const [bar, welcome, exchanges] = [h("span.bar.grow"), h("div.welcome"), h("div.exchanges")];
  const turns = [];
  const composer = new Composer({
    draft: () => `draft ${found?.id ?? ""}`,
    takesUploads: Boolean(agent.upload_limits),
    note: dotted(
      agent.model === "weebill:quoter"
        ? "Answers are quoted from the sources"
        : `Model: ${lastName(agent.model)}`,
      agent.is_taught && "the taught model is in use",
    ),
    ask,
    stop: () => turns.at(-1).stop(),
  });

  async function ask(task) {
    const first = await post("ask", { task, conversation: found?.id });
    if (signal.aborted) return;
    if (!found) {
      found = { id: first.conversation, title: task, is_kept: agent.is_owner };
      replaceAddress(link("ask", { id: found.id }));
      drawBar();
    }
    dismissReport();
    add(first);
    update();
    scrollTo(0, document.body.scrollHeight);
  }

  function add(stored) {
    const turn = new Turn(stored, { signal, composer, earlier: [...turns], isKept: found.is_kept, update });
    turns.push(turn);
    exchanges.append(turn.element);
  }

  function update() {
    welcome.hidden = turns.length > 0;
    composer.show(turns.at(-1)?.episode.end);
    list.refresh();
  }

  function drawBar() {
    fill(bar, found && conversationBar(found, list.refresh));
    // The tab leads back here from other views.
    document.querySelector("[data-section=ask]").href = link("ask", { id: found?.id });
  }

  const greet = (now) => fill(welcome, query.id && !found ? missing(now) : greeting(now));
  addEventListener(
    "documents",
    guarded(async () => {
      const hadFocus = welcome.contains(document.activeElement) || document.activeElement === document.body;
      greet((await get("about")).agent);
      if (hadFocus) composer.focus();
    }),
    { signal },
  );
  greet(agent);
  drawBar();
  found?.turns.forEach(add);
  update();
  const opener = iconButton("menu", "Conversations", { popovertarget: list.element.id });
  const column = h("div.ask", welcome, exchanges, h("div.foot", uploadTray, composer.element));
  return h("div.workbench", list.element, h("div.conversation", h("div.bar.over", opener, bar), column));
}

function ifMissing(error) {
  if (error.status !== 404) throw error;
}

const missing = (agent) =>
  agent.is_owner
    ? empty("No such conversation", "It may have been deleted. You can begin another below.")
    : empty("No such conversation", "If it is the owner's, it opens only with the code.", unlockButton());

function greeting({ sources, tools, files, upload_limits: limits }) {
  if (limits && !files && !sources.length && !tools.length) {
    const text = "PDFs, Word files, spreadsheets, slides, mail and more. They stay on this server.";
    return h("div.dropzone", empty("Drop your documents here", text, uploadButtons(), limitsLine(limits)));
  }
  const from = limits && !sources.length ? (files ? [`your ${counted(files, "document")}`] : []) : sources;
  const abilities = [
    from.length && `Answers come from ${listed(from)}, with the quotes that back them.`,
    tools.length && `The agent can use ${listed(tools)}.`,
  ].filter(Boolean);
  return empty(
    tools.length ? "What needs doing?" : "What would you like to know?",
    abilities.join(" ") || "There are no documents or tools, so answers come from the model's memory.",
  );
}
