"""`ask`, `run` and `chat`."""

from typing import Annotated

from typer import Argument

from weebill.cli.options import AgentOptions, Docs, Json, Quiet, Tools, Yes


def ask(
    question: Annotated[str, Argument(metavar="QUESTION", show_default=False)],
    docs: Docs = None,
    *,
    options: AgentOptions,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Answer a question from your documents, with citations."""
    from weebill.cli.session import Session
    from weebill.core.errors import InputError

    if not docs:
        raise InputError("Name the documents to search, with --docs PATH.")
    Session(options, docs=docs, as_json=as_json, quiet=quiet).solve_one(question)


def run(
    task: Annotated[str, Argument(metavar="TASK", show_default=False)],
    tools: Tools = None,
    docs: Docs = None,
    yes: Yes = False,
    *,
    options: AgentOptions,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Carry out a task with your tools."""
    from weebill.cli.session import Session
    from weebill.core.errors import InputError

    if not tools and not docs:
        raise InputError("Name the tools to use, with --tools FILE.py.")
    Session(options, docs=docs, tools=tools, yes=yes, as_json=as_json, quiet=quiet).solve_one(task)


def chat(
    docs: Docs = None,
    tools: Tools = None,
    yes: Yes = False,
    *,
    options: AgentOptions,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Ask one question after another, with the model kept loaded."""
    from weebill.cli.session import Session
    from weebill.core.errors import InputError

    if not tools and not docs:
        raise InputError("Name what to chat about, with --docs PATH or --tools FILE.py.")
    Session(options, docs=docs, tools=tools, yes=yes, as_json=as_json, quiet=quiet).converse()
