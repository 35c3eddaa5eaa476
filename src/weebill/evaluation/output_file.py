"""A file that the user names for a report or an export. It replaces only an earlier one of its kind."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from weebill.io import atomic_write
from weebill.kernel.errors import InputError


def check_output(file: Path, kind: str, opening: str) -> None:
    """Every file of this `kind` begins with `opening`, and no other should."""
    with _writing(file):
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name a file for the {kind}.")
        if file.is_file():
            with file.open("rb") as opened:
                if opened.read(len(opening.encode())) not in (b"", opening.encode()):
                    raise InputError(f"{file} exists, and is not an earlier {kind}. Choose another name.")


def write_output(file: Path, kind: str, opening: str, parts: Iterable[str]) -> None:
    """The file is private, since it quotes the user's documents."""
    check_output(file, kind, opening)
    encoded = (part.encode(errors="replace") for part in parts)
    with _writing(file):
        if file.exists() and not file.is_file():  # A pipe or a device, such as /dev/stdout.
            with file.open("wb") as opened:
                opened.writelines(encoded)
        else:
            atomic_write(file.resolve(), encoded)


@contextmanager
def _writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}.") from error
