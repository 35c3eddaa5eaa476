"""The training data as JSON Lines that TRL reads."""

import io
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.training.lessons import Lesson
from weebill.training.sequences import Encoder

_ROW_OPENING = b'{"prompt": "'


def check_export(file: Path) -> None:
    """An earlier export may be replaced, but nothing else: it could be one of the sources."""
    with suppress(OSError), file.open("rb") if file.is_file() else io.BytesIO() as opened:
        if not _ROW_OPENING.startswith(opened.read(len(_ROW_OPENING))):
            raise InputError(f"{file} holds something else. Choose another name to export to.")


def write_mixture(lessons: Iterable[Lesson], encoder: Encoder, file: Path) -> None:
    """A row for each step. TRL puts the loss on `completion`, and adds the end token itself."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8") as opened:
            for target in (each for lesson in lessons for each in lesson.targets):
                row = {"prompt": encoder.prompt(target.request), "completion": encoder.text(target.text)}
                opened.write(json.dumps(row) + "\n")
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}.") from error
