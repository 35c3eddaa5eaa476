"""For a model that can't be given the start of its turn: say how to reply, and line up what comes back."""

import re

from weebill.kernel.grammar import Choice, Json, Repeat, Rule, Series, Text
from weebill.kernel.schemas import type_name
from weebill.models.grammars.matching import keeps_to

_LONGEST_FORM = 2000
_OWN_OPENING = re.compile(r"\W*(?:[^\W\d][\w ]{0,20}:(?:[\s*]|$)|\w+[\[(])")
_FENCED = re.compile(r"```\w*\n(.*)\n```\s*", re.DOTALL)


def instruction(opening: str, rule: Rule | None) -> str:
    """What to add to the last user turn. Empty if there is nothing to say."""
    forms = [] if rule is None else [opening + form for form in _forms(rule)]
    if not forms or sum(map(len, forms)) > _LONGEST_FORM:
        return f'Begin your reply with "{opening}".' if opening else ""
    which = "this form" if len(forms) == 1 else "one of these forms"
    return f"Reply in {which}, with any blanks filled in and nothing added:\n" + (
        "\n\n" if "\n" in forms[0] else "\n"
    ).join(forms)


def describe(rule: Rule) -> str:
    """The rule as a pattern for a model to fill in."""
    match rule:
        case Text():
            return "..."
        case Json(schema):
            return f"<{type_name(schema)}>"
        case Series(parts):
            return "".join(map(describe, parts))
        case Repeat(inner):
            return describe(inner)
        case Choice(options):
            shown = [text for text in map(describe, options) if text]
            note = "optional: " if len(shown) < len(options) else ""
            return f"<{note}{' | '.join(shown)}>" if shown else ""
        case _:
            return rule


def flattened(rule: Rule) -> list[Rule]:
    """The rule's parts in turn, with no series among them."""
    match rule:
        case Series(parts) | Choice((_,) as parts):
            return [inner for part in parts for inner in flattened(part)]
        case _:
            return [rule]


def continuation(reply: str, opening: str, rule: Rule | None) -> str | None:
    """What follows the opening in a reply that was told to begin with it. None if it went its own way."""
    reply = reply.lstrip()
    fenced = _FENCED.fullmatch(reply)
    if fenced and rule is not None and keeps_to(fenced[1], Series((opening, rule))):
        reply = fenced[1]
    if reply.startswith(opening):
        return _spaced(reply.removeprefix(opening), rule)
    # `**Answer:** Paris`, or only the end of the opening: `finish[Paris]` for `Action 3: finish[`.
    for start in (0, *(found.end() for found in re.finditer(r": +(?=\S)", opening))):
        marked = r"\**".join(map(re.escape, opening[start:]))
        if found := re.match(rf"[*#` ]*{marked}(?:(?<=:)\*\*)?", reply, re.IGNORECASE):
            return _spaced(reply[found.end() :], rule)
    if not reply or opening in reply or _OWN_OPENING.match(reply):
        return None
    if rule is None:
        return f" {reply}" if opening.endswith(":") else None
    return rest if keeps_to(rest := _spaced(reply, rule), rule) else None


def _spaced(rest: str, rule: Rule | None) -> str:
    """With the space after a label that the rule has, in place of none or a line break."""
    if rule is None:
        return rest
    return next((each for each in (rest, f" {rest.lstrip()}", rest.lstrip()) if keeps_to(each, rule)), rest)


def _forms(rule: Rule) -> list[str]:
    """A line for each option of the first real choice."""
    parts = flattened(rule)
    for n, part in enumerate(parts):
        if isinstance(part, Choice) and "" not in part.options:
            before, after = describe(Series(tuple(parts[:n]))), describe(Series(tuple(parts[n + 1 :])))
            return [before + form + after for option in part.options for form in _forms(option)]
    return [describe(Series(tuple(parts)))]
