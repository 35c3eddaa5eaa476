"""An episode while it is being made. Every step goes through `Run.act`, and only a `Run` sets `end`."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from weebill.kernel import stopping, tracing
from weebill.kernel.episode import Action, Episode, Prompt, Proposal, Step, Usage
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.finish import NOT_FOUND, Finish, finish_with
from weebill.kernel.guards import is_looping, is_unreadable
from weebill.kernel.history import Turn, stored_history
from weebill.kernel.model import Model
from weebill.kernel.prompts import shortened
from weebill.kernel.spec import AgentSpec
from weebill.kernel.task_types import TASK_TYPES
from weebill.kernel.tool_threads import awaited
from weebill.kernel.toolset import FINISH, Combined, Outcome, Toolset, ToolSpec
from weebill.kernel.user_strategy import UserStrategy, consult

_UNCOUNTED = ("answer", "sample", "vote", "lesson", "summary", "check")
"""The kinds of step that the limit on steps and the early stop leave out."""
_WORTH_AN_ANSWER = ("step_limit", "token_limit", "unreadable")


class Policy(Protocol):
    """Chooses steps. One that is not to be carried out comes with its observation; others get theirs."""

    def choose(self, run: "Run", valid: Sequence[ToolSpec]) -> Step:
        """The next step."""

    def conclude(self, run: "Run", finish: ToolSpec) -> Step:
        """A step of the kind `answer` whose action, if it has one, is `finish`."""


class _EndedError(Exception):
    """A strategy tried to go on with an attempt that is over."""


class PausedError(Exception):
    """The decision on an action will come later."""

    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal


def loop(run: "Run", policy: Policy, tools: Toolset) -> None:
    """The policy acts until the attempt ends. If a limit ended it, the policy may be asked for the answer."""
    with run.until_ended():
        while True:
            run.act(policy, tools)
    # Asking for the answer is what an early stop is for. When time is up there is none left to ask.
    if run.episode.end == "early_stop" or (run.spec.force_answer and run.episode.end in _WORTH_AN_ANSWER):
        finish = next((each for each in (*tools.valid_actions(), *tools.tools) if each.name == FINISH), None)
        if finish:
            with run.past_limits():
                run.act(policy.conclude(run, finish), tools)


@dataclass
class Run:
    """One task, with all that may be used to solve it, its clock and its budget."""

    episode: Episode
    spec: AgentSpec
    model: Model
    history: Sequence[Turn] = ()
    tools: Toolset | None = None
    """The user's functions and the MCP servers' tools."""
    workspace: Toolset | None = None
    """It brings its own `finish`."""
    user_strategy: UserStrategy | None = None
    check: Callable[[Episode], bool] | None = None
    """Says whether the episode's answer is right."""
    is_stuck: Callable[[Sequence[Step]], bool] | None = None
    """What calls for an early stop. By default, an action that repeats in vain."""
    is_checked: bool = False
    """The strategy has seen to the answer's citations itself."""
    attempt: int = 1
    approved: bool | None = None
    """Whether the side effect that is under way was started. None for any other action."""
    _is_past_limits: bool = False
    _read_only: set[str] = field(default_factory=set)
    _waited: float = 0.0
    _started: float = field(default_factory=time.monotonic)
    _last_prompt: Prompt | None = None

    def __post_init__(self) -> None:
        self.task_type = TASK_TYPES[self.spec.task_type]
        self.finish = Finish(self.spec.output_type, self.task_type.answers)
        # A paused episode goes on where it was.
        self._started -= self.episode.usage.seconds
        self.attempt = max((step.attempt for step in self.episode.steps), default=self.attempt)

    @property
    def task(self) -> str:
        return self.episode.task

    @property
    def steps(self) -> list[Step]:
        """The steps of the current attempt."""
        return [step for step in self.episode.steps if step.attempt == self.attempt]

    @property
    def giving_up(self) -> Action:
        """How code ends a task for which nothing was found."""
        return finish_with(NOT_FOUND if self.spec.output_type else self.task_type.unknown)

    def toolset(self, search: Toolset | None = None) -> Toolset:
        """The strategy's way of searching, the user's tools, and `finish`."""
        return Combined(*filter(None, (search, self.tools, self.workspace or self.finish)))

    def act(self, choice: Action | Policy | Step, tools: Toolset | None = None) -> Step:
        """Take one step: check the limits, carry out its action, trace it and record it, even if that fails.

        A user's strategy may put its own action in the place of an action or a policy's choice. A step that
        is given whole stands as it is, and without `tools` it is only recorded.
        """
        # A reply that has been paid for is not thrown away: `ask` has checked the limits for it.
        if not (isinstance(choice, Step) and choice.reply is not None):
            self.check_limits()
        step = choice if isinstance(choice, Step) else self._chosen(choice, tools)
        try:
            if step.action and tools and step.observation is None:
                self._carry_out(step, step.action, tools)
        finally:
            self._record(step)
        return step

    def carry_on(self) -> None:
        """Take up the last step, at which the episode was paused."""
        step = self.episode.steps[-1]
        if not (step.action and self.tools and self._is_users_own(step.action)):
            raise InputError("This agent does not have the tool that the episode is waiting for.")
        try:
            self._carry_out(step, step.action, self.tools)
        finally:
            self._report(step)

    def has_ended(self) -> bool:
        """Whether the attempt is over. It ends here if it has reached a limit."""
        if self.episode.end == "running":
            self.episode.end = self.spent() or self._reason_to_stop() or "running"
        return self.episode.end != "running"

    def check_limits(self) -> None:
        """If the attempt is over, leave for the nearest `until_ended`."""
        if not self._is_past_limits and self.has_ended():
            raise _EndedError

    def until_ended(self) -> AbstractContextManager[None]:
        """The block is left as soon as it acts, or asks the model, after the attempt has ended."""
        return suppress(_EndedError)

    @contextmanager
    def past_limits(self) -> Iterator[None]:
        """For steps that make use of what an attempt has done, such as its answer. No limit stops them."""
        before, self._is_past_limits = self._is_past_limits, True
        try:
            yield
        finally:
            self._is_past_limits = before

    def stop(self, end: str, answer: str | None = None) -> None:
        """End the attempt for a reason that no step gives."""
        self.episode.end, self.episode.answer = end, answer

    def next_attempt(self) -> None:
        """Start afresh. The earlier steps stay in the episode, but not in the prompt."""
        self.episode.attempts.append(self.episode.answer)
        self.stop("running")
        self.attempt += 1

    def solve(self, strategy: Callable[[], object]) -> None:
        """Call a strategy. One that returns without an end has found nothing."""
        with self.until_ended():
            strategy()
        if self.episode.end == "running":
            self.stop("not_found")

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Around all the work on the episode. An outage, a stop or a pause ends it, and raises nothing."""
        episode = self.episode
        with tracing.agent_span(episode):
            try:
                yield
            except OutageError as error:
                self.stop("error")
                episode.error = str(error)
            except stopping.StoppedError:
                self.stop("stopped")
            except PausedError as paused:
                self.stop("paused")
                episode.pending, episode.history = paused.proposal, stored_history(self.history)
            except BaseException as error:
                self.stop("error" if isinstance(error, Exception) else "stopped")
                episode.error = (str(error) or type(error).__name__) if isinstance(error, Exception) else None
                raise
        if episode.attempts:
            episode.attempts.append(episode.answer)
        episode.usage.seconds = time.monotonic() - self._started

    def seconds_left(self) -> float:
        return self.spec.max_seconds - (time.monotonic() - self._started - self._waited)

    def tokens_left(self) -> int:
        return self.spec.max_tokens - self.episode.usage.completion_tokens

    def spent(self) -> str | None:
        """The `end` for the limit on time or tokens that has been reached, if one has."""
        if self.seconds_left() <= 0:
            return "time_limit"
        return "token_limit" if self.tokens_left() <= 0 else None

    def asking(self, approve: Callable[[Proposal], Any]) -> Callable[[Proposal], bool]:
        """The same, but the time that the user takes does not count against the limit."""

        def ask(proposal: Proposal) -> bool:
            asked = time.monotonic()
            decision: bool = awaited(approve(proposal))
            self._waited += time.monotonic() - asked
            return decision

        return ask

    def _reason_to_stop(self) -> str | None:
        steps = [step for step in self.steps if step.kind not in _UNCOUNTED]
        if self.spec.early_stop and (
            self.is_stuck(steps) if self.is_stuck else is_looping(steps, self._read_only)
        ):
            return "early_stop"
        if len(steps) >= self.spec.max_steps:
            return "step_limit"
        in_sequence = [step for step in self.steps if step.kind != "sample"]
        return "unreadable" if is_unreadable(in_sequence) else None

    def _chosen(self, choice: Action | Policy, tools: Toolset | None) -> Step:
        valid, usage = tools.valid_actions() if tools else (), Usage()
        if self.user_strategy:
            action, usage = consult(self.user_strategy, self.episode, self.model, valid)
            choice = action or choice
        step = Step(action=choice) if isinstance(choice, Action) else choice.choose(self, valid)
        step.usage += usage
        return step

    def _carry_out(self, step: Step, action: Action, tools: Toolset) -> None:
        self._read_only.update(tool.name for tool in tools.tools if tool.read_only)
        self.approved = None
        try:
            stopping.check()
            with tracing.tool_span(step):
                self._note(step, tools.step(action))
        except PausedError:
            step.observation = "It is waiting for approval."
            if self.workspace or not self._is_users_own(action):
                raise InputError(
                    "Only a call of your own tools or an MCP server's can be paused, and not in a workspace."
                ) from None
            raise
        except BaseException as error:
            step.error = str(error) or type(error).__name__
            step.observation = f"The action did not complete: {step.error}"
            if self.approved is not None:
                step.approved, step.effect = self.approved, "unknown" if self.approved else "refused"
            raise

    def _is_users_own(self, action: Action) -> bool:
        return bool(self.tools and any(tool.name == action.tool for tool in self.tools.tools))

    def _note(self, step: Step, outcome: Outcome) -> None:
        step.observation, step.error, step.evidence = (
            outcome.observation,
            outcome.error,
            list(outcome.evidence),
        )
        step.approved, step.effect, step.repeat = outcome.approved, outcome.effect, outcome.repeat
        step.reward = outcome.reward
        if outcome.asks:
            self.stop("needs_input", outcome.answer)
        elif outcome.done and outcome.answer is None and outcome.reward is None:
            self.stop("not_found")
        elif outcome.done:  # An answer that was forced keeps the limit as its end.
            self.stop("finished" if self.episode.end == "running" else self.episode.end, outcome.answer)

    def _record(self, step: Step) -> None:
        """The step is charged with all the time since the one before."""
        step.attempt = self.attempt
        if step.prompt:
            step.prompt, self._last_prompt = shortened(step.prompt, self._last_prompt), step.prompt
        step.usage.seconds = time.monotonic() - self._started - self.episode.usage.seconds
        self.episode.usage += step.usage
        self.episode.steps.append(step)
        self._report(step)

    def _report(self, step: Step) -> None:
        if self.spec.on_step:
            awaited(self.spec.on_step(step))
