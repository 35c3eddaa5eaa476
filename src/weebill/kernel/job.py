"""What a strategy is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from weebill.answer.follow_ups import with_context
from weebill.answer.task_types import TaskType
from weebill.kernel.combined import Combined
from weebill.kernel.episode import Action, Episode
from weebill.kernel.finish import NOT_FOUND, Finish, finish_with
from weebill.kernel.instructions import describe_answer
from weebill.kernel.loop import Policy
from weebill.kernel.model import Model
from weebill.kernel.render import Transcript, Turn
from weebill.kernel.run import Run
from weebill.kernel.settings import Settings
from weebill.kernel.steering import Steer, Steered
from weebill.kernel.toolset import Toolset
from weebill.search.reranking import Rate
from weebill.search.source import Source
from weebill.worlds.world import World

Layout = TypeVar("Layout", bound=Transcript)


@dataclass(frozen=True)
class Job:
    """One task, with all that may be used to solve it."""

    run: Run
    model: Model
    finish: Finish
    task_type: TaskType
    source: Source | None = None
    tools: Toolset | None = None
    instructions: str | None = None
    history: Sequence[Turn] = ()
    check: Callable[[Episode], bool] | None = None
    """Says whether the episode's answer is right."""
    workspace: Toolset | None = None
    """It brings its own `finish`."""
    world: World | None = None
    rate: Rate | None = None
    """The reranker, if it is to be used."""
    steer: Steer | None = None

    def steered(self, policy: Policy) -> Policy:
        """The policy under the user's own strategy, if there is one."""
        return Steered(self.steer, self.model, policy) if self.steer else policy

    def environment(self, search: Toolset | None) -> Toolset:
        """The strategy's way of searching the source, the user's tools, and `finish`."""
        parts = (search, self.tools, self.workspace or self.finish)
        return Combined(*(part for part in parts if part is not None))

    def transcript(self, layout: type[Layout], instructions: str) -> Layout:
        """A prompt layout with the strategy's instructions, then the user's."""
        parts = (instructions, describe_answer(self.finish.spec), self.instructions)
        return layout(
            "\n".join(filter(None, parts)),
            history=self.history,
            briefing=self.run.episode.briefing,
            task_label=self.task_type.label,
            reiterate=self.run.settings.reiterate,
        )

    @property
    def giving_up(self) -> Action:
        """How code ends a task for which nothing was found."""
        return finish_with(NOT_FOUND if self.finish.output_type else self.task_type.unknown)

    @property
    def query(self) -> str:
        """The task as a search."""
        return with_context(self.run.episode.task, self.history)


@dataclass(frozen=True)
class Strategy:
    """`solve` adds the steps to the job's episode and sets its `answer` and `end`."""

    name: str
    settings: Settings
    solve: Callable[[Job], object]
    needs_source: bool = False
    uses_check: bool = False
    in_a_world: Mapping[str, Any] | None = None
    """The settings that differ in an environment. None if it can't act in one."""
    cites_itself: bool = False
    """It only answers questions from a source, in text that carries its own citations."""
    reading_window: int | None = None
    """A window that is enough when all it has is a source. A smaller one loads faster."""

    def defaults(self, task_type: TaskType, structured: bool) -> Settings:
        """The settings for a kind of task. A structured answer is enforced by grammar."""
        max_steps = min(self.settings.max_steps, task_type.most_steps or self.settings.max_steps)
        return self.settings.changed(max_steps=max_steps, constrain=structured or None)
