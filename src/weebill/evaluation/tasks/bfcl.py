"""The Berkeley Function Calling Leaderboard's Python categories, as items that each bring their own tools."""

import json
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks.items import Item
from weebill.io import cache_folder
from weebill.kernel.errors import InputError

NAME = "bfcl"
USUAL_CATEGORIES = ("simple_python", "multiple", "parallel", "live_simple", "irrelevance")
CATEGORIES = (*USUAL_CATEGORIES, "live_multiple", "live_irrelevance")

_HOME = "https://raw.githubusercontent.com/ShishirPatil/gorilla/main/berkeley-function-call-leaderboard"
_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_KEPT = ("description", "enum", "default", "required", "minimum", "maximum", "minItems", "maxItems")


def load(data: Path | None, split: str | None) -> list[Item]:
    """`split` names categories, with commas between. They take turns, so any limit gives a fair sample."""
    names = split.split(",") if split else USUAL_CATEGORIES
    if unknown := [name for name in names if name not in CATEGORIES]:
        raise InputError(f"bfcl has no category {unknown[0]!r}. Choose from: {', '.join(CATEGORIES)}.")
    columns = [_category(data, name) for name in dict.fromkeys(names)]
    return [item for row in zip_longest(*columns) for item in row if item]


def json_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """BFCL has its own names for types, and some keywords that JSON Schema lacks."""
    converted: dict[str, Any] = (
        {"type": _TYPES.get(schema["type"], schema["type"])} if "type" in schema else {}
    )
    for key, value in schema.items():
        if key == "properties":
            converted[key] = {name: json_schema(inner) for name, inner in value.items()}
        elif key == "items":
            converted[key] = json_schema(value)
        elif key in _KEPT:
            converted[key] = value
    if converted.get("type") == "array" and "enum" in converted:  # It means the items.
        converted["items"] = converted.get("items", {}) | {"enum": converted.pop("enum")}
    return converted


def _category(data: Path | None, name: str) -> list[Item]:
    file = f"BFCL_v4_{name}.json"
    try:
        keys = [] if "irrelevance" in name else _records(_located(data, f"possible_answer/{file}"))
        expected = {each["id"]: each["ground_truth"] for each in keys}
        return [
            _item(each, name, expected[each["id"]] if keys else []) for each in _records(_located(data, file))
        ]
    except (LookupError, TypeError) as error:
        raise InputError(f"{file} is not in BFCL's layout: {error!r}.") from None


def _item(record: Mapping[str, Any], category: str, calls: list[Any]) -> Item:
    messages = record["question"][0]
    asked = [n for n, each in enumerate(messages) if each["role"] == "user"] or [len(messages) - 1]
    history = tuple(
        (messages[n]["content"], messages[n + 1]["content"] if n + 1 not in asked else None)
        for n in asked[:-1]
    )
    fields = {
        "category": category,
        "functions": record["function"],
        "instructions": "\n".join(each["content"] for each in messages if each["role"] == "system"),
        "calls": calls,
    }
    return Item(record["id"], messages[asked[-1]]["content"], fields=fields, history=history)


def _records(file: Path) -> list[Any]:
    try:
        return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise InputError(f"{file} is not a file of JSON lines: {error}.") from None


def _located(data: Path | None, file: str) -> Path:
    if data is None:
        path = cache_folder("data", NAME) / file
        if not path.exists():
            from weebill.evaluation.tasks.download import download  # httpx is slow to import.

            download([f"{_HOME}/bfcl_eval/data/{file}"], path, _records)
        return path
    for path in (data / NAME / file, data / file):
        if path.is_file():
            return path
    raise InputError(f"{data} has no {file}. --data takes the folder of BFCL's files.")
