"""What `improve` tunes when no language model writes the answers: the quoter's planner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from weebill.answer.hops.policy import OWN_PLANNER
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode
from weebill.models.quoter import QUOTER, taught_part
from weebill.models.tuned import PLANNER, TUNING_FILE, Tuning, read_tuning
from weebill.training.dataset import Dataset
from weebill.training.export import copy_quoter, write_description
from weebill.training.tuning import Plan, tune

# The planner has learnt thousands of plans, which a few dozen must not overwrite.
_LEARNING_RATE = 3e-4


def planner_of(quoter: str) -> str:
    """The adapter to carry on from."""
    own = taught_part(quoter, OWN_PLANNER)
    return str(own / "adapter") if own else PLANNER


def is_planned(episode: Episode) -> bool:
    """Whether the plan led to the answer. One that the first search found says nothing for the plan."""
    hops = [each for each in episode.steps if each.reply is not None]
    found = (hops[-1].observation or "").partition("\n")[0] if hops else ""
    return bool(episode.value and contains(found, episode.value))


def tune_planner(datasets: Sequence[Dataset], plan: Plan, folder: Path) -> Tuning:
    """The folder becomes a quoter like the plan's model, with a planner of its own."""
    copy_quoter(plan.model, folder, without=(OWN_PLANNER, TUNING_FILE, "README.md"))
    own = replace(plan, model=planner_of(plan.model), learning_rate=plan.learning_rate or _LEARNING_RATE)
    tuning = tune(datasets, own, folder / OWN_PLANNER).model_copy(update={"base": QUOTER})
    if not read_tuning(folder):
        write_description(tuning, folder)
    return tuning
