"""Find the documents under the paths that a user gave, without opening any of them."""

import errno
import os
import stat
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from weebill.kernel.errors import InputError

_IGNORE_FILES = (".gitignore", ".ignore")  # The later one wins.
_HIDDEN_PREFIXES = (".", "~$")
_CLUTTER = frozenset({"node_modules", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"})

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]
"""Ignore patterns, innermost first, each with the folder that they are relative to."""


@dataclass(frozen=True)
class DocumentFile:
    path: Path
    source: str
    """The name in citations: relative to the folder that was given, or the name of a file given itself."""
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str


def discover(paths: Sequence[Path]) -> tuple[list[DocumentFile], list[Skipped]]:
    """Each file once, by root and then by source, and what could not be reached."""
    seen: set[tuple[int, int]] = set()
    roots = [_Root(path, seen) for path in dict.fromkeys(map(_existing, paths))]
    for root in roots:
        root.visit(root.path, "" if root.is_folder else root.path.name, ())
    # Links come last, so that a file which can be reached both ways is cited by its real name.
    for root in roots:
        while root.links:
            root.follow(*root.links.popleft())

    files: list[DocumentFile] = []
    skipped: list[Skipped] = []
    for root, prefix in zip(roots, _prefixes(roots), strict=True):
        for file in sorted(root.files, key=lambda file: file.source):
            source = _printable(prefix + file.source)
            files.append(file if source == file.source else replace(file, source=source))
        for skip in sorted(root.skipped, key=lambda skip: skip.source):
            skipped.append(replace(skip, source=_printable(prefix + skip.source)))
    return files, skipped


@dataclass
class _Root:
    """One path that the user gave, and what has been found under it."""

    path: Path
    seen: set[tuple[int, int]]
    files: list[DocumentFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    links: deque[tuple[Path, str, _Rules]] = field(default_factory=deque)

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)  # noqa: PTH112 (Path.is_dir raises where access is denied)

    def prefix(self, depth: int) -> str:
        """The last `depth` names of the folder that sources are relative to."""
        folder = self.path if self.is_folder else self.path.parent
        return "".join(f"{name.rstrip(os.sep)}/" for name in folder.parts[-depth:]) if depth else ""

    def follow(self, link: Path, source: str, rules: _Rules) -> None:
        target = Path(os.path.realpath(link))
        # A link to a folder above is a loop, and would also bring in files that nobody asked for.
        if not any(
            Path(os.path.realpath(inner)).is_relative_to(target) for inner in (link.parent, self.path)
        ):
            self.visit(link, source, rules)

    def visit(self, path: Path, source: str, rules: _Rules) -> None:
        pending = [(path, source, rules)]
        while pending:
            path, source, rules = pending.pop()
            try:
                status = path.stat()
                identity = (status.st_dev, status.st_ino or hash(path))  # Some file systems have no inodes.
                if identity in self.seen:
                    continue
                self.seen.add(identity)
                if stat.S_ISDIR(status.st_mode):
                    pending += reversed(self._children(path, f"{source}/" if source else "", rules))
                elif stat.S_ISREG(status.st_mode):
                    self.files.append(DocumentFile(path, source, status.st_size, status.st_mtime_ns))
                else:
                    self.skipped.append(Skipped(source, "not a regular file"))
            except OSError as error:
                if error.errno != errno.ELOOP:
                    self.skipped.append(Skipped(source or path.name, _reason(path, error)))

    def _children(self, folder: Path, prefix: str, rules: _Rules) -> list[tuple[Path, str, _Rules]]:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        for name in _IGNORE_FILES:
            if name in entries and _is(entries[name], folder=False):
                rules = ((prefix, _patterns(folder / name)), *rules)
        children: list[tuple[Path, str, _Rules]] = []
        for name, entry in sorted(entries.items()):
            if name.startswith(_HIDDEN_PREFIXES) or name in _CLUTTER:
                continue
            if rules and _ignored(prefix + name + ("/" if _is(entry, folder=True) else ""), rules):
                continue
            (self.links if entry.is_symlink() else children).append((folder / name, prefix + name, rules))
        return children


def _existing(path: Path) -> Path:
    # Not `resolve`: a link that the user names is cited by the name that they know.
    absolute = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path.expanduser raises on "~$x")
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


def ignore_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    valid = []
    for line in lines:
        # Git passes over a malformed pattern too. pathspec raises several types for one.
        with suppress(Exception):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _patterns(path: Path) -> GitIgnoreSpec:
    try:
        return ignore_patterns(path.read_text("utf-8-sig", "surrogateescape").splitlines())
    except OSError:
        return ignore_patterns([])


def _ignored(source: str, rules: _Rules) -> bool:
    for folder, patterns in rules:
        verdict = patterns.check_file(source.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False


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
