// The box for the next question. Its draft lasts as long as the tab.
import { showFailure, showToast } from "../dialogs.js";
import { h, hasKeyboard } from "../dom.js";
import { iconButton } from "../icons.js";
import { chooseFiles } from "../uploads.js";

const PLACEHOLDERS = {
  undefined: "Ask a question…",
  paused: "Approve or refuse first…",
  needs_input: "Reply to the agent's question…",
};

export class Composer {
  /** `draft()` is the key that the draft is stored under. */
  constructor({ draft, takesUploads, note, ask, stop }) {
    Object.assign(this, { draft, ask });
    this.box = h(
      "textarea",
      {
        rows: 1,
        dir: "auto",
        "aria-label": "Question",
        "aria-keyshortcuts": "/",
        "data-first": true,
        oninput: () => this.write(this.box.value),
        onkeydown: (event) =>
          event.key === "Enter" && !event.shiftKey && !event.isComposing && this.submit(event),
      },
      sessionStorage.getItem(draft()),
    );
    requestAnimationFrame(() => this.box.value && this.fit());
    const onclick = () => (stop(), this.focus());
    this.send = h("button.primary", "Ask");
    this.stop = h("button", { type: "button", "aria-keyshortcuts": "Escape", onclick }, "Stop");
    const add = takesUploads && iconButton("plus", "Add documents", { onclick: () => chooseFiles() });
    this.element = h(
      "form.composer",
      { onsubmit: (event) => this.submit(event) },
      h("div.field", add, this.box, this.send, this.stop),
      h("p.muted.small", note),
    );
  }

  /** `end` is the last turn's. */
  show(end) {
    this.isBusy = ["running", "paused"].includes(end);
    this.send.hidden = this.isBusy;
    this.stop.hidden = !this.isBusy;
    this.box.placeholder = PLACEHOLDERS[end] ?? "Ask a follow-up…";
  }

  /** Not every browser can grow a box with its text. */
  fit() {
    if (CSS.supports("field-sizing", "content")) return;
    this.box.style.height = "";
    this.box.style.height = `${this.box.scrollHeight}px`;
  }

  focus() {
    if (hasKeyboard()) this.box.focus({ preventScroll: true });
  }

  /** Put a question back, unless something else has been typed. */
  offer(task) {
    if (!this.box.value) this.write(task);
  }

  write(text) {
    if (this.box.value !== text) this.box.value = text;
    this.fit();
    if (text) sessionStorage.setItem(this.draft(), text);
    else sessionStorage.removeItem(this.draft());
  }

  async submit(event) {
    event.preventDefault();
    const task = this.box.value.trim();
    if (!task || this.isSending) return;
    if (this.isBusy) return showToast("The last question is still open. Let it finish, or press Stop.");
    this.isSending = true;
    this.write("");
    this.focus();
    await this.ask(task).catch((error) => (showFailure(error), this.offer(task)));
    this.isSending = false;
  }
}
