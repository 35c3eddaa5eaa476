"""Finds a reply's first action, and the thought that leads to it."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from weebill.core.environment import FINISH, ToolSpec
from weebill.prompting.parsing.binding import means_nothing
from weebill.prompting.parsing.brackets import closing_bracket, ends_line
from weebill.prompting.parsing.calls import read_input, read_name
from weebill.prompting.parsing.checks import checked_action
from weebill.prompting.parsing.dialects import MARKER, read_any_call
from weebill.prompting.parsing.labels import BULLETS, Label, find_labels, label_at, labelled_text
from weebill.prompting.parsing.literals import without_lone_surrogates
from weebill.prompting.parsing.names import find_tool, require_tool
from weebill.prompting.parsing.noise import DEFAULT_REASONING_TAGS, strip_reasoning, strip_template_tokens
from weebill.prompting.parsing.reading import Call, Reading, UnreadableError

_SENTENCE_END = r"(?<=[.!?;。！？])[\"')]?[ \t]*+"
_CALL_PLACE = re.compile(
    rf"(?P<marked>(?={MARKER}|<function=|<invoke ))|^{BULLETS}(?:action ?\d*+ ?[-=>.]*+ )?(?=\S)"
    rf"|(?P<inline>{_SENTENCE_END}(?=\S)|(?<=:) (?=\{{))",
    re.MULTILINE | re.IGNORECASE,
)
_NATIVE_START = re.compile(r"[`\[]*+\s*+[{<]")
_THINK_CALL = re.compile(rf"^{BULLETS}(?:action ?\d*+: *+)?think(?=\[)", re.MULTILINE | re.IGNORECASE)
_INVENTED = "Do not write an observation yourself: write an action and wait for its result."
_MAX_TRIES = 20
"""Each try may scan the whole reply, so a bound keeps the time linear."""


def parse_reply(
    reply: str,
    tools: Sequence[ToolSpec],
    *,
    reasoning_tags: Sequence[tuple[str, str]] = DEFAULT_REASONING_TAGS,
    accept_placeholder: bool = False,
) -> Reading:
    """Read a model's reply. Any text gives a reading, in time linear in its length.

    `accept_placeholder` lets through a value such as `finish[answer]`, for when the model insists on it.
    """
    whole = without_lone_surrogates(reply).lstrip("\ufeff")
    search: _Search | None = None
    try:
        unreasoned = strip_reasoning(whole, reasoning_tags)
        text = strip_template_tokens(unreasoned)
        search = _Search(text if find_tool("think", tools) else _relabel_think_call(text), tools)
        call = search.first_call()
        if call is None:
            return search.without_action()
        call = call.noting("text after the action", search.text[call.end :].strip())
        call = call.noting("reasoning block", unreasoned != whole).noting(
            "template token", text != unreasoned
        )
        action = checked_action(call, accept_placeholder=accept_placeholder)
    except UnreadableError as error:
        return Reading(thought=search.thought() if search else None, error=str(error))
    return Reading(thought=search.thought() or call.thought, action=action, repairs=call.repairs)


def _relabel_think_call(text: str) -> str:
    """`think[...]` is how the paper's WebShop agent writes a thought."""
    found = _THINK_CALL.search(text)
    close = found and closing_bracket(text, found.end())
    if not found or not close or any(label.kind != "thought" for label in find_labels(text[: found.start()])):
        return text
    return f"{text[: found.start()]}Thought: {text[found.end() + 1 : close]}\n{text[close + 1 :]}"


class _Search:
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
        opens_unlabelled = not self._labels or self.text[: self._labels[0].start].strip()
        call = (
            (self._unlabelled(only_first=True) if opens_unlabelled else None)
            or self._labelled(before)
            or self._unlabelled(only_first=False)
        )
        if call is None and not before:
            # After an echoed or invented observation a tool call is harmless. An answer would rest on it.
            call = self._labelled(moves)
            if call and call.tool.name == FINISH:
                raise UnreadableError(_INVENTED)
            return call and call.noting("observation before the action")
        return call

    def without_action(self) -> Reading:
        self._thought_end = len(self.text)
        thought = self.thought()
        kinds = {label.kind for label in self._labels}
        if "action" in kinds:
            error = self._why_not_a_call()
        elif "observation" in kinds:
            error = _INVENTED
        elif thought and kinds - {"question"} == {"thought"}:
            return Reading(thought=thought, error="There is a thought but no action.", only_thought=True)
        else:
            error = "The reply has no action." if self.text.strip() else "The reply is empty."
        return Reading(thought=thought, error=error)

    def thought(self) -> str | None:
        """The labelled thoughts before the action, or else whatever text opens the reply."""
        labels = [label for label in self._labels if label.end <= self._thought_end]
        stop = Label("", self._thought_end, self._thought_end, False, "")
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

    def _unlabelled(self, *, only_first: bool) -> Call | None:
        """A call without a label at the start of its line. It must stand apart, or it is only a mention."""
        places = _CALL_PLACE.finditer(self.text, 0, self._observed)
        for place in islice(places, 1 if only_first else None):
            if self._tries == _MAX_TRIES:
                break
            if call := self._at(place):
                return call.noting("no action label")
        return None

    def _at(self, place: re.Match[str]) -> Call | None:
        text, start = self.text, place.end()
        if label := label_at(text, start):
            if place["inline"] is None or label.kind not in ("action", "answer"):
                return None
            self._tries += 1
            call = self._after_label(label)
            return call if call and ends_line(text, call.end) else None
        if place["marked"] is None and not self._could_start_call(start, inline=place["inline"] is not None):
            return None
        self._tries += 1
        self._thought_end = place.start()
        call = read_any_call(text, start, self._tools)
        return call if call and (place["marked"] is not None or ends_line(text, call.end)) else None

    def _could_start_call(self, start: int, *, inline: bool) -> bool:
        if _NATIVE_START.match(self.text, start):
            return True
        tool, written, end = read_name(self.text[start : start + 200], 0, self._tools)
        rest = self.text[start + end : start + end + 200].lstrip("*`")
        if tool is None:
            # A lone `calculate[1 + 1]` deserves to hear that there is no such tool.
            return (
                start == 0
                and written.isidentifier()
                and rest.startswith("[")
                and self.text.rstrip()[-1] == "]"
            )
        if rest.startswith(("[", "(", "{")):
            return True
        return not inline and (rest.startswith((":", " [", " {")) or ends_line(rest, 0))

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
