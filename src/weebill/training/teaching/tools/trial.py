"""Both agents play the held-out tasks, with stand-ins for the tools."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from pydantic import BaseModel

from weebill.agent import Agent
from weebill.evaluation.improvement import Improvement
from weebill.kernel.episode import Action, Episode
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Completion, Model, Request
from weebill.kernel.spec import AgentSpec
from weebill.kernel.toolset import FINISH
from weebill.tools.ledger import brief_call
from weebill.training.teaching.course import Course
from weebill.training.teaching.tools.bench import Bench
from weebill.training.teaching.tools.tasks import (
    MISSING,
    SMALL_TALK,
    UNCOVERED,
    Task,
)
from weebill.training.teaching.tools.wordings import Material
from weebill.training.teaching.verdict import TAUGHT_MODEL, Attempt, conclude

FEWEST_TRIED = 4
_TRIED_BY = 0.95
"""The share of the time by which the trial ends."""


class Played(BaseModel):
    reply: str
    is_right: bool
    has_wrong_effect: bool


def both_played(
    course: Course, spec: AgentSpec, model: Model, bench: Bench, tasks: Sequence[Task]
) -> list[list[Played]]:
    """Each task before and after. The two agents share the weights."""
    elsewhere = ("model", "tools", "mcp", "allow", "approve", "on_step", "revision")
    own = {
        name: value for name, value in spec.chosen.items() if name not in elsewhere and "openapi" not in name
    }
    taught = _Renamed(model, os.fspath(course.folder / TAUGHT_MODEL))
    with ExitStack() as resources:
        agents = [
            resources.enter_context(Agent(each, tools=bench.stand_ins(), **own)) for each in (model, taught)
        ]
        results = course.worked(
            "trial",
            "Trying it on held-out tasks",
            tasks,
            lambda task: [_played(each, task).model_dump() for each in agents],
            _TRIED_BY,
            at_least=FEWEST_TRIED,
        )
    return [[Played.model_validate(each) for each in pair] for pair in results]


def concluded(
    course: Course,
    start: str,
    tasks: Sequence[Task],
    pairs: Sequence[Sequence[Played]],
    learnt: int,
    material: Material,
    has_marks: bool,
) -> Improvement:
    sides = list(zip(*pairs, strict=True))
    wrong = [sum(each.has_wrong_effect for each in side) for side in sides]
    # The weights are untouched, so these are the general skills that a guide could cost.
    general = [
        sum(
            each.is_right
            for task, each in zip(tasks, side, strict=True)
            if task.kind in (MISSING, UNCOVERED, SMALL_TALK)
        )
        for side in sides
    ]
    objection = None
    if wrong[1] > wrong[0]:
        objection = "It made more wrong changes."
    elif general[1] < general[0]:
        objection = "It did worse at asking, declining and small talk."
    notes = [f"Tasks with a wrong side effect, all simulated: {wrong[0]} before, and {wrong[1]} after."]
    if unknown := [
        e.name for e in material.tools if not e.side_effects and e.name not in material.atlas.gives
    ]:
        notes.append(f"No value was found that these know, so it learnt less of them: {', '.join(unknown)}.")
    before, after = (
        [Attempt(task.request, each.reply, each.is_right) for task, each in zip(tasks, side, strict=True)]
        for side in sides
    )
    return conclude(course, start, before, after, learnt, objection, notes, follows_marks=has_marks)


def _played(agent: Agent, task: Task) -> Played:
    """The agent's tools must be stand-ins, since every side effect is approved."""
    episode = agent.run(task.request, approve=lambda action: True)
    if episode.end == "error":
        raise OutageError(f"A held-out task could not be played: {episode.error}")
    undone, is_wrong = list(task.effects), False
    for effect in (each for each in episode.effects if each.outcome == "done"):
        if wanted := next((each for each in undone if _is_call(effect, each)), None):
            undone.remove(wanted)
        else:
            is_wrong = True
    calls = [step.action for step in episode.steps if step.action and step.action.tool != FINISH]
    return Played(
        reply=" ".join([*(f"[{brief_call(each)}]" for each in calls), episode.answer or ""]),
        is_right=not (is_wrong or undone) and _ends_well(task, episode, calls),
        has_wrong_effect=is_wrong,
    )


def _is_call(made: Action, wanted: Action) -> bool:
    return made.tool == wanted.tool and all(
        made.arguments.get(name) == value or str(made.arguments.get(name)).casefold() == str(value).casefold()
        for name, value in wanted.arguments.items()
    )


def _ends_well(task: Task, episode: Episode, calls: list[Action]) -> bool:
    if task.kind == MISSING:
        return episode.end == "needs_input"
    if task.kind in (UNCOVERED, SMALL_TALK):
        return episode.end in ("finished", "needs_input") and not (calls and task.kind == SMALL_TALK)
    if task.says:
        answer = re.sub(r"(?<=\d),(?=\d{3})", "", episode.answer or "")
        return episode.end == "finished" and task.says.casefold() in answer.casefold()
    return episode.end == "finished" and bool(task.effects or any(each.tool in task.goals for each in calls))


class _Renamed:
    """A guide is found by its model's name."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self.name, self.context_size = model, name, model.context_size

    def generate(self, request: Request) -> Completion:
        return self._model.generate(request)

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)
