"""Demonstrations from questions with answers, made by driving the real search tools."""

from contextlib import nullcontext
from pathlib import Path

from weebill.agent import Agent
from weebill.evaluation.diagnosis import is_quotable
from weebill.evaluation.metrics import page_recall
from weebill.evaluation.tasks import Item, Kind, load_tasks
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode, in_context
from weebill.kernel.errors import InputError
from weebill.kernel.task_types import CLAIM
from weebill.papers.demos import Labelled, demonstration
from weebill.search.index import DocumentIndex
from weebill.training.dataset import Dataset
from weebill.training.sources.demonstrator import Demonstrator
from weebill.training.sources.options import DataOptions, manner_of

_READERS, _SEARCHERS, _REMEMBERERS = ("guided", "rag"), ("act", "react", "focused"), ("standard", "cot")


def read(tasks: str | Path, options: DataOptions) -> Dataset:
    """A benchmark's train split, or the user's own file."""
    strategy, known = options.strategy or "guided", (*_READERS, *_SEARCHERS, *_REMEMBERERS)
    if strategy not in known:
        raise InputError(f"Labels give demonstrations of {', '.join(known)}. For {strategy}, train on a run.")
    own = load_tasks(tasks) if isinstance(tasks, Path) else None
    if not options.docs and strategy != "standard":
        raise InputError(f"To learn from {tasks}, name the documents that its answers are in, with --docs.")
    task_set = own or load_tasks(tasks, options.data, split="train")
    model, kind = Demonstrator(), task_set.kind
    with (
        DocumentIndex.open(options.docs) if options.docs else nullcontext() as index,
        Agent(
            model,
            docs=None if strategy in _REMEMBERERS else options.docs,
            strategy=strategy,
            task_type="claim" if kind == "claim" else "question",
            **{**options.agent, "examples": False, "min_confidence": 0},
        ) as agent,
    ):
        manner = manner_of(agent.spec)
        dataset, thinks = Dataset(task_set.name, task_set.name, manner), agent.spec.thoughts != "none"
        for item in task_set.items[: options.limit]:
            if not item.answers:
                dataset.left_out["tasks without an answer"] += 1
                continue
            labelled = Labelled(item.question, item.answers, item.supporting_titles)
            model.show(demonstration(labelled, strategy in _SEARCHERS, thinks, index))
            episode = agent.run(item.question)
            episode.id = item.id
            if episode.answer is not None and (
                strategy in _REMEMBERERS or _was_observed(kind, item, episode)
            ):
                dataset.add(episode)
            else:
                dataset.left_out["tasks whose answer was not observed"] += 1
    return dataset


def _was_observed(kind: Kind, item: Item, episode: Episode) -> bool:
    """Otherwise the model would learn to make answers up."""
    shown = [in_context(each) for step in episode.steps for each in step.evidence]
    if is_quotable(kind, item.answers[0]):
        return any(contains(text, item.answers[0]) for text in shown)
    if item.answers[0] == CLAIM.unknown or not item.supporting_titles:
        return bool(shown)
    return page_recall(item, episode) > 0 if kind == "claim" else page_recall(item, episode) == 1
