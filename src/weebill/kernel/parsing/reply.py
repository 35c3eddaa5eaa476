"""Finds a reply's first action, and the thought that leads to it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise

from weebill.kernel.parsing.binding import means_nothing
from weebill.kernel.parsing.brackets import closing_bracket, ends_line
from weebill.kernel.parsing.calls import read_input, read_name
from weebill.kernel.parsing.checks import checked_action
from weebill.kernel.parsing.dialects import MARKER, read_any_call
from weebill.kernel.parsing.labels import BULLETS, Label, find_labels, label_at, labelled_text
from weebill.kernel.parsing.literals import without_lone_surrogates
from weebill.kernel.parsing.names import find_tool, require_tool
from weebill.kernel.parsing.noise import DEFAULT_REASONING_TAGS, strip_reasoning, strip_template_tokens
from weebill.kernel.parsing.results import Call, ParsedReply, UnreadableReplyError
from weebill.kernel.toolset import FINISH, ToolSpec

_SENTENCE_END = r"(?<=[.!?;。！？])[\"')]?[ \t]*+"
_CALL_PLACE = re.compile(
    rf"(?P<marked>(?={MARKER}|<function=|<invoke ))|^{BULLETS}(?:action ?\d*+ ?[-=>.]*+ )?(?=\S)"
    rf"|(?P<inline>{_SENTENCE_END}(?=\S)|(?<=:) (?=\{{))",
    re.MULTILINE | re.IGNORECASE,
)
_NATIVE_START = re.compile(r"[`\[]{0,3}+\s{0,80}+[{<]")
_THINK = re.compile(rf"^{BULLETS}(?:action ?\d*+: *+)?(?=think[\[:])", re.MULTILINE | re.IGNORECASE)
_INVENTED = "Do not write an observation yourself: write an action and wait for its result."
_MAX_TRIES = 20
"""Each try may scan the whole reply, so a bound keeps the time linear."""
_MAX_PLACES = 1000
"""Lines and sentences to search for a call without a label."""


def parse_reply(
    reply: str,
    tools: Sequence[ToolSpec],
    *,
    reasoning_tags: Sequence[tuple[str, str]] = DEFAULT_REASONING_TAGS,
    accept_placeholder: bool = False,
) -> ParsedReply:
    """Read a model's reply. Any text gives a reading, in time linear in its length.

    `accept_placeholder` lets through a value such as `finish[answer]`, for when the model insists on it.
    """
    whole = without_lone_surrogates(reply).lstrip("\ufeff")
    search: _ActionSearch | None = None
    try:
        unreasoned = strip_reasoning(whole, reasoning_tags)
        text = strip_template_tokens(unreasoned)
        search = _ActionSearch(_relabel_think(text, tools), tools)
        call = search.first_call()
        if call is None:
            return search.without_action()
        call = call.noting("text after the action", search.text[call.end :].strip())
        call = call.noting("reasoning block", unreasoned != whole).noting(
            "template token", text != unreasoned
        )
        action = checked_action(call, accept_placeholder=accept_placeholder)
    except UnreadableReplyError as error:
        return ParsedReply(thought=search.thought() if search else None, error=str(error))
    return ParsedReply(thought=search.thought() or call.thought, action=action, repairs=call.repairs)


def _relabel_think(text: str, tools: Sequence[ToolSpec]) -> str:
    """`think[...]` and `think: ...` are the paper's thoughts in games, unless a tool has that name."""
    found = _THINK.search(text)
    if not found or any(label.kind != "thought" for label in find_labels(text[: found.start()])):
        return text
    before, opener = text[: found.start()], found.end() + len("think")
    if find_tool("think", tools):
        return f"{before}Action: {text[found.end() :]}"
    if text[opener] == ":":
        return f"{before}Thought{text[opener:]}"
    close = closing_bracket(text, opener)
    return f"{before}Thought: {text[opener + 1 : close]}\n{text[close + 1 :]}" if close else text


