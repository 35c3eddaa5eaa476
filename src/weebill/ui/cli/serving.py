"""`serve`."""

import gc
import signal
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from weebill.kernel.spec import AgentSpec
from weebill.ui.cli.options import WorkspaceSpec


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
    spec: WorkspaceSpec,
) -> None:
    """Serve a page to ask and to review runs, and an OpenAI-compatible API."""
    import secrets

    from weebill.kernel import otel
    from weebill.kernel.errors import InputError
    from weebill.models.tuned import CALLER
    from weebill.ui.cli.session import open_agent
    from weebill.ui.cli.terminal import say

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server needs an extra: pip install 'weebill[serve]'")
    otel.load_propagators()
    from weebill.ui.web.app import Site
    from weebill.ui.web.passages import Passages
    from weebill.ui.web.queue import TaskQueue
    from weebill.ui.web.run_catalog import RunCatalog
    from weebill.ui.web.server import Server, access_for, address_of, listen

    has_agent = spec.has_source or spec.has_tools or spec.model
    if not has_agent and server.runs is None:
        raise InputError(
            "Name what to serve, such as --docs PATH, --tools FILE.py or --runs DIR. "
            f"For clients that bring their own tools, give --model {CALLER}."
        )
    access = access_for(server.host, server.api_key, server.allow_host or ())
    site = Site(catalog=None if server.runs is None else RunCatalog(server.runs))
    with ExitStack() as resources:
        listener = resources.enter_context(listen(server.host, server.port))
        if has_agent:
            agent = resources.enter_context(open_agent(spec))
            queue = TaskQueue(agent, server.jobs or (2 if spec.workspace is None else 1), server.queue)
            code = secrets.token_urlsafe(12) if spec.has_tools and not spec.approve else None
            site = Site(queue, site.catalog, Passages(agent.documents), code, _about(agent.spec))
        address = address_of(listener)
        if has_agent:
            say(f"The API is at {address}/v1. Ctrl-C stops it. The page:")
        gc.freeze()  # Else all that was imported is searched again and again as a large run is read.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(f"{address}/" + (f"#/?code={site.approval_code}" if site.approval_code else ""), flush=True)
            Server(site, access).run([listener])


def _about(spec: AgentSpec) -> dict[str, Any]:
    """Names only: a command or a URL may hold a secret."""
    online = [name for name, given in (("Wikipedia", spec.wikipedia), ("the web", spec.web)) if given]
    paths = [*spec.tools, *([] if spec.workspace is None else [spec.workspace])]
    return {
        "model": str(spec.model).partition("@http")[0],
        "strategy": spec.strategy_name,
        "sources": [*(Path(each).resolve().name for each in spec.docs), *online],
        "tools": [
            *(Path(str(each)).resolve().name for each in paths),
            *["MCP"] * bool(spec.mcp),
            *["OpenAPI"] * bool(spec.openapi),
        ],
    }
