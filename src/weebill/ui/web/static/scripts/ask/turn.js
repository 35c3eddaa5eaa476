// One question and what comes of it. It is drawn anew from each state that the server sends.
import { answerCard } from "../answer.js";
import { isOwner, post, reconnected, stream } from "../api.js";
import { guarded, showFailure, showSheet, showToast } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { counted, dotted, duration, tokens } from "../format.js";
import { icon } from "../icons.js";
import { stepList } from "../steps.js";
import { activity } from "./activity.js";
import { approvalCard } from "./approval.js";
import { Correction } from "./correction.js";
import { undoPanel } from "./undo.js";

const SLOW =
  "The first questions load the models, and download them once. The terminal shows how far that is.";
const NEAR_THE_END = 120,
  UNDER_THE_BARS = 112;

export class Turn {
  /** `update` is called when it has ended, paused or gone on. */
  constructor(state, { signal, composer, earlier, isKept, update }) {
    Object.assign(this, { state, signal, composer, earlier, isKept, update });
    this.body = h("div");
    this.element = h("article.exchange", h("h2", { dir: "auto" }, state.episode.task), this.body);
    this.correction = new Correction((judgement) => this.send("correction", judgement));
    this.draw();
    this.follow();
  }

  get episode() {
    return this.state.episode;
  }

  get isOpen() {
    return ["running", "paused"].includes(this.episode.end);
  }

  async follow(evenIfEnded = false) {
    if (this.isFollowing) return;
    this.isFollowing = true;
    for (; (this.episode.end === "running" || evenIfEnded) && !this.signal.aborted; evenIfEnded = false) {
      try {
        for await (const { turn, text } of stream("follow", { turn: this.episode.id }, this.signal))
          if (turn) this.show(turn);
          else following(this.element, () => (this.written.textContent = text));
      } catch (error) {
        if (error.status) this.show(lost(this.state, error));
      }
      if (this.episode.end === "running" && !this.signal.aborted) await reconnected();
    }
    this.isFollowing = false;
  }

  /** Post a change to this turn, and show what came of it. */
  async send(route, body) {
    try {
      const state = await post(route, body, { turn: this.episode.id });
      // While it runs, the stream may be further on than this reply.
      if (this.episode.end !== "running") this.show(state);
      this.follow();
    } catch (error) {
      if (error.code === "wrong_code") return (await isOwner()) && this.send(route, body);
      if (error.code === "already_decided") this.follow(true);
      throw error;
    }
    return true;
  }

  stop() {
    this.status.textContent = "Stopping…";
    this.isStopping = true;
    this.send("stop", {}).catch(showFailure);
  }

  show(state) {
    const { end, task, effects, pieces } = state.episode;
    const hasMoved = end !== this.episode.end;
    this.state = state;
    if (this.isOpen || hasMoved) following(this.element, () => this.draw());
    else this.draw();
    if (state.approval) say(`The agent asks to run ${state.approval.tool}.`);
    if (this.isOpen) this.composer.show(state.approval ? "paused" : end);
    if (!hasMoved) return;
    if (!this.isOpen) say(pieces.join(" "));
    // A question that got nowhere is put back, unless asking it again could repeat a side effect.
    if (["error", "stopped"].includes(end) && effects.every(({ outcome }) => outcome === "refused"))
      this.composer.offer(task);
    this.update();
  }

  draw() {
    fill(this.body, activity(this.episode, this.isOpen), this.isOpen ? this.progress() : this.result());
  }

  progress() {
    const { approval, text, is_queued: isQueued, is_this_setup: isThisSetup, notes } = this.state;
    const decide = guarded(async (approved) => {
      await this.send("decision", { approval: approval.id, approved });
      this.composer.focus();
    });
    const doing = this.isStopping ? "Stopping…" : isQueued ? "Waiting for its turn…" : "Working…";
    this.written = h("p.result", { dir: "auto" }, text);
    this.status = h("p.status.pulse", { hidden: Boolean(approval) }, doing);
    return [
      notes.map((note) => h("p.caveat", note)),
      h("div.answer.forming", this.written),
      approval && approvalCard(approval, isThisSetup && decide),
      this.status,
      this.state.may_load_models && !approval && !isQueued && h("p.status.late", SLOW),
    ];
  }

  result() {
    const { episode, state } = this;
    // What was left out is said once, and again whenever nothing was found.
    const said = episode.answer === null ? [] : this.earlier.flatMap((turn) => turn.episode.skipped);
    const skipped = episode.skipped.filter((line) => !said.includes(line));
    const canMark = this.isKept && state.is_this_setup && !["error", "stopped"].includes(episode.end);
    const card = answerCard(
      { ...episode, skipped },
      state.notes.map((note) => h("p.caveat", note)),
      undoPanel(state, (force) => this.send("undo", { force })),
    );
    this.correction.addTo(card, state.marks);
    const cost = dotted(
      counted(episode.steps.length, "step"),
      duration(episode.usage.seconds),
      state.is_taught && "taught",
    );
    const inspect = () =>
      showSheet("Every step", h("p.muted.small", tokens(episode.usage)), stepList(episode));
    const copy = guarded(async () => {
      await navigator.clipboard.writeText(state.marks.answer ?? episode.answer);
      showToast("Copied.");
    });
    return [
      card,
      h(
        "div.bar.under",
        episode.steps.length > 0 && h("button.quiet", { onclick: inspect }, cost),
        h(
          "span.bar.push",
          episode.answer && navigator.clipboard && h("button.quiet", { onclick: copy }, icon("copy"), "Copy"),
          canMark && this.correction.buttons(state.marks),
        ),
      ),
    ];
  }
}

/** The server no longer knows the turn, as when it restarts during a guest's question. */
function lost(state, error) {
  const episode = { ...state.episode, end: "error", pieces: ["No answer."], caveats: [error.message] };
  return { ...state, approval: null, episode };
}

const say = (text) => (document.getElementById("spoken").textContent = text);

/** Keep the newest in sight, unless the reader has scrolled away. A long answer is read from its start. */
function following(element, change) {
  const isAtEnd = innerHeight + scrollY > document.body.scrollHeight - NEAR_THE_END;
  change();
  if (!isAtEnd) return;
  const start = scrollY + element.getBoundingClientRect().top - UNDER_THE_BARS;
  scrollTo(0, element.querySelector(".under") ? start : document.body.scrollHeight);
}
