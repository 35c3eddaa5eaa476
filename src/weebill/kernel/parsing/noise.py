"""Removes what is no part of the reply: native reasoning and the chat template's tokens."""

import re
from collections.abc import Sequence

from weebill.kernel.parsing.brackets import ArgumentSpans
from weebill.kernel.parsing.labels import find_labels, label_at
from weebill.kernel.parsing.results import UnreadableReplyError

DEFAULT_REASONING_TAGS: tuple[tuple[str, str], ...] = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|end|>"),
)

_TURN_START = re.compile(
    r"\s*+(?:<\|(?:im_start|start)\|>assistant|<\|assistant\|>|<start_of_turn>model"
    r"|<\|start_header_id\|>assistant<\|end_header_id\|>|<\|channel\|>final<\|message\|>)"
)
_TURN_END = re.compile(
    r"<\|(?:im_end|im_start|eot_id|eom_id|eot|end|endoftext|end_of_text|end_of_turn|return|call|user"
    r"|observation)\|>|<(?:end_of_turn|eos|end_action|end_code|｜end▁of▁sentence｜|/s)>"
)
_ANY_SPECIAL = r"<[|｜]?[\w▁]{1,40}[|｜]>"
SPECIAL_TOKEN = re.compile(f"{_TURN_END.pattern}|{_ANY_SPECIAL}")
# Other special tokens may open a call, but whichever comes last has ended the turn.
_ANY_TURN_END = re.compile(rf"{_TURN_END.pattern}|{_ANY_SPECIAL}(?=\s{{0,9}}\Z)")
_FRESH_START = re.compile(r"[ \t\r]*+(?:$|[<{]|\w++[\[(])", re.MULTILINE)
_LOOK_BACK = 2000


def tags_of(model: object) -> Sequence[tuple[str, str]]:
    """Those around the model's native reasoning."""
    return getattr(model, "reasoning_tags", DEFAULT_REASONING_TAGS)


def said_aloud(text: str, tags: Sequence[tuple[str, str]]) -> str:
    """A reply that is no action, without its reasoning. It is empty if the reasoning never ended."""
    try:
        return strip_reasoning(text, tags).strip()
    except UnreadableReplyError:
        return ""


def strip_reasoning(text: str, tags: Sequence[tuple[str, str]]) -> str:
    """The text outside reasoning blocks. A tag that an argument merely quotes stays."""
    closers = {opener.lower(): closer for opener, closer in tags if opener and closer}
    # An end token closes the reasoning only where that was opened.
    marks = [*closers, *(closer for closer in closers.values() if not _TURN_END.fullmatch(closer))]
    pattern = re.compile("|".join(map(re.escape, marks)), re.IGNORECASE)
    if not marks or not pattern.search(text):
        return text
    arguments = ArgumentSpans(text)
    kept: list[str] = []
    kept_to = position = 0
    while tag := pattern.search(text, position):
        position = tag.end()
        line = text[max(kept_to, tag.start() - _LOOK_BACK) : tag.start()].rpartition("\n")[2]
        closer = closers.get(tag[0].lower())
        if tag.start() in arguments or _is_quoted(text, line, position, opens=closer is not None):
            continue
        if closer is None:
            # The template wrote the opening tag.
            kept, kept_to = [], position
            continue
        kept.append(text[kept_to : tag.start()])
        close = re.compile(re.escape(closer), re.IGNORECASE).search(text, position)
        if close is None:
            if not any(label.kind in ("action", "answer") for label in find_labels("\n".join(kept))):
                raise UnreadableReplyError("Your reasoning was cut off before you chose an action.")
            return "\n".join(kept)
        kept_to = position = close.end()
    return "\n".join([*kept, text[kept_to:]])


def _is_quoted(text: str, line: str, end: int, *, opens: bool) -> bool:
    """Whether the tag that ends at `end`, with `line` before it, is a word in a sentence."""
    label = label_at(line, 0) or next(iter(find_labels(line)), None)
    in_argument = label is not None and label.kind in ("answer", "input")
    if opens:
        return in_argument or bool(line[label.end if label else 0 :].strip())
    if not text[end : end + _LOOK_BACK].strip():
        return in_argument
    starts_afresh = _FRESH_START.match(text, end) or label_at(text, end)
    return not starts_afresh and label is not None


def strip_template_tokens(text: str) -> str:
    """The text of one turn."""
    start = 0
    while header := _TURN_START.match(text, start):
        start = header.end()
    text = text[start:]
    if not _ANY_TURN_END.search(text):
        return text
    arguments = ArgumentSpans(text)
    has_strikethrough = "<s>" in text
    for token in _ANY_TURN_END.finditer(text):
        if token.start() not in arguments and not (token[0] == "</s>" and has_strikethrough):
            return text[: token.start()]
    return text
