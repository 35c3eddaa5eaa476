"""What `rag` and `guided` share: code takes the first steps, and the model takes over from there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from weebill.answer.search_tools import SEARCH
from weebill.kernel.answering import AnswerPolicy, AnswerSheet, ReadingSheet
from weebill.kernel.episode import Action, Step
from weebill.kernel.instructions import describe_functions, describe_steps
from weebill.kernel.job import Job
from weebill.kernel.loop import Policy
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.render import Transcript
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, Toolset, ToolSpec
from weebill.tools.console import Console, ConsolePolicy


@dataclass(frozen=True)
class SearchFirst:
    """Takes the actions that `opening` gives for the steps so far. From its first None, the model acts."""

    opening: Callable[[list[Step]], Action | None]
    model: Policy

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        action = self._planned(run)
        return Step(action=action) if action else self.model.choose(run, valid)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        action = self._planned(run)
        return (
            Step(kind="answer", action=action)
            if action and action.tool == FINISH
            else self.model.conclude(run, finish)
        )

    def _planned(self, run: Run) -> Action | None:
        return None if any(step.reply is not None for step in run.steps) else self.opening(run.steps)


def fitting_policy(job: Job, environment: Toolset) -> Policy:
    """The layout in which a small model does this job best, unless the settings ask for the paper's."""
    settings, task_type, tools = job.run.settings, job.task_type, environment.tools
    # A console session is one long turn, which some servers can't continue.
    wants_turns = not getattr(job.model, "follows_prefill", True) if job.tools else settings.list_actions
    if settings.thoughts != "none" or wants_turns:
        steps = job.transcript(Transcript, f"{task_type.goal} {describe_steps(tools, settings.thoughts)}")
        return ModelPolicy(job.model, steps, tools)
    if job.tools:
        return ConsolePolicy(job.model, job.transcript(Console, describe_functions(tools)), tools)
    if job.source is None:
        return AnswerPolicy(job.model, job.transcript(AnswerSheet, task_type.goal), tools)
    sheet = job.transcript(ReadingSheet, task_type.reading_goal)
    examples = () if job.finish.output_type else tuple(sheet.reading(*each) for each in task_type.readings)
    return AnswerPolicy(job.model, replace(sheet, examples=examples, reiterate=True), tools)


def search(query: str) -> Action:
    return Action(tool=SEARCH.name, arguments={"query": query})
