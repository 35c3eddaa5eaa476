"""`index` and `cache`."""

from typing import Annotated

from typer import Argument, Option

from weebill.ui.cli.commands import command_group, register
from weebill.ui.cli.options import Embed, Json


def index(
    paths: Annotated[list[str], Argument(metavar="PATH...")], embed: Embed = None, as_json: Json = False
) -> None:
    """Build or refresh the index of some documents ahead of time, and say what was left out."""
    from contextlib import closing
    from dataclasses import asdict

    from weebill.search.account import account
    from weebill.search.index import DocumentIndex
    from weebill.ui.cli.terminal import print_json, say

    with DocumentIndex.open(paths, say) as opened:
        report = opened.report
        for line in account(report.skipped):
            say(line, "yellow")
        if embed is not False:
            from weebill.search.embedding import Embedding

            with closing(Embedding(opened, insists=bool(embed))) as embedding:
                embedding.finish()
    if as_json:
        print_json(asdict(report))
        return
    skipped = len({each.source for each in report.skipped})
    in_part = " in whole or in part" * any(each.kind == "part" for each in report.skipped)
    print(
        f"{report.passages:,} passages. Files: {report.added:,} added, {report.changed:,} changed, "
        f"{report.removed:,} removed, {report.unchanged:,} unchanged, {skipped:,} skipped{in_part}."
    )


def list_(as_json: Json = False) -> None:
    """Show the stored models, indexes and replies."""
    from rich.filesize import decimal

    from weebill.io import cache_root
    from weebill.ui.cli.stored import stored_items
    from weebill.ui.cli.terminal import plain, print_json, results, say

    items = stored_items()
    if as_json:
        print_json([each.as_json() for each in items])
        return
    for each in items:
        results.print(plain(f"{each.kind:<7} {decimal(each.size):>9}  {each.name}"))
    say(f"{decimal(sum(each.size for each in items))} in {cache_root()}")


def clear(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME]...",
            help="A model, an indexed path, a service, or models, indexes, replies, prompts, data or undo.",
        ),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask before removing everything.")] = False,
) -> None:
    """Remove what is stored: the named things, or all. Your own files are never touched."""
    import sys

    from weebill.ui.cli.stored import items_named, stored_items
    from weebill.ui.cli.terminal import plain, results, say

    items = items_named(names) if names else stored_items()
    if not names and any(each.kind == "undo" for each in items):
        items = [each for each in items if each.kind != "undo"]
        say("The copies that `weebill undo` needs stay. `weebill cache clear undo` removes them.")
    if items and not names and not yes and sys.stdin.isatty():
        say(f"Remove all {len(items)} things in the cache? [y/N]", "bold")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return
    for each in items:
        each.remove()
        results.print(plain(f"Removed the {each.kind} {each.name}"))
    if not items:
        say("There is nothing to remove.")


cache = command_group(
    "See and remove stored models, indexes and replies. An index holds a copy of your text."
)
register(cache, list_, clear)
