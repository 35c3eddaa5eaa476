"""Several toolsets offered as one."""

from collections.abc import Sequence

from weebill.core.episode import Action
from weebill.core.errors import InputError
from weebill.core.toolset import Outcome, Toolset, ToolSpec


class Combined:
    """Passes each action to the part that has its tool."""

    def __init__(self, *parts: Toolset) -> None:
        self._parts = parts
        self._owners: dict[str, Toolset] = {}
        for part in parts:
            for tool in part.tools:
                if self._owners.setdefault(tool.name, part) is not part:
                    raise InputError(
                        f"There are two tools called {tool.name}: sources, a workspace and MCP servers bring "
                        "their own. A function can be renamed with @tool(name=...)."
                    )

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.tools]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.valid_actions()]

    def step(self, action: Action) -> Outcome:
        return self._owners[action.tool].step(action)
