"""The labels that divide a reply (`Thought:`, `Action 2:`, `**Final Answer**:`) and the text they govern."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_WORDS = {
    "input": r"(?:action|tool|function)[ _\\-]{0,2}(?:\d{1,3} )?(?:inputs?|arg(?:ument)?s?|parameters)"
    r"|inputs?|arg(?:ument)?s?|param(?:eter)?s|行动输入",
    "thought": r"(?:final )?thoughts?|think(?:ing)?|reason(?:ing)?|思考",
    "action": r"(?:next |final )?action|act|(?:action|tool|function)[ _](?:name|call)|tool|function|行动",
    "observation": r"observations?|obs|tool[ _](?:output|result|response)|观察",
    "answer": r"(?:final[ _\\-]{0,2})?answer|最终答案",
    "question": r"question",
}
_BULLET = r"(?:[ \t\xa0\u3000>#•+-]|\*(?= )|\d{1,3}[.)](?= )|(?:step \d{1,3}|assistant|ai) ?[:.])"
BULLETS = rf"(?:{_BULLET}{{40}}|{_BULLET}{{0,39}}(?!{_BULLET}))"
"""As many as there are, up to 40, and none is given back. Python 3.11.2 misreads a possessive group."""
_LABEL = (
    r"(?P<open>[*_`]{0,3}+)(?:"
    + "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items())
    + r")(?: ?[#(]?\d{1,4}\)?)?"
    # Emphasis closes before the colon, after it, or at the end of the line. A heading needs no colon.
    + r"(?:(?P<closed>(?P=open) ?[:：]| ?[:：](?P=open))| ?[:：]|(?P<heading>(?P=open))(?=[ \t\r]*+$))"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_AT_LINE_START = re.compile(rf"^(?P<bullets>{BULLETS}){_LABEL}", _FLAGS)
_HERE = re.compile(rf"(?P<bullets>[ \t,;|]*+){_LABEL}", _FLAGS)
_PLAIN = re.compile(r"(?:Thought|Action)(?: \d+)?:")
_NEW_TURN = re.compile(
    rf"^{BULLETS}[*_`]{{0,3}}(?:thought|(?P<action>action)|observation|final answer|(?-i:Question))"
    r"(?: ?\d{1,4})?[*_`]{0,3} ?[:：]|^[ \t]*+<(?:tool_response|observation)>",
    _FLAGS,
)
_STOP_WORD_START = re.compile(r"[*# ]*+(O[a-z]*+)(?: \d*)?\**")
_FENCE_LINE = re.compile(r"^[ \t]*+```", re.MULTILINE)
_BLANK_START = re.compile(r"\A(?:[ \t\r]*+\n)*")


@dataclass(frozen=True)
class Label:
    """A label's kind and place."""

    kind: str
    start: int
    end: int
    is_plain: bool
    """Written just as the prompts teach."""
    unclosed: str
    """Emphasis that opened before the label and is still open after it."""


def find_labels(text: str) -> list[Label]:
    """The labels at the starts of lines."""
    return [label for found in _AT_LINE_START.finditer(text) if (label := _as_label(found))]


def label_at(text: str, position: int) -> Label | None:
    """The label that comes next, on this line or the next that has any text."""
    found = _HERE.match(text, position)
    if found is None and (gap := re.compile(r"[ \t\r]*+\n(?:[ \t\r]*+\n)*").match(text, position)):
        found = _AT_LINE_START.match(text, gap.end())
    return _as_label(found) if found else None


def _as_label(found: re.Match[str]) -> Label | None:
    if found["heading"] is not None and not (found["open"] or "#" in found["bullets"]):
        return None
    kind = next(kind for kind in _WORDS if found[kind])
    unclosed = "" if found["closed"] or found["heading"] else found["open"]
    return Label(kind, found.start(), found.end(), bool(_PLAIN.fullmatch(found[0].strip())), unclosed)


def new_turns(text: str, start: int) -> Iterator[re.Match[str]]:
    """Where the model goes on to another part of the dialogue. `input:` and the like may be mere content."""
    return _NEW_TURN.finditer(text, start)


def next_turn(text: str, start: int) -> int:
    return next((turn.start() for turn in new_turns(text, start)), len(text))


def trim(text: str) -> str:
    """Without surrounding space, except that the first of several lines keeps its indentation."""
    text = _BLANK_START.sub("", text).rstrip()
    return text if "\n" in text else text.lstrip()


def labelled_text(text: str, label: Label, end: int) -> str:
    """The free text from a label to `end`, without the scraps that follow it."""
    body = text[label.end : end].lstrip(" \t").rstrip()
    before, newline, last_line = body.rpartition("\n")
    scrap = _STOP_WORD_START.fullmatch(last_line) if newline else None
    # A lone "O" is as likely to be content, unless it comes right after a one-line value.
    follows_value = bool(before.strip()) and "\n" not in before.strip()
    if scrap and "Observation".startswith(scrap[1]) and (scrap[1] != "O" or follows_value):
        body = before
    fences = list(_FENCE_LINE.finditer(body))
    if fences and body.count("```") % 2:
        body = body[: fences[-1].start()]
    return trim(body.rstrip().removesuffix(label.unclosed))
