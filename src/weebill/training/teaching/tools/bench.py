"""The user's tools while they are learnt: look-ups are called within a limit, and nothing else ever is."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from weebill.io import append_line
from weebill.kernel.episode import Action, Proposal, Step
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.kernel.tool_threads import awaited
from weebill.kernel.toolset import Combined, Toolset
from weebill.tools.decorator import Tool
from weebill.tools.functions import PythonTools, ToolError
from weebill.tools.prompts import schema_of
from weebill.tools.tool_file import functions_of

MOST_CALLS = 150
"""Of each look-up, in the whole of a run and its resumptions."""
_SIMULATED = "Done."


@contextmanager
def opened(spec: AgentSpec) -> Iterator[Toolset]:
    """It has no way to approve, so a side effect that did reach it would be refused."""
    with ExitStack() as resources:
        parts: list[Toolset] = [PythonTools(functions_of(spec))]
        for target in spec.mcp:
            from weebill.tools.mcp import McpServer  # It is an extra.

            resources.callback((server := McpServer(target)).close)
            parts.append(server.toolset(allowed=[e.name for e in server.tools if not e.side_effects]))
        yield Combined(*parts)


def ask_leave(spec: AgentSpec, toolset: Toolset) -> None:
    """Raises InputError unless the user agrees to the calls. A tool may not declare its effects."""
    look_ups = [each.name for each in toolset.tools if not each.side_effects]
    others = [each.name for each in toolset.tools if each.side_effects]
    if not look_ups:
        return
    plan = (
        f"To learn these tools, weebill will call each of these up to {MOST_CALLS} times, with values from "
        f"their results and made-up ones: {', '.join(look_ups)}."
    ) + f"\nThese have side effects, and are only simulated: {', '.join(others)}." * bool(others)
    proposal = Proposal(tool="survey", arguments=dict.fromkeys(look_ups, MOST_CALLS), preview=plan)
    if not spec.approve or awaited(spec.approve(proposal)) is not True:
        raise InputError(
            f"{plan}\nThat was not approved, so nothing was called. --yes or `approve` allows it."
        )


class Bench:
    """Each result is kept in `file`, so no call is made twice, and both models of a trial see one world."""

    def __init__(self, toolset: Toolset, file: Path) -> None:
        self.tools, self._toolset, self._file = list(toolset.tools), toolset, file
        self.look_ups = [each for each in self.tools if not each.side_effects]
        self._known: dict[str, Step] = {}
        for line in file.read_bytes().splitlines() if file.exists() else ():
            with suppress(ValueError):  # A kill tore it.
                step = Step.model_validate_json(line)
                self._known[_key(step.action)] = step
        self.counts = Counter(step.action.tool for step in self._known.values() if step.action)

    def look_up(self, tool: str, arguments: dict[str, Any], limit: int = MOST_CALLS) -> Step | None:
        """None once the tool has been called `limit` times."""
        assert any(each.name == tool for each in self.look_ups)
        action = Action(tool=tool, arguments=arguments)
        if (key := _key(action)) not in self._known and self.counts[tool] < limit:
            self.counts[tool] += 1
            outcome = self._toolset.step(action)
            self._known[key] = Step(action=action, observation=outcome.observation, error=outcome.error)
            append_line(self._file, self._known[key].model_dump_json(exclude_defaults=True).encode())
        return self._known.get(key)

    def stand_ins(self) -> Sequence[Tool[..., Any]]:
        """Tools that look the same to a model. One with side effects only says that it is done."""
        made = []
        for spec in self.tools:
            function = (lambda **_: _SIMULATED) if spec.side_effects else partial(self._result, spec.name)
            each: Tool[..., Any] = Tool(
                function, name=spec.name, side_effects=spec.side_effects, timeout=None, schema=schema_of(spec)
            )
            each.spec = spec
            made.append(each)
        return made

    def _result(self, tool: str, /, **arguments: Any) -> str | None:
        if (step := self.look_up(tool, arguments)) is None:
            raise ToolError("it has been called as often as was agreed")
        if step.error:
            raise ToolError(step.error.removeprefix(f"{tool} failed: "))
        return step.observation


def _key(action: Action | None) -> str:
    return json.dumps(action and action.model_dump(mode="json"), sort_keys=True)
