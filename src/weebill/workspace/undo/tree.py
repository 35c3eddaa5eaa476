"""What a folder holds at one moment. Links are never followed."""

import hashlib
import os
import posixpath
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

TOP = "."


@dataclass(frozen=True)
class TreeEntry:
    """An `uncopied` file or folder is known only by its inode. The state of an `unknown` one was not seen."""

    kind: Literal["file", "folder", "link", "uncopied", "unknown"]
    mode: int = 0
    content: str = ""
    """A file's SHA-256, a link's target or the inode."""
    mtime_ns: int = field(default=0, compare=False)
    uid: int = field(default=-1, compare=False)
    gid: int = field(default=-1, compare=False)


def walk(root: Path, skips: Callable[[str, os.stat_result], bool]) -> Iterator[tuple[str, os.stat_result]]:
    """Each file, link and folder, parents first. A folder that `skips` accepts is named but not entered."""
    names = [TOP]
    while names:
        name = names.pop()
        if status := status_of(root, name):
            yield name, status
            if stat.S_ISDIR(status.st_mode) and not skips(name, status):
                prefix = "" if name == TOP else f"{name}/"
                with suppress(OSError):
                    names += [prefix + child for child in os.listdir(f"{root}/{name}")]  # noqa: PTH208


def status_of(root: Path, name: str) -> os.stat_result | None:
    """None if nothing is there that has content: a pipe or a socket has none."""
    with suppress(OSError):
        status = os.lstat(f"{root}/{name}")  # Path objects would double the time of a walk.
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
            return status
    return None


def entry_of(root: Path, name: str, status: os.stat_result, digest: Callable[[Path], str]) -> TreeEntry:
    mode, rest = stat.S_IMODE(status.st_mode), (status.st_mtime_ns, status.st_uid, status.st_gid)
    if stat.S_ISDIR(status.st_mode):
        return TreeEntry("folder", mode, "", *rest)
    if stat.S_ISLNK(status.st_mode):
        return TreeEntry("link", 0, os.readlink(root / name), *rest)  # noqa: PTH115 (a Path would tidy the target)
    return TreeEntry("file", mode, digest(root / name), *rest)


def uncopied(status: os.stat_result) -> TreeEntry:
    return TreeEntry("uncopied", content=f"{status.st_dev}:{status.st_ino}")


def digest_of(file: Path) -> str:
    """Empty if the file can't be read."""
    with suppress(OSError), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
    return ""


def is_readable(root: Path, name: str, status: os.stat_result) -> bool:
    needed = os.R_OK | os.X_OK if stat.S_ISDIR(status.st_mode) else os.R_OK
    return stat.S_ISLNK(status.st_mode) or os.access(f"{root}/{name}", needed)


def lineage(name: str) -> Iterator[str]:
    """The name, then each folder above it, without the top."""
    while name and name != TOP:
        yield name
        name = posixpath.dirname(name)


def bulkiest(sizes: Mapping[str, int], room: int) -> list[str]:
    """A few paths without which the rest fits. A folder gives way to a child that is most of its size."""
    totals: Counter[str] = Counter()
    children: defaultdict[str, set[str]] = defaultdict(set)
    for file, size in sizes.items():
        for name in lineage(file):
            totals[name] += size
            children[posixpath.dirname(name)].add(name)
    chosen, excess = [], sum(sizes.values()) - room
    while excess > 0 and children[""]:
        name = max(sorted(children[""]), key=totals.__getitem__)
        while heavy := [child for child in children[name] if 2 * totals[child] > totals[name]]:
            name = heavy[0]
        chosen.append(name)
        children[posixpath.dirname(name)].remove(name)
        excess -= (size := totals[name])
        totals.subtract(dict.fromkeys(lineage(name), size))
    return chosen
