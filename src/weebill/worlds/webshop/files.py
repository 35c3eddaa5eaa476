"""Finds WebShop's data files and reads their JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from weebill.kernel.errors import InputError
from weebill.search.readers import decoding
from weebill.search.readers.page import UnreadableError

_FULL_CATALOGUE = "items_shuffle.json"
_PRODUCTS = (_FULL_CATALOGUE, "items_shuffle_1000.json", "documents_1k.jsonl", "documents.jsonl")
_ATTRIBUTES = ("items_ins_v2.json", "items_ins_v2_1000.json")
_HUMAN_GOALS = ("items_human_ins.json",)

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
_CHUNK = 1 << 20
_LONGEST_RECORD = 16 << 20


class Files(NamedTuple):
    products: Path
    attributes: Path
    human_goals: Path | None


def find_files(data: Path | None) -> Files:
    """`data` is a folder, or a product file with the others beside it."""
    if data is None:
        raise InputError(f"WebShop needs --data: a folder with {_PRODUCTS[1]} and {_ATTRIBUTES[1]}.")
    data = Path(data).expanduser().absolute()
    if not data.exists():
        raise InputError(f"{data} does not exist.")
    products = _required(data, _PRODUCTS, "products") if data.is_dir() else data
    full = products.name.removesuffix(".gz") == _FULL_CATALOGUE
    attributes = _required(products.parent, _ATTRIBUTES if full else _ATTRIBUTES[::-1], "attributes")
    # The small download has the crowd's goals too, but they cover only 13 of its products.
    return Files(products, attributes, _first(products.parent, _HUMAN_GOALS) if full else None)


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    paths = (folder / (name + ending) for name in names for ending in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def _required(folder: Path, names: tuple[str, ...], content: str) -> Path:
    if found := _first(folder, names):
        return found
    raise InputError(f"{folder} has no file of WebShop {content}. Expected one of: {', '.join(names)}.")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Whatever goes wrong in reading or parsing becomes an InputError that names the file."""
    try:
        with decoding.open_text(path) as stream:
            yield stream
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except (OSError, ValueError, UnreadableError) as error:
        raise InputError(f"{path}: {error}") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"]])


def records(stream: IO[str]) -> Iterator[Any]:
    """The entries of a JSON array or of JSON Lines, one at a time: the full catalogue is 5 GB."""
    decoder = json.JSONDecoder()
    text, start, count = "", 0, 0
    while True:
        if gap := _BETWEEN_RECORDS.match(text, start):
            start = gap.end()
        try:
            record, start = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            text, start = text[start:], 0
            if len(text) < _LONGEST_RECORD and (more := stream.read(_CHUNK)):
                text += more
                continue
            if text:
                raise ValueError(f"record {count + 1} is not valid JSON ({error.msg}).") from None
            return
        count += 1
        yield record
