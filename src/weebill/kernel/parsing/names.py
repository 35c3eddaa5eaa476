"""Matches the names that a model writes to the real ones."""

import re
from collections.abc import Iterable, Sequence

from weebill.kernel.parsing.results import UnreadableReplyError
from weebill.kernel.toolset import FINISH, ToolSpec

_NAMESPACE = re.compile(r"\A(?:functions?|tools?|default_api)\.|\.call\Z")
_MEANS_FINISH = {"finalanswer", "answer", "final", "finished"}


def loose(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def match_name(written: str, names: Iterable[str]) -> str | None:
    """The name that is spelled the same, or else the only one that differs just in case and punctuation."""
    names = list(names)
    if written in names:
        return written
    key = loose(written)
    alike = [name for name in names if loose(name) == key]
    return alike[0] if key and len(alike) == 1 else None


def find_tool(written: str, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    by_name = {tool.name: tool for tool in tools}
    name = match_name(written, by_name) or match_name(_NAMESPACE.sub("", written), by_name)
    if name is None and loose(written) in _MEANS_FINISH:
        name = FINISH
    return by_name.get(name) if name else None


def require_tool(written: str, tools: Sequence[ToolSpec]) -> ToolSpec:
    if tool := find_tool(written, tools):
        return tool
    raise UnreadableReplyError(f"There is no tool called {' '.join(written[:40].split()) or 'that'}.")
