"""From one item to one scored episode."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from weebill.agent import LONGEST_TASK, Agent
from weebill.evaluation.diagnosis import diagnose
from weebill.evaluation.metrics import score
from weebill.evaluation.scorer import apply_scorer, load_scorer
from weebill.evaluation.tasks import Item, Kind
from weebill.evaluation.worlds import WorldRecipe
from weebill.kernel.episode import Episode, reward_of
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.model import Model
from weebill.models import load_model
from weebill.models.locate import is_on_a_server
from weebill.search.index import DocumentIndex
from weebill.search.opening import embed_ahead
from weebill.strategies import find_strategy
from weebill.tools.tool_file import load_tools

Code = Path | Callable[..., Any]
"""A Python file, or a function itself."""


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build a `Player`, here or on another machine."""

    kind: Kind
    strategy: str
    model: str | Model
    model_name: str
    revision: str | None = None
    context_size: int | None = None
    jobs: int = 1
    docs: tuple[Path, ...] = ()
    tools: tuple[Code, ...] = ()
    scorer: Code | None = None
    own_strategy: Code | None = None
    world: WorldRecipe | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for `Agent`."""


class Player:
    """Reads the user's code when it is made, and the model and index in `load`. Threads may share it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.tools: list[Callable[..., Any]] = []
        for each in recipe.tools:
            self.tools += load_tools(each) if isinstance(each, Path) else [each]
        self._environment = recipe.world.source() if recipe.world else None
        self._scorer = load_scorer(recipe.scorer) if isinstance(recipe.scorer, Path) else recipe.scorer

    def load(self, resources: ExitStack) -> Model:
        """Get ready to play. `resources` frees what was loaded."""
        recipe, model = self.recipe, self.recipe.model
        if isinstance(model, str):
            model = load_model(
                model, revision=recipe.revision, context_size=recipe.context_size, jobs=recipe.jobs
            )
            resources.callback(model.close)
        self._agent = resources.enter_context(self.agent(model))
        if recipe.docs:
            with DocumentIndex.open(recipe.docs) as index:
                embed_ahead(index, self._agent.settings.embed)
        return model

    def agent(self, model: Model) -> Agent:
        recipe = self.recipe
        return Agent(
            model,
            tools=self.tools,
            docs=recipe.docs,
            strategy=recipe.own_strategy or recipe.strategy,
            environment=self._environment,
            task_type="claim" if recipe.kind == "claim" else "question",
            **recipe.options,
        )

    def play(self, item: Item) -> Episode:
        check = partial(self._is_right, item) if item.answers else None
        try:
            episode = self._agent.run(item.question, item.history, check=check)
        except InputError as error:
            if self.recipe.world:  # An environment that breaks its protocol says nothing of the model.
                raise InputError(f"Task {item.id}: {error}") from error
            # An item that is too long would be refused again, but lost documents may come back.
            docs_lost = not all(map(os.path.exists, self.recipe.docs))
            episode = unplayed(item, self.recipe, "error" if docs_lost else "refused", str(error))
        episode.id, episode.model, episode.expected = item.id, self.recipe.model_name, list(item.answers)
        is_silent = episode.end == "time_limit" and not episode.usage.completion_tokens
        if is_silent and is_on_a_server(self.recipe.model_name):
            episode.end, episode.error = "error", "The model's server sent nothing within the time limit."
        return episode if episode.end == "error" else self.scored(item, episode)

    def scored(self, item: Item, episode: Episode) -> Episode:
        """A judge's scores are kept, and all others are made afresh."""
        judged = {name: value for name, value in episode.scores.items() if name.endswith("judged")}
        try:
            episode.scores = self._scores(item, episode) | (judged if episode.verdicts else {})
        except OutageError as error:
            episode.answer, episode.end, episode.error = None, "error", str(error)
        else:
            episode.diagnosis = diagnose(self.recipe.kind, item, episode)
        return episode

    def _is_right(self, item: Item, episode: Episode) -> bool:
        scores = score(self.recipe.kind, item, episode)
        return scores.get("accuracy", scores.get("em")) == 1

    def _scores(self, item: Item, episode: Episode) -> dict[str, float]:
        scores = dict(score(self.recipe.kind, item, episode))
        if self.recipe.world and find_strategy(self.recipe.strategy).uses_check:
            scores["first_success"] = float(reward_of(episode, attempt=1) == 1)
        elif find_strategy(self.recipe.strategy).uses_check:
            first = episode.model_copy(update={"answer": (episode.attempts or [episode.answer])[0]})
            firsts = score(self.recipe.kind, item, first)
            scores |= {f"first_{name}": firsts[name] for name in ("em", "f1", "accuracy") if name in firsts}
        if self._scorer:
            scores |= apply_scorer(self._scorer, episode.model_copy(update={"scores": dict(scores)}), item)
        return scores


def unplayed(item: Item, recipe: Recipe, end: str, error: str) -> Episode:
    """The record of an item that gave no episode."""
    return Episode(
        id=item.id,
        task=item.question[:LONGEST_TASK],
        strategy=recipe.strategy,
        model=recipe.model_name,
        end=end,
        error=error,
        expected=list(item.answers),
    )
