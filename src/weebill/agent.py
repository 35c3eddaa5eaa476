"""The public Agent: a model, a strategy, and what they may use."""

import inspect
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel

from weebill.answer.grounding import cite_answer
from weebill.answer.task_types import QUESTION, find_task_type
from weebill.equipment import Equipment, StrPath, Wanted, document_paths, texts
from weebill.kernel import stopping, tracing
from weebill.kernel.episode import Action, Episode, Step, reward_of
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.finish import Finish
from weebill.kernel.history import History, read_history
from weebill.kernel.job import Job
from weebill.kernel.model import Model
from weebill.kernel.run import Run
from weebill.kernel.settings import Settings, Thoughts
from weebill.kernel.steering import Steer, load_steer
from weebill.kernel.text import well_formed
from weebill.kernel.toolset import Proposal
from weebill.models import load_model
from weebill.models.defaults import default_model
from weebill.models.encoders import rate
from weebill.models.locate import is_on_a_server
from weebill.models.tuned import is_own_strategy, manner_for
from weebill.strategies import find_strategy
from weebill.tools import ledger
from weebill.tools.approval import Approval
from weebill.worlds import strategy as acting
from weebill.worlds.pool import EnvironmentSource, WorldPool
from weebill.worlds.world import World

LONGEST_TASK = 100_000
_WORKSPACE_STEPS = 16


