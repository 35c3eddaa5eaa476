"""`undo`."""

from typing import Annotated

from typer import Exit, Option

from weebill.ui.cli.commands import FAILED
from weebill.ui.cli.options import Json

_MOST_LISTED = 30


def undo(
    workspace: Annotated[str, Option(metavar="DIR", help="The folder that the run worked in.")],
    force: Annotated[
        bool, Option("--force", help="Also take back the files that have changed since.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Take back the last run's changes to the files of a workspace."""
    from dataclasses import asdict

    import weebill.workspace.undo
    from weebill.ui.cli.terminal import plain, print_json, results, say

    undone = weebill.workspace.undo.undo(workspace, force=force)
    if as_json:
        print_json(asdict(undone))
    elif undone.task is None:
        results.print("There is nothing to undo.")
    else:
        say(f"Undoing the run: {undone.task[:200]}")
        left = [f"{name} as it is: {reason}" for name, reason in undone.left.items()]
        for verb, names in (("Restored", undone.restored), ("Removed", undone.removed), ("Left", left)):
            for name in names[:_MOST_LISTED]:
                results.print(plain(f"{verb} {name}"))
            if more := len(names[_MOST_LISTED:]):
                results.print(f"{verb} {more:,} more. --json lists them all.")
        if undone.replaced_in:
            say(f"What was removed or written over is in {undone.replaced_in}")
        if not undone.complete:
            say(
                "Not all was undone. --force takes back a changed file too, and keeps a copy of it.", "yellow"
            )
        elif undone.earlier_runs:
            say(f"Run this again to undo the run before. Runs left: {undone.earlier_runs}.")
    if not undone.complete:
        raise Exit(FAILED)
