"""The routes, put together behind the guards."""

import mimetypes
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from weebill.kernel.errors import WeebillError
from weebill.ui.web.api_routes import api_routes
from weebill.ui.web.ask_routes import ask_routes
from weebill.ui.web.conversation_routes import conversation_routes
from weebill.ui.web.document_routes import document_routes
from weebill.ui.web.errors import ApiError, as_api_error
from weebill.ui.web.guards import Access, Guards, is_typed_address
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.run_routes import run_routes
from weebill.ui.web.site import Site
from weebill.ui.web.teaching.routes import teaching_routes

_STATIC = Path(__file__).with_name("static")


def create_app(site: Site, access: Access) -> ASGIApp:
    served = site.served
    # Some systems list .js as plain text, which a browser won't run.
    mimetypes.add_type("text/javascript", ".js")
    # FastAPI's documentation pages load from the internet, and its own spans would hold search terms.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> Response:
        return JsonReply({"status": "ok", **(served.queue.load() if served else {})})

    @app.get("/api/about")
    async def about(request: Request) -> Response:
        runs = site.catalog and site.catalog.root.name
        return JsonReply({"agent": served and served.about(request), "runs": runs})

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            error = ApiError(400, "invalid_query", f"{first['loc'][-1]}: {first['msg']}.")
        elif isinstance(error, HTTPException):
            if is_typed_address(request):
                return RedirectResponse(_view_at(request))
            message = f"{error.detail}: {request.method} {request.url.path}."
            if served is None and request.url.path.startswith("/v1/"):
                message += " This server only shows runs. Start it with --docs, --tools or --model."
            elif request.url.path in ("/chat/completions", "/models"):
                message += " The base URL must end in /v1."
            error = ApiError(error.status_code, "unknown_route", message, headers=error.headers)
        return as_api_error(error).reply()

    for kind in (ApiError, WeebillError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, refuse)
    if served:
        app.include_router(api_routes(served.queue))
        app.include_router(ask_routes(served.asking, served.owner))
        app.include_router(conversation_routes(served.asking, served.classroom, served.owner))
        app.include_router(teaching_routes(served.classroom, served.owner))
        if served.documents:
            app.include_router(document_routes(served.documents, served.classroom, served.owner))
    if site.catalog:
        app.include_router(run_routes(site.catalog))
    app.mount("/static", StaticFiles(directory=_STATIC))

    async def quietly(scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette raises what `refuse` has answered and logged, and uvicorn would print it and hang up.
        with suppress(Exception):
            await app(scope, receive, send)

    return Guards(quietly, access)


def _view_at(request: Request) -> str:
    """Relative, since a proxy may have put a path before this server's."""
    path, query = request.scope["path"], request.url.query
    return f"./{'../' * (path.count('/') - 1)}#/{quote(path.strip('/'))}{'?' * bool(query)}{query}"
