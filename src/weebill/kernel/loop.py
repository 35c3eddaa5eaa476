"""Thought, action, observation, until the task is done or a guard stops it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from weebill.kernel import stopping, tracing
from weebill.kernel.episode import Step
from weebill.kernel.guards import is_looping, reason_to_stop
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, Toolset, ToolSpec


class Policy(Protocol):
    """Chooses steps. A step without an action comes with its observation; the loop supplies the others'."""

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        """The next step."""

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        """A step whose action, if it has one, is `finish`."""


def run_loop(
    run: Run, policy: Policy, environment: Toolset, is_stuck: Callable[[Sequence[Step]], bool] | None = None
) -> None:
    """Add steps to the episode, then set its `answer` and `end`. By default, to be stuck is to be looping."""
    read_only = {tool.name for tool in environment.tools if tool.read_only}
    while (reason := reason_to_stop(run, is_stuck or partial(is_looping, read_only=read_only))) is None:
        if take_step(run, step := policy.choose(run, environment.valid_actions()), environment):
            has_result = run.episode.answer is not None or step.reward is not None
            if run.episode.end != "needs_input":
                run.episode.end = "finished" if has_result else "not_found"
            return

    # Asking for the answer is what an early stop is for. When time is up there is none left to ask.
    wants_answer = reason == "early_stop" or (run.settings.force_answer and reason != "time_limit")
    finish = [tool for tool in (*environment.valid_actions(), *environment.tools) if tool.name == FINISH]
    if wants_answer and finish:
        done = take_step(run, policy.conclude(run, finish[0]), environment)
        if done and run.episode.answer is None:
            reason = "not_found"
    run.episode.end = reason


def take_step(run: Run, step: Step, environment: Toolset) -> bool:
    """Carry out the step's action and record the step, even if that fails. True if the task is done."""
    if step.action is None:
        run.record(step)
        return False
    run.approved = None
    try:
        stopping.check()
        with tracing.tool_span(step):
            outcome = environment.step(step.action)
            step.observation, step.error, step.approved = outcome.observation, outcome.error, outcome.approved
    except BaseException as error:
        note_failure(step, error)
        if run.approved is not None:
            step.approved, step.effect = run.approved, "unknown" if run.approved else "refused"
        run.record(step)
        raise
    step.evidence, step.reward = list(outcome.evidence), outcome.reward
    step.effect, step.repeat = outcome.effect, outcome.repeat
    if outcome.done:
        run.episode.answer = outcome.answer
    if outcome.asks:
        run.episode.end = "needs_input"
    run.record(step)
    return outcome.done


def note_failure(step: Step, error: BaseException) -> None:
    step.error = str(error) or type(error).__name__
    step.observation = f"The action did not complete: {step.error}"
