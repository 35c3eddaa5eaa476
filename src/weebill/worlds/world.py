"""One task of an `Environment`, as a toolset with a single tool."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from numbers import Real
from typing import Any, TypeVar

from weebill.kernel.environment import Environment, Example, Feedback, Start
from weebill.kernel.episode import Action
from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.kernel.tool_results import printable
from weebill.kernel.toolset import Outcome, Parameter, ToolSpec
from weebill.worlds.commands import COMMAND, DO, commands_rule, listed_form

TRIED = "You have tried that already, and nothing has changed since. Do something else."

_LONGEST_OBSERVATION = 100_000

Result = TypeVar("Result")


class World:
    """With `rules_out`, a command that was tried in the same state is neither offered nor carried out."""

    tools: Sequence[ToolSpec] = (ToolSpec(DO, parameters=(Parameter(COMMAND),)),)

    def __init__(self, environment: Environment, task: str, rules_out: bool = False) -> None:
        self._environment, self._task, self._rules_out = environment, task, rules_out
        self.instructions: str = getattr(environment, "instructions", "")
        self.restart()

    def restart(self) -> None:
        self.start = checked_start(guarded(self._environment.reset, self._task))
        self._tried: set[tuple[Hashable, str]] = set()
        self._events: set[tuple[str, str]] = set()
        self._reward = 0.0
        self._look_around()

    def valid_actions(self) -> Sequence[ToolSpec]:
        commands = self._untried() or self.commands
        rule = commands_rule(commands) if commands else None
        return [ToolSpec(DO, parameters=(Parameter(COMMAND, rule=rule, options=commands),))]

    def step(self, action: Action) -> Outcome:
        command = listed_form(action.arguments[COMMAND], self.commands)
        if self._rules_out and (self._state, command) in self._tried:
            if self._untried():
                return Outcome(TRIED, error=TRIED, reward=self._reward)
            # At a dead end, the way back has been tried too.
            self._tried = {each for each in self._tried if each[0] != self._state}
        self._tried.add((self._state, command))
        feedback = checked_feedback(guarded(self._environment.step, command))
        observation, self._reward = (
            printable(feedback.observation, _LONGEST_OBSERVATION),
            float(feedback.reward),
        )
        if not feedback.invalid:
            self._events.add((command, observation))
        if not feedback.done:
            self._look_around()
        error = (observation or "Invalid.") if feedback.invalid else None
        return Outcome(observation, error=error, done=bool(feedback.done), reward=self._reward)

    def _untried(self) -> tuple[str, ...]:
        return tuple(
            each for each in self.commands if not (self._rules_out and (self._state, each) in self._tried)
        )

    def _look_around(self) -> None:
        self.commands = checked_commands(guarded(self._environment.valid_actions))
        state = getattr(self._environment, "state", None)
        # Without the environment's word for it, any result that was never seen before may be a change.
        self._state: Hashable = (
            checked_state(guarded(state)) if callable(state) else (self.commands, len(self._events))
        )


def checked_start(start: object) -> Start:
    if not isinstance(start, Start) or not isinstance(start.observation, str):
        raise InputError(f"reset must return weebill.Start(goal, observation), not {start!r:.80}.")
    if not isinstance(start.goal, str) or not start.goal.strip():
        raise InputError(f"The goal that reset returns must be text and not empty, not {start.goal!r:.80}.")
    for example in start.examples if isinstance(start.examples, Sequence) else [start.examples]:
        if not isinstance(example, Example) or any(len(move) != 3 for move in example.moves):
            raise InputError(
                "Each example must be a weebill.Example whose moves are (thought, command, result)."
            )
    return start


def described(environment: Environment) -> dict[str, Any]:
    """As it will be read back from a run's settings."""
    try:
        return dict(json.loads(json.dumps(guarded(getattr(environment, "describe", dict)))))
    except (TypeError, ValueError) as error:
        raise InputError(f"describe must return a JSON object: {error}.") from error


def checked_feedback(feedback: object) -> Feedback:
    if not isinstance(feedback, Feedback) or not isinstance(feedback.observation, str):
        raise InputError(f"step must return weebill.Feedback(observation, ...), not {feedback!r:.80}.")
    reward: Any = feedback.reward
    if not isinstance(reward, Real) or math.isnan(reward) or not 0 <= float(reward) <= 1:
        raise InputError(f"The reward that step returns must be from 0 to 1, not {reward!r:.80}.")
    return feedback


def checked_commands(commands: Any) -> tuple[str, ...]:
    # A set has no fixed order, so the prompt would differ from run to run.
    listed = sorted(commands, key=str) if isinstance(commands, set | frozenset) else commands
    if not isinstance(listed, list | tuple) or not all(map(_is_one_line, listed)):
        raise InputError(f"valid_actions must return a list of one-line commands, not {commands!r:.80}.")
    return tuple(dict.fromkeys(listed))


def checked_state(state: object) -> Hashable:
    try:
        hash(state)
    except TypeError:
        raise InputError(f"state must return a hashable value, such as a tuple, not {state!r:.80}.") from None
    return state


def _is_one_line(command: object) -> bool:
    return isinstance(command, str) and len(command.strip().splitlines()) == 1


def guarded(method: Callable[..., Result], *arguments: str) -> Result:
    try:
        return method(*arguments)
    except WeebillError:
        raise
    except Exception as error:  # A user's own environment may fail in any way.
        call = f"{getattr(method, '__name__', 'method')}({', '.join(map(repr, arguments)):.200})"
        raise OutageError(f"The environment failed in {call}: {type(error).__name__}: {error}") from error
