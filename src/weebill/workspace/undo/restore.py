"""Take back a run's changes. Nothing is deleted: what is taken out of the workspace is kept with the run."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from weebill.io import atomic_file
from weebill.kernel.errors import InputError
from weebill.workspace.files import real_folder
from weebill.workspace.undo import tree
from weebill.workspace.undo.journal import recover
from weebill.workspace.undo.store import KeptRun, Store, is_working
from weebill.workspace.undo.tree import TOP, TreeEntry

_MOST_SYNCED_SINGLY = 200


@dataclass
class Undone:
    """What an undo did. Paths are relative to the workspace."""

    task: str | None = None
    """The task of the run. None if there was nothing to undo."""
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    """The paths that were left as they are, each with the reason."""
    complete: bool = True
    """If not, the next undo tries the rest of this run again."""
    replaced_in: str | None = None
    """The folder that now has the files which were removed or written over."""
    earlier_runs: int = 0
    """How many more can be undone."""


def undo(workspace: str | os.PathLike[str], *, force: bool = False) -> Undone:
    """Take back the changes of the last run in a workspace that made any and has not been undone.

    A path that has changed since is left alone, unless `force` is true.
    """
    store = Store(root := real_folder(workspace))
    if not store.runs():
        if not root.is_dir():
            raise InputError(f"The workspace {workspace} is not a folder.")
        return Undone()
    _refuse_while_working(store)  # Rather than wait for the lock, which a command may hold for minutes.
    with store.locked():
        _refuse_while_working(store)
        recover(store)
        runs = store.runs()
        while runs:
            if (run := KeptRun.open(runs.pop())).record.changes:
                undone = _Undoing(root, run, force).carry_out()
                undone.earlier_runs = sum(map(_has_changes, runs))
                return undone
    return Undone()


def take_back(root: Path, run: KeptRun) -> Undone:
    """The same for one run, by that run itself."""
    with Store(root).locked():
        return _Undoing(root, run, force=False).carry_out()


def _refuse_while_working(store: Store) -> None:
    if any(map(is_working, store.runs())):
        raise InputError("A run is still working in this workspace. Undo it when it has ended.")


def _has_changes(run: Path) -> bool:
    with suppress(InputError):
        return bool(KeptRun.open(run).record.changes)
    return False


def _is_folder(entry: TreeEntry | None) -> bool:
    return entry is not None and entry.kind == "folder"


class _Undoing:
    """Each step looks at the present state first, so an undo that was cut short can be run again."""

    def __init__(self, root: Path, run: KeptRun, force: bool) -> None:
        self._root, self._run, self._force = root, run, force
        self._undone = Undone(run.record.task)
        self._unfinished: set[str] = set()
        self._moved_aside: set[str] = set()
        self._modes: dict[str, int] = {}
        """The folders that were made writable for the while, with the modes that they end with."""
        changes = {name: each for name, each in run.record.changes.items() if not self._is_history(name)}
        self._old = {name: each[0 if force else -1][0] for name, each in changes.items()}
        self._new = {name: each[-1][1] for name, each in changes.items()}

    def carry_out(self) -> Undone:
        run, undone = self._run, self._undone
        names = sorted(self._old, key=lambda name: (name != TOP, name.split("/")))
        for step, order in (
            (self._unlock_folder, names),
            (self._move_back, names),
            (self._clear_the_way, names[::-1]),
            (self._bring_back, names),
        ):
            for name in order:
                self._attempt(step, name)
        for name in sorted(self._modes, reverse=True):
            with suppress(OSError):
                self._path(name).chmod(self._modes[name])
        if len(names) > _MOST_SYNCED_SINGLY:
            os.sync()
        changes = run.record.changes
        # The run's earlier changes to a path lie under one that someone else made between its actions.
        buried = {name: changes[name][:-1] for name in names if len(changes[name]) > 1 and not self._force}
        undone.left = dict.fromkeys(buried, "it was also changed during the run") | undone.left
        run.record.changes = buried | {name: changes[name] for name in self._unfinished}
        undone.complete = not run.record.changes
        undone.replaced_in = str(run.replaced) if self._moved_aside else None
        undone.removed.reverse()
        run.save()
        with suppress(OSError):
            run.close()
        return undone

    def _attempt(self, step: Callable[[str], None], name: str) -> None:
        try:
            if name not in self._undone.left:
                step(name)
        except OSError as error:
            self._leave(name, (error.strerror or str(error)).lower())

    def _leave(self, name: str, reason: str) -> None:
        self._undone.left[name] = reason
        self._unfinished.add(name)

    def _is_history(self, name: str) -> bool:
        """A Git folder comes back only as a whole, where it has gone altogether."""
        git = next((each for each in tree.lineage(name) if each.rpartition("/")[2] == ".git"), None)
        entries = (entry for change in self._run.record.changes[name] for entry in change)
        if git is None or any(entry and entry.kind == "uncopied" for entry in entries):
            return False
        was_removed = git in self._run.record.changes and self._run.record.changes[git][-1][1] is None
        if was_removed and not os.path.lexists(self._root / git):
            return False
        self._undone.left[git] = "it is Git's own"
        return True

    def _unlock_folder(self, name: str) -> None:
        old, now = self._old[name], self._now(name)
        if now and now.kind == "folder":
            self._modes[name] = now.mode
            self._path(name).chmod(now.mode | stat.S_IRWXU)
            if old and old.kind == "folder" and old != now and self._is_ours(name, now):
                self._modes[name] = old.mode
                self._undone.restored.append(name)

    def _move_back(self, name: str) -> None:
        """What was too large to copy could not be changed, but a folder above it could be moved."""
        old = self._old[name]
        if old and old.kind == "uncopied" and self._new[name] is None and self._now(name) is None:
            for place in (other for other, new in self._new.items() if new == old and self._now(other)):
                self._path(name).parent.mkdir(parents=True, exist_ok=True)
                self._path(place).rename(self._path(name))
                return self._undone.restored.append(name)
            self._undone.left[name] = "there is no copy of it"
        return None

    def _clear_the_way(self, name: str) -> None:
        old, new, now = self._old[name], self._new[name], self._now(name)
        if any(each and each.kind == "uncopied" for each in (old, new)) or now == old:
            return
        if _is_folder(old) and _is_folder(now):
            if old and not _is_folder(new):
                self._modes[name] = old.mode
        elif not (self._is_ours(name, now) or (_is_folder(new) and (now is None or _is_folder(now)))):
            self._leave(name, "it has changed since")
        elif _is_folder(now) and old is None and any(self._path(name).iterdir()):
            self._undone.left[name] = "it is not empty"
        elif now:
            if now.kind == "folder":
                self._path(name).rmdir()
                self._modes.pop(name, None)
            else:
                # A file is written over in one step, so that it is never missing.
                self._move_aside(name, stays=old is not None and old.kind == now.kind == "file")
            self._undone.removed += [name] if old is None else []

    def _bring_back(self, name: str) -> None:
        old, now = self._old[name], self._now(name)
        if old is None or old.kind == "uncopied" or now == old or _is_folder(now):
            return
        (path := self._path(name)).parent.mkdir(parents=True, exist_ok=True)
        if old.kind == "folder":
            path.mkdir(stat.S_IRWXU)
            self._modes[name] = old.mode
        elif old.kind == "link":
            path.symlink_to(old.content)
        else:
            with atomic_file(path, sync=len(self._old) <= _MOST_SYNCED_SINGLY) as file:
                file.writelines(self._run.content(old.content))
                file.flush()
                os.fchmod(file.fileno(), old.mode)
                # An edited file gets a new time, or a build of the edit would be taken for current.
                if now is None or now.content == old.content:
                    os.utime(file.fileno(), ns=(old.mtime_ns, old.mtime_ns))
        with suppress(OSError):
            if (old.uid, old.gid) != (os.getuid(), os.getgid()):
                os.lchown(path, old.uid, old.gid)
        self._undone.restored.append(name)

    def _move_aside(self, name: str, stays: bool) -> None:
        aside = self._run.replaced / name
        while os.path.lexists(aside):
            aside = aside.with_name(f"{aside.name}~")
        aside.parent.mkdir(parents=True, exist_ok=True)
        if stays and os.access(self._path(name), os.R_OK):
            shutil.copy2(self._path(name), aside)
        else:
            shutil.move(self._path(name), aside)
        self._moved_aside.add(name)

    def _is_ours(self, name: str, now: TreeEntry | None) -> bool:
        """Whether the path is as the run left it, or as an undo that was cut short did."""
        was_moved_aside = now is None and os.path.lexists(self._run.replaced / name)
        return self._force or now == self._new[name] or was_moved_aside

    def _now(self, name: str) -> TreeEntry | None:
        status = tree.status_of(self._root, name) if self._is_reachable(name) else None
        return status and tree.entry_of(self._root, name, status, tree.digest_of)

    def _path(self, name: str) -> Path:
        if not self._is_reachable(name):
            raise OSError(0, "a folder above it is now a link")
        return self._root / name

    def _is_reachable(self, name: str) -> bool:
        parent = (self._root / name).parent
        return Path(os.path.realpath(parent)) == parent