class Agent:
    """Solves tasks with sources and tools, or in an environment. `run` may be called from several threads.

    Args:
        model: What `--model` takes, or a `Model`, which is then left for its owner to close. By default a
            small tuned reader for plain questions on sources, and a general model for all else.
        tools: Functions, plain or made with `@tool`.
        docs: A file or folder, or several. They are indexed, and the index is refreshed for each task.
        wikipedia: True, a language code, or the URL of any MediaWiki.
        web: True, `brave`, `ddgs`, or the URL of a SearXNG server.
        mcp: An MCP server's command or URL, or several.
        allow: The MCP tools that may run without approval.
        workspace: A folder in which to read, edit and run commands.
        check_command: It must pass in the workspace before the task counts as done.
        environment: An `Environment`, or a class or function that makes one. A task is then one of its ids.
        strategy: A name, or your own function or Python file. By default a tuned model's, or else `guided`.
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
        wikipedia: bool | str = False,
        web: bool | str = False,
        mcp: str | Iterable[str] | None = None,
        allow: str | Iterable[str] | None = None,
        workspace: StrPath | None = None,
        check_command: str | None = None,
        environment: EnvironmentSource | None = None,
        strategy: StrPath | Steer | None = None,
        task_type: Literal["question", "claim"] = "question",
        instructions: str | None = None,
        output_type: type[BaseModel] | None = None,
        on_step: Callable[[Step], object] | None = None,
        approve: Callable[[Proposal], bool] | None = None,
        revision: str | None = None,
        context_size: int | None = None,
        max_steps: int | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        reply_tokens: int | None = None,
        temperature: float | None = None,
        decline_above: float | None = None,
        seed: int | None = None,
        samples: int | None = None,
        attempts: int | None = None,
        thoughts: Thoughts | None = None,
        reiterate: bool | None = None,
        early_stop: bool | None = None,
        list_actions: bool | None = None,
        constrain: bool | None = None,
        force_answer: bool | None = None,
        examples: bool | None = None,
        terse: bool | None = None,
        relevance_check: bool | None = None,
        grounding_check: bool | None = None,
        embed: bool | None = None,
        rerank: bool | None = None,
    ) -> None:
        wanted = Wanted(
            tools=[tools] if callable(tools) else list(tools or ()),
            docs=document_paths(docs),
            wikipedia=wikipedia,
            web=web,
            mcp=texts("mcp", mcp),
            allow=texts("allow", allow),
            workspace=workspace,
            check_command=check_command,
            environment=environment,
        )
        if model is None:
            model = default_model(
                **vars(wanted),
                strategy=strategy,
                task_type=task_type,
                instructions=instructions,
                output_type=output_type,
                revision=revision,
                thoughts=thoughts,
            )
        manner = manner_for(model, strategy, environment is not None)
        self._strategy = find_strategy(manner.strategy)
        self._steer = load_steer(strategy) if strategy and is_own_strategy(strategy) else None
        if self._steer:
            own_name = getattr(self._steer, "__name__", type(self._steer).__name__)
            self._strategy = replace(self._strategy, name=f"{self._strategy.name}+{own_name}")
        instructions = manner.instructions if instructions is None else instructions
        self._task_type = find_task_type(task_type)
        self._finish = Finish(output_type, self._task_type.answers)
        _check_callback("on_step", on_step)
        _check_callback("approve", approve)
        if not isinstance(instructions, str | None):
            raise InputError(f"instructions must be text, not {type(instructions).__name__}.")
        if not isinstance(model, str | os.PathLike | Model):
            raise InputError(f"model must be a name, a path or a weebill.Model, not {type(model).__name__}.")
        self._instructions, self._on_step, self._approve = instructions, on_step, approve
        self._check_fit(wanted)
        changes: dict[str, Any] = dict(  # noqa: C408
            max_steps=max_steps,
            max_tokens=max_tokens,
            max_seconds=max_seconds,
            reply_tokens=reply_tokens,
            temperature=temperature,
            decline_above=decline_above,
            seed=seed,
            samples=samples,
            attempts=attempts,
            thoughts=thoughts,
            reiterate=reiterate,
            early_stop=early_stop,
            list_actions=list_actions,
            constrain=constrain,
            force_answer=force_answer,
            examples=examples,
            terse=terse,
            relevance_check=relevance_check,
            grounding_check=grounding_check,
            embed=embed,
            rerank=rerank,
        )
        # A bad value is refused before anything slow is opened.
        chosen = Settings().changed(**manner.settings).changed(**changes)

        with ExitStack() as resources:
            self._equipment = Equipment(wanted, resources, chosen.embed)
            self.settings = self._defaults().changed(**manner.settings).changed(**changes)
            # The model comes last: it is slow to load, and everything above may be refused.
            if not isinstance(model, Model):
                is_embedded = not is_on_a_server(os.fspath(model))
                if context_size is None and is_embedded and wanted.has_source and not wanted.has_tools:
                    context_size = self._strategy.reading_window
                model = load_model(model, revision=revision, context_size=context_size)
                resources.callback(model.close)
            self._model: Model = model
            self._resources = resources.pop_all()
        self._closed = False

    def run(
        self,
        task: str,
        history: History | None = None,
        *,
        check: Callable[[Episode], bool] | None = None,
        on_step: Callable[[Step], object] | None = None,
        approve: Callable[[Proposal], bool] | None = None,
        approve_repeat: Callable[[Proposal], bool] | None = None,
        before_effect: Callable[[Action], object] | None = None,
        stop: threading.Event | None = None,
    ) -> Episode:
        """Solve one task.

        `history` is the conversation so far: episodes, (question, answer) pairs or chat messages.
        `check` tells `reflexion` whether an attempt succeeded.
        `on_step` and `approve` take the place of the agent's own, for this task.
        `approve_repeat` alone can let a side effect run a second time.
        `before_effect` is called as each side effect starts.
        Setting `stop` from another thread ends the episode as `stopped`.
        A broken model, source or environment gives an episode whose `end` is `error`, not an exception.
        Any exception, such as KeyboardInterrupt, has the episode so far as its attribute `episode`.
        """
        if self._closed:
            raise InputError("This agent has been closed.")
        _check_callback("on_step", on_step)
        _check_callback("approve", approve)
        _check_callback("approve_repeat", approve_repeat)
        _check_callback("before_effect", before_effect)
        _check_callback("check", check)
        if not isinstance(stop, threading.Event | None):
            raise InputError(f"stop must be a threading.Event, not {stop!r}.")
        episode = Episode(task=checked_task(task), strategy=self._strategy.name, model=self._model.name)
        run = Run(episode, self.settings, on_step or self._on_step)
        job = Job(
            run,
            tracing.traced(self._model),
            self._finish,
            self._task_type,
            instructions=self._instructions,
            history=read_history(history),
            check=check and (lambda attempt: check(self._with_output(attempt))),
            steer=self._steer,
        )
        with stopping.watching(stop), tracing.agent_span(episode):
            try:
                if worlds := self._equipment.worlds:
                    self._play(job, worlds)
                else:
                    self._solve(job, Approval(approve or self._approve, run, approve_repeat, before_effect))
            except OutageError as error:
                episode.answer, episode.end, episode.error = None, "error", str(error)
            except stopping.StoppedError:
                episode.answer, episode.end = None, "stopped"
            except BaseException as error:
                ledger.attach(error, episode)
                raise
        run.close()
        return self._with_output(episode)

    def close(self) -> None:
        """Free all that this agent opened. A model or an environment that was handed in stays open."""
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _with_output(self, episode: Episode) -> Episode:
        if output_type := self._finish.output_type:
            episode.output = (
                None if episode.answer is None else output_type.model_validate_json(episode.answer)
            )
        return episode

    def _solve(self, job: Job, approval: Approval) -> None:
        equipment, run, episode = self._equipment, job.run, job.run.episode
        equipment.refresh()
        tools = equipment.tools(run, approval)
        job = replace(job, source=equipment.source, tools=tools, rate=rate if run.settings.rerank else None)
        if equipment.workspace:
            workspace = equipment.workspace.toolset(episode.task, approval, run.seconds_left)
            job, episode.briefing = replace(job, workspace=workspace), workspace.briefing
            with closing(workspace):
                self._strategy.solve(job)
        else:
            self._strategy.solve(job)
        if job.source and not self._strategy.cites_itself:
            called = {step.action.tool for step in episode.steps if step.action and not step.error}
            used_tools = bool(job.workspace or (tools and called & {each.name for each in tools.tools}))
            structured = self._finish.output_type is not None
            cite_answer(episode, job.query, job.source, structured=structured, used_tools=used_tools)
        if equipment.has_side_effects:
            ledger.settle(
                episode, structured=bool(self._finish.output_type), in_workspace=bool(job.workspace)
            )

    def _play(self, job: Job, worlds: WorldPool) -> None:
        episode = job.run.episode
        if episode.task not in worlds.tasks:
            raise InputError(
                f"The environment has no task {episode.task!r}. It has {len(worlds.tasks):,}, "
                f"of which the first is {next(iter(worlds.tasks))!r}."
            )
        with worlds.borrowed() as environment:
            episode.id = episode.task
            world = World(environment, episode.id, rules_out=self.settings.early_stop)
            episode.task, episode.briefing = checked_task(world.start.goal), world.start.observation
            self._strategy.solve(replace(job, world=world))
        episode.scores = {"success": float(reward_of(episode) == 1), "reward": reward_of(episode)}

    def _defaults(self) -> Settings:
        if worlds := self._equipment.worlds:
            return acting.defaults(self._strategy, worlds.first)
        if self._equipment.workspace:
            return self._strategy.settings.changed(max_steps=_WORKSPACE_STEPS)
        return self._strategy.defaults(self._task_type, self._finish.output_type is not None)

    def _check_fit(self, wanted: Wanted) -> None:
        strategy, is_plain = self._strategy, self._task_type is QUESTION and not self._finish.output_type
        if wanted.environment is not None and strategy.in_a_world is None:
            raise InputError(
                f"The {strategy.name} strategy answers questions: it can't act in an environment."
            )
        if (wanted.environment is not None or wanted.workspace is not None) and not is_plain:
            raise InputError("A task in an environment or a workspace has no output_type and is no claim.")
        if wanted.workspace is not None and strategy.in_a_world is None:
            raise InputError(f"The {strategy.name} strategy answers questions: it can't work in a workspace.")
        if wanted.workspace is not None and self._steer:
            raise InputError("A strategy of your own can't work in a workspace.")
        if strategy.needs_source and not wanted.has_source:
            raise InputError(f"The {strategy.name} strategy needs documents, Wikipedia or the web.")
        if strategy.cites_itself and (wanted.has_tools or not is_plain):
            raise InputError(f"The {strategy.name} strategy takes no tools, claims or output_type.")


def _check_callback(name: str, callback: object) -> None:
    if callback is not None and (not callable(callback) or inspect.iscoroutinefunction(callback)):
        raise InputError(f"{name} must be a plain function, not {callback!r}.")


def checked_task(task: str) -> str:
    """The task as an episode can hold it."""
    if not isinstance(task, str) or not task.strip():
        raise InputError("The task must be text, and not empty.")
    if len(task) > LONGEST_TASK:
        raise InputError(f"The task has {len(task):,} characters. The limit is {LONGEST_TASK:,}.")
    return well_formed(task)
