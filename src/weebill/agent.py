"""The public Agent. It opens what its options name, and makes a run of each task."""

from contextlib import ExitStack
from copy import copy
from functools import partial
from inspect import Parameter, Signature
from typing import Any, Self, Unpack

from weebill.answer.search_tools import SEARCH
from weebill.io import well_formed
from weebill.kernel import stopping, tracing
from weebill.kernel.episode import Episode, reward_of
from weebill.kernel.errors import InputError
from weebill.kernel.history import History, read_history
from weebill.kernel.model import Model
from weebill.kernel.run import Run
from weebill.kernel.run_options import RunOptions, check_options
from weebill.kernel.spec import OPTIONS, AgentSpec, StrPath
from weebill.kernel.tool_threads import awaited
from weebill.kernel.toolset import Combined, Toolset, check_distinct
from weebill.kernel.user_strategy import load_user_strategy
from weebill.models import load_model
from weebill.models.encoders import load_ahead
from weebill.models.locate import is_on_a_server
from weebill.models.quoter import is_quoter
from weebill.search.opening import episode_source, open_online
from weebill.strategies import STRATEGIES, resolve
from weebill.tools import ledger
from weebill.tools.approval import Approval
from weebill.tools.functions import PythonTools
from weebill.tools.pausing import deciding, reopened
from weebill.tools.streaming import Stream, speaking
from weebill.tools.tool_file import functions_of
from weebill.worlds.pool import WorldPool
from weebill.worlds.world import World

LONGEST_TASK = 100_000


