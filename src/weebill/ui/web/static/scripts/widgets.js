// Small pieces that several views share.
import { isOwner } from "./api.js";
import { guarded } from "./dialogs.js";
import { h, link, redraw } from "./dom.js";
import { count, words } from "./format.js";

const TYPING_MILLISECONDS = 150;

export function empty(title, text, ...more) {
  const bird = h("img", { src: "static/icon.svg", alt: "", width: 64, height: 64 });
  return h("div.empty", bird, h("h1", title), h("p", text), more);
}

/** A long path breaks after a slash before it breaks anywhere. */
export const path = (name) => name.split(/(?<=\/)/).map((part) => [part, h("wbr")]);

export const badge = (name) => h(`span.badge.${name}`, words(name));

export const toggle = (tag, isOn, attributes, ...children) =>
  h(tag, { type: "button", "aria-pressed": String(isOn), ...attributes }, children);

/** Each column is [heading, classes, a function from an item to its cell]. `layout` is for a phone. */
export function table(columns, items, { ifEmpty = "Nothing yet.", layout = "" } = {}) {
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
  return h("div.table", h(`table.${layout}`, h("thead", head), h("tbody", rows)));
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

export const unlockButton = () =>
  h("button", { onclick: guarded(async () => (await isOwner()) && redraw()) }, "Enter the owner's code");

/** A search box that calls `search` when the typing pauses. */
export function searchBox(label, value, search, attributes = {}) {
  let typing;
  function oninput({ target }) {
    clearTimeout(typing);
    typing = setTimeout(() => search(target.value), TYPING_MILLISECONDS);
  }
  const named = { placeholder: label, "aria-label": label };
  return h("input.grow", { type: "search", value, oninput, ...named, ...attributes });
}
