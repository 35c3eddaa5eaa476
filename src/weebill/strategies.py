"""The strategies by name, and the defaults that an agent gets from its strategy and its model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from weebill.kernel.environment import Environment
from weebill.kernel.errors import InputError
from weebill.kernel.run import Run
from weebill.kernel.spec import AgentSpec
from weebill.models.defaults import default_model, only_reads, prompts_for_tools
from weebill.models.quoter import ONLY_QUOTES, is_quoter
from weebill.models.tuned import manner_for, read_tuning
from weebill.papers import strategy as papers
from weebill.search.source import Source
from weebill.worlds.strategy import play
from weebill.worlds.world import World

_STEPS_FOR_A_CLAIM, _STEPS_IN_A_WORKSPACE, _STEPS_IN_A_WORLD = 5, 16, 30
# Each call is a step, and one request may want the same call for many items.
_STEPS_WITH_TOOLS = 20
# Two searches for the whole question, six hops with a second try each, a computation and the answer.
_STEPS_OF_HOPS = 16
# Only the environment can end a task, so no answer is ever asked for.
_IN_ANY_WORLD = {"reply_tokens": 128, "force_answer": False}


@dataclass(frozen=True)
class Strategy:
    solve: Callable[[Run, Any], object]
    """It is given the run and the source, if there is one."""
    defaults: Mapping[str, Any]
    play: Callable[[Run, World], object] | None = None
    """What it does in an environment. One that only answers questions has none, and no workspace either."""
    in_a_world: Mapping[str, Any] = field(default_factory=dict)
    """The defaults that differ there."""
    needs_source: bool = False
    uses_check: bool = False
    cites_itself: bool = False
    """It only answers questions from a source, in text that carries its own citations."""
    reading_window: int | None = None
    """A window that is enough when all it has is a source. A smaller one loads faster."""


def guided(run: Run, source: Source | None) -> None:
    """The default is whatever measures best for a small model at each kind of task."""
    # Each is imported when it is used, so that a command starts with only its own.
    if run.workspace:
        from weebill.workspace import strategy as editing

        editing.guided(run, source)
    elif source:
        from weebill.answer import strategy as answering

        answering.guided(run, source)
    else:
        from weebill.tools import strategy as calling

        calling.guided(run)


def _rag(run: Run, source: Source) -> None:
    from weebill.answer.strategy import rag

    rag(run, source)


def _research(run: Run, source: Source) -> None:
    from weebill.research.strategy import research

    research(run, source)


_HELD_TO_FORM = {"thoughts": "none", "constrain": True, "force_answer": True}
_SPARSE, _VOTING = {"thoughts": "sparse"}, {"samples": 21, "max_tokens": 16384}
_AT_LENGTH = {"max_steps": 10, "reply_tokens": 256, "max_tokens": 16384, "max_seconds": 1800}

STRATEGIES = {
    # Shown a list of valid commands, a small model follows the list instead of the task.
    "guided": Strategy(
        guided, _HELD_TO_FORM | {"early_stop": True}, play, {"reiterate": True}, reading_window=2048
    ),
    "rag": Strategy(_rag, _HELD_TO_FORM | {"max_steps": 2}, needs_source=True),
    "react": Strategy(papers.react, {}, play, _SPARSE),
    # Focused ReAct (Li, Xu and Chen 2024).
    "focused": Strategy(papers.react, {"reiterate": True, "early_stop": True}, play, _SPARSE),
    "act": Strategy(papers.react, {"thoughts": "none"}, play),
    "standard": Strategy(papers.from_memory, {"thoughts": "none", "max_steps": 1}),
    "cot": Strategy(papers.from_memory, {"max_steps": 1}),
    "cot-sc": Strategy(papers.self_consistency, _VOTING),
    "react-cot-sc": Strategy(papers.search_then_remember, _VOTING),
    "cot-sc-react": Strategy(papers.remember_then_search, _VOTING),
    "reflexion": Strategy(
        papers.reflexion,
        {"max_steps": 6, "attempts": 3},
        papers.reflexion_in_a_world,
        _SPARSE | {"early_stop": True},
        uses_check=True,
    ),
    "research": Strategy(
        _research, _AT_LENGTH | {"constrain": True, "early_stop": True}, needs_source=True, cites_itself=True
    ),
}


def find_strategy(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]


def resolve(spec: AgentSpec, environment: Environment | None = None) -> AgentSpec:
    """The strategy's defaults, then a tuned model's, then the user's options. It loads no model or index.

    `environment` is one of the spec's that has been made. Raises InputError for options that don't fit.
    """
    if spec.model is None:
        spec = spec.changed(model=default_model(**spec.chosen))
    manner, tuning = manner_for(spec, environment is not None), read_tuning(spec.model)
    strategy = find_strategy(manner.strategy)
    _check_fit(spec, manner.strategy, environment is not None)

    resolved = AgentSpec().changed(strategy=manner.strategy, **strategy.defaults)
    if environment is not None:
        steps = getattr(environment, "max_steps", _STEPS_IN_A_WORLD)
        resolved = resolved.changed(max_steps=steps, **_IN_ANY_WORLD, **strategy.in_a_world)
    elif spec.workspace is not None:
        resolved = resolved.changed(max_steps=_STEPS_IN_A_WORKSPACE)
    elif spec.has_tools and manner.strategy == "guided" and spec.task_type == "question":
        resolved = resolved.changed(max_steps=_STEPS_WITH_TOOLS)
    elif spec.task_type == "claim":
        resolved = resolved.changed(max_steps=min(resolved.max_steps, _STEPS_FOR_A_CLAIM))
    elif is_quoter(spec.model):
        resolved = resolved.changed(max_steps=_STEPS_OF_HOPS)
    if spec.output_type:
        resolved = resolved.changed(constrain=True)
    if tuning:
        resolved = resolved.changed(prompt_format=tuning.prompt_format)
    else:
        resolved = resolved.changed(**prompts_for_tools(**spec.chosen | {"model": spec.model}))
    resolved = resolved.with_stored(manner.settings).changed(instructions=manner.instructions)
    resolved = resolved.changed(**spec.chosen)
    return resolved.changed(**resolved.settings)


def _check_fit(spec: AgentSpec, name: str, in_a_world: bool) -> None:
    strategy, in_a_workspace = STRATEGIES[name], spec.workspace is not None
    is_plain = spec.task_type == "question" and not spec.output_type
    if is_quoter(spec.model) and not only_reads(**spec.chosen | {"strategy": name}):
        raise InputError(ONLY_QUOTES)
    if in_a_world and (spec.has_source or spec.has_tools):
        raise InputError("An environment brings its own actions: it takes no sources, tools or workspace.")
    if spec.check_command is not None and not in_a_workspace:
        raise InputError("A check command needs a workspace to run in.")
    if spec.allow and not spec.mcp:
        raise InputError("Only MCP tools are allowed by name, and there is no MCP server.")
    if in_a_world and not strategy.play:
        raise InputError(f"The {name} strategy answers questions: it can't act in an environment.")
    if (in_a_world or in_a_workspace) and not is_plain:
        raise InputError("A task in an environment or a workspace has no output_type and is no claim.")
    if in_a_workspace and not strategy.play:
        raise InputError(f"The {name} strategy answers questions: it can't work in a workspace.")
    if in_a_workspace and spec.user_strategy:
        raise InputError("A strategy of your own can't work in a workspace.")
    if strategy.needs_source and not spec.has_source:
        raise InputError(f"The {name} strategy needs documents, Wikipedia or the web.")
    if strategy.cites_itself and (spec.has_tools or not is_plain):
        raise InputError(f"The {name} strategy takes no tools, claims or output_type.")
