"""Keep the engine's reading of a prompt's constant opening on disk, for the next process to load."""

import hashlib
import re
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from weebill.io import DRAFT_PREFIX, cache_root, move_into_place
from weebill.models.engine import Engine, RefusedError

# A shorter opening is read again sooner than its file is.
FEWEST_TOKENS = 64
_MOST_BYTES = 1_000_000_000
_OWN_NAME = re.compile(rf"[0-9a-f]{{32}}\.[0-9a-f]{{8}}|{re.escape(DRAFT_PREFIX)}.*")


def openings_root() -> Path:
    return cache_root() / "prompts"


def stored_openings() -> list[Path]:
    """Their folder may hold files of the user's too."""
    return [file for file in openings_root().glob("*") if _OWN_NAME.fullmatch(file.name)]


def usable_folder() -> Path | None:
    """None if the cache can't be written. It is private, since an opening holds the user's instructions."""
    try:
        openings_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return openings_root().absolute()


def load_opening(
    engine: Engine, folder: Path, tokens: Sequence[int], slots: int, timeout: float | None
) -> Any:
    """Put the opening in the first `slots` of an idle engine. Returns the timings if it had to be read."""
    key = hashlib.sha256(ascii((engine.identity, tuple(tokens))).encode()).hexdigest()[:32]
    if _restore(engine, folder, key, range(slots)):
        return None
    timings = engine.call("/completion", {"prompt": tokens, "n_predict": 1, "id_slot": 0}, timeout)["timings"]
    unfinished = folder / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
    with suppress(RefusedError, OSError):
        saved = engine.call("/slots/0?action=save", {"filename": unfinished.name})
        if saved["n_written"] == unfinished.stat().st_size:
            move_into_place(unfinished, folder / f"{key}{_checksum(unfinished)}")
        _drop_least_used()
    if slots > 1:
        _restore(engine, folder, key, range(1, slots))
    return timings


def _restore(engine: Engine, folder: Path, key: str, slots: range) -> bool:
    # A damaged file would abort the whole process, so each name ends in a checksum.
    with suppress(RefusedError, OSError):
        for file in folder.glob(f"{key}.*"):
            if file.suffix == _checksum(file):
                for slot in slots:
                    engine.call(f"/slots/{slot}?action=restore", {"filename": file.name})
                file.touch()
                return True
            file.unlink()
    return False


def _checksum(file: Path) -> str:
    total = 0
    with file.open("rb") as opened:
        while block := opened.read(1 << 20):
            total = zlib.crc32(block, total)
    return f".{total:08x}"


def _drop_least_used() -> None:
    size = 0
    for file in sorted(stored_openings(), key=lambda file: -file.stat().st_mtime):
        size += file.stat().st_size
        if size > _MOST_BYTES:
            file.unlink()
