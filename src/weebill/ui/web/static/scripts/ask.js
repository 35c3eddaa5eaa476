// The conversation. It is kept while other views are open, and lasts until the page is closed.
import { answerCard } from "./answer.js";
import { post, stream } from "./api.js";
import { approvalCard } from "./approval.js";
import { fill, h } from "./dom.js";
import { dotted, duration, lastName, tokens } from "./format.js";
import { part, stepList } from "./steps.js";
import { empty, showDialog, showFailure } from "./widgets.js";

const REMEMBERED_TURNS = 6;
// What the search could not see is said once, not with every answer.
const noticed = new Set();
let view;

export const askView = ({ about }) => (view ??= conversation(about.agent));

function conversation(agent) {
  let turns = [],
    current = null;
  const exchanges = h("div.exchanges", { "aria-live": "polite" });
  const welcome = greeting(agent);
  const box = h("textarea", {
    rows: 1,
    "aria-label": "Question",
    "aria-keyshortcuts": "/",
    "data-first": true,
    onkeydown,
  });
  const send = h("button.primary", "Ask");
  const stop = h(
    "button",
    { type: "button", "aria-keyshortcuts": "Escape", onclick: () => current.stop() },
    "Stop",
  );
  const afresh = h("button.quiet.push", { type: "button", onclick: forget }, "New conversation");

  function update() {
    const hasBegun = exchanges.hasChildNodes();
    welcome.hidden = hasBegun;
    afresh.hidden = !hasBegun || Boolean(current);
    send.hidden = Boolean(current);
    stop.hidden = !current;
    box.placeholder = hasBegun ? "Ask a follow-up…" : "Ask a question…";
  }

  function forget() {
    turns = [];
    fill(exchanges);
    update();
    box.focus();
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const task = box.value.trim();
    if (!task || current) return;
    box.value = "";
    box.focus();
    current = new Exchange(task);
    exchanges.append(current.element);
    update();
    scrollTo(0, document.body.scrollHeight);
    const episode = await current.run(turns.slice(-REMEMBERED_TURNS));
    // A question that got nowhere is put back, to be asked again, unless that could repeat a side effect.
    if (episode && !["error", "stopped"].includes(episode.end)) turns.push([task, episode.answer]);
    else if (!current.effects.length && !current.underWay.length) box.value ||= task;
    current = null;
    update();
    if (episode?.end === "needs_input") box.placeholder = "Reply to the agent's question…";
  }

  const footer = h("div.bar.muted.small", dotted(lastName(agent.model), agent.strategy), afresh);
  const form = h("form.composer", { onsubmit }, h("div.field", box, send, stop), footer);
  update();
  return h("div.ask", welcome, exchanges, form);
}

function greeting({ sources, tools }) {
  const listed = (names) => new Intl.ListFormat("en").format(names);
  const abilities = [
    sources.length && `Answers come from ${listed(sources)}, with the quotes that back them.`,
    tools.length && `The agent can use ${listed(tools)}.`,
  ].filter(Boolean);
  const title = tools.length ? "What needs doing?" : "What would you like to know?";
  return empty(
    title,
    abilities.join(" ") || "There are no documents or tools, so answers come from the model's memory.",
  );
}

/** One question, and what comes of it. */
class Exchange {
  constructor(task) {
    this.task = task;
    this.effects = [];
    this.underWay = [];
    this.steps = h("div.steps");
    this.status = h("p.status.pulse", "Sending…");
    this.element = h("article.exchange", h("h2", task), this.steps, this.status);
  }

  /** The episode, or nothing if there is none. */
  async run(history) {
    try {
      for await (const event of stream("ask", { task: this.task, history })) {
        if (event.type === "error") throw Object.assign(new Error(), event.error);
        following(this.element, () => this.show(event));
        if (event.type === "episode") return event.episode;
      }
      throw new Error("The connection to the server was lost.");
    } catch (error) {
      // The server's own errors name the side effects. If it is gone, the page says what it has heard.
      const heard = error.effects ? [] : [...this.effects, ...this.underWay];
      const card = h(
        "section.answer",
        h("p.result.none", [error.code === "stopped" ? "Stopped." : "No answer.", ...heard].join("\n")),
        (error.code !== "stopped" || error.effects) && h("p.caveat", error.message),
      );
      this.approval?.remove();
      following(this.element, () => this.status.replaceWith(card));
    }
  }

  stop() {
    this.isStopping = true;
    this.say("Stopping…");
    if (this.ticket) post("stop", { ticket: this.ticket }).catch(showFailure);
  }

  say(text) {
    this.status.textContent = this.isStopping ? "Stopping…" : text;
  }

  show(event) {
    this.approval?.remove();
    this.say("Working…");
    if (event.type === "admitted") {
      this.ticket = event.ticket;
      if (event.place) this.say(`Waiting for a turn: number ${event.place} in the queue…`);
      if (this.isStopping) this.stop();
    } else if (event.type === "starting") {
      this.underWay = event.effects;
    } else if (event.type === "step") {
      this.effects.push(...event.effects);
      this.underWay = [];
      this.steps.append(...event.parts.filter(({ kind }) => kind !== "finish").map(part));
    } else if (event.type === "approval") {
      this.status.before((this.approval = approvalCard(this.ticket, event)));
      this.say("Waiting for your decision…");
    } else if (event.type === "episode") {
      const { episode } = event;
      const inspect = h(
        "button.quiet.small",
        { onclick: () => showDialog("Every step in full", stepList(episode)) },
        "Inspect",
      );
      const cost = h(
        "p.status",
        dotted(duration(episode.usage.seconds), tokens(episode.usage)),
        " ",
        inspect,
      );
      const news = episode.notices.filter((notice) => !noticed.has(notice));
      for (const notice of news) noticed.add(notice);
      this.status.replaceWith(...news.map((notice) => h("p.notice.muted.small", notice)), answerCard(episode), cost);
    }
  }
}

/** Keep the newest in sight, unless the reader has scrolled away from it. */
function following(element, change) {
  const isAtEnd = element.isConnected && innerHeight + scrollY > document.body.scrollHeight - 80;
  change();
  if (isAtEnd) scrollTo(0, document.body.scrollHeight);
}
