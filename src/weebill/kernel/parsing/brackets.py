"""Where an argument of free text ends."""

import re
from bisect import bisect_left

from weebill.kernel.parsing.labels import next_turn
from weebill.kernel.parsing.literals import CLOSERS

_ANY_BRACKET = re.compile(r"[\[\](){}]")
_PAIRS = {opener: re.compile(f"[\\{opener}\\{closer}]") for opener, closer in CLOSERS.items()}
_OPENERS = {closer: opener for opener, closer in CLOSERS.items()}
_OPENS_ARGUMENT = re.compile(r"""(?<=\w)[\[(]|\{\s{0,80}["']""")
_INLINE_OBSERVATION = re.compile(r"Observation(?: \d{1,4})?\**:")
_LINE_END = re.compile(r"[ \t\r*`.;\])]{0,20}+(?:$|</|\**Observation(?: \d{1,4})?\**:)", re.MULTILINE)


def ends_line(text: str, position: int) -> bool:
    """Whether only decoration, or an invented observation, follows on this line."""
    return bool(_LINE_END.match(text, position))


def closing_bracket(text: str, start: int) -> int | None:
    """The position of the bracket that closes the one at `start`. None when the call was cut off."""
    opener = text[start]
    depth = 0
    for bracket in _PAIRS[opener].finditer(text, start):
        depth += 1 if bracket[0] == opener else -1
        if depth == 0:
            return _last_spare_closer(text, opener, bracket.end()) or bracket.start()
    # The text has an opener too many, as in `finish[the range [0, 1) only]`, or else it was cut off.
    kept = text[start : end_of_step(text, start)].rstrip(" \t\r\n*`.")
    return start + len(kept) - 1 if kept.endswith(CLOSERS[opener]) else None


def end_of_step(text: str, start: int) -> int:
    """Where the next turn starts, counting an observation that shares a line with the action."""
    limit = next_turn(text, start)
    observation = _INLINE_OBSERVATION.search(text, start, limit)
    return observation.start() if observation else limit


def _last_spare_closer(text: str, opener: str, start: int) -> int | None:
    """The true end when the text has a closer too many, as in `finish[the range (0, 1] only]`."""
    # Once code has quoted one bracket, as in `print("]")`, counting the rest proves nothing.
    was_quoted = text.startswith(("'", '"'), start)
    depth, last = 0, None
    for bracket in _PAIRS[opener].finditer(text, start, end_of_step(text, start)):
        if bracket[0] == opener:
            depth += 1
        elif depth and not was_quoted:
            depth -= 1
        elif ends_line(text, bracket.end()):
            last = bracket.start()
    return last


class ArgumentSpans:
    """The stretches of a text that lie within a call's brackets or a JSON object."""

    def __init__(self, text: str) -> None:
        spans: list[tuple[int, int]] = []
        unclosed: dict[str, list[int]] = {opener: [] for opener in CLOSERS}
        for bracket in _ANY_BRACKET.finditer(text):
            if bracket[0] in unclosed:
                unclosed[bracket[0]].append(bracket.start())
            elif starts := unclosed[_OPENERS[bracket[0]]]:
                start = starts.pop()
                if _OPENS_ARGUMENT.match(text, start):
                    while spans and spans[-1][0] > start:
                        spans.pop()
                    spans.append((start, bracket.start()))
        self._spans = spans

    def __contains__(self, position: int) -> bool:
        index = bisect_left(self._spans, (position, 0))
        return index > 0 and position < self._spans[index - 1][1]
