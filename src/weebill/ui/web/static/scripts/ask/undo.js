// Taking back what a turn did to the files of a workspace.
import { guarded } from "../dialogs.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";

const MOST_NAMED = 8;

export function undoPanel({ undone, can_undo: canUndo, is_this_setup: isThisSetup }, undo) {
  if (!undone && !canUndo) return null;
  const onclick = guarded(() => undo(Boolean(undone)));
  const text = undone ? "Undo those too, and keep a copy of them" : "Undo the changes to files";
  return h(
    "div.undo",
    { tabindex: -1, "data-focus": "undo" },
    undone && account(undone),
    canUndo && isThisSetup && h("button", { onclick }, icon("undo"), text),
  );
}

function account({ restored, removed, left, complete, replaced_in: folder }) {
  const named = (verb, names) => {
    const more = names.length > MOST_NAMED ? ` and ${count(names.length - MOST_NAMED)} more` : "";
    return names.length > 0 && ` ${verb} ${names.slice(0, MOST_NAMED).join(", ")}${more}.`;
  };
  const reasons = Object.entries(left).map(([name, reason]) => `${name} (${reason})`);
  return [
    h(
      "p",
      h("b", complete ? "Undone." : "Not all was undone."),
      named("Restored", restored),
      named("Removed", removed),
    ),
    reasons.length > 0 && h("p.caveat", named("Left as they are:", reasons)),
    folder && h("p.notice", `What was removed or written over is in ${folder}`),
  ];
}
