"""A run folder's episodes, whichever model played them."""

from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from weebill.evaluation.marks import Marks, read_marks
from weebill.evaluation.run_folder import SETTINGS_FILE, StoredRun, load_run
from weebill.evaluation.summary import right_or_wrong
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode, Step
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.kernel.toolset import FINISH
from weebill.models.quoter import is_quoter
from weebill.training.dataset import Dataset
from weebill.training.sources.options import manner_of
from weebill.training.sources.quoted import as_written

INEXACT = (
    "episodes that are right but no exact match, which a --scorer can reward by returning "
    'episode.scores["right"]'
)


class _World(BaseModel):
    compact: bool = False
    ids_of: str | None = None


class _Played(BaseModel):
    """What training needs of run.json."""

    tasks: str
    kind: str
    strategy: str
    settings: dict[str, Any]
    instructions: str | None = None
    environment: _World | None = None


def reward_name(metrics: Collection[str]) -> str | None:
    """The metric that says best how good an episode is."""
    return next(
        (name for name in ("reward", "accuracy", "judged") if name in metrics), right_or_wrong(metrics)
    )


def reward_in(episode: Episode) -> float | None:
    name = reward_name(episode.scores)
    return None if name is None else episode.scores[name]


def is_inexact(episode: Episode) -> bool:
    """A sentence around the label, as an agent with tools gives, is right and still earns no reward."""
    scores = episode.scores
    return reward_name(scores) == "em" and not scores["em"] and scores.get("right") == 1


def is_answered(episode: Episode) -> bool:
    """Whether there is an answer, and no source speaks against it."""
    return episode.answer is not None and episode.supported is not False


def dataset_for(run: StoredRun) -> Dataset:
    """An empty dataset in the run's manner."""
    try:
        stored = _Played.model_validate(run.settings)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{run.folder / SETTINGS_FILE} is damaged at {place}. {first['msg']}.") from None
    try:
        spec = AgentSpec().changed(
            strategy=stored.strategy, instructions=stored.instructions, prompt_format=1
        )
        spec = spec.with_stored(stored.settings)
    except InputError as error:
        raise InputError(f"{run.folder / SETTINGS_FILE} is damaged at settings. {error}") from None
    world = stored.environment or _World()
    manner = manner_of(spec, stored.kind == "environment", world.compact)
    return Dataset(run.folder.name, world.ids_of or stored.tasks, manner)


def read_run(folder: Path, keep_all: bool, limit: int | None) -> Dataset:
    """The episodes that went well. A reviewer's mark counts for more than a score."""
    run, marks = load_run(folder), read_marks(folder)
    dataset = dataset_for(run)
    spec = AgentSpec().with_stored(dataset.manner.settings)
    for episode in islice(run.episodes, limit):
        mark = marks.get(episode.id)
        if cause := _why_left_out(episode, mark, keep_all):
            dataset.left_out[cause] += 1
        else:
            written = as_written(episode, spec) if is_quoter(episode.model) else episode
            add_marked(dataset, written, mark or Marks())
    return dataset


def add_marked(dataset: Dataset, episode: Episode, mark: Marks, swapped: Mapping[int, str] = {}) -> None:
    """If a correction fits no step, the way to the answer is still learnt, but not the answer."""
    bad = {index for index, verdict in mark.steps.items() if verdict == "bad"}
    corrected = _corrected(episode, mark.answer) if mark.answer else {}
    if mark.answer:
        bad |= {index for index, step in enumerate(episode.steps) if _gives_the_answer(step)}
    dataset.add(episode, skipped=bad - set(corrected), swapped={**swapped, **corrected})


def _why_left_out(episode: Episode, mark: Marks | None, keep_all: bool) -> str | None:
    if episode.end == "error":
        return "episodes that met an outage"
    if mark and (mark.answer or mark.verdict):
        return "episodes marked bad" if mark.verdict == "bad" and not mark.answer else None
    reward = reward_in(episode)
    went_well = is_answered(episode) if reward is None else reward >= 1
    if went_well or keep_all:
        return None
    return INEXACT if is_inexact(episode) else "episodes that failed"


def _gives_the_answer(step: Step) -> bool:
    return step.kind in ("draft", "check") or (step.action is not None and step.action.tool == FINISH)


def _corrected(episode: Episode, answer: str) -> dict[int, str]:
    """The last reply with the right answer in the place of the model's."""
    step = episode.steps[-1] if episode.steps else None
    if not step or not step.reply or not step.action or step.action.tool != FINISH:
        return {}
    before, wrong, after = (step.tidied or step.reply).rpartition(str(step.action.arguments["answer"]))
    # A thought must not argue for the wrong answer.
    if not wrong or (contains(step.thought or "", wrong) and not contains(answer, wrong)):
        return {}
    return {len(episode.steps) - 1: f"{before}{answer}{after}".strip()}
