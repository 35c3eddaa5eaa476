"""The routes, put together behind the guards."""

import mimetypes
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from weebill.kernel.errors import WeebillError
from weebill.ui.web.api_routes import api_routes
from weebill.ui.web.ask_routes import ask_routes
from weebill.ui.web.errors import ApiError, as_api_error
from weebill.ui.web.guards import Access, Guards
from weebill.ui.web.passages import Passages
from weebill.ui.web.queue import TaskQueue
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.run_catalog import RunCatalog
from weebill.ui.web.run_routes import run_routes

_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class Site:
    """All that one server offers."""

    queue: TaskQueue | None = None
    catalog: RunCatalog | None = None
    passages: Passages = field(default_factory=Passages)
    approval_code: str | None = None
    """With one, the page is asked about side effects."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """The agent's `model`, `strategy`, `sources` and `tools`, as the page shows them."""


def create_app(site: Site, access: Access) -> ASGIApp:
    # Some systems list .js as plain text, which a browser won't run.
    mimetypes.add_type("text/javascript", ".js")
    # FastAPI's documentation pages load from the internet, and its own spans would hold search terms.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> Response:
        return JsonReply({"status": "ok", **(site.queue.load() if site.queue else {})})

    @app.get("/api/about")
    async def about() -> Response:
        runs = site.catalog and site.catalog.root.name
        return JsonReply({"agent": dict(site.about) if site.queue else None, "runs": runs})

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            error = ApiError(400, "invalid_query", f"{first['loc'][-1]}: {first['msg']}.")
        elif isinstance(error, HTTPException):
            message = f"{error.detail}: {request.method} {request.url.path}."
            if site.queue is None and request.url.path.startswith("/v1/"):
                message += " This server only shows runs. Start it with --docs, --tools or --model."
            elif request.url.path in ("/chat/completions", "/models"):
                message += " The base URL must end in /v1."
            error = ApiError(error.status_code, "unknown_route", message, headers=error.headers)
        return as_api_error(error).reply()

    for kind in (ApiError, WeebillError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, refuse)
    if site.queue:
        app.include_router(api_routes(site.queue))
        app.include_router(ask_routes(site.queue, site.passages, site.approval_code))
    if site.catalog:
        app.include_router(run_routes(site.catalog))
    app.mount("/static", StaticFiles(directory=_STATIC))

    async def quietly(scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette raises what `refuse` has answered and logged, and uvicorn would print it and hang up.
        with suppress(Exception):
            await app(scope, receive, send)

    return Guards(quietly, access)
