// Marks on an episode and its steps. What is shown is always what the server has stored.
import { post } from "./api.js";
import { showFailure } from "./dialogs.js";
import { h } from "./dom.js";
import { toggle } from "./widgets.js";

export class Review {
  constructor(run, episode, marks) {
    Object.assign(this, { run, episode, marks, buttons: [], saving: Promise.resolve() });
    this.status = h(
      "p.status.muted.small",
      { role: "status" },
      "Training and the judge's check use these marks.",
    );
  }

  get isEdited() {
    return this.field.value.trim() !== (this.marks.answer ?? "");
  }

  say(text) {
    this.status.textContent = this.isEdited ? "The correction is not saved yet." : text;
  }

  panel() {
    const label = "The right answer";
    const field = (this.field = h("input.grow", {
      value: this.marks.answer,
      placeholder: label,
      "aria-label": label,
      "aria-keyshortcuts": "c",
      oninput: () => this.say(""),
    }));
    const onsubmit = (event) => {
      event.preventDefault();
      field.blur();
      // A field that was left alone must not erase what another tab has stored since.
      if (this.isEdited) this.save(() => ({ answer: field.value.trim() || null }));
    };
    // In an environment there is no answer to correct.
    const hasAnswer = this.episode.steps.every((step) => step.reward === null);
    const correction = hasAnswer && h("form.bar", { onsubmit }, field, h("button", "Save"));
    return h(
      "div.card.review",
      h("h2", "Review"),
      h("div.bar", this.verdictButtons(null)),
      correction,
      this.status,
    );
  }

  /** For a step, or with null for the episode. Pressing one again takes the mark back. */
  verdictButtons(step) {
    return [
      ["good", "Good"],
      ["bad", "Bad"],
    ].map(([verdict, text]) => {
      const isOn = () => (step === null ? this.marks.verdict : this.marks.steps[step]) === verdict;
      const button = toggle(
        `button.${verdict}.${step === null ? "grow" : ""}`,
        isOn(),
        {
          "aria-label": `Mark ${step === null ? "the episode" : `step ${step + 1}`} ${verdict}`,
          "aria-keyshortcuts": step === null && verdict[0],
          onclick: () => this.save(() => ({ step: step ?? undefined, verdict: isOn() ? null : verdict })),
        },
        text,
      );
      this.buttons.push([button, isOn]);
      return button;
    });
  }

  /** One at a time, so that they are stored in the order in which they were made. */
  save(change) {
    this.saving = this.saving.then(async () => {
      this.status.textContent = "Saving…";
      try {
        const marks = await post("marks", { id: this.episode.id, ...change() }, { name: this.run });
        if (!this.isEdited) this.field.value = marks.answer ?? "";
        this.marks = marks;
        this.say("Saved.");
      } catch (error) {
        this.status.textContent = "Not saved.";
        showFailure(error);
      }
      for (const [button, isOn] of this.buttons) button.ariaPressed = String(isOn());
    });
  }
}
