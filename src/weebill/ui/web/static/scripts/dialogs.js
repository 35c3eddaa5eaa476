// What opens over a view: a dialog, a sheet at the side, a question, and a passing message.
import { h } from "./dom.js";
import { iconButton } from "./icons.js";

const TOAST_MILLISECONDS = 6000;
let hiding;

function open(tag, title, content) {
  const close = iconButton("close", "Close", { onclick: () => dialog.close() });
  const dialog = h(tag, { "aria-label": title }, h("div", h("header", h("h2", title), close), content));
  // On press, since selecting text and letting go outside would count as a click.
  dialog.addEventListener("mousedown", (event) => {
    if (event.target !== dialog) return;
    event.preventDefault();
    dialog.close();
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const showDialog = (title, ...content) => open("dialog", title, content);
export const showSheet = (title, ...content) => open("dialog.sheet", title, content);

/** Resolves to whether the form was submitted. */
function asked(title, text, field, submit, choice) {
  function onsubmit(event) {
    event.preventDefault();
    dialog.close("submitted");
  }
  const cancel = h("button", { type: "button", autofocus: !field, onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.bar.buttons", cancel, submit);
  const dialog = open(
    "dialog.question",
    title,
    h("form", { onsubmit }, text && h("p", text), field, choice, buttons),
  );
  field?.select();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(Boolean(dialog.returnValue))),
  );
}

export const confirmed = (title, text, verb, choice) =>
  asked(title, text, null, h("button.primary.bad", verb), choice);

/** What the user typed, or null. */
export async function prompted(title, text, label, verb, attributes) {
  const field = h("input", { "aria-label": label, required: true, autofocus: true, ...attributes });
  return (await asked(title, text, field, h("button.primary", verb))) ? field.value.trim() : null;
}

export function showToast(message) {
  const toast = document.getElementById("toast");
  toast.textContent = message;
  clearTimeout(hiding);
  hiding = setTimeout(() => toast.replaceChildren(), TOAST_MILLISECONDS);
}

export const showFailure = (error) => error.name !== "AbortError" && showToast(error.message);

/** The same handler, but what it throws is shown. */
export const guarded =
  (handler) =>
  (...given) =>
    handler(...given).catch(showFailure);
