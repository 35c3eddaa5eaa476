"""The user's own tasks as items: a file of any format, or a list that is given in Python."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks.columns import Columns, find_columns, plain
from weebill.evaluation.tasks.items import Item, Kind, TaskSet, own_tasks
from weebill.evaluation.tasks.json_records import json_records
from weebill.evaluation.tasks.tables import delimited_records, sheet_records
from weebill.evaluation.tasks.values import RawRecord, RecordError, as_text, as_texts, spellings
from weebill.kernel.answers import LABELS
from weebill.kernel.errors import InputError
from weebill.kernel.history import read_history
from weebill.search.readers.decoding import decode, open_bytes
from weebill.search.readers.page import UnreadableError, extension, one_line
from weebill.search.readers.rows import WORKBOOK_EXTENSIONS, read_sheets

Reshape = Callable[[Iterable[RawRecord]], Iterable[RawRecord]]

_JSON_EXTENSIONS = (".json", ".jsonl", ".ndjson")
_EMPTY_LISTS: tuple[Any, ...] = ([], "[]", {"text": [], "answer_start": []})  # The last is SQuAD's.
_CODE_FENCE = re.compile(r"\A\s*```\w*(\n.*)```\s*\Z", re.S)
_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx or .csv"),
    **dict.fromkeys((".parquet", ".arrow"), "JSON Lines, as `Dataset.to_json` does"),
}


def read_items(path: Path, reshape: Reshape = iter) -> tuple[Kind, list[Item]]:
    """`reshape` turns a benchmark's own layout into that of a user's file."""
    with errors_naming(path):
        return items_from(reshape(_records(path)))


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a file of records into an InputError that names it."""
    try:
        yield
    except RecordError as error:
        raise InputError(f"{path}, {error}") from None
    except (InputError, UnreadableError) as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror or error}.") from error


def _records(path: Path) -> Iterator[RawRecord]:
    suffix = extension(path)
    if suffix in _SAVE_AS:
        raise InputError(f"{suffix} files aren't read. Save it as {_SAVE_AS[suffix]}.")
    if suffix in WORKBOOK_EXTENSIONS:
        try:
            sheets = list(read_sheets(path))
        except (OSError, UnreadableError):
            raise
        except Exception as error:  # The parser raises almost any type on damaged input.
            raise InputError(f"not a readable workbook ({type(error).__name__}: {error}).") from error
        return sheet_records(sheets)
    # Without the size limit for documents, which HotpotQA's training file is far beyond.
    with open_bytes(path) as stream:
        text = decode(stream.read())
    if fenced := _CODE_FENCE.match(text):  # As copied from a chat.
        text = fenced[1]
    is_json = suffix in _JSON_EXTENSIONS or text[:1000].lstrip().startswith(("{", "[{", "[\n"))
    return json_records(text) if is_json else delimited_records(text)


def items_from(records: Iterable[RawRecord]) -> tuple[Kind, list[Item]]:
    items: list[Item] = []
    place_of: dict[str, str] = {}
    times_asked: Counter[str] = Counter()
    kinds: set[Kind] = set()
    for record in records:
        if all(value in (None, "") for value in record.values.values()):
            continue
        try:
            columns = find_columns(tuple(record.values))
            item = _item(record, columns)
        except InputError as error:
            raise RecordError(record.place, error) from None
        if not item.id:
            item = replace(item, id=_made_up_id(item.question, times_asked))
        if item.id in place_of:
            cause = f"the id {item.id!r} is also that of {place_of[item.id]}. Give each its own, or none."
            raise RecordError(record.place, cause)
        kinds.add("claim" if columns.holds_claims else "question")
        if len(kinds) > 1:
            raise RecordError(record.place, "questions and claims are mixed. Give each kind its own file.")
        place_of[item.id] = record.place
        items.append(item)
    if not items:
        raise InputError("the file has no questions.")
    return kinds.pop(), items


def _item(record: RawRecord, columns: Columns) -> Item:
    values = record.values
    question = as_text(values[columns.question], columns.question)
    if not question:
        raise InputError(f"{columns.question!r} is empty. Fill it in or remove the record.")
    given = [text for name in columns.answers for text in as_texts(values[name], name)]
    answers = map(_label, given) if columns.holds_claims else (s for text in given for s in spellings(text))
    titles = as_texts(values[columns.titles], columns.titles) if columns.titles else []
    taken = {columns.question, columns.id, columns.titles, *columns.answers}
    return Item(
        id=as_text(values[columns.id], columns.id) if columns.id else "",
        question=question,
        answers=tuple(dict.fromkeys(answers)),
        supporting_titles=tuple(dict.fromkeys(titles)),
        fields={name: value for name, value in values.items() if name not in taken},
        is_unanswerable=not given and any(values[name] in _EMPTY_LISTS for name in columns.answers),
        history=_history(next((value for name, value in values.items() if plain(name) == "history"), None)),
    )


def _history(value: Any) -> tuple[tuple[str, str | None], ...]:
    """A list, or a cell that holds one as JSON. Any other column of that name is the user's own."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise InputError(f"'history' is not valid JSON: {error}.") from None
    turns = read_history(value) if isinstance(value, list) else []
    return tuple((turn.question, turn.answer) for turn in turns)


def _label(text: str) -> str:
    label = one_line(text.upper().replace("_", " "))
    if label not in LABELS:
        raise InputError(
            f"a claim's label is one of {', '.join(LABELS)}, not {text!r}. "
            "For other labels, name the column of claims 'question'."
        )
    return label


def _made_up_id(question: str, times_asked: Counter[str]) -> str:
    """From the text and not the position, so that runs still pair up after rows are added or sorted."""
    digest = hashlib.sha256(one_line(question).encode()).hexdigest()[:12]
    times_asked[digest] += 1
    return digest if times_asked[digest] == 1 else f"{digest}-{times_asked[digest]}"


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
