"""The cache of models: a folder for each source, a GGUF file for each quantisation."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from weebill.io import atomic_write, cache_root, move_into_place
from weebill.models.file_names import part_suffix

FORMAT = 1
_RECORD_FILE = "model.json"


class ModelRecord(BaseModel):
    """What a model's folder holds, kept there as model.json."""

    format: int = FORMAT
    source: str
    version: str
    """The hub commit, or a fingerprint of a local folder's files."""
    default: str | None = None
    """The quantisation to use when none is asked for."""


@dataclass(frozen=True)
class Entry:
    """One source's place in the cache."""

    folder: Path

    @classmethod
    def of(cls, source: str, revision: str | None = None) -> "Entry":
        """The entry for a hub id or a local folder, whether or not it exists yet."""
        digest = hashlib.sha256(os.fsencode(f"{source}@{revision or 'main'}")).hexdigest()[:12]
        label = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(source).name)[:60]
        return cls(cache_root() / "models" / f"{label}-{digest}")

    @property
    def record(self) -> ModelRecord | None:
        """None if nothing has been stored."""
        try:
            return ModelRecord.model_validate_json((self.folder / _RECORD_FILE).read_bytes())
        except (OSError, ValidationError):
            return None

    @property
    def files(self) -> list[Path]:
        """The finished GGUF files."""
        return sorted(self.folder.glob("*.gguf"))

    def find(self, quantisation: str | None, version: str | None = None) -> Path | None:
        """The finished file, if it is here, and made from `version` where that is given."""
        record = self.record
        if record is None or version not in (None, record.version):
            return None
        label = quantisation or record.default
        files = (self.folder / f"{label}.gguf", *self.folder.glob(f"{label}-00001-of-*.gguf"))
        return next(filter(Path.is_file, files), None)

    @contextmanager
    def building(self) -> Iterator[Path]:
        """Hold the entry against other processes, with an empty scratch folder on the same disk."""
        scratch = self.folder / "unfinished"
        with self._lock():
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def publish(self, made: Path, quantisation: str, record: ModelRecord, rest: Sequence[Path] = ()) -> Path:
        """Move a finished file in, after the `rest` of its parts. A crash leaves no wrong file."""
        earlier = self.record
        if earlier is None or earlier.version != record.version:
            for stale in self.files:
                stale.unlink()
        elif record.default is None:
            record = earlier
        atomic_write(self.folder / _RECORD_FILE, record.model_dump_json())
        for part in (*rest, made):
            move_into_place(part, target := self.folder / f"{quantisation}{part_suffix(part.name)}.gguf")
        return target

    def publish_all(self, made: Sequence[Path], record: ModelRecord) -> None:
        """The same for a model of several files, which counts as stored once it has its record."""
        for file in made:
            move_into_place(file, self.folder / file.name)
        atomic_write(self.folder / _RECORD_FILE, record.model_dump_json())

    def remove(self) -> None:
        """Delete the entry, once no other process is building it."""
        with self._lock():
            shutil.rmtree(self.folder, ignore_errors=True)

    def _lock(self) -> FileLock:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{self.folder}.lock")


def stored_models() -> list[Entry]:
    """Every entry in the cache, finished or not, and no folder that the user keeps there."""
    folders = sorted(filter(Path.is_dir, (cache_root() / "models").glob(f"*-{'[0-9a-f]' * 12}")))
    return [
        entry
        for entry in map(Entry, folders)
        if entry.record or (entry.folder / "unfinished").is_dir() or Path(f"{entry.folder}.lock").exists()
    ]
