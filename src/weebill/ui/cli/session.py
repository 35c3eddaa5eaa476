"""An agent at the terminal."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field

import typer

from weebill.agent import Agent, checked_task
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.ui.cli import terminal
from weebill.ui.cli.commands import FAILED, NEEDS_INPUT, Terminated

_REMEMBERED_TURNS = 6


@dataclass
class Session:
    """Shows the steps on standard error as they happen, then the result on standard output."""

    spec: AgentSpec
    as_json: bool = False
    quiet: bool = False
    _activity: terminal.Activity = field(default_factory=terminal.Activity)

    def require_a_source_or_tool(self, advice: str) -> None:
        if not (self.spec.has_source or self.spec.has_tools):
            raise InputError(advice)

    def solve_one(self, task: str) -> None:
        checked_task(task)
        agent = self._start()
        episode = self._solve(agent, task, [])
        agent.close()
        if not (self.spec.has_tools or self.spec.user_strategy):  # A user's code may have files to flush.
            atexit.register(gc.freeze)  # Freeing everything piece by piece takes a quarter of a second.
        if status := {"error": FAILED, "needs_input": NEEDS_INPUT}.get(episode.end):
            raise typer.Exit(status)

    def converse(self) -> None:
        """Questions come from standard input, one a line."""
        agent, interactive = self._start(), sys.stdin.isatty()
        history: list[Episode] = []
        failed = False
        if interactive:
            with suppress(ImportError):
                import readline  # noqa: F401 (importing it gives input() line editing)
            terminal.say("Ask away. /new forgets the conversation; /exit or Ctrl-D leaves.")
        while (line := _next_line(interactive)) not in ("/exit", "/quit", "exit", "quit"):
            if line == "/new":
                history.clear()
            elif line:
                try:
                    history.append(self._solve(agent, line, history[-_REMEMBERED_TURNS:]))
                    failed |= history[-1].end == "error"
                except InputError as error:
                    terminal.say(f"Error: {error}", "red")
                    failed = True
                except KeyboardInterrupt as interrupt:
                    if not interactive or isinstance(interrupt, Terminated):
                        raise
                    terminal.say("\nStopped.")
        agent.close()
        if failed:
            raise typer.Exit(FAILED)

    def _start(self) -> Agent:
        signal.signal(signal.SIGTERM, _terminate)
        on_step = None if self.quiet else terminal.show_step
        approve = self.spec.approve or self._activity.ask_approval
        return open_agent(self.spec.changed(on_step=on_step, approve=approve))

    def _solve(self, agent: Agent, task: str, history: Sequence[Episode]) -> Episode:
        # With --yes nobody is there to know of a repeat.
        again = self._activity.ask_approval if terminal.has_terminal() and not self.spec.approve else None
        try:
            with self._activity.shown(), redirect_stdout(sys.stderr):
                episode = agent.run(task, history, approve_repeat=again, before_effect=terminal.announce)
        except BaseException as error:
            if (cut_short := getattr(error, "episode", None)) and cut_short.effects:
                if self.as_json:
                    terminal.print_json(cut_short.model_dump(mode="json"))
                terminal.show_effects(cut_short, self.as_json)
            raise
        if self.as_json:
            terminal.print_json(episode.model_dump(mode="json"))
        if episode.end == "error":
            terminal.show_failure(episode, self.as_json)
        elif not self.as_json:
            terminal.show_result(episode)
        return episode


def open_agent(spec: AgentSpec) -> Agent:
    # What a user's tools print must not mix with the result.
    with redirect_stdout(sys.stderr):
        return Agent(**spec.chosen)


def _terminate(*_: object) -> None:
    raise Terminated


def _next_line(interactive: bool) -> str:
    if interactive:
        terminal.say("")
    try:
        # input() writes its prompt to standard output, which may be a file of results.
        return input("> " if interactive and sys.stdout.isatty() else "").strip()
    except EOFError:
        return "/exit"
