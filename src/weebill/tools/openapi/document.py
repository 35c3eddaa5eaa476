"""Reads an OpenAPI document, as JSON or YAML, from a file or a URL."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import httpx
import yaml

from weebill import net
from weebill.io import NotTextError, text_of
from weebill.kernel.errors import InputError, OutageError

LARGEST_BYTES = net.LARGEST_REPLY_BYTES

_FETCH_SECONDS, _WAITS = 30, (1, 2)
_MOST_VALUES = 3_000_000


class _Loader(yaml.CSafeLoader):
    """OpenAPI keeps to JSON's types, so `no`, `12:30`, `0123` and `2024-01-31` are text."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
}
for _kind, _form in (
    ("bool", "(?i:true|false)"),
    ("int", r"[-+]?(?:0|[1-9][0-9]*)"),
    ("float", r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"{_form}$"), None)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def read_document(source: str, headers: dict[str, str]) -> dict[str, Any]:
    name = source.partition("?")[0].rpartition("@")[2] if is_url(source) else source
    data = _fetched(source, name, headers) if is_url(source) else _file(source)
    try:
        document = _parsed(text_of(data))
    except (NotTextError, yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{name} can't be read as JSON or YAML: {' '.join(str(error).split())}") from None
    if not (isinstance(document, dict) and document.keys() & {"openapi", "swagger"}):
        raise InputError(f"{name} is not an OpenAPI document: it has no `openapi` field.")
    return document


def _parsed(text: str) -> Any:
    with suppress(json.JSONDecodeError):
        return json.loads(text)
    return _as_json(yaml.load(text, _Loader), iter(range(_MOST_VALUES)))


def _as_json(value: Any, room: Iterator[int]) -> Any:
    """Keys become text. Aliases are spelt out, which a few lines could make endless."""
    if next(room, None) is None:
        raise ValueError(f"it has over {_MOST_VALUES:,} values")
    if isinstance(value, dict):
        return {str(key): _as_json(inner, room) for key, inner in value.items()}
    return [_as_json(inner, room) for inner in value] if isinstance(value, list) else value


def _file(source: str) -> bytes:
    try:
        with Path(source).expanduser().open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The OpenAPI document {source!r} can't be read: {cause}.") from None
    if len(data) > LARGEST_BYTES:
        raise InputError(f"The OpenAPI document {source} has over {LARGEST_BYTES // 10**6} MB.")
    return data


def _fetched(url: str, name: str, headers: dict[str, str]) -> bytes:
    def read(response: httpx.Response, body: Iterator[bytes]) -> bytes:
        net.check_status(response)
        return b"".join(body)

    # A redirect could take a key in a header to another host.
    with closing(net.Client(_FETCH_SECONDS, headers=headers, follow_redirects=not headers)) as client:
        try:
            return client.fetch(url, read, _WAITS)
        except net.HttpError as error:
            raise (OutageError if isinstance(error, net.BusyError) else InputError)(
                f"{name} {error}"
            ) from None
