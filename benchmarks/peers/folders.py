"""What lets a run be carried on: its frozen settings, and a line for each question that is done."""

import hashlib
import json
from pathlib import Path
from typing import Any

from weebill.kernel.errors import InputError

_ITEMS = "items.jsonl"

Record = dict[str, Any]


def fingerprint(*files: Path) -> str:
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as opened:
            total.update(hashlib.file_digest(opened, "sha256").digest())
    return total.hexdigest()[:16]


def freeze(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse settings that differ from those of the results in `folder` or below it."""
    file = folder / "settings.json"
    if file.exists() and any(folder.rglob(_ITEMS)):
        stored = json.loads(file.read_bytes())
        for name, value in settings.items():
            if stored.get(name) != value:
                raise InputError(
                    f"{folder} was run with {name} {stored.get(name)}, not {value}. "
                    "Delete it, or choose another --out."
                )
    else:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


def read_records(folder: Path) -> list[Record]:
    """Without a last line that a crash cut short."""
    file = folder / _ITEMS
    return [json.loads(line) for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def add_record(folder: Path, record: Record) -> None:
    with (folder / _ITEMS).open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(json.dumps(record).encode() + b"\n")
