"""Find the documents under the paths that a user gave, without opening any of them."""

import errno
import os
import re
import stat
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from weebill.io import cache_root
from weebill.kernel.errors import InputError
from weebill.search.account import Kind, Skipped

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_IGNORE_FILES = (".gitignore", ".ignore")  # The later one wins.
# What programs leave about. Nobody would look for it in an answer, so it is in no account.
_LITTER = re.compile(
    r"~\$.*|\._.*|\.~lock\..*|\.DS_Store|\.git(?:ignore|attributes|keep)?|\.ignore|\.hg|\.svn"
    r"|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini"
)

_LEADS_OUT = "a link out of the folder; name the link itself to have it read"

_Rules = tuple[tuple[str, str, "GitIgnoreSpec"], ...]
"""Ignore patterns, innermost first, each with the folder that they are relative to and their file's name."""


class DocumentFile(NamedTuple):
    place: str
    """Every question lists every file, and making a `Path` of each would take most of that time."""
    source: str
    """The name in citations: relative to the folder that was given, or the name of a file given itself."""
    size: int
    mtime_ns: int
    ctime_ns: int
    is_named: bool
    """The user gave the file itself, so it is read whatever it holds."""

    @property
    def path(self) -> Path:
        return Path(self.place)


def discover(paths: Sequence[Path]) -> tuple[list[DocumentFile], list[Skipped]]:
    """Each file once, by root and then by source, and what was left out."""
    # The cache may lie inside a folder of documents, and holds copies of what was deleted from it.
    own = [cache_root() / name for name in ("indexes", "undo")]
    seen = {_identity(path, path.stat()) for path in own if os.path.isdir(path)}  # noqa: PTH112 (as below)
    given = list(dict.fromkeys(map(_existing, paths)))
    real = frozenset(Path(os.path.realpath(path)) for path in given)
    named = {_identity(path, path.stat()) for path in given if os.path.isfile(path)}  # noqa: PTH113 (as below)
    roots = [_Root(path, real, named, seen) for path in given]
    for root in roots:
        root.visit(str(root.path), "" if root.is_folder else root.path.name, ())
    # Links come last, so that a file which can be reached both ways is cited by its real name.
    for root in roots:
        while root.links:
            root.follow(*root.links.popleft())

    files: list[DocumentFile] = []
    skipped: list[Skipped] = []
    for root, prefix in zip(roots, _prefixes(roots), strict=True):
        for file in sorted(root.files, key=lambda file: file.source):
            source = _printable(prefix + file.source)
            files.append(file if source == file.source else file._replace(source=source))
        for skip in sorted(root.skipped, key=lambda skip: skip.source):
            skipped.append(replace(skip, source=_printable(prefix + skip.source)))
    return files, skipped


@dataclass
class _Root:
    """One path that the user gave, and what has been found under it."""

    path: Path
    given: frozenset[Path]
    """The real places of all the roots."""
    named: set[tuple[int, int]]
    seen: set[tuple[int, int]]
    files: list[DocumentFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    links: deque[tuple[str, str, _Rules]] = field(default_factory=deque)

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)  # noqa: PTH112 (Path.is_dir raises where access is denied)

    def prefix(self, depth: int) -> str:
        """The last `depth` names of the folder that sources are relative to."""
        folder = self.path if self.is_folder else self.path.parent
        return "".join(f"{name.rstrip(os.sep)}/" for name in folder.parts[-depth:]) if depth else ""

    def follow(self, link: str, source: str, rules: _Rules) -> None:
        target = Path(os.path.realpath(link))
        if not os.path.exists(link) or not self.given.isdisjoint((target, *target.parents)):  # noqa: PTH110 (as above)
            self.visit(link, source, rules)
        else:
            source += "/" * os.path.isdir(link)  # noqa: PTH112 (as above)
            self.skipped.append(Skipped(source, _LEADS_OUT, "link"))

    def visit(self, path: str, source: str, rules: _Rules) -> None:
        pending = [(path, source, rules)]
        while pending:
            path, source, rules = pending.pop()
            try:
                status = os.stat(path)  # noqa: PTH116 (see DocumentFile.place)
                identity = _identity(path, status)
                if identity in self.seen:
                    continue
                self.seen.add(identity)
                if stat.S_ISDIR(status.st_mode):
                    pending += reversed(self._children(path, f"{source}/" if source else "", rules))
                elif stat.S_ISREG(status.st_mode):
                    times = status.st_mtime_ns, status.st_ctime_ns
                    self.files.append(
                        DocumentFile(path, source, status.st_size, *times, identity in self.named)
                    )
                else:
                    self.skipped.append(Skipped(source, "not a regular file"))
            except OSError as error:
                if error.errno != errno.ELOOP:
                    self.skipped.append(Skipped(source or Path(path).name, _reason(Path(path), error)))

    def _children(self, folder: str, prefix: str, rules: _Rules) -> list[tuple[str, str, _Rules]]:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        for name in _IGNORE_FILES:
            if name in entries and _is(entries[name], folder=False):
                rules = ((prefix, name, _patterns(Path(folder, name))), *rules)
        children: list[tuple[str, str, _Rules]] = []
        for name, entry in sorted(entries.items()):
            source = prefix + name + "/" * _is(entry, folder=True)
            if _LITTER.fullmatch(name):
                continue
            if not (passed_over := _reason_to_pass_over(name, source, rules)):
                (self.links if entry.is_symlink() else children).append((entry.path, prefix + name, rules))
            elif Path(os.path.realpath(entry)) not in self.given:
                self.skipped.append(Skipped(source, *passed_over))
        return children


