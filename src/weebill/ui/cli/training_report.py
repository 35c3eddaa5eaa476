"""What `train` and `improve` made, at the terminal."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten

from weebill.evaluation.improvement import Improvement, Score
from weebill.models.tuned import read_tuning
from weebill.training.plot import PLOT_FILE, size_of
from weebill.ui.cli.run_report import show_table
from weebill.ui.cli.terminal import plain, print_json, results


def show_tuning(folder: Path, as_json: bool) -> None:
    tuning = read_tuning(folder)
    assert tuning is not None
    if as_json:
        print_json(tuning.model_dump(mode="json", exclude={"task_ids", "task_hashes"}))
        return
    facts = tuning.training
    lines = [f"{facts['epochs']} epochs, {facts['tokens']:,} tokens, {facts['seconds']:,} s"]
    if facts["episodes_not_reached"]:
        lines.append(f"The time ran out before {facts['episodes_not_reached']:,} of the episodes.")
    if facts["steps_too_long"]:
        lines.append(f"{facts['steps_too_long']:,} steps of over {facts['longest']:,} tokens were left out.")
    if held := tuning.scores.get("held_out"):
        lines.append(f"Of {held['steps']:,} held-out steps, it writes {held['exact_steps']:.0%} exactly.")
    results.print(plain("\n".join([*lines, f"Use it with --model {folder}"])))


def show_improvement(record: Improvement, folder: Path, as_json: bool) -> None:
    if as_json:
        print_json(record.model_dump(mode="json"))
        return
    if record.gain:
        results.print(plain("\n".join(_taught(record, record.gain, folder))))
        return
    notes = [
        "best" if each.round == record.best else "promoted" * (each.promoted and each.round > 0)
        for each in record.rounds
    ]
    rows = (
        (
            name,
            size_of(each),
            f"{each.episodes:,}",
            f"{each.score.mean:.3f}",
            f"{each.score.low:.3f} to {each.score.high:.3f}",
            f"{each.n:,}",
            note,
        )
        for name, each, note in (
            *((f"round {each.round}", each, note) for each, note in zip(record.rounds, notes, strict=True)),
            *(("student", each, str(folder / each.model)) for each in record.students),
        )
    )
    show_table(("model", "size", "episodes", record.metric, "95% interval", "n", ""), rows)
    advice = f"Use the best with --model {folder}." if record.best else "No round did better than the start."
    results.print(plain(f"{advice} The plot is {folder / PLOT_FILE}."))


def _taught(record: Improvement, gain: Score, folder: Path) -> Iterator[str]:
    before, after = record.rounds
    yield (
        f"It learnt from {after.episodes:,} tasks of its own making, and was tested on {after.n:,} others.\n"
        f"It got {before.score.mean:.0%} of those right before, and {after.score.mean:.0%} after: "
        f"{100 * gain.mean:+.0f} points (95% interval {100 * gain.low:.0f} to {100 * gain.high:.0f}). "
        "The gain on tasks in your own words is likely to be smaller."
    )
    yield from record.notes
    for change in record.changes:
        yield f"\n{'Now right' if change.is_better else 'Now wrong'}: {change.task}"
        yield f"  before: {shorten(change.before, 160)}\n  after:  {shorten(change.after, 160)}"
    yield f"\nUse it with --model {folder}." if record.best else "\nThe agent stays as it was."
    yield f"{folder} holds traces of your private text, so only you can read it."
