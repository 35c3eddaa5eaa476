// Asking before something is erased that a taught model may hold too.
import { confirmed } from "./dialogs.js";
import { h } from "./dom.js";
import { counted } from "./format.js";

/** Null if the user thinks better of it, or else whether to keep the `taught` models that hold its text. */
export async function confirmedErasing(title, text, verb, taught) {
  const box = h("input", { type: "checkbox", checked: true });
  const models = taught > 1 ? `the ${counted(taught, "model")} that were` : "the model that was";
  const choice = h(
    "label.choice",
    box,
    h(
      "span",
      `Erase ${models} taught with it too`,
      h("span.sub", "A model that you keep still holds this text. You can teach again afterwards."),
    ),
  );
  return (await confirmed(title, text, verb, taught > 0 && choice)) ? { keep_taught: !box.checked } : null;
}
