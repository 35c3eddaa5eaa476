"""What was filled in on a form, joined to the label that is printed beside or above it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from weebill.search.readers.printed.words import Word, joined, phrases, rows_of
from weebill.search.readers.ticks import TICKED, UNTICKED

NAME_MARK = "\x1f"
"""In a field's text, it comes before the field's own name, which serves where no label is printed."""

_BOXES = (TICKED, UNTICKED, "☑")


def value_of(text: str) -> str:
    return text.partition(NAME_MARK)[0]


def with_labels(words: Sequence[Word]) -> list[Word]:
    """Each row with fields or tick boxes becomes one word, which stands alone."""
    if not any(word.is_field or word.text.startswith(_BOXES) for word in words):
        return list(words)
    result = [word for word in words if word.grid]
    rows = rows_of(word for word in words if not word.grid and word.text.strip("_"))
    for position, row in enumerate(rows):
        boxes = [word.text.startswith(_BOXES) for word in row]
        if any(
            value_of(one.text) in _BOXES and value_of(other.text) in _BOXES for one, other in pairwise(row)
        ):
            row[:] = [
                replace(word, text=value_of(word.text), is_field=False) for word in row
            ]  # Labelled by a table's header.
        elif any(boxes) or any(word.is_field for word in row):
            text = _statement(row, rows[position - 1] if position else [])
            row[:] = [replace(joined(row), text=text, is_field=True, size=min(word.size for word in row))]
    return [*result, *(word for row in rows for word in row)]


def _statement(row: Sequence[Word], above: list[Word]) -> str:
    """Takes out of `above` the labels that it uses."""
    statements: list[str] = []
    label: list[str] = []
    for word in row:
        value, _, name = word.text.partition(NAME_MARK)
        if not word.is_field or value in _BOXES:
            label.append(value if len(row) > 1 else f"{value} {name}")
            continue
        caption = " ".join(label).rstrip("_ ") or _taken_from(above, word) or name
        statements.append(
            f"{caption.rstrip(': ')}{' ' if caption.endswith('?') else ': '}{value}".lstrip(": ")
        )
        label = []
    rest = " ".join(label)
    # What follows a value is its unit or the rest of its sentence, unless it is another question.
    return ("; " if any(box in rest for box in _BOXES) else " ").join(
        filter(None, ("; ".join(statements), rest))
    )


def _taken_from(above: list[Word], field: Word) -> str:
    for phrase in phrases(above) if above else ():
        label = joined(phrase)
        is_close = (
            label.baseline - field.baseline < 3 * label.size and abs(label.left - field.left) < 2 * label.size
        )
        if is_close and not label.is_field:
            above[:] = [word for word in above if word not in phrase]
            return label.text
    return ""