class Agent:
    """Solves tasks with sources and tools, or in an environment. `run` may be called from several threads.

    `model` is what `--model` takes, or a `Model`, which is then left for its owner to close. docs/python.md
    lists the other options. None leaves one as the strategy, or a tuned model, has it.
    """

    # For `help` and an interpreter's completions.
    __signature__ = Signature(
        [Parameter("model", Parameter.POSITIONAL_OR_KEYWORD, default=None)]
        + [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in OPTIONS if name != "model"]
    )

    def __init__(self, model: StrPath | Model | None = None, **options: Any) -> None:
        self.options = given = AgentSpec().changed(model=model, **options)
        """As they were given. `spec` has the defaults too."""
        with ExitStack() as resources:
            self._worlds = None if given.environment is None else WorldPool(given.environment)
            if self._worlds:
                resources.callback(self._worlds.close)
            self.spec = resolve(given, self._worlds.first if self._worlds else None)
            self._strategy = STRATEGIES[self.spec.strategy_name]
            self._user_strategy = load_user_strategy(own) if (own := self.spec.user_strategy) else None
            self._open_tools(resources)
            self._open_sources(resources)
            # The model comes last: it is slow to load, and everything above may be refused.
            self.model = self._open_model(resources)
            self._resources = resources.pop_all()
        self._closed = False

    def run(self, task: str, history: History | None = None, **options: Unpack[RunOptions]) -> Episode:
        """Solve one task. `history` is the conversation so far: episodes, pairs or chat messages.

        A broken model, source or environment gives an episode whose `end` is `error`, not an exception.
        Any exception, such as KeyboardInterrupt, has the episode so far as its attribute `episode`.
        """
        name, own = self.spec.strategy_name, self._user_strategy
        name += f"+{getattr(own, '__name__', type(own).__name__)}" if own else ""
        episode = Episode(task=checked_task(task), strategy=name, model=self.model.name)
        return self._complete(episode, history, options)

    async def arun(self, task: str, history: History | None = None, **options: Unpack[RunOptions]) -> Episode:
        """`run` for async code. Async tools and callbacks run on this loop. Cancelling stops the episode."""
        return await Stream(partial(self.run, task, history), task, self.spec, options).episode()

    def stream(self, task: str, history: History | None = None, **options: Unpack[RunOptions]) -> Stream:
        """Each step and each of the answer's tokens, then the episode. It suits `for` and `async for`."""
        return Stream(partial(self.run, task, history), task, self.spec, options)

    def resume(self, episode: Episode, approved: bool, **options: Unpack[RunOptions]) -> Episode:
        """Go on with a copy of a paused episode. `approved` is the decision on its `pending` action."""
        if not isinstance(approved, bool):
            raise InputError(f"approved must be True or False, not {approved!r}.")
        return self._complete(reopened(episode), episode.history, options, approved)

    async def aresume(self, episode: Episode, approved: bool, **options: Unpack[RunOptions]) -> Episode:
        """`resume` for async code."""
        task = reopened(episode).task
        return await Stream(partial(self.resume, episode, approved), task, self.spec, options).episode()

    def with_model(self, model: StrPath | Model) -> Self:
        """The same agent with another model. It borrows this one's open tools and sources, and their state.

        Closing it frees only its model.
        """
        other = copy(self)
        other.options = AgentSpec().changed(**self.options.chosen | {"model": model, "revision": None})
        other.spec = resolve(other.options, self._worlds.first if self._worlds else None)
        other._strategy, other._resources = STRATEGIES[other.spec.strategy_name], ExitStack()
        other.model = other._open_model(other._resources)
        return other

    def close(self) -> None:
        """Free all that this agent opened. A model or an environment that was handed in stays open."""
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _complete(
        self, episode: Episode, history: History | None, options: RunOptions, approved: bool | None = None
    ) -> Episode:
        if self._closed:
            raise InputError("This agent has been closed.")
        check_options(options)
        spec = self.spec.changed(on_step=options.get("on_step"), approve=options.get("approve"))
        run = Run(
            episode,
            spec,
            tracing.traced(self.model),
            read_history(history),
            user_strategy=self._user_strategy,
        )
        if check := options.get("check"):
            run.check = lambda attempt: awaited(check(self._with_output(attempt)))
        approval = Approval(spec.approve, run, options.get("approve_repeat"), options.get("before_effect"))
        try:
            with (
                speaking(run, options.get("on_token"), self._has_side_effects),
                stopping.watching(options.get("stop")),
                run.recording(),
            ):
                if self._worlds:
                    self._play(run, self._worlds)
                    return episode
                if approved is not None:
                    run.tools = self._toolset(run, deciding(approval, episode, approved))
                    run.carry_on()
                self._solve(run, approval)
        except BaseException as error:
            ledger.attach(error, episode)
            raise
        return self._with_output(episode)

    def _with_output(self, episode: Episode) -> Episode:
        if output_type := self.spec.output_type:
            episode.output = (
                None if episode.answer is None else output_type.model_validate_json(episode.answer)
            )
        return episode

    def _solve(self, run: Run, approval: Approval) -> None:
        episode = run.episode
        run.tools = self._toolset(run, approval)
        source = episode_source(self.documents.source if self.documents else None, self._online, run)
        with ExitStack() as resources:
            if self.documents:
                episode.notices += resources.enter_context(self.documents.asking(run.task, run.seconds_left))
            if self._workspace:
                run.workspace = files = self._workspace.toolset(run.task, approval, run.seconds_left)
                resources.callback(files.close, episode)
                episode.briefing = files.briefing
            run.solve(lambda: self._strategy.solve(run, source))
        if source and not (self._strategy.cites_itself or run.is_checked):
            from weebill.research.grounding import cite_answer

            cite_answer(run, source)
        if self._has_side_effects:
            ledger.settle(run)

    def _play(self, run: Run, worlds: WorldPool) -> None:
        episode, play = run.episode, self._strategy.play
        assert play is not None
        if episode.task not in worlds.tasks:
            raise InputError(
                f"The environment has no task {episode.task!r}. It has {len(worlds.tasks):,}, "
                f"of which the first is {next(iter(worlds.tasks))!r}."
            )
        with worlds.borrowed() as environment:
            episode.id = episode.task
            world = World(environment, episode.id, rules_out=self.spec.early_stop)
            episode.task, episode.briefing = checked_task(world.start.goal), world.start.observation
            run.solve(lambda: play(run, world))
        episode.scores = {"success": float(reward_of(episode) == 1), "reward": reward_of(episode)}

    def _toolset(self, run: Run, approval: Approval) -> Toolset | None:
        """The user's functions and the MCP servers' tools, for one episode."""
        allowed = frozenset(self.spec.allow)
        parts: list[Toolset] = [each.toolset(approval, run.seconds_left, allowed) for each in self._servers]
        if self._functions:
            parts.insert(0, PythonTools(self._functions, approval, run.seconds_left))
        return Combined(*parts) if parts else None

    def _open_tools(self, resources: ExitStack) -> None:
        spec = self.spec
        self._functions = functions_of(spec)
        self._workspace = None
        if spec.workspace is not None:
            from weebill.workspace import Workspace  # Only what is used is imported, for a quick start.

            self._workspace = Workspace(spec.workspace, spec.check_command)
        self._servers = []
        for target in spec.mcp:
            from weebill.tools.mcp import McpServer  # It is an extra.

            self._servers.append(server := McpServer(target))
            resources.callback(server.close)
        self._has_side_effects = bool(
            self._workspace or spec.mcp or any(each.side_effects for each in self._functions)
        )
        offered = [tool.name for server in self._servers for tool in server.tools]
        own = [*(self._workspace.tools if self._workspace else ()), *[SEARCH] * spec.has_source]
        check_distinct(
            [*offered, *(each.spec.name for each in self._functions), *(each.name for each in own)]
        )
        if unknown := sorted(set(spec.allow).difference(offered)):
            raise InputError(f"No MCP server has a tool {unknown[0]}. They have: {', '.join(offered)}.")

    def _open_sources(self, resources: ExitStack) -> None:
        spec = self.spec
        if spec.has_source and is_quoter(spec.model):
            load_ahead()
        self._online = open_online(spec.wikipedia, spec.web, resources)
        self.documents = None
        if spec.docs:
            from weebill.search.documents import Documents

            self.documents = Documents(spec.docs, spec.embed)
            resources.callback(self.documents.close)

    def _open_model(self, resources: ExitStack) -> Model:
        spec, window = self.spec, self.spec.context_size
        if isinstance(spec.model, Model):
            return spec.model
        if window is None and spec.has_source and not (spec.has_tools or is_on_a_server(str(spec.model))):
            window = self._strategy.reading_window
        model = load_model(
            spec.model, revision=spec.revision, context_size=window, jobs=spec.jobs, drafts=spec.has_tools
        )
        resources.callback(model.close)
        return model


def checked_task(task: str) -> str:
    """The task as an episode can hold it."""
    if not isinstance(task, str) or not task.strip():
        raise InputError("The task must be text, and not empty.")
    if len(task) > LONGEST_TASK:
        raise InputError(f"The task has {len(task):,} characters. The limit is {LONGEST_TASK:,}.")
    return well_formed(task)
