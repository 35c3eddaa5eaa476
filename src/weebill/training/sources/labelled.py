"""Demonstrations from questions with answers, made by driving the real search tools."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from weebill.agent import Agent
from weebill.answer.search_tools import search
from weebill.evaluation.diagnosis import is_quotable
from weebill.evaluation.metrics import contains, page_recall
from weebill.evaluation.tasks import Item, Kind, load_tasks
from weebill.kernel.episode import Episode, in_context
from weebill.kernel.errors import InputError
from weebill.kernel.finish import finish_with
from weebill.kernel.task_types import CLAIM
from weebill.search.index import DocumentIndex
from weebill.search.names import without_qualifier
from weebill.search.question import Question
from weebill.search.source import Source
from weebill.search.statements import statements_of
from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Demonstrator, Move
from weebill.training.sources.options import DataOptions, manner_of

_READERS, _SEARCHERS, _REMEMBERERS = ("guided", "rag"), ("act", "react", "focused"), ("standard", "cot")


def read(tasks: str | Path, options: DataOptions) -> Course:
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
            **{**options.agent, "examples": False},
        ) as agent,
    ):
        manner = manner_of(agent.spec)
        course = Course(task_set.name, task_set.name, manner)
        for item in task_set.items[: options.limit]:
            if not item.answers:
                course.left_out["tasks without an answer"] += 1
                continue
            model.show(_moves(item, strategy, agent.spec.thoughts != "none", index))
            episode = agent.run(item.question)
            episode.id = item.id
            if episode.answer is not None and (
                strategy in _REMEMBERERS or _was_observed(kind, item, episode)
            ):
                course.add(episode)
            else:
                course.left_out["tasks whose answer was not observed"] += 1
    return course


def _moves(item: Item, strategy: str, thinks: bool, source: Source | None) -> Iterator[Move]:
    finish = finish_with(item.answers[0])
    if source is None or (strategy not in _SEARCHERS and not thinks):
        yield None, finish
        return
    titles = _pages(item, source)
    facts = [_fact(item, title, source) for title in titles]
    if strategy in _SEARCHERS:
        for title, learnt in zip(titles, ["", *facts], strict=False):
            yield f"{learnt} I need to read about {title}.".strip() if thinks else None, search(title)
        facts = facts[-1:]
    yield " ".join([*facts, f"So the answer is {item.answers[0]}."]) if thinks else None, finish


def _pages(item: Item, source: Source) -> list[str]:
    """The supporting pages, those that the question names first. Without any, the best hit."""
    titles = [each for each in item.supporting_titles if source.page(each, 1)]
    titles = titles or [hit.title for hit in source.search(item.question, 1)]
    return sorted(titles, key=lambda title: not contains(item.question, without_qualifier(title)))


def _fact(item: Item, title: str, source: Source) -> str:
    """The sentence of a page that holds the answer or the next page's name, and most of the question."""
    question = Question.weigh(item.question, source)
    wanted = [*item.answers, *(without_qualifier(each) for each in item.supporting_titles if each != title)]
    sentences = [each for passage in source.page(title, 1) for each in statements_of(passage)]
    return max(
        sentences,
        key=lambda each: any(contains(each.text, text) for text in wanted) + question.covered_by(each.terms),
    ).text


def _was_observed(kind: Kind, item: Item, episode: Episode) -> bool:
    """Otherwise the model would learn to make answers up."""
    shown = [in_context(each) for step in episode.steps for each in step.evidence]
    if is_quotable(kind, item.answers[0]):
        return any(contains(text, item.answers[0]) for text in shown)
    if item.answers[0] == CLAIM.unknown or not item.supporting_titles:
        return bool(shown)
    return page_recall(item, episode) > 0 if kind == "claim" else page_recall(item, episode) == 1
