// The card that asks whether an action with side effects may run.
import { codeBlock } from "../code.js";
import { h } from "../dom.js";
import { spelledOut } from "../format.js";

const OTHER_SETUP =
  "It was asked for with other tools. To decide, start the server with those. Stop drops it.";

/** Without `decide`, this server can't go on with it. */
export function approvalCard({ id, tool, values, preview, earlier, is_held: isHeld, seconds }, decide) {
  // The second click of a double one could land on the next approval.
  const button = (tag, text, approved) =>
    h(tag, { onclick: ({ detail }) => detail < 2 && decide(approved), "data-focus": `${text} ${id}` }, text);
  const limit = !isHeld
    ? "It waits for you, even through a restart."
    : seconds === null
      ? "It waits for you while the server runs."
      : countdown(seconds);
  return h(
    "div.card.approval",
    { role: "group", "aria-label": "Approval" },
    h("h3", "Let ", h("code", tool), earlier ? " run again?" : " run?"),
    earlier && h("p.caveat", spelledOut(`This is a repeat. ${earlier}`)),
    preview
      ? codeBlock(preview, "What it would do")
      : values.length > 0 && h("dl.values", values.map(valueRow)),
    decide
      ? h(
          "div.bar",
          button("button.primary", "Approve", true),
          button("button", "Refuse", false),
          h("span.muted.small", limit),
        )
      : h("p.caveat", OTHER_SETUP),
  );
}

const valueRow = ({ name, value, source, is_the_models: isTheModels }) => [
  h("dt", spelledOut(name)),
  h(
    "dd",
    h("b", spelledOut(value)),
    source &&
      h(
        `span.badge.${isTheModels ? "partial" : "good"}`,
        spelledOut(isTheModels ? source : `from ${source}`),
      ),
  ),
];

function countdown(seconds) {
  const ends = Date.now() + 1000 * seconds;
  const clock = h("span", { role: "timer" });
  function tick() {
    const left = Math.max(Math.round((ends - Date.now()) / 1000), 0);
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    setTimeout(() => clock.isConnected && tick(), 1000);
  }
  tick();
  return ["Another request is waiting. Without a decision, this one stops in ", clock, "."];
}
