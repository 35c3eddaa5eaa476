// Teaching: starting it, following it, and choosing the model that answers.
import { get, live, pause, post } from "./api.js";
import { confirmed, guarded, showToast } from "./dialogs.js";
import { fill, h, link } from "./dom.js";
import { counted, dotted, listed, size, spelledOut } from "./format.js";
import { gainReport } from "./gain.js";
import { iconButton } from "./icons.js";
import { empty, select, unlockButton } from "./widgets.js";

const BUDGETS = [
  ["10", "Up to 10 minutes"],
  ["30", "Up to 30 minutes"],
  ["120", "Up to 2 hours"],
];
const TITLES = {
  running: "Teaching",
  asking: "May it call your tools?",
  stopped: "Stopped",
  failed: "The teaching could not finish",
  no_better: "No better than the original",
  better: "A taught model",
  foreign: "Taught with other documents, tools or models",
};
const SUBJECTS = {
  documents: ["question", "The agent writes questions on your documents, and learns to answer them."],
  tools: [
    "request",
    "The agent writes requests for your tools, and learns their calls. It asks before it tries any.",
  ],
};
const TAB_MILLISECONDS = 3000;
let isFollowing = false;

export async function teachView({ signal, about: { agent } }) {
  if (!agent.is_owner) return empty("Teaching is the owner's", "It takes the code.", unlockButton());
  const [noun, how] = SUBJECTS[agent.teaches] ?? [];
  const [start, cards] = [h("div"), h("div")];
  const drawn = new Map();
  let minutes = BUDGETS[0][0];

  /** The button is busy until the server has answered: loading a model takes a while. */
  const action = (tag, text, route, body) => {
    const onclick = guarded(async ({ currentTarget: button }) => {
      if (button.ariaDisabled) return;
      button.ariaDisabled = "true";
      await send(route, body()).finally(() => (button.ariaDisabled = null));
    });
    return h(tag, { onclick, "data-focus": text }, text);
  };

  async function send(route, body) {
    await post(`teaching/${route}`, body);
    await refresh();
    followInTab();
    if (document.activeElement === document.body)
      (view.querySelector(".controls button") ?? view.querySelector("button"))?.focus();
  }

  const erase = guarded(async ({ id, is_in_use: isInUse }) => {
    const text = `All that it learnt from is erased with it.${isInUse ? " The original model answers again." : ""}`;
    if (await confirmed("Erase this teaching?", text, "Erase")) await send("erase", { lesson: id });
  });

  function offer({ marks, lessons }) {
    if (!noun)
      return h(
        "p.muted",
        "This server can't be taught. That takes either documents or tools, and their default model.",
      );
    if (agent.teaches === "documents" && !agent.files)
      return h(
        "p",
        "There is nothing to learn from yet. ",
        h("a", { href: link("documents") }, "Add documents"),
      );
    const from = [agent.teaches === "tools" ? "your tools" : counted(agent.files, "document")];
    if (marks) from.push(counted(marks, "marked answer"));
    return h(
      "div.card.bar.offer",
      h(
        "div.grow",
        h("b", `Learn from ${listed(from)}`),
        !marks && h("span.sub", "It also learns from answers that you mark Right or Wrong."),
      ),
      select("Time", BUDGETS, minutes, (chosen) => (minutes = chosen)),
      action(
        lessons.length ? "button" : "button.primary",
        lessons.length ? "Teach anew" : "Teach",
        "begin",
        () => ({
          minutes: Number(minutes),
        }),
      ),
    );
  }

  function controls(lesson) {
    const { id, state, is_in_use: isInUse, is_elsewhere: isElsewhere } = lesson;
    const named = () => ({ lesson: id });
    const note = (text) => h("span.muted.small", text);
    if (state === "running")
      return isElsewhere
        ? note("Another server is doing this, and can stop it.")
        : [action("button", "Stop", "stop", () => ({})), note("You can go on asking, or close this page.")];
    if (state === "asking")
      return [
        action("button.primary", "Approve", "resume", () => ({ lesson: id, approved: lesson.plan })),
        action("button", "Refuse", "erase", named),
      ];
    if (state === "better")
      return isInUse
        ? action("button", "Go back to the original", "use", () => ({ lesson: null }))
        : action("button.primary", "Use this model", "use", named);
    if (state === "no_better")
      return note("The original goes on answering. Mark some answers, or give it more time, and teach anew.");
    if (!["stopped", "failed"].includes(state)) return null;
    if (lesson.new.files || lesson.gone.files)
      return note("The documents have changed, so it can't carry on.");
    return action("button.primary", state === "failed" ? "Try again" : "Carry on", "resume", named);
  }

  function card(lesson) {
    const { state, began, failure, result, is_in_use: isInUse } = lesson;
    const when =
      began && new Date(1000 * began).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    const buttons = controls(lesson);
    return [
      h(
        "div.bar.head",
        h("h2", TITLES[state]),
        isInUse && h("span.badge.good", "in use"),
        state !== "running" && iconButton("trash", "Erase", { onclick: () => erase(lesson) }),
      ),
      h("p.muted.small", dotted(when, state !== "running" && size(lesson.size))),
      ["running", "stopped"].includes(state) && progress(lesson),
      lesson.plan && h("p.plan", spelledOut(lesson.plan)),
      failure && h("p.caveat", failure),
      result && gainReport(result, noun),
      state !== "foreign" && sinceThen(lesson),
      buttons && h("div.bar.controls", buttons),
    ];
  }

  /** Only what has changed is drawn again, so that an open list of answers stays open. */
  function draw(standing) {
    const isBegun = standing.lessons.some(({ state }) => ["running", "asking"].includes(state));
    const redrawn = (key, element, data, content) => {
      if (drawn.get(key)?.text !== JSON.stringify(data)) fill(element, content());
      drawn.set(key, { element, text: JSON.stringify(data) });
      return element;
    };
    redrawn(
      "offer",
      start,
      [isBegun, standing.marks, standing.lessons.length],
      () => !isBegun && offer(standing),
    );
    const all = standing.lessons.map((lesson) =>
      redrawn(lesson.id, drawn.get(lesson.id)?.element ?? h("section.card.lesson"), lesson, () =>
        card(lesson),
      ),
    );
    if (all.length !== cards.children.length || all.some((each) => !each.isConnected)) fill(cards, all);
  }

  const view = h(
    "div.teach",
    h("h1", "Teach"),
    how && h("p.muted", `${how} Then you see whether it has become better, and choose which model answers.`),
    start,
    cards,
    h(
      "p.muted.small",
      "A taught model is kept with the text that it learnt from, where only you can read it. " +
        "While it is in use, it answers everyone who may call this server.",
    ),
  );
  const refresh = await live(signal, () => get("teaching", {}, signal), draw);
  return view;
}

