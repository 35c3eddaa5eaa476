"""Which answers are right, by a user's file or by the marks on the runs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path

from weebill.evaluation.marks import read_marks
from weebill.evaluation.run_folder import run_names
from weebill.evaluation.tasks.columns import listed, plain
from weebill.evaluation.tasks.files import errors_naming
from weebill.evaluation.tasks.json_records import json_records
from weebill.evaluation.tasks.values import RawRecord, RecordError, as_text, spellings
from weebill.kernel.errors import InputError
from weebill.search.readers.decoding import read_text
from weebill.search.readers.page import UnreadableError, extension
from weebill.search.readers.rows import WORKBOOK_EXTENSIONS, Sheet, read_sheets

Labels = dict[tuple[str, str], bool]
"""By the run's name and the item's id."""

_MEANINGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def read_labels(path: Path, folders: Sequence[Path]) -> Labels:
    """Rows with an empty label are skipped. Rows of a run that is not among `folders` keep its name."""
    with errors_naming(path):
        return _labels(_records(path.expanduser()), folders)


def marked_labels(folders: Sequence[Path]) -> Labels:
    """An answer that was corrected is wrong, unless its episode is marked good."""
    return {
        (name, episode_id): marks.verdict == "good"
        for name, folder in zip(run_names(folders), folders, strict=True)
        for episode_id, marks in read_marks(folder).items()
        if marks.verdict or marks.answer
    }


def _records(path: Path) -> Iterable[RawRecord]:
    if extension(path) in (".json", ".jsonl", ".ndjson"):
        return json_records(read_text(path))
    try:
        sheets = list(read_sheets(path))
    except (OSError, UnreadableError):
        raise
    except Exception as error:  # The workbook parser raises almost any type on damaged input.
        kind = "workbook" if extension(path) in WORKBOOK_EXTENSIONS else "table"
        raise InputError(f"not a readable {kind} ({type(error).__name__}: {error}).") from error
    if not (records := [record for sheet in sheets for record in _below_header(sheet)]):
        raise InputError("found no rows below a header with the columns 'id' and 'label'.")
    return records


def _below_header(sheet: Sheet) -> Iterator[RawRecord]:
    names: Sequence[str] = ()
    for row in sheet.rows:
        place = f"sheet {sheet.name}, row {row.number}" if sheet.name else f"line {row.number}"
        given = list(map(plain, row.cells))
        if "id" in given and "label" in given:
            if repeated := [name for name in ("id", "label", "run") if given.count(name) > 1]:
                raise RecordError(place, f"two columns are named {repeated[0]!r}. Rename one.")
            names = row.cells
        elif names:
            yield RawRecord(place, dict(zip_longest(names, row.cells, fillvalue="")))


def _labels(records: Iterable[RawRecord], folders: Sequence[Path]) -> Labels:
    labels: Labels = {}
    run_meant = cache(partial(_run_meant, folders))
    for record in records:
        values = {plain(name): value for name, value in record.values.items()}
        try:
            if "id" not in values:
                raise InputError(f"expected 'id' and 'label', and found {listed(list(record.values))}.")
            item, text, run = (as_text(values.get(name), name) for name in ("id", "label", "run"))
            if not text:
                continue
            if not item:
                raise InputError("the label has no id.")
            if (label := _MEANINGS.get(spellings(text.casefold())[0])) is None:
                raise InputError(f"a label is one of {', '.join(_MEANINGS)}, not {text[:40]!r}.")
            if labels.setdefault((run_meant(run), item), label) != label:
                raise InputError(f"the id {item!r} already has the opposite label.")
        except InputError as error:
            raise RecordError(record.place, error) from None
    if not labels:
        raise InputError("no row has a 'label'.")
    return labels


def _run_meant(folders: Sequence[Path], text: str) -> str:
    """A run goes by its path, or by any ending of it that only it has."""
    ending, whole = Path(text).parts, Path(text).resolve()
    matches = [
        name
        for name, folder in zip(run_names(folders), map(Path.resolve, folders), strict=True)
        if not ending or folder == whole or folder.parts[-len(ending) :] == ending
    ]
    if len(matches) > 1:
        raise InputError(f"say in a 'run' column which of {listed(matches)} the label is for.")
    return matches[0] if matches else text
