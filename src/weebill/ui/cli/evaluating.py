"""`eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from weebill.ui.cli.commands import FAILED
from weebill.ui.cli.options import Json, ToolsSpec


def eval_(
    tasks: Annotated[
        str,
        Argument(
            metavar="TASKS",
            help="hotpotqa, fever, bamboogle, bamtwoogle, alfworld, webshop, your file of questions, "
            "or a Python file with your environment.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder. The same command carries on in it.")],
    data: Annotated[
        Path | None, Option(metavar="PATH", help="A benchmark's file or folder. [default: download it]")
    ] = None,
    split: Annotated[str | None, Option(help="A benchmark's split, such as train or dev.")] = None,
    paper_subset: Annotated[bool, Option("--paper-subset", help="The ReAct paper's 500 items.")] = False,
    compact: Annotated[bool | None, Option(help="An environment's shorter observations.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N items.")] = None,
    jobs: Annotated[int, Option(metavar="N", help="Episodes at once on one loaded model.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or `local`.")] = None,
    scorer: Annotated[Path | None, Option(metavar="FILE.py", help="Score by your own rule too.")] = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Apply a changed scorer to the stored episodes.")
    ] = False,
    judge: Annotated[
        str | None,
        Option(metavar="MODEL", help="Ask weebill:judge, or a model, whether each answer is right."),
    ] = None,
    judge_repeats: Annotated[int, Option(metavar="N", help="The judge's verdicts on each answer.")] = 1,
    *,
    spec: ToolsSpec,
    as_json: Json = False,
) -> None:
    """Score an agent on a benchmark or on your own tasks, in a run that can be resumed."""
    import sys
    from contextlib import redirect_stdout

    from weebill.evaluation.evaluate import evaluate
    from weebill.ui.cli import terminal
    from weebill.ui.cli.run_report import show_summary

    spinner = terminal.progress.status("", spinner_style="dim")
    on_terminal = terminal.progress.is_terminal

    def show_progress(line: str) -> None:
        # Not before the first episode, so that it can't draw over a download's own bar.
        spinner.start()
        spinner.update(terminal.plain(line))

    # What a user's tools and scorer print must not mix with the result.
    with redirect_stdout(sys.stderr):
        try:
            run = evaluate(
                tasks,
                out=out,
                data=data,
                split=split,
                paper_subset=paper_subset,
                compact=compact,
                limit=limit,
                jobs=jobs,
                ray=ray,
                scorer=scorer,
                rescore=rescore,
                judge=judge,
                judge_repeats=judge_repeats,
                on_progress=show_progress if on_terminal else None,
                **spec.chosen,
            )
        finally:
            spinner.stop()
    if as_json:
        terminal.print_json(run.summary)
    else:
        show_summary(run.summary)
    unscored = run.settings["items"] - run.summary["n"] + run.summary.get("judge", {}).get("unjudged", 0)
    if unscored:
        terminal.say(f"Errors left {unscored:,} of the items undone. The same command redoes them.", "red")
        raise Exit(FAILED)
