"""The `weebill` command. Commands import what they need when they run, so that `--help` is quick."""

import gc
import io
import sys
from typing import Annotated

import typer

from weebill.ui.cli import caching, comparing, evaluating, serving, showing, solving, training, undoing
from weebill.ui.cli.commands import command_group, register

app = command_group("A dependable ReAct agent on a small language model and an ordinary CPU.")
register(app, solving.ask, solving.run, solving.chat, undoing.undo, caching.index)
register(app, evaluating.eval_, comparing.compare, comparing.agreement)
register(app, training.train, training.improve)
register(app, serving.serve, showing.show)
app.add_typer(caching.cache, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        import weebill

        print(f"weebill {weebill.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """Accepts the options that come before a command."""


def main() -> None:
    """Run the command line."""
    gc.set_threshold(20_000)  # Imports make many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="weebill")
