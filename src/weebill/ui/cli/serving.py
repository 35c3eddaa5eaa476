"""`serve`."""

import gc
import signal
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from weebill.ui.cli.options import AgentOptions, SourceOptions, ToolOptions, WorkspaceOptions


@dataclass(frozen=True)
class ServerOptions:
    runs: Annotated[
        Path | None, Option(metavar="DIR", help="Show the runs in this folder. By itself, it loads no model.")
    ] = None
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a key.")] = "127.0.0.1"
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000
    api_key: Annotated[
        str | None, Option(metavar="KEY", envvar="WEEBILL_SERVE_KEY", help="What every caller must send.")
    ] = None
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name to answer to, such as a proxy's. Repeatable.")
    ] = None
    jobs: Annotated[int | None, Option(min=1, help="Episodes at once. [default: 2, or 1 in a workspace]")] = (
        None
    )
    queue: Annotated[int, Option(min=0, help="Requests that may wait. Any more get a 429.")] = 16


def serve(
    *,
    server: ServerOptions,
    sources: SourceOptions,
    tools: ToolOptions,
    workspace: WorkspaceOptions,
    options: AgentOptions,
) -> None:
    """Serve a page to ask and to review runs, and an OpenAI-compatible API."""
    import secrets

    from weebill.kernel import otel
    from weebill.kernel.errors import InputError
    from weebill.ui.cli.session import open_agent
    from weebill.ui.cli.terminal import say

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server needs an extra: pip install 'weebill[serve]'")
    otel.load_propagators()
    from weebill.ui.web.app import Site
    from weebill.ui.web.desk import Desk
    from weebill.ui.web.passages import Passages
    from weebill.ui.web.server import Server, access_for, address_of, listen
    from weebill.ui.web.shelf import Shelf

    about = _about(sources, tools, workspace, options)
    has_agent = bool(about["sources"] or about["tools"] or options.model)
    if not has_agent and server.runs is None:
        raise InputError("Name what to serve, such as --docs PATH, --tools FILE.py or --runs DIR.")
    access = access_for(server.host, server.api_key, server.allow_host or ())
    site = Site(shelf=None if server.runs is None else Shelf(server.runs))
    with ExitStack() as resources:
        listener = resources.enter_context(listen(server.host, server.port))
        if has_agent:
            agent = resources.enter_context(open_agent(options, sources, tools, workspace))
            desk = Desk(agent, server.jobs or (2 if workspace.workspace is None else 1), server.queue)
            code = secrets.token_urlsafe(12) if about["tools"] and not tools.yes else None
            site = Site(desk, site.shelf, Passages(sources.docs or ()), code, about)
        address = address_of(listener)
        if has_agent:
            say(f"The API is at {address}/v1. Ctrl-C stops it. The page:")
        gc.freeze()  # Else all that was imported is searched again and again as a large run is read.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(f"{address}/" + (f"#/?code={site.approval_code}" if site.approval_code else ""), flush=True)
            Server(site, access).run([listener])


def _about(
    sources: SourceOptions, tools: ToolOptions, workspace: WorkspaceOptions, options: AgentOptions
) -> dict[str, Any]:
    """Names only: a command or a URL may hold a secret."""
    from weebill.models.defaults import default_model
    from weebill.models.tuned import manner_for

    given = sources.arguments()
    online = [name for name, key in (("Wikipedia", "wikipedia"), ("the web", "web")) if given[key]]
    paths = [*(tools.tools or ()), *([] if workspace.workspace is None else [workspace.workspace])]
    model = options.model or default_model(**given, **asdict(tools), **asdict(workspace), **asdict(options))
    return {
        "model": model.partition("@http")[0],
        "strategy": manner_for(model, options.strategy, False).strategy,
        "sources": [*(Path(each).resolve().name for each in sources.docs or ()), *online],
        "tools": [*(Path(each).resolve().name for each in paths), *["MCP"] * bool(tools.mcp)],
    }
