"""A stored run, episode or `improve` folder: at the terminal, as JSON or as an HTML file."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from rich.text import Text

from weebill.evaluation.improvement import read_improvement
from weebill.evaluation.marks import Marks, read_marks
from weebill.evaluation.output_file import write_output
from weebill.evaluation.run_folder import load_run
from weebill.evaluation.summary import listed_metric, result_by
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.kernel.prompts import prompts_of
from weebill.ui.cli.run_report import show_summary
from weebill.ui.cli.terminal import plain, print_json, results, say
from weebill.ui.cli.training_report import show_improvement
from weebill.ui.web import report
from weebill.ui.web.formatting import caveats_of, cost_of, parts_of, place_of, result_of

_LABEL_WIDTH, _TASK_WIDTH = 13, 100
_STYLES = {"thought": "italic", "action": "cyan", "finish": "cyan", "observation": "dim", "problem": "yellow"}
_RESULT_STYLES = {"right": "green", "wrong": "red", "error": "yellow"}


def run(folder: Path, html: Path | None, as_json: bool, limit: int) -> None:
    stored = load_run(folder)
    settings, summary = stored.settings, stored.summary
    if html:
        episodes, name = stored.episodes, folder.resolve().name
        return _write(html, folder, report.run_report(name, settings, summary, episodes, read_marks(folder)))
    if as_json:
        return print_json(summary)
    facts = (settings.get(key) for key in ("tasks", "strategy", "model"))
    results.print(plain(f"{', '.join(map(str, filter(None, facts)))}\n", "bold"))
    show_summary(summary)
    results.print()
    rows, metric = stored.episodes.rows, listed_metric(summary["metrics"])
    for row in islice(rows.values(), limit):
        name = result_by(metric, row)
        result = Text(name.ljust(9), _RESULT_STYLES.get(name, ""))
        task = " ".join(row.task.split())
        task = task if len(task) <= _TASK_WIDTH else f"{task[:_TASK_WIDTH]}..."
        results.print(result + plain(" ".join(row.id.splitlines()), "cyan") + plain(f"  {task}"))
    if len(rows) > limit:
        say(f"{len(rows) - limit:,} more. Raise --limit, or name an id.")
    return None


def episode(folder: Path, episode_id: str, html: Path | None, as_json: bool, with_prompts: bool) -> None:
    episodes = load_run(folder).episodes
    if episode_id not in episodes.rows:
        raise InputError(f"{folder} has no episode {episode_id!r}. Without an id, show lists them.")
    found, marks = episodes.get(episode_id), read_marks(folder).get(episode_id, Marks())
    if html:
        _write(html, folder, report.episode_report(found, marks))
    elif as_json:
        print_json(found.model_dump(mode="json"))
    else:
        _show_steps(found, marks, with_prompts)
        _show_result(found, marks)


def improvement(folder: Path, html: Path | None, as_json: bool) -> None:
    found = read_improvement(folder)
    if html:
        return _write(html, folder, report.improvement_report(folder.resolve().name, found))
    return show_improvement(found, folder, as_json)


def _show_steps(found: Episode, marks: Marks, with_prompts: bool) -> None:
    _line("Task", found.task, "bold")
    _line("Briefing", found.briefing, "dim")
    for index, (step, prompt) in enumerate(zip(found.steps, prompts_of(found), strict=True)):
        results.print()
        if with_prompts and prompt:
            for role, text in (*prompt.messages, ("prefill", prompt.prefill)):
                _line(f"({role})", text, "dim")
        _line("(raw reply)", step.reply if with_prompts else None)
        for part in parts_of(step):
            _line(part.label, part.text, _STYLES.get(part.kind, ""))
        _line("Reward", f"{step.reward:g}" if step.reward else None)
        _line("Repairs", "; ".join(step.repairs), "dim")
        _line("Marked", marks.steps.get(index))


def _show_result(found: Episode, marks: Marks) -> None:
    results.print()
    _line("Result", result_of(found), "bold")
    _line("Note", "\n".join(caveats_of(found)), "yellow")
    for number, citation in enumerate(found.citations, 1):
        _line(f"Source [{number}]", f'{place_of(citation)}\n"{citation.quote}"')
    _line("Expected", " | ".join(found.expected))
    _line("Scores", ", ".join(f"{name} {score:.3g}" for name, score in found.scores.items()))
    _line("Diagnosis", found.diagnosis)
    _line("Marked", marks.verdict)
    _line("Corrected to", marks.answer)
    _line("Cost", cost_of(found.usage), "dim")


def _line(label: str, text: str | None, style: str = "") -> None:
    for number, line in enumerate(plain(text, style).split() if text else ()):
        results.print(plain(("" if number else label).ljust(_LABEL_WIDTH)) + line)


def _write(file: Path, folder: Path, parts: Iterable[str]) -> None:
    file = file.expanduser()
    if file.suffix in (".json", ".jsonl") and file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} could be one of the run's own files. Choose a name that ends in .html.")
    write_output(file, "report", report.OPENING, parts)
    say(f"Wrote {file}.")
