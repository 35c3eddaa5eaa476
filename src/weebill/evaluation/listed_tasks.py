"""Tasks that are given in Python, read by the same rules as a file's records."""

from collections.abc import Iterable, Mapping
from typing import Any

from weebill.evaluation.tasks import TaskSet
from weebill.evaluation.tasks.files import items_from
from weebill.evaluation.tasks.items import own_tasks
from weebill.evaluation.tasks.records import RawRecord
from weebill.kernel.errors import InputError


def listed_tasks(tasks: Iterable[Any]) -> TaskSet:
    """Each is a dict, a (question, answer) pair or a question."""
    if isinstance(tasks, Mapping) or not isinstance(tasks, Iterable):
        raise InputError(f"tasks must be a benchmark's name, a file or a list, not {type(tasks).__name__}.")
    records = [_record(task, f"task {number}") for number, task in enumerate(tasks, 1)]
    if not records:
        raise InputError("The list of tasks is empty.")
    return own_tasks("list", *items_from(records))


def _record(task: Any, place: str) -> RawRecord:
    match task:
        case str():
            return RawRecord(place, {"question": task})
        case (question, answer):
            return RawRecord(place, {"question": question, "answer": answer})
        case Mapping():
            return RawRecord(place, task)
    raise InputError(f"{place}: {task!r:.80} is not a dict, a (question, answer) pair or a question.")
