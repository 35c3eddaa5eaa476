"""Several toolsets offered as one."""

from collections import Counter
from collections.abc import Iterable, Sequence

from weebill.kernel.episode import Action
from weebill.kernel.errors import InputError
from weebill.kernel.toolset import Outcome, Toolset, ToolSpec


def check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"There are two tools called {name}: sources, a workspace and MCP servers bring "
                "their own. A function can be renamed with @tool(name=...)."
            )


class Combined:
    """Passes each action to the part that has its tool."""

    def __init__(self, *parts: Toolset) -> None:
        check_distinct(tool.name for part in parts for tool in part.tools)
        self._parts = parts
        self._owners = {tool.name: part for part in parts for tool in part.tools}

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.tools]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.valid_actions()]

    def step(self, action: Action) -> Outcome:
        return self._owners[action.tool].step(action)
