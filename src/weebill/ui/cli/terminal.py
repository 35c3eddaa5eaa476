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

from weebill.kernel.calls import write_call
from weebill.kernel.episode import Action, Episode, Proposal, Step
from weebill.tools.ledger import UNDOABLE, account, brief_call
from weebill.ui.web.formatting import (
    UNSUPPORTED,
    caveats_of,
    confidence_of,
    parts_of,
    place_of,
    result_of,
    sources_of,
)

_SHOWN_CHARACTERS = 700
_LABEL_WIDTH = 13
# Control characters other than tab and newline, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_STYLES = {"thought": "italic", "action": "cyan", "observation": "dim", "problem": "yellow", "note": ""}

results = Console(soft_wrap=True)
progress = Console(stderr=True, soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    """The text with anything that a terminal would obey spelled out."""
    return Text(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n")), style)


def say(message: str, style: str = "dim") -> None:
    """Tell the user something that is not the result."""
    progress.print(plain(message, style))


def show_log(tracebacks: bool) -> None:
    """Send the library's progress and warnings to standard error."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            message = self.format(record) if tracebacks else record.getMessage()
            say(message, "yellow" if record.levelno >= logging.WARNING else "dim")

    log = logging.getLogger("weebill")
    log.handlers, log.propagate = [Handler()], False
    log.setLevel(logging.INFO)


def print_json(value: Any) -> None:
    """One line. Escaping all but ASCII keeps it valid in any encoding and inert in a terminal."""
    print(json.dumps(value), flush=True)


def show_step(step: Step) -> None:
    for part in parts_of(step):
        if part.kind != "finish":
            _show_labelled(part.label, part.text, _STYLES[part.kind])


def show_result(episode: Episode) -> None:
    """The answer and its sources."""
    if episode.end == "error":
        show_failure(episode)
        return
    usage = episode.usage
    tokens = usage.prompt_tokens + usage.completion_tokens
    say(f"{usage.seconds:.1f} s{f', {tokens:,} tokens' * bool(tokens)}\n")
    # A sentence stands under the value that it holds.
    has_value = episode.value and not (episode.answer or "").lower().startswith(episode.value.lower())
    if has_value:
        results.print(plain(episode.value or "", "bold"))
    results.print(plain(episode.answer or _without_answer(episode), "" if has_value else "bold"))
    if confidence := confidence_of(episode):
        results.print(plain(confidence, "dim"))
    # The log has already given the command to undo, with its folder.
    for caveat in (each for each in caveats_of(episode) if each != UNDOABLE):
        # Whoever reads only the output must not take an unbacked answer for a backed one.
        (results if caveat == UNSUPPORTED else progress).print(plain(caveat, "yellow"))
    heading, quotes = sources_of(episode)
    if quotes:
        results.print(f"\n{heading}:")
    for number, citation in enumerate(quotes, 1):
        results.print(plain(f"[{number}] {place_of(citation)}", "cyan"))
        if episode.confidence is None or citation.quote not in (episode.answer or ""):
            results.print(plain(f'    "{citation.quote}"'))


def _without_answer(episode: Episode) -> str:
    return "Not done." if episode.briefing and not episode.effects else result_of(episode)


def show_failure(episode: Episode, beside_json: bool = False) -> None:
    say(f"Error: {episode.error}", "red")
    show_effects(episode, beside_json)


def show_effects(episode: Episode, beside_json: bool = False) -> None:
    """What an episode that was cut short had already done."""
    for line in account(episode.steps):
        (progress if beside_json else results).print(plain(line, "bold"))


def announce(action: Action) -> None:
    """Said beforehand, since a process that is killed can say nothing afterwards."""
    say(f"Starting {brief_call(action)}")


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


class Activity:
    """A spinner while the agent works, which makes way when the user must be asked something."""

    def __init__(self) -> None:
        self._spinner = progress.status("", spinner_style="dim")

    @contextmanager
    def shown(self) -> Iterator[None]:
        with self._spinner:
            yield

    def ask_approval(self, action: Proposal) -> bool:
        if not has_terminal():
            say(
                f"{action.tool} has side effects, and there is no terminal to ask. --yes approves it.",
                "yellow",
            )
            return False
        self._spinner.stop()
        if preview := action.preview:
            for line in preview.replace("\r\n", "\n").rstrip("\n").split("\n"):
                progress.print(plain(line, _DIFF_STYLES.get(line[:1], "")))
        for name, source in action.sources.items():
            _show_labelled("Source", f"{name}: {source}", "")
        if action.earlier:
            say(f"This is a repeat. {action.earlier}", "yellow")
        asked = f"this {action.tool}" if preview else write_call(action)
        progress.print(plain(f"Run {asked}{' again' * bool(action.earlier)}? [y/N] ", "bold yellow"), end="")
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