class _ActionSearch:
    """One reply's search for its action, from the surest signs to the weakest."""

    def __init__(self, text: str, tools: Sequence[ToolSpec]) -> None:
        self.text = text
        self._tools = tools
        self._labels = find_labels(text)
        self._observed = next(
            (label.start for label in self._labels if label.kind == "observation"), len(text)
        )
        self._thought_end = len(text)
        self._tries = 0

    def first_call(self) -> Call | None:
        moves = [label for label in self._labels if label.kind in ("action", "answer")]
        before = [label for label in moves if label.start < self._observed]
        call = self._ahead_of(before[0]) if before else None
        call = call or self._labelled(before) or self._unlabelled(self._observed)
        if call is None and not before:
            # After an echoed or invented observation a tool call is harmless. An answer would rest on it.
            call = self._labelled(moves)
            if call and call.tool.name == FINISH:
                raise UnreadableReplyError(_INVENTED)
            return call and call.noting("observation before the action")
        return call

    def without_action(self) -> ParsedReply:
        self._thought_end = len(self.text)
        thought = self.thought()
        kinds = {label.kind for label in self._labels}
        if "action" in kinds:
            error = self._why_not_a_call()
        elif "observation" in kinds:
            error = _INVENTED
        elif thought and kinds - {"question"} == {"thought"}:
            return ParsedReply(thought=thought, error="There is a thought but no action.", only_thought=True)
        else:
            error = "The reply has no action." if self.text.strip() else "The reply is empty."
        return ParsedReply(thought=thought, error=error)

    def thought(self) -> str | None:
        """The labelled thoughts before the action, or else whatever text opens the reply."""
        # A thought that follows an observation with no action rests on an invention.
        end = min(self._thought_end, self._observed)
        labels = [label for label in self._labels if label.end <= end]
        stop = Label("", end, end, False, "")
        parts = [
            labelled_text(self.text, label, following.start)
            for label, following in pairwise([*labels, stop])
            if label.kind == "thought"
        ]
        opening = labelled_text(self.text, Label("", 0, 0, False, ""), (labels or [stop])[0].start)
        return "\n".join(parts).strip() or opening.strip() or None

    def _labelled(self, labels: list[Label]) -> Call | None:
        for label in islice(labels, _MAX_TRIES):
            if call := self._after_label(label):
                return call.noting("loose label", not label.is_plain)
        return None

    def _after_label(self, label: Label) -> Call | None:
        self._thought_end = label.start
        if label.kind == "answer":
            return read_input(require_tool(FINISH, self._tools), self.text, label)
        following = label_at(self.text, label.end)
        if following and following.kind != "answer" and "\n" in self.text[label.end : following.end]:
            return None
        return read_any_call(self.text, label.end, self._tools)

    def _ahead_of(self, label: Label) -> Call | None:
        """An unlabelled call outranks a later answer, but a later action only if it opens the reply."""
        first_line = re.match(r"\s*+(?:```\w*+\s*+)?.?", self.text)
        assert first_line is not None
        with suppress(UnreadableReplyError):
            return self._unlabelled(
                label.start if label.kind == "answer" else min(label.start, first_line.end())
            )
        return None

    def _unlabelled(self, limit: int) -> Call | None:
        """A call that has no label at the start of its line. It must stand apart, or it is only a mention."""
        for place in islice(_CALL_PLACE.finditer(self.text), _MAX_PLACES):
            if place.start() >= limit or self._tries == _MAX_TRIES:
                break
            if call := self._at(place):
                return call.noting("no action label")
        return None

    def _at(self, place: re.Match[str]) -> Call | None:
        text, start = self.text, place.end()
        is_marked, is_inline = place["marked"] is not None, place["inline"] is not None
        if label := label_at(text, start):
            if not is_inline or label.kind not in ("action", "answer"):
                return None
            self._tries += 1
            call = self._after_label(label)
        elif is_marked or self._could_start_call(start, is_inline=is_inline):
            self._tries += 1
            self._thought_end = start if is_inline else place.start()
            call = read_any_call(text, start, self._tools)
        else:
            return None
        is_listed = text[start] == "[" and not is_inline
        return call if call and (is_marked or is_listed or ends_line(text, call.end)) else None

    def _could_start_call(self, start: int, *, is_inline: bool) -> bool:
        if _NATIVE_START.match(self.text, start):
            return True
        window = self.text[start : start + 200]
        tool, written, end = read_name(window, 0, self._tools)
        rest = window[end:].lstrip("*`")
        if tool is None:
            # A lone `calculate[1 + 1]` deserves to hear that there is no such tool.
            return start == 0 and window.startswith(f"{written}[") and self.text.rstrip().endswith("]")
        if rest.startswith(("[", "(", "{")):
            return True
        # "Stock: 40 units" is more likely a report than a call of `stock`.
        openers = (" [", " {", ":") if tool.name == FINISH else (" [", " {")
        is_last_word = not rest.strip("*` \r\n") or label_at(window, end) is not None
        return not is_inline and (rest.startswith(openers) or is_last_word)

    def _why_not_a_call(self) -> str:
        label = next(label for label in self._labels if label.kind == "action")
        line = self.text[label.end : label.end + 200].partition("\n")[0].strip(" \r*`.")
        if means_nothing(line):
            return f"Choose an action; to give the answer, use {FINISH}."
        tool, written, _ = read_name(line, 0, self._tools)
        if tool:
            return f"Put the argument of {tool.name} in brackets, with no other words."
        return (
            f"There is no tool called {written[:40]}."
            if written == line
            else "The action is not a tool call."
        )
