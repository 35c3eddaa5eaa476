"""`compare` and `agreement`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from weebill.ui.cli.commands import FAILED
from weebill.ui.cli.options import Json

Runs = Annotated[list[Path], Argument(metavar="RUN...", help="Run folders.", show_default=False)]


def compare(
    runs: Runs,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this metric. Repeatable.")
    ] = None,
    form: Annotated[
        Literal["table", "markdown", "csv", "json"] | None,
        Option("--format", help="How to print the result. [default: table]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare runs item by item, with the first as the baseline."""
    from weebill.evaluation.compare import compare as compare_runs
    from weebill.kernel.errors import InputError
    from weebill.ui.cli import comparison_report as report
    from weebill.ui.cli.tables import print_markdown, print_report
    from weebill.ui.cli.terminal import print_json, say

    if as_json and form not in (None, "json"):
        raise InputError(f"Choose one of --json and --format {form}.")
    comparison = compare_runs(runs, metric or ())
    if as_json or form == "json":
        print_json(comparison.as_json())
    elif form == "csv":
        print(report.comparison_csv(comparison), end="")
        for note in comparison.notes:
            say(note, "yellow")
    else:
        (print_markdown if form == "markdown" else print_report)(report.comparison_parts(comparison))


def agreement(
    runs: Runs,
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="CSV, XLSX or JSON with the columns id, label and, for several runs, run. "
            "[default: the runs' review marks]",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Judge afresh, such as by weebill:judge. [default: the runs' stored verdicts]",
        ),
    ] = None,
    judge_repeats: Annotated[int, Option(min=1, help="Verdicts that --judge gives on each answer.")] = 1,
    seed: Annotated[int, Option(help="Makes the repeats repeatable.")] = 0,
    as_json: Json = False,
) -> None:
    """Measure how far a judge agrees with your labels and with exact match."""
    from contextlib import ExitStack, closing

    from weebill.evaluation.agreement import measure_agreement
    from weebill.evaluation.judge import DEFAULT_JUDGE, Judge
    from weebill.kernel.errors import InputError
    from weebill.ui.cli.comparison_report import agreement_parts
    from weebill.ui.cli.tables import print_report
    from weebill.ui.cli.terminal import print_json

    if judge_repeats > 1 and not judge:
        raise InputError("--judge-repeats needs --judge MODEL.")
    with ExitStack() as loaded:

        def load_judge() -> Judge:
            from weebill.models import load_model

            model = None if judge == DEFAULT_JUDGE else loaded.enter_context(closing(load_model(judge)))
            return Judge(model, judge_repeats, seed)

        found = measure_agreement(runs, labels, load_judge if judge else None)
    if as_json:
        print_json(found.as_json())
    else:
        print_report(agreement_parts(found))
    if found.outages:
        raise Exit(FAILED)
