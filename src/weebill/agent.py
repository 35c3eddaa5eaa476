"""The public Agent: a model, a strategy, and the tools and documents that they may use."""

import inspect
import logging
import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel

from weebill.core.episode import Action, Episode, Step
from weebill.core.errors import InputError, OutageError
from weebill.core.model import Model
from weebill.core.run import Run
from weebill.core.settings import Thoughts
from weebill.environments.finish import Finish
from weebill.environments.python_tools import PythonTools
from weebill.environments.tools import as_tool, check_names
from weebill.models import EmbeddedModel, load_model
from weebill.prompting.history import History, read_history
from weebill.retrieval.grounding import cite_answer
from weebill.retrieval.index import DocumentIndex
from weebill.retrieval.refresh import IndexReport
from weebill.strategies import find_strategy
from weebill.strategies.job import Job
from weebill.strategies.task_types import find_task_type

LONGEST_TASK = 100_000
_READING_CONTEXT_SIZE = 2048

StrPath: TypeAlias = str | os.PathLike[str]

log = logging.getLogger("weebill")


class Agent:
    """Solves tasks with tools, documents or both. `run` may be called from several threads.

    Args:
        model: What `--model` takes, or a `Model`, which is then left for its owner to close.
        tools: Functions, plain or made with `@tool`.
        docs: A file or folder, or several. They are indexed, and the index is refreshed for each task.
        strategy: The name of a strategy.
        task_type: A claim is answered with SUPPORTS, REFUTES or NOT ENOUGH INFO.
        instructions: Added to the strategy's own.
        output_type: The answer must be valid for this Pydantic model. The instance is `episode.output`.
        on_step: Called with each step, once it has its observation.
        approve: Called with each action that has side effects. Without it, those are refused.
        revision: The hub commit of `model`.
        context_size: The window of `model`, in tokens.

    The other arguments are limits and switches. None leaves one as the strategy has it.
    """

    def __init__(
        self,
        model: StrPath | Model | None = None,
        *,
        tools: Iterable[Callable[..., Any]] | None = None,
        docs: StrPath | Iterable[StrPath] | None = None,
        strategy: str = "guided",
        task_type: Literal["question", "claim"] = "question",
        instructions: str | None = None,
        output_type: type[BaseModel] | None = None,
        on_step: Callable[[Step], object] | None = None,
        approve: Callable[[Action], bool] | None = None,
        revision: str | None = None,
        context_size: int | None = None,
        max_steps: int | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        reply_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        samples: int | None = None,
        attempts: int | None = None,
        thoughts: Thoughts | None = None,
        reiterate: bool | None = None,
        early_stop: bool | None = None,
        list_actions: bool | None = None,
        constrain: bool | None = None,
        force_answer: bool | None = None,
    ) -> None:
        self._strategy = find_strategy(strategy)
        self._task_type = find_task_type(task_type)
        self.settings = self._strategy.defaults(self._task_type, output_type is not None).changed(
            max_steps=max_steps,
            max_tokens=max_tokens,
            max_seconds=max_seconds,
            reply_tokens=reply_tokens,
            temperature=temperature,
            seed=seed,
            samples=samples,
            attempts=attempts,
            thoughts=thoughts,
            reiterate=reiterate,
            early_stop=early_stop,
            list_actions=list_actions,
            constrain=constrain,
            force_answer=force_answer,
        )
        self._tools = [as_tool(each) for each in ([tools] if callable(tools) else tools or ())]
        check_names(self._tools)
        self._finish = Finish(output_type, self._task_type.answers)
        _check_callback("on_step", on_step)
        _check_callback("approve", approve)
        if not isinstance(instructions, str | None):
            raise InputError(f"instructions must be text, not {type(instructions).__name__}.")
        self._instructions, self._on_step, self._approve = instructions, on_step, approve

        paths = document_paths(docs)
        if self._strategy.needs_source and not paths:
            raise InputError(f"The {strategy} strategy needs documents.")
        self._index = DocumentIndex.open(paths, log.info) if paths else None
        self._reported: set[str] = set()
        if self._index:
            self._report_skipped(self._index.report)
            if not self._index.report.passages:
                log.warning("There is no readable text in %s.", ", ".join(paths))

        # The model comes last: it is slow to load, and everything above may be refused.
        self._own_model: EmbeddedModel | None = None
        if model is None or isinstance(model, str | os.PathLike):
            # Setting memory aside is a good part of the loading time, and a few sentences need little.
            if context_size is None and strategy == "guided" and paths and not self._tools:
                context_size = _READING_CONTEXT_SIZE
            model = self._own_model = load_model(model, revision=revision, context_size=context_size)
        elif not isinstance(model, Model):
            raise InputError(f"model must be a name, a path or a weebill.Model, not {type(model).__name__}.")
        self._model: Model = model
        self._closed = False

    def run(
        self, task: str, history: History | None = None, *, check: Callable[[Episode], bool] | None = None
    ) -> Episode:
        """Solve one task.

        `history` is the conversation so far: episodes, (question, answer) pairs or chat messages.
        `check` tells `reflexion` whether an attempt succeeded.
        A broken model or source gives an episode whose `end` is `error`, not an exception.
        """
        if self._closed:
            raise InputError("This agent has been closed.")
        episode = Episode(task=checked_task(task), strategy=self._strategy.name, model=self._model.name)
        run = Run(episode, self.settings, self._on_step)
        tools = (
            PythonTools(self._tools, self._approve, run.seconds_left, self._strategy.repeats_side_effects)
            if self._tools
            else None
        )
        job = Job(
            run,
            self._model,
            self._finish,
            self._task_type,
            self._index,
            tools,
            self._instructions,
            read_history(history),
            check,
        )
        try:
            if self._index:
                self._report_skipped(self._index.refresh())
            self._strategy.solve(job)
            if self._index:
                called = {step.action.tool for step in episode.steps if step.action and not step.error}
                used_tools = any(each.spec.name in called for each in self._tools)
                structured = self._finish.output_type is not None
                cite_answer(episode, job.query, self._index, structured=structured, used_tools=used_tools)
        except OutageError as error:
            episode.answer, episode.end, episode.error = None, "error", str(error)
        if episode.answer is not None and self._finish.output_type:
            episode.output = self._finish.output_type.model_validate_json(episode.answer)
        run.close()
        return episode

    def close(self) -> None:
        """Free the index, and the model if this agent loaded it."""
        self._closed = True
        for owned in (self._index, self._own_model):
            if owned:
                owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _report_skipped(self, report: IndexReport) -> None:
        for skipped in report.skipped:
            if skipped.source not in self._reported:
                self._reported.add(skipped.source)
                log.warning("Skipped %s: %s", skipped.source, skipped.reason)


def _check_callback(name: str, callback: object) -> None:
    if callback is not None and (not callable(callback) or inspect.iscoroutinefunction(callback)):
        raise InputError(f"{name} must be a plain function, not {callback!r}.")


def document_paths(docs: StrPath | Iterable[StrPath] | None) -> list[str]:
    given = [docs] if isinstance(docs, str | os.PathLike) else list(docs or ())
    for each in given:
        # An unset variable must not stand for the whole working folder.
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(f"docs takes files and folders, not {each!r}.")
    return [os.fspath(each) for each in given]


def checked_task(task: str) -> str:
    """The task as an episode can hold it."""
    if not isinstance(task, str) or not task.strip():
        raise InputError("The task must be text, and not empty.")
    if len(task) > LONGEST_TASK:
        raise InputError(f"The task has {len(task):,} characters. The limit is {LONGEST_TASK:,}.")
    # Arguments that were not valid UTF-8 arrive with lone surrogates, which can't be stored.
    return task.encode(errors="replace").decode()
