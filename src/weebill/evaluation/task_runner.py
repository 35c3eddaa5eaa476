"""From one item to one scored episode."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from weebill.agent import LONGEST_TASK, Agent
from weebill.evaluation import calls
from weebill.evaluation.diagnosis import diagnose
from weebill.evaluation.metrics import score
from weebill.evaluation.scorer import apply_scorer, load_scorer
from weebill.evaluation.tasks import Item, Kind
from weebill.evaluation.worlds import WorldRecipe
from weebill.kernel.episode import Episode, reward_of
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec
from weebill.models.locate import is_on_a_server
from weebill.strategies import STRATEGIES

Code = Path | Callable[..., Any]
"""A Python file, or a function itself."""


@dataclass
class TaskRunner:
    """Until it is loaded, it can be sent to another machine. From then on, threads may share it."""

    spec: AgentSpec
    """Resolved, and without its environment, which `world` makes."""
    model_name: str
    scorer: Code | None = None
    world: WorldRecipe | None = None
    brings_tools: bool = False
    """Each item has its own."""

    @property
    def kind(self) -> Kind:
        return "environment" if self.world else "calls" if self.brings_tools else self.spec.task_type

    @property
    def docs(self) -> list[Path]:
        return [Path(os.path.expanduser(each)) for each in self.spec.docs]  # noqa: PTH111 (pathlib raises on "~$x")

    @cached_property
    def scoring_function(self) -> Callable[..., Any] | None:
        return load_scorer(self.scorer) if isinstance(self.scorer, Path) else self.scorer

    def load(self, resources: ExitStack) -> Model:
        """Get ready to play. `resources` frees what was loaded."""
        environment = self.world.source() if self.world else None
        self._agent = resources.enter_context(Agent(**self.spec.chosen, environment=environment))
        if self._agent.documents:
            self._agent.documents.prepare()
        return self._agent.model

    def play(self, item: Item) -> Episode:
        check = partial(self._is_right, item) if item.answers else None
        try:
            with self._agent_for(item) as agent:
                episode = agent.run(item.question, item.history, check=check)
        except InputError as error:
            if self.world:  # An environment that breaks its protocol says nothing of the model.
                raise InputError(f"Task {item.id}: {error}") from error
            # An item that is too long would be refused again, but lost documents may come back.
            docs_lost = not all(map(os.path.exists, self.docs))
            episode = self.unplayed(item, "error" if docs_lost else "refused", str(error))
        episode.id, episode.model, episode.expected = item.id, self.model_name, list(item.answers)
        is_silent = episode.end == "time_limit" and not episode.usage.completion_tokens
        if is_silent and is_on_a_server(self.model_name):
            episode.end, episode.error = "error", "The model's server sent nothing within the time limit."
        return episode if episode.end == "error" else self.scored(item, episode)

    def unplayed(self, item: Item, end: str, error: str) -> Episode:
        """The record of an item that gave no episode."""
        return Episode(
            id=item.id,
            task=item.question[:LONGEST_TASK],
            strategy=self.spec.strategy_name,
            model=self.model_name,
            end=end,
            error=error,
            expected=list(item.answers),
        )

    def scored(self, item: Item, episode: Episode) -> Episode:
        """A judge's scores are kept, and all others are made afresh."""
        judged = {name: value for name, value in episode.scores.items() if name.endswith("judged")}
        try:
            episode.scores = self._scores(item, episode) | (judged if episode.verdicts else {})
        except OutageError as error:
            episode.answer, episode.end, episode.error = None, "error", str(error)
        else:
            episode.diagnosis = diagnose(self.kind, item, episode)
        return episode

    def _agent_for(self, item: Item) -> AbstractContextManager[Agent]:
        if not self.brings_tools:
            return nullcontext(self._agent)
        spec = self.spec.changed(
            model=self._agent.model,
            tools=calls.tools_of(item),
            instructions=" ".join(filter(None, (self.spec.instructions, item.fields["instructions"])))
            or None,
            strategy=calls.first_reply if self.spec.strategy == "guided" else None,
        )
        return Agent(**spec.chosen)

    def _is_right(self, item: Item, episode: Episode) -> bool:
        scores = score(self.kind, item, episode)
        return scores.get("accuracy", scores.get("em")) == 1

    def _scores(self, item: Item, episode: Episode) -> dict[str, float]:
        scores = dict(score(self.kind, item, episode))
        if self.world and STRATEGIES[self.spec.strategy_name].uses_check:
            scores["first_success"] = float(reward_of(episode, attempt=1) == 1)
        elif STRATEGIES[self.spec.strategy_name].uses_check:
            first = episode.model_copy(update={"answer": (episode.attempts or [episode.answer])[0]})
            firsts = score(self.kind, item, first)
            scores |= {f"first_{name}": firsts[name] for name in ("em", "f1", "accuracy") if name in firsts}
        if self.scoring_function:
            scores |= apply_scorer(
                self.scoring_function, episode.model_copy(update={"scores": dict(scores)}), item
            )
        return scores
