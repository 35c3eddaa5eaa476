// A key presses whichever control names it in aria-keyshortcuts.
import { showDialog } from "./dialogs.js";
import { h } from "./dom.js";

const HELP = [
  ["/", "Go to the question or search box"],
  ["a, d, t, r", "Ask, Documents, Teach, Runs. In Ask, letters go to the box"],
  ["j, k", "Next or previous row, or episode"],
  ["g, b", "Mark the episode good or bad"],
  ["c", "Correct the answer"],
  ["Esc", "Stop the agent, or close a passage"],
];

function showHelp() {
  const keys = (text) => text.split(", ").map((key) => [h("kbd", key), " "]);
  showDialog(
    "Keyboard shortcuts",
    h(
      "dl.facts",
      HELP.map(([text, job]) => [h("dt", keys(text)), h("dd", job)]),
    ),
  );
}

function moveAmongRows(by) {
  const rows = [...document.querySelectorAll("a.opens")];
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

const EVERYWHERE = {
  "?": showHelp,
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
};

addEventListener("keydown", (event) => {
  const isCovered = document.querySelector("dialog, :popover-open");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || isCovered) return;
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  // While a view loads, the controls in sight are still the last one's.
  if (
    event.defaultPrevented ||
    (isTyping && event.key !== "Escape") ||
    document.querySelector("[aria-busy=true]")
  )
    return;
  const question = document.querySelector("[data-first]");
  if (question && /^[\p{L}\p{N}]$/u.test(event.key)) return question.focus({ preventScroll: true });
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]:not([hidden])`);
  // Escape in a search box must not stop the agent.
  if (isTyping && event.target !== question) event.target.blur();
  else if (control?.matches("input, textarea")) control.focus();
  else if (control) control.click();
  else if (isTyping) event.target.blur();
  else if (Object.hasOwn(EVERYWHERE, event.key)) EVERYWHERE[event.key]();
  else return;
  event.preventDefault();
});
document.getElementById("help").addEventListener("click", showHelp);
