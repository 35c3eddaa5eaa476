"""Play a held-out task with stand-ins for the tools, and say whether it went as it should."""

import re

from pydantic import BaseModel

from weebill.agent import Agent
from weebill.kernel.episode import Action, Episode
from weebill.kernel.errors import OutageError
from weebill.kernel.toolset import FINISH
from weebill.tools.ledger import brief_call
from weebill.training.teaching.tools.tasks import MISSING, SMALL_TALK, UNCOVERED, Task


class Played(BaseModel):
    reply: str
    is_right: bool
    has_wrong_effect: bool


def played(agent: Agent, task: Task) -> Played:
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
