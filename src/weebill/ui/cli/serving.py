"""`serve`."""

import gc
import signal
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from weebill.ui.cli.options import WorkspaceSpec


@dataclass(frozen=True)
class ServerOptions:
    uploads: Annotated[
        bool, Option("--uploads", help="Search the files that are dropped on the page, as with no options.")
    ] = False
    data_dir: Annotated[
        Path | None,
        Option(metavar="DIR", envvar="WEEBILL_DATA", help="Where conversations and uploads are kept."),
    ] = None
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
    """Serve a page for your documents, tools and runs, and an OpenAI-compatible API."""
    from weebill.kernel import otel
    from weebill.kernel.errors import InputError
    from weebill.ui.cli.session import open_agent
    from weebill.ui.cli.terminal import say

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server needs an extra: pip install 'weebill[serve]'")
    otel.load_propagators()
    from weebill.ui.web.kept.folder import DataFolder
    from weebill.ui.web.run_catalog import RunCatalog
    from weebill.ui.web.server import Server, access_for, address_of, listen
    from weebill.ui.web.site import ServedAgent, Site

    names_an_agent = spec.has_source or spec.has_tools or spec.model
    # A server for other documents may have callers who should not see the uploads.
    takes_uploads = server.uploads or not (names_an_agent or server.runs)
    access = access_for(server.host, server.api_key, server.allow_host or ())
    catalog, served = None if server.runs is None else RunCatalog(server.runs), None
    with ExitStack() as resources:
        listener = resources.enter_context(listen(server.host, server.port))
        link = f"{address_of(listener)}/"
        if names_an_agent or takes_uploads:
            data = resources.enter_context(closing(DataFolder(server.data_dir, spec)))
            if takes_uploads:
                spec = spec.changed(docs=[*spec.docs, data.uploads.folder])
            agent = resources.enter_context(open_agent(spec))
            jobs = server.jobs or (2 if spec.workspace is None else 1)
            served = ServedAgent(agent, data, jobs, server.queue)
            say(f"Conversations{' and uploads' * takes_uploads} are kept in {data.path}")
            say(f"The API is at {link}v1. Ctrl-C stops it. Open this link, and keep it to yourself:")
            link += f"#/?code={data.code}"
        gc.freeze()  # Else all that was imported is searched again and again as a large run is read.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(link, flush=True)
            Server(Site(served, catalog), access).run([listener])
