"""A throwaway copy of a workspace, in which a draft is tried before anyone is asked to approve it."""

import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from weebill.workspace.files import FileError, load
from weebill.workspace.undo.tree import walk

_MOST_PATHS, _MOST_BYTES = 20_000, 200_000_000


@dataclass(frozen=True)
class Copy:
    folder: Path
    read_only: list[str]
    """The folders that were not copied: Git's own, and virtual environments."""


@contextmanager
def copied(root: Path, texts: Mapping[str, str]) -> Iterator[Copy | None]:
    """With these files' new texts. None if the workspace is too large, or can't be copied."""

    def is_lent(name: str, _: object = None) -> bool:
        return name == ".git" or (name != "." and (root / name / "pyvenv.cfg").is_file())

    statuses = dict(islice(walk(root, is_lent), _MOST_PATHS + 1))
    if len(statuses) > _MOST_PATHS or sum(each.st_size for each in statuses.values()) > _MOST_BYTES:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="weebill-trial-", ignore_cleanup_errors=True) as scratch:
        folder, copy = Path(scratch, "copy"), None
        with suppress(OSError, FileError):
            for name, status in statuses.items():
                if stat.S_ISDIR(status.st_mode):
                    (folder / name).mkdir()
                else:
                    shutil.copy2(root / name, folder / name, follow_symlinks=False)
            for name, text in texts.items():
                file = load(folder.resolve(), name).with_text(text)
                (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.name).write_bytes(file.data or b"")
            lent = [name for name, each in statuses.items() if stat.S_ISDIR(each.st_mode) and is_lent(name)]
            copy = Copy(folder.resolve(), lent)
        yield copy
