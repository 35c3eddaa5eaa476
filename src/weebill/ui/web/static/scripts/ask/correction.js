// Marking an answer right or wrong, and correcting it where it stands.
import { guarded } from "../dialogs.js";
import { fill, h, link } from "../dom.js";
import { icon } from "../icons.js";
import { toggle } from "../widgets.js";

export class Correction {
  /** `save` stores a verdict, and an answer if it is given one. */
  constructor(save) {
    this.save = save;
    const canTeach = !document.querySelector("[data-section=teach]").hidden;
    this.use = canTeach ? h("a", { href: link("teach") }, "teaching") : "training";
    this.element = h("div.correction");
  }

  addTo(card, marks) {
    this.marks = marks;
    card.classList.toggle("overruled", marks.verdict === "bad");
    // Moving the form takes the focus from it, and the card is on the page only a moment later.
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    if (focused) queueMicrotask(() => focused.focus({ preventScroll: true }));
    card.querySelector(".result").after(this.element);
    if (!this.isEditing) this.show();
  }

  /** Pressing one again takes the mark back. */
  buttons({ verdict }) {
    const button = (own, name, text) => {
      const onclick = guarded(async () => {
        const isOn = verdict === own;
        // Without an `answer`, a correction from another tab stays.
        const change =
          own === "bad" && !isOn ? { verdict: own } : { verdict: isOn ? null : own, answer: null };
        // At once, or what is typed before the server replies would go to the question box.
        this.isEditing = change.verdict === "bad" && !this.marks.answer;
        if (this.isEditing) this.edit();
        await this.save(change);
      });
      return toggle(
        `button.quiet.${own}`,
        verdict === own,
        { onclick, title: `Mark this answer ${text.toLowerCase()}`, "data-focus": own },
        icon(name),
        text,
      );
    };
    return [button("good", "check", "Right"), button("bad", "close", "Wrong")];
  }

  show() {
    this.isEditing = false;
    const { verdict, answer } = this.marks;
    const edit = h("button.link", { onclick: () => this.edit() }, answer ? "Edit" : "Give the right answer");
    fill(
      this.element,
      answer && h("p.corrected-to", { dir: "auto" }, answer),
      verdict === "bad" &&
        h("p.muted.small", answer ? ["Your correction, kept for ", this.use, ". "] : "Marked wrong. ", edit),
    );
  }

  edit() {
    this.isEditing = true;
    const label = "The right answer";
    const field = h("input.grow", { value: this.marks.answer, placeholder: label, "aria-label": label });
    const leave = () => (this.show(), this.element.querySelector("button")?.focus());
    const onsubmit = guarded(async (event) => {
      event.preventDefault();
      if (await this.save({ verdict: "bad", answer: field.value.trim() || null })) leave();
    });
    const onkeydown = (event) => event.key === "Escape" && (event.preventDefault(), leave());
    const cancel = h("button.quiet", { type: "button", onclick: leave }, "Cancel");
    fill(this.element, h("form.bar", { onsubmit, onkeydown }, field, h("button.primary", "Save"), cancel));
    field.focus();
  }
}
