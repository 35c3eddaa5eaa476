"""Gives each core a text of its own, which keeps it busier than a share of every text would."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

from weebill.models.cores import usable_cores

Result = TypeVar("Result")


def thread_count() -> int:
    return usable_cores() or os.cpu_count() or 1


def side_by_side(read: Callable[[str], Result], texts: Sequence[str]) -> list[Result]:
    """A result for each text. It uses no executor, since those refuse work once the main thread has ended."""
    # The longest go first, so that the threads end together.
    waiting = deque(sorted(set(texts), key=len))
    results: dict[str, Result] = {}
    failures: list[BaseException] = []

    def work() -> None:
        try:
            while (text := _next(waiting)) is not None:
                results[text] = read(text)
        except BaseException as error:
            waiting.clear()
            failures.append(error)

    count = min(len(waiting), thread_count()) if len(waiting) > 1 else 1
    helpers = [Thread(target=copy_context().run, args=(work,)) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return [results[text] for text in texts]


def _next(waiting: deque[str]) -> str | None:
    with suppress(IndexError):
        return waiting.pop()
    return None