function progress({ state, stage, done, seconds, minutes }) {
  const left = Math.ceil(minutes - seconds / 60);
  const time = left > 0 ? `up to ${counted(left, "minute")} left` : "taking longer than planned";
  return [
    h("progress", { value: done, "aria-label": "Progress" }),
    h(
      "div.bar.small",
      h(`span.grow.${state === "running" ? "pulse" : "muted"}`, stage),
      h("span.muted", dotted(`${Math.floor(100 * done)}%`, seconds > 0 && time)),
    ),
  ];
}

function sinceThen({ state, gone, new: added }) {
  const named = ({ files, marks }) =>
    listed([files && counted(files, "document"), marks && counted(marks, "marked answer")].filter(Boolean));
  return [
    named(gone) &&
      h(
        "p.caveat",
        `It holds text from ${named(gone)} that you have since removed or changed. Erase it to be rid of that.`,
      ),
    state === "better" &&
      named(added) &&
      h("p.notice", `It has not learnt from ${named(added)} that came later.`),
  ];
}

/** The tab shows how far the teaching is, in every view, and a message says when it has ended. */
export async function followInTab() {
  if (isFollowing) return;
  isFollowing = true;
  const mark = document.querySelector("[data-section=teach] span");
  for (let now; (now = await get("teaching/progress").catch(() => null)); await pause(TAB_MILLISECONDS))
    mark.textContent = `${Math.floor(100 * now.done)}%`;
  if (mark.textContent && !document.querySelector(".teach"))
    showToast("The teaching has ended, or needs you. See Teach.");
  mark.replaceChildren();
  isFollowing = false;
}
