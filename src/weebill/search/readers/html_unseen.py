"""Take out of an HTML page what is hidden or struck out, by its tags, attributes and plain style rules."""

import re
from typing import Any

from weebill.search.readers.office import remove
from weebill.search.readers.page import HIDDEN, STRUCK_OUT, Unread

_STYLES = {
    HIDDEN: re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I),
    STRUCK_OUT: re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.I),
}
_PLAIN_SELECTOR = re.compile(r"(?:[a-z]\w*)?[.#][\w-]+")
_FRAME = ("html", "head", "body")
"""A page that hides itself whole does so only until its script has run."""


def drop_unseen(root: Any) -> list[Unread]:
    rules = _rules("".join(style.text or "" for style in root.iter("{*}style") if not style.get("media")))
    found: dict[Unread, None] = {}
    for element in list(root.iter("{*}*")):
        tag = element.tag.rpartition("}")[2]  # An e-book's XHTML has a namespace.
        if tag not in _FRAME and (part := _unseen(element, tag, rules)):
            if tag not in ("script", "style") and any(map(str.strip, element.itertext())):
                found[part] = None
            if tag in ("td", "th"):  # The cell keeps its place, or those after it would shift.
                element.text, element[:] = None, []
            else:
                remove(element)
    return list(found)


def _unseen(element: Any, tag: str, rules: dict[str, Unread]) -> Unread | None:
    if tag in ("del", "s", "strike"):
        return STRUCK_OUT
    if element.get("role") == "tabpanel":  # A click shows it.
        return None
    if element.get("hidden") not in (None, "until-found"):
        return HIDDEN
    names = [*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id', '')}"]
    by_rule = (rules.get(name) or rules.get(f"{tag}{name}") for name in names if rules)
    return _effect(element.get("style", "")) or next(filter(None, by_rule), None)


def _effect(declarations: str) -> Unread | None:
    return next(
        (part for part, style in _STYLES.items() if declarations and style.search(declarations)), None
    )


def _rules(sheet: str) -> dict[str, Unread]:
    """Rules for one class or id, outside `@media`. What another rule shows again, as on a click, is kept."""
    rules: dict[str, Unread] = {}
    shown: set[str] = set()
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.S)):
        if brace == "{":
            depth, selectors = depth + 1, text.rpartition(";")[2]
        elif brace:
            depth = max(depth - 1, 0)
            if (part := _effect(text)) and not depth:
                rules |= {
                    s: part for s in map(str.strip, selectors.split(",")) if _PLAIN_SELECTOR.fullmatch(s)
                }
            elif not part and "display" in text:
                shown.update(re.findall(r"[.#][\w-]+", selectors))
    return {s: part for s, part in rules.items() if part != HIDDEN or re.sub(r"^\w*", "", s) not in shown}
