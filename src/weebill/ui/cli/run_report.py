"""A run's summary at the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from weebill.ui.cli.tables import FigureTable, print_table
from weebill.ui.cli.terminal import plain, results
from weebill.ui.web.formatting import notes_on


def show_summary(summary: Mapping[str, Any]) -> None:
    if metrics := summary["metrics"]:
        counts = summary["counts"]
        rows = (
            (name, f"{each['mean']:.3f}", f"{each['low']:.3f} to {each['high']:.3f}", f"{counts[name]:,}")
            for name, each in metrics.items()
        )
        show_table(("metric", "mean", "95% interval", "n"), rows)
    if confusion := summary.get("confusion"):
        labels = sorted({*confusion, *(label for row in confusion.values() for label in row)})
        show_table(
            ("label \\ answer", *labels),
            ((name, *(f"{row.get(label, 0):,}" for label in labels)) for name, row in confusion.items()),
        )
    usage = summary["usage"]
    lines = [
        f"{summary['n']:,} scored, {summary['errors']:,} errors, {summary['seconds']:,.1f} s",
        f"Tokens: {usage['prompt_tokens']:,} read ({usage['cached_tokens']:,} cached), "
        f"{usage['completion_tokens']:,} generated",
    ]
    for title, counted in (("Ends", summary["ends"]), ("Diagnoses", summary["diagnoses"])):
        if counted:
            lines.append(f"{title}: {', '.join(f'{name} {count:,}' for name, count in counted.items())}")
    if (judge := summary.get("judge")) and judge["mean"] is not None:
        spread = f" ± {judge['deviation']:.3f} over {judge['repeats']} repeats" * (judge["repeats"] > 1)
        lines.append(f"Judged by {judge['model']}: {judge['mean']:.3f}{spread}")
    if summary.get("valid_actions") is False:
        lines.append("The environment's valid actions were not used, as in the ReAct paper's setting.")
    lines += notes_on(summary)
    if summary["n"] and not metrics:
        lines.append("There are no answers to score against. The agent's answers are in episodes.jsonl.")
    results.print(plain("\n".join(lines)))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print_table(FigureTable(header, list(rows)))
    results.print()
