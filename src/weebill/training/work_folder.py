"""A folder that one long job owns, and that the same job can carry on in."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from weebill.io import DRAFT_PREFIX, atomic_write, make_private, remove_drafts
from weebill.kernel.errors import InputError, WeebillError

FORMAT = 1
PLAN_FILE, _LOCK_FILE = "plan.json", ".lock"


def check_folder(folder: Path, plan: Mapping[str, Any] | None = None) -> None:
    """Refuse a folder that holds other files or, given a plan, the work of another one."""
    file = folder / PLAN_FILE
    foreign = InputError(f"{folder} holds other files. Choose a new or empty folder.")
    if not file.exists():
        names = {each.name for each in folder.glob("*") if not each.name.startswith(DRAFT_PREFIX)}
        if folder.is_file() or names - {_LOCK_FILE}:
            raise foreign
        return
    try:
        stored = dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is damaged: {error}.") from None
    if not stored.keys() >= {"format", "minutes", "data"}:  # Other programs write a plan.json too.
        raise foreign
    changes = [
        f"{name} differs"
        if name in ("data", "also")
        else f"{name} was {json.dumps(stored.get(name))} and is now {json.dumps(new)}"
        for name, new in json.loads(json.dumps(plan or {})).items()
        if stored.get(name) != new
    ]
    if changes:
        raise InputError(
            f"{folder} holds work with other settings: {'; '.join(changes)}. "
            "Use the same settings to carry on, or choose another folder."
        )


@contextmanager
def claimed(folder: Path, plan: Mapping[str, Any]) -> Iterator[None]:
    check_folder(folder, plan)
    try:
        make_private(folder)  # A model can repeat what it was taught.
        lock = FileLock(folder / _LOCK_FILE, mode=0o600).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is working in {folder}.") from None
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}.") from error
    with lock:
        try:
            remove_drafts(folder)
            atomic_write(folder / PLAN_FILE, json.dumps({"format": FORMAT, **plan}, indent=1))
            yield
        except OSError as error:
            raise WeebillError(
                f"Working in {folder} failed: {error}. The same command carries on."
            ) from error
        finally:
            # A start that did no work must not bind the folder to its settings.
            if {each.name for each in folder.glob("*")} <= {PLAN_FILE, _LOCK_FILE}:
                (folder / PLAN_FILE).unlink(missing_ok=True)
