"""`show`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weebill.ui.cli.options import Json


def show(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, or an improve folder.")],
    episode_id: Annotated[str | None, Argument(metavar="ID", help="One of its episodes.")] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one self-contained page instead.", dir_okay=False)
    ] = None,
    prompts: Annotated[bool, Option("--prompts", help="With ID, show each prompt and raw reply.")] = False,
    limit: Annotated[int, Option(min=0, help="Episodes to list at the terminal.")] = 20,
    as_json: Json = False,
) -> None:
    """Show a run or one of its episodes."""
    from weebill.kernel.errors import InputError
    from weebill.models.tuned import IMPROVEMENT_FILE
    from weebill.ui.cli import showing_report as shown

    if html and as_json:
        raise InputError("Choose one of --html and --json.")
    if prompts and episode_id is None:
        raise InputError("--prompts needs the id of an episode.")
    run = run.expanduser()
    if episode_id is not None:
        shown.episode(run, episode_id, html, as_json, prompts)
    elif (run / IMPROVEMENT_FILE).exists():
        shown.improvement(run, html, as_json)
    else:
        shown.run(run, html, as_json, limit)
