"""Undoing one turn. A workspace's runs are undone from the last backwards, so it must be that turn's."""

from collections.abc import Collection
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.kernel.spec import StrPath
from weebill.ui.web.kept.conversations import Turn
from weebill.workspace.files import real_folder
from weebill.workspace.undo import undo
from weebill.workspace.undo.store import KeptRun, Store, UndoRecord, is_working, kept_runs


def working_run(workspace: StrPath, task: str) -> str | None:
    """The id of the run that is at work on this task, once it has changed something."""
    folders = filter(is_working, Store(real_folder(workspace)).runs())
    records = (KeptRun.open(folder).record for folder in folders)
    return next((each.id for each in records if each.task == task and each.changes), None)


def undone(turn: Turn, workspace: StrPath, force: bool) -> Turn:
    """Take back the turn's changes. The copy that is returned says what was done."""
    runs = [each.id for each in _undoable(workspace)]
    if turn.kept_run not in runs:
        raise InputError("These changes have been undone already, or their old files are no longer kept.")
    if turn.kept_run != runs[-1]:
        raise InputError("A later run has changed this workspace. Undo that one first.")
    result = undo(workspace, force=force)
    if turn.undone:
        result.replaced_in = result.replaced_in or turn.undone.replaced_in
    return turn.model_copy(update={"undone": result, "kept_run": None if result.complete else turn.kept_run})


def erase_tasks(tasks: Collection[str]) -> None:
    """From the undo records of every workspace, for a conversation that is deleted. The runs stay."""
    for workspace, folders in kept_runs().items():
        for folder in filterfalse(is_working, folders):
            with suppress(InputError):  # It is damaged, or has just expired.
                if KeptRun.open(folder).record.task in tasks:
                    with Store(Path(workspace)).locked():
                        run = KeptRun.open(folder)
                        run.record.task = "(a deleted conversation)"
                        run.save()


def _undoable(workspace: StrPath) -> list[UndoRecord]:
    records = (KeptRun.open(folder).record for folder in Store(real_folder(workspace)).runs())
    return [each for each in records if each.changes or each.pending]
