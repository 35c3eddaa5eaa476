"""Show steps, answers and messages. Text from models and documents can't act on the terminal."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from weebill.core.episode import Episode, Step
from weebill.core.toolset import FINISH, Proposal
from weebill.prompting.calls import write_call

_SHOWN_CHARACTERS = 700
_LABEL_WIDTH = 13
# Control characters other than tab and newline, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_STOPPED = {
    "early_stop": "an action was repeated in vain",
    "step_limit": "the step limit was reached",
    "token_limit": "the token limit was reached",
    "time_limit": "the time limit was reached",
    "unreadable": "the model's replies could not be read",
}

results = Console(soft_wrap=True)
progress = Console(stderr=True, soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    """The text with anything that a terminal would obey spelled out."""
    return Text(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n")), style)


def say(message: str, style: str = "dim") -> None:
    """Tell the user something that is not the result."""
    progress.print(plain(message, style))


def show_log() -> None:
    """Send the library's progress and warnings to standard error."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")

    log = logging.getLogger("weebill")
    log.handlers, log.propagate = [Handler()], False
    log.setLevel(logging.INFO)


def print_json(value: Any) -> None:
    """One line. Escaping all but ASCII keeps it valid in any encoding and inert in a terminal."""
    print(json.dumps(value), flush=True)


def show_step(step: Step) -> None:
    if step.thought:
        _show_labelled("Thought", step.thought, "italic")
    if step.action and step.action.tool == FINISH and not step.error:
        return
    if step.action and step.kind in ("summary", "draft", "check"):
        text = next(iter(step.action.arguments.values()), "Passed.")
        _show_labelled((step.check or step.kind).capitalize(), text, "")
        if not step.error:
            return
    elif step.action:
        _show_labelled("Action", write_call(step.action), "cyan")
    if step.action or step.error or step.kind == "draft":
        _show_labelled("Observation", step.observation or "", "yellow" if step.error else "dim")


def show_result(episode: Episode) -> None:
    """The answer and its sources."""
    if episode.end == "error":
        say(f"Error: {episode.error}", "red")
        return
    stopped = f"Stopped early: {_STOPPED[episode.end]}. " if episode.end in _STOPPED else ""
    usage = episode.usage
    say(f"{stopped}{usage.seconds:.1f} s, {usage.prompt_tokens + usage.completion_tokens:,} tokens\n")
    results.print(plain(episode.answer or _without_answer(episode), "bold"))
    if episode.supported is False:
        results.print(plain("\nUnsupported: no retrieved text backs this answer.", "yellow"))
    for sentence in episode.unsupported:
        say(f"Left out, because no source backs it: {sentence}", "yellow")
    if episode.citations:
        results.print("\nSources:")
    for number, citation in enumerate(episode.citations, 1):
        place = ", ".join(filter(None, (citation.source, citation.location, citation.url)))
        results.print(plain(f"[{number}] {place}", "cyan"))
        results.print(plain(f'    "{citation.quote}"'))


def _without_answer(episode: Episode) -> str:
    if carried_out := [step.action for step in episode.steps if step.action and step.approved]:
        done = (f"{each.tool} {each.arguments.get('path', '')}".strip() for each in carried_out)
        return f"Not done. These had already been carried out: {', '.join(dict.fromkeys(done))}."
    return (
        "Not done."
        if episode.briefing or any(step.approved is False for step in episode.steps)
        else "Not found."
    )


class Activity:
    """A spinner while the agent works, which makes way when the user must be asked something."""

    def __init__(self) -> None:
        self._spinner = progress.status("", spinner_style="dim")

    @contextmanager
    def shown(self) -> Iterator[None]:
        with self._spinner:
            yield

    def ask_approval(self, action: Proposal) -> bool:
        if not (sys.stdin and sys.stdin.isatty()):
            say(
                f"{action.tool} has side effects, and there is no terminal to ask. --yes approves it.",
                "yellow",
            )
            return False
        self._spinner.stop()
        if preview := action.preview:
            for line in preview.replace("\r\n", "\n").rstrip("\n").split("\n"):
                progress.print(plain(line, _DIFF_STYLES.get(line[:1], "")))
        asked = f"this {action.tool}" if preview else write_call(action)
        progress.print(plain(f"Run {asked}? [y/N] ", "bold yellow"), end="")
        approved = sys.stdin.readline().strip().lower() in ("y", "yes")
        self._spinner.start()
        return approved


def _show_labelled(label: str, text: str, style: str) -> None:
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[:_SHOWN_CHARACTERS]} [... {len(text) - _SHOWN_CHARACTERS:,} more characters]"
    body = plain(text, style)
    lines = (
        body.wrap(progress, max(progress.width - _LABEL_WIDTH, 20)) if progress.is_terminal else body.split()
    )
    for number, line in enumerate(lines):
        progress.print(Text((label if number == 0 else "").ljust(_LABEL_WIDTH)) + line)
