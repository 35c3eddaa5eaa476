"""Hands each episode an environment that no other is using."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from weebill.kernel.environment import Environment, EnvironmentSource
from weebill.kernel.errors import InputError, WeebillError
from weebill.worlds.world import guarded

_METHODS = ("tasks", "reset", "valid_actions", "step")


class WorldPool:
    """Makes environments as threads need them. One that was handed in is taken in turns, and not closed."""

    def __init__(self, source: EnvironmentSource) -> None:
        is_instance = not callable(source) or (
            isinstance(source, Environment) and not isinstance(source, type)
        )
        self._make = source if callable(source) and not is_instance else None
        self._made: list[Environment] = []
        self._changed = threading.Condition()
        self.first = self._new(self._make) if self._make else _checked(source)
        """For what is the same in all of them."""
        self._idle = [self.first]

    @cached_property
    def tasks(self) -> dict[str, None]:
        """The ids, in order."""
        given = guarded(self.first.tasks)
        listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if not listed or not all(isinstance(each, str) and each.strip() for each in listed):
            raise InputError(f"tasks must return a list of ids as text, not {listed or given!r:.80}.")
        ids = dict.fromkeys(listed)
        if len(ids) < len(listed):
            raise InputError("tasks returns the same id twice.")
        return ids

    @contextmanager
    def borrowed(self) -> Iterator[Environment]:
        with self._changed:
            self._changed.wait_for(lambda: self._idle or self._make)
            environment = self._idle.pop() if self._idle else None
        if environment is None:
            assert self._make is not None
            environment = self._new(self._make)
        try:
            yield environment
        finally:
            with self._changed:
                self._idle.append(environment)
                self._changed.notify()

    def close(self) -> None:
        while self._made:
            getattr(self._made.pop(), "close", lambda: None)()

    def _new(self, make: Callable[[], Environment]) -> Environment:
        try:
            made = make()
        except WeebillError:
            raise
        except Exception as error:
            raise InputError(f"The environment could not be made: {type(error).__name__}: {error}") from error
        self._made.append(_checked(made))
        return made


def _checked(candidate: object) -> Environment:
    missing = [name for name in _METHODS if not callable(getattr(candidate, name, None))]
    if missing or not isinstance(candidate, Environment):
        raise InputError(f"{type(candidate).__name__} is not an environment: it lacks {', '.join(missing)}.")
    return candidate