def absolute_path(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path):  # An unset variable must not stand for the whole working folder.
        raise InputError("A path of documents is empty. For the current folder, give a dot.")
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path.expanduser raises on "~$x")


def _existing(path: Path) -> Path:
    # Not `resolve`: a link that the user names is cited by the name that they know.
    absolute = absolute_path(path)
    try:
        absolute.stat()
    except PermissionError:
        pass  # It may well be there, so it is reported as unreadable.
    except (OSError, ValueError):
        raise InputError(f"No such file or folder: {_printable(str(path))}") from None
    return Path(os.path.realpath(absolute)) if ".." in absolute.parts else absolute


def _is(entry: os.DirEntry[str], *, folder: bool) -> bool:
    try:
        return entry.is_dir() if folder else entry.is_file()
    except OSError:
        return False


def ignore_patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Most folders of documents have no patterns.

    valid = []
    for line in lines:
        # Git passes over a malformed pattern too. pathspec raises several types for one.
        with suppress(Exception):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _patterns(path: Path) -> "GitIgnoreSpec":
    try:
        return ignore_patterns(path.read_text("utf-8-sig", "surrogateescape").splitlines())
    except OSError:
        return ignore_patterns([])


def _reason_to_pass_over(name: str, source: str, rules: _Rules) -> tuple[str, Kind] | None:
    if name.startswith("."):
        return "hidden", "hidden"
    if name == "node_modules":
        return "installed packages", "hidden"
    for folder, file, patterns in rules:
        if (verdict := patterns.check_file(source.removeprefix(folder)).include) is not None:
            return (f"ignored by {_printable(folder)}{file}", "ignored") if verdict else None
    return None


def _identity(path: Path | str, status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino or hash(str(path))  # Some file systems have no inodes.


def _prefixes(roots: Sequence[_Root]) -> list[str]:
    """For each root, the fewest folder names that tell its sources from those of the others."""
    if len(roots) == 1:
        return [""]
    sources = [
        [file.source for file in root.files] + [skip.source for skip in root.skipped] for root in roots
    ]
    depths = [0] * len(roots)
    while True:
        prefixes = [root.prefix(depth) for root, depth in zip(roots, depths, strict=True)]
        named = [{prefix + name for name in names} for prefix, names in zip(prefixes, sources, strict=True)]
        counts = Counter(name for names in named for name in names)
        clashing = [
            number
            for number, names in enumerate(named)
            if depths[number] < len(roots[number].path.parts) and any(counts[name] > 1 for name in names)
        ]
        if not clashing:
            return prefixes
        for number in clashing:
            depths[number] += 1


def _reason(path: Path, error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and path.is_symlink():
        return "broken link"
    return (error.strerror or "unreadable").lower()


def _printable(name: str) -> str:
    """Bytes that aren't UTF-8 become `\\xe9`, which can be printed and keeps different names apart."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")
