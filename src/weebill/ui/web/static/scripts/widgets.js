// Small pieces that several views share.
import { h, link } from "./dom.js";
import { count, words } from "./format.js";

export function empty(title, text, ...more) {
  const bird = h("img", { src: "static/icon.svg", alt: "", width: 64, height: 64 });
  return h("div.empty", bird, h("h1", title), h("p", text), more);
}

export const badge = (name) => h(`span.badge.${name}`, words(name));

export const toggle = (tag, isOn, attributes, ...children) =>
  h(tag, { type: "button", "aria-pressed": String(isOn), ...attributes }, children);

/** Each column is [heading, classes, a function from an item to its cell]. */
export function table(columns, items, { ifEmpty = "Nothing yet.", stacks = false } = {}) {
  if (!items.length) return h("div.table.nothing", ifEmpty);
  const rows = items.map((item) =>
    h(
      "tr",
      columns.map(([, classes, cell]) => h(`td.${classes}`, cell(item))),
    ),
  );
  const head = h(
    "tr",
    columns.map(([heading, classes]) => h(`th.${classes}`, { scope: "col" }, heading)),
  );
  return h("div.table", h(stacks ? "table.stacks" : "table", h("thead", head), h("tbody", rows)));
}

/** A link that the whole of its row opens. */
export const opener = (href, text, classes = "") =>
  h(`a.opens.${classes}`, { href, "data-focus": href }, text);

export function pager({ page, pages }, go) {
  const turn = (label, to, disabled) =>
    h("button", { disabled, "data-focus": label, onclick: () => go(to) }, label);
  const place = h("span.muted.small", `Page ${count(page)} of ${count(pages)}`);
  return (
    pages > 1 &&
    h("div.bar.pager", place, turn("Previous", page - 1, page === 1), turn("Next", page + 1, page === pages))
  );
}

export function select(label, options, chosen, onchange) {
  const choices = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h(
    "select",
    { "aria-label": label, "data-focus": label, onchange: (event) => onchange(event.target.value) },
    choices,
  );
}

export function crumbs(...links) {
  const all = [["Runs", link("runs")], ...links];
  return h(
    "span",
    all.map(([text, href]) => [h("a", { href }, text), " / "]),
  );
}

export const facts = (pairs) =>
  h(
    "dl.facts",
    Object.entries(pairs).map(([name, value]) => Boolean(value) && [h("dt", name), h("dd", value)]),
  );

/** Its content is made when it is first opened. */
export function fold(label, content) {
  const details = h("details.inner", h("summary", label));
  details.addEventListener("toggle", () => details.append(h("div", content())), { once: true });
  return details;
}

export function showDialog(title, ...content) {
  const close = h("button.quiet.round", { "aria-label": "Close", onclick: () => dialog.close() }, "✕");
  const dialog = h("dialog", { "aria-label": title }, h("div", h("header", h("h2", title), close), content));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

let hiding;

export function showFailure(error) {
  if (error.name === "AbortError") return;
  const toast = document.getElementById("toast");
  toast.textContent = error.message;
  clearTimeout(hiding);
  hiding = setTimeout(() => toast.replaceChildren(), 6000);
}
