"""What every command has in common: groups of options, messages on standard error, and exit statuses."""

import dataclasses
import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

from weebill.ui.cli.options import AgentFlags

FAILED, BAD_USAGE, NEEDS_INPUT, INTERRUPTED, TERMINATED = 1, 2, 3, 130, 143

_DEBUG = inspect.Parameter(
    "debug",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--debug", help="Show the traceback of a failure.")],
)


class Terminated(KeyboardInterrupt):
    """SIGTERM, which gets the same account of an episode as Ctrl-C does."""


def command_group(summary: str) -> typer.Typer:
    # Without rich markup, help needs no slow import.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def register(group: typer.Typer, *commands: Callable[..., None]) -> None:
    """Add commands. A parameter that is a dataclass stands for all of its fields, each an option."""
    for command in commands:
        group.command(command.__name__.rstrip("_"))(_as_command(command))


def _as_command(command: Callable[..., None]) -> Callable[..., None]:
    groups: dict[str, tuple[Callable[..., object], list[inspect.Parameter]]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        kind = parameter.annotation
        if isinstance(flags := getattr(kind, "__metadata__", [None])[0], AgentFlags):
            groups[name] = flags.spec, flags.parameters
        elif isinstance(kind, type) and dataclasses.is_dataclass(kind):
            groups[name] = kind, list(inspect.signature(kind).parameters.values())
        parameters += groups[name][1] if name in groups else [parameter]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*parameters, _DEBUG)]

    def with_groups(values: dict[str, Any]) -> None:
        for name, (make, members) in groups.items():
            values[name] = make(**{each.name: values.pop(each.name) for each in members})
        command(**values)

    @functools.wraps(command)
    def call(debug: bool, **values: Any) -> None:
        _run_reporting_failure(functools.partial(with_groups, values), debug or "--debug" in sys.argv)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    return call


def _run_reporting_failure(command: Callable[[], None], debug: bool) -> None:
    try:
        from weebill.ui.cli.terminal import show_log

        show_log(debug)
        command()
    except KeyboardInterrupt as interrupt:
        leave_at_once(TERMINATED if isinstance(interrupt, Terminated) else INTERRUPTED)
    except (typer.Exit, BrokenPipeError):
        raise
    except Exception as error:
        if debug:
            raise
        from weebill.kernel.errors import InputError, WeebillError
        from weebill.ui.cli.terminal import say

        known = isinstance(error, WeebillError)
        say(f"Error: {error}" if known else f"Error: {error!r}. Add --debug for the traceback.", "red")
        raise typer.Exit(BAD_USAGE if isinstance(error, InputError) else FAILED) from None


def leave_at_once(status: int = INTERRUPTED) -> NoReturn:
    """Exit without waiting for the engine to end its batch. All that is stored survives a kill."""
    print("\nInterrupted.", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(status)
