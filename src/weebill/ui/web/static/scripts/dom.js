// Elements are only ever built, never parsed, so text from outside stays text.

/** h("a.button.quiet", {href, onclick}, ...children). The attributes may be left out. */
export function h(tag, ...rest) {
  return build((name) => document.createElement(name), tag, rest);
}

export function svg(tag, ...rest) {
  return build((name) => document.createElementNS("http://www.w3.org/2000/svg", name), tag, rest);
}

function build(create, tag, rest) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(rest));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

/** Replace an element's children. The focus stays on whichever has the same `data-focus`. */
export function fill(element, ...children) {
  const focused =
    element.contains(document.activeElement) && document.activeElement.closest("[data-focus]")?.dataset.focus;
  element.replaceChildren(...present(children));
  if (focused) element.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** The address of a view. Empty parameters are left out. */
export function link(view, parameters = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null && value !== ""),
  );
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** Another address for what is shown already. Going back will pass over the one before. */
export const replaceAddress = (address) => history.replaceState(null, "", address);

/** Build the view again, where it stands. An address changes only its parameters, such as a filter. */
export function redraw(address = location.hash) {
  replaceAddress(address);
  dispatchEvent(new Event("redraw"));
}

/** On a touch screen, giving a box the focus would cover half the page with keys. */
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

export function setTitle(title) {
  document.title = `${title.slice(0, 80)} · weebill`;
}
