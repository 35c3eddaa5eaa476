// The card that asks whether an action with side effects may run.
import { post } from "./api.js";
import { h } from "./dom.js";
import { spelledOut } from "./format.js";

const DIFF_TONES = { "+": "good", "-": "bad" };

export function approvalCard(ticket, { id, tool, call, preview, sources, earlier }) {
  const lines = spelledOut(preview ?? call)
    .split("\n")
    .map((line) => h(`span.${DIFF_TONES[line[0]] ?? ""}`, `${line}\n`));
  const problem = h("p.caveat", { role: "alert" });
  const code = h("input.grow", {
    hidden: true,
    "aria-label": "Approval code",
    placeholder: "The code, or the whole link",
  });

  async function decide(approved) {
    if (code.value) localStorage.approvalCode = code.value.trim().split("code=").at(-1);
    try {
      await post("decision", { ticket, approval: id, approved, code: localStorage.approvalCode ?? "" });
      card.remove();
    } catch (error) {
      problem.textContent = error.message;
      code.hidden = error.code !== "wrong_code";
      code.focus();
    }
  }

  const card = h(
    "div.card.approval",
    { role: "group", "aria-label": "Approval" },
    h("b", "Let ", h("code", tool), earlier ? " run again?" : " run?"),
    h("span.muted", " It has side effects."),
    earlier && h("p.caveat", spelledOut(`This is a repeat. ${earlier}`)),
    h("pre", lines),
    Object.entries(sources).map(([name, source]) => h("p.small", h("code", name), `: ${spelledOut(source)}`)),
    h(
      "div.bar",
      code,
      h("button.primary", { onclick: () => decide(true) }, "Approve"),
      h("button", { onclick: () => decide(false) }, "Refuse"),
    ),
    problem,
  );
  return card;
}
