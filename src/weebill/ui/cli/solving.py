"""`ask`, `run` and `chat`."""

from typing import Annotated

from typer import Argument

from weebill.ui.cli.options import Json, Quiet, SourcesSpec, WorkspaceSpec


def ask(
    question: Annotated[str, Argument(metavar="QUESTION", show_default=False)],
    *,
    spec: SourcesSpec,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Answer a question from your documents, Wikipedia or the web, with citations."""
    from weebill.ui.cli.session import Session

    session = Session(spec, as_json, quiet)
    session.require_a_source_or_tool("Name what to search, with --docs PATH, --wikipedia or --web.")
    session.solve_one(question)


def run(
    task: Annotated[str, Argument(metavar="TASK", show_default=False)],
    *,
    spec: WorkspaceSpec,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Carry out a task with your tools, an MCP server's, or in a folder of code."""
    from weebill.ui.cli.session import Session

    session = Session(spec, as_json, quiet)
    session.require_a_source_or_tool(
        "Name the tools to use, with --tools FILE.py, --openapi SPEC, --mcp SERVER or --workspace DIR."
    )
    session.solve_one(task)


def chat(
    *,
    spec: WorkspaceSpec,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Ask one question after another, with the model kept loaded."""
    from weebill.ui.cli.session import Session

    session = Session(spec, as_json, quiet)
    session.require_a_source_or_tool(
        "Name what to chat about, such as --docs PATH, --wikipedia or --tools FILE.py."
    )
    session.converse()
