"""The records of a CSV, TSV or XLSX file: the rows below the one that names a question column."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from weebill.evaluation.tasks.columns import count_known, find_columns, listed, names_question, plain
from weebill.evaluation.tasks.values import RawRecord, RecordError
from weebill.kernel.errors import InputError
from weebill.search.readers.rows import Row, Sheet, delimited_rows

_ROWS_TO_SEARCH = 50
_CHARACTERS_TO_SEARCH = 20_000
_NO_SEPARATOR = "\x1f"
_ANSWER_ON_THE_LINE = re.compile(r'\?"?[,;|\t].*[^?\s]$')


def delimited_records(text: str) -> Iterator[RawRecord]:
    # The header tells the separator. Questions are prose, so counting commas would mislead.
    start = text[:_CHARACTERS_TO_SEARCH]
    headers = {separator: _header(_split(start, separator)) for separator in _NO_SEPARATOR + ",;\t|"}
    separator = max(headers, key=lambda candidate: _likeness(headers[candidate]))
    for record in sheet_records([Sheet(None, _split(text, separator))]):
        if separator == _NO_SEPARATOR and any(map(_ANSWER_ON_THE_LINE.search, record.values.values())):
            cause = "something follows the question, but the header has one column. Add 'answer' to it."
            raise RecordError(record.place, cause)
        yield record


def _split(text: str, separator: str) -> list[Row]:
    return delimited_rows(f"sep={separator}\n{text}")


def sheet_records(sheets: Sequence[Sheet]) -> Iterator[RawRecord]:
    sheets = [sheet for sheet in sheets if sheet.rows]
    found = [(sheet, header) for sheet in sheets if (header := _header(sheet.rows))]
    if len(found) > 1:
        names = listed([sheet.name or "" for sheet, _ in found])
        raise InputError(f"the sheets {names} each have questions. Save the one you want as its own file.")
    if found:
        yield from _below(*found[0])
    elif sheets:
        first = sheets[0].rows[0]
        raise RecordError(
            _place(sheets[0], first),
            f"no column is named 'question'. The file starts with {listed(first.cells)}. "
            "Put a header such as 'question,answer' above the questions.",
        )


def _header(rows: Sequence[Row]) -> Row | None:
    """A title may be `Questions` too, so the row most like a header wins."""
    candidates = [row for row in rows[:_ROWS_TO_SEARCH] if any(map(names_question, row.cells))]
    return max(candidates, key=_likeness, default=None)


def _likeness(header: Row | None) -> tuple[int, ...]:
    return (count_known(header.cells), sum(map(bool, header.cells)), len(header.cells)) if header else ()


def _below(sheet: Sheet, header: Row) -> Iterator[RawRecord]:
    names = [name for name in header.cells if name]
    try:
        columns = find_columns(tuple(names))
    except InputError as error:
        raise RecordError(_place(sheet, header), error) from None
    if repeated := [name for position, name in enumerate(names) if name in names[:position]]:
        raise RecordError(_place(sheet, header), f"two columns are named {repeated[0]!r}. Rename one.")
    needed = [header.cells.index(name) for name in (columns.question, *columns.answers)]
    for number, position in sheet.uncalculated:
        if number > header.number and position in needed:
            raise RecordError(
                _place(sheet, Row(number, ())),
                f"{header.cells[position]!r} is a formula that was never calculated. "
                "Open the workbook in a spreadsheet program and save it.",
            )
    named_width = max(position for position, name in enumerate(header.cells, 1) if name)
    for row in sheet.rows:
        if row.number <= header.number or (len(names) > 1 and _is_comment(row)):
            continue
        if sheet.name is None and len(row.cells) > len(header.cells) and any(row.cells[named_width:]):
            raise RecordError(
                _place(sheet, row),
                f"the row has {len(row.cells)} cells and the header has {len(header.cells)}. "
                "Put text that holds the separator in double quotes.",
            )
        values = {name: cell for name, cell in zip_longest(header.cells, row.cells, fillvalue="") if name}
        question = values[columns.question]
        repeats_header = plain(question).rstrip("s") == plain(columns.question).rstrip("s")
        # A row with neither question nor answer is a note, or an id that awaits its question.
        if not repeats_header and (question or any(values[name] for name in columns.answers)):
            yield RawRecord(_place(sheet, row), values)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("# ") and not row.cells[0].endswith("?") and not any(row.cells[1:])


def _place(sheet: Sheet, row: Row) -> str:
    if sheet.name is not None:
        return f"sheet {sheet.name}, row {row.number}"
    return f"line {row.number}"
