"""Before each action in a workspace, copy what it could change. Afterwards, note what it did change."""

import logging
import os
import posixpath
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from weebill.kernel import stopping
from weebill.kernel.errors import InputError, OutageError
from weebill.workspace.undo import tree
from weebill.workspace.undo.store import KeptRun, Store, is_working, size_of, working_lock
from weebill.workspace.undo.tree import TOP, TreeEntry

DEFAULT_MEGABYTES = 2000
MOST_PATHS = 300_000

_MOST_READ_ONLY = 200
_LOCK_SECONDS = 5
# A file that was written this recently may be written again without a change to its times.
_SETTLED_NS = 2 * 10**9

log = logging.getLogger("weebill")

Statuses = dict[str, os.stat_result]


class NotKeptError(OutageError):
    """The old state could not be kept, so the action was not carried out."""


@dataclass(frozen=True)
class Guard:
    """What a command must be run with."""

    read_only: list[str]
    """The paths of which there is no copy."""
    ended: Path
    """The file to make when the command ends."""


class Journal:
    """Serves one episode. Nothing is stored until its first change."""

    def __init__(self, root: Path, task: str) -> None:
        self._root, self._task, self._limit = root, task, _limit_in_bytes()
        self._run: KeptRun | None = None
        self._working = ExitStack()
        self._digests: dict[tuple[int, ...], str] = {}
        self._told: set[str] = set()

    @contextmanager
    def changing_file(self, name: str) -> Iterator[None]:
        """Around the writing of one file, and the making of its folders."""

        def before(run: KeptRun) -> dict[str, TreeEntry | None]:
            statuses = _statuses_of(self._root, list(tree.lineage(name)))
            if sum(self._sizes_to_copy(run, statuses).values()) > self._room(run):
                raise NotKeptError(self._too_large(f"{name} was not changed", "it"))
            return dict.fromkeys(tree.lineage(name)) | self._copied(run, statuses)

        with self._acting(before):
            yield

    @contextmanager
    def running_command(self, is_sandboxed: bool) -> Iterator[Guard]:
        """Around a command. Only a sandbox can protect what is not copied."""
        with self._acting(partial(self._before_command, is_sandboxed)) as run:
            before = (run.record.pending or {}).items()
            yield Guard([name for name, entry in before if entry and entry.kind == "uncopied"], run.ended)

    @property
    def changed(self) -> list[str]:
        return sorted(self._run.record.changes) if self._run else []

    def close(self) -> KeptRun | None:
        """Free the copies that are not needed. Returns the run if it changed files. A new one may follow."""
        run, self._run = self._run, None
        with self._working:
            if run is None:
                return None
            # On a full disk the run stays as a kill would leave it, and can be undone all the same.
            with suppress(OSError):
                run.close()
        return run if run.record.changes else None

    @contextmanager
    def _acting(self, before: Callable[[KeptRun], dict[str, TreeEntry | None]]) -> Iterator[KeptRun]:
        with ExitStack() as stack:
            try:
                stack.enter_context((store := Store(self._root)).locked())
                recover(store)
                if self._run is None:
                    self._run = store.new_run(self._task)
                    self._working.enter_context(working_lock(self._run.folder).acquire(_LOCK_SECONDS))
                run = self._run
                run.ended.unlink(missing_ok=True)
                run.record.pending = before(run)
                run.save()
            except (OSError, InputError) as error:
                reason = f"{error.strerror}." if isinstance(error, OSError) else error
                raise NotKeptError(
                    f"The action was not run, as no copy for undo could be made. {reason}"
                ) from error
            try:
                yield run
            finally:
                _note_changes(run, self._entry)
                with suppress(OSError):  # The record on disk is enough to find the changes again.
                    run.save()

    def _before_command(self, is_sandboxed: bool, run: KeptRun) -> dict[str, TreeEntry | None]:
        def is_guarded(name: str, status: os.stat_result) -> bool:
            # Git would run a changed hook or setting later, outside. A link could bring in any folder.
            return is_sandboxed and posixpath.basename(name) == ".git" and not stat.S_ISLNK(status.st_mode)

        statuses = dict(islice(tree.walk(self._root, is_guarded), MOST_PATHS + 1))
        if len(statuses) > MOST_PATHS:
            raise NotKeptError(
                f"The command was not run: the workspace has over {MOST_PATHS:,} files and folders, which is "
                "too many to copy for undo. Give a smaller folder."
            )
        unreadable = [name for name, each in statuses.items() if not tree.is_readable(self._root, name, each)]
        if unreadable and (not is_sandboxed or len(unreadable) > _MOST_READ_ONLY):
            raise NotKeptError(f"The command was not run: {unreadable[0]} can't be read, or copied for undo.")
        left_out = {*unreadable, *(name for name, each in statuses.items() if is_guarded(name, each))}
        sizes = self._sizes_to_copy(run, _without(statuses, left_out))
        # Half of the room stays free for the run's later changes.
        bulky = tree.bulkiest(sizes, room) if sum(sizes.values()) > (room := self._room(run) // 2) else []
        if bulky and (not is_sandboxed or len(bulky) > _MOST_READ_ONLY):
            raise NotKeptError(self._too_large("The command was not run", f"the workspace, with {bulky[0]},"))
        for name in sorted({*bulky} - self._told):
            self._told.add(name)
            log.warning("%s", self._too_large(f"Commands can't change {name}", "it"))
        left_out |= {*bulky}
        uncopied: dict[str, TreeEntry | None] = {
            name: tree.uncopied(statuses[name]) for name in sorted(left_out)
        }
        return uncopied | self._copied(run, _without(statuses, left_out))

    def _copied(self, run: KeptRun, statuses: Statuses) -> dict[str, TreeEntry | None]:
        wanted = self._sizes_to_copy(run, statuses)
        Store(self._root).make_room(sum(wanted.values()), self._limit)
        entries: dict[str, TreeEntry | None] = {}
        for name, status in statuses.items():
            stopping.check()
            if name in wanted:
                self._digests.pop(_signature(status), None)
            with suppress(FileNotFoundError):  # An editor's or a watcher's file may just have gone.
                entries[name] = self._entry(name, status, run.keep)
        return entries

    def _entry(
        self, name: str, status: os.stat_result, read: Callable[[Path], str] = tree.digest_of
    ) -> TreeEntry:
        """A file is read only if it may have changed since the last time."""

        def digest(file: Path) -> str:
            is_settled = status.st_ctime_ns < time.time_ns() - _SETTLED_NS
            found = self._digests.get(_signature(status)) or read(file)
            if is_settled:
                self._digests[_signature(status)] = found
            return found

        return tree.entry_of(self._root, name, status, digest)

    def _sizes_to_copy(self, run: KeptRun, statuses: Statuses) -> dict[str, int]:
        return {
            name: status.st_size
            for name, status in statuses.items()
            if stat.S_ISREG(status.st_mode) and self._digests.get(_signature(status)) not in run.record.places
        }

    def _room(self, run: KeptRun) -> int:
        return min(self._limit - size_of(run.folder), shutil.disk_usage(run.folder).free)

    def _too_large(self, consequence: str, what: str) -> str:
        return (
            f"{consequence}: there is no room to copy {what} for undo. The copies may take "
            f"{self._limit / 10**6:,g} MB, if the disk has that free. WEEBILL_UNDO_MB sets that size."
        )


def recover(store: Store) -> None:
    """Complete the records of runs that were killed."""
    for folder in store.runs():
        # A record that can't be read matters only to whoever wants to undo that run.
        with suppress(InputError, OSError):
            if not is_working(folder) and not (run := KeptRun.open(folder)).record.closed:
                ended = run.ended.stat().st_ctime_ns if run.ended.exists() else 0
                _note_changes(run, partial(tree.entry_of, store.root, digest=tree.digest_of), ended)
                run.save()
                run.close()


def _note_changes(
    run: KeptRun, entry: Callable[[str, os.stat_result], TreeEntry], ended: int | None = None
) -> None:
    """Compare the state before the pending action with the present. A change after `ended` is not its."""
    root, before = Path(run.record.workspace), run.record.pending or {}
    uncopied = {each for each in before.values() if each and each.kind == "uncopied"}

    def is_uncopied(name: str, status: os.stat_result) -> bool:
        # By its inode too, since a command may have moved the folder that it is in.
        return before.get(name) in uncopied or tree.uncopied(status) in uncopied

    statuses = dict(tree.walk(root, is_uncopied)) if TOP in before else _statuses_of(root, list(before))
    for name in before.keys() | statuses.keys():
        old, new = before.get(name), None
        if status := statuses.get(name):
            with suppress(OSError):
                new = tree.uncopied(status) if is_uncopied(name, status) else entry(name, status)
            if ended is not None and status.st_ctime_ns > ended and new != old and new not in uncopied:
                new = old and TreeEntry("unknown")
        if new != old:
            changes = run.record.changes.setdefault(name, [])
            if changes and changes[-1][1] == old:
                old = changes.pop()[0]
            changes += [(old, new)] if new != old else []
    run.record.changes = {name: changes for name, changes in run.record.changes.items() if changes}
    run.record.pending = None


def _statuses_of(root: Path, names: list[str]) -> Statuses:
    return {name: status for name in names if (status := tree.status_of(root, name))}


def _without(statuses: Statuses, left_out: set[str]) -> Statuses:
    inside = tuple(f"{name}/" for name in left_out)
    return {name: status for name, status in statuses.items() if not f"{name}/".startswith(inside)}


def _signature(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _limit_in_bytes() -> int:
    given = os.environ.get("WEEBILL_UNDO_MB") or str(DEFAULT_MEGABYTES)
    if not given.isdecimal() or not int(given):
        raise InputError(f"WEEBILL_UNDO_MB must be a whole number above 0, not {given!r}.")
    return int(given) * 10**6
