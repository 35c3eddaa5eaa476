"""What a request must pass before any route sees it."""

import asyncio
import ipaddress
import secrets
from collections.abc import AsyncIterator, Awaitable, Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weebill.ui.web.errors import ApiError
from weebill.ui.web.local_caller import is_another_account

LARGEST_BODY = 1 << 20
UPLOAD_ROUTE = "/api/upload"
"""It alone reads its body as that arrives, and has limits of its own."""
_BODY_SECONDS = 30
_ROUTES = ("api", "v1", "static", "health")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    key: str | None = None
    hosts: Collection[str] | None = ()
    """The names that it answers to besides loopback's. None for any, which is safe only with a key."""


@dataclass(frozen=True)
class Owner:
    """Whoever has the code in the link that `serve` printed. The key alone makes a caller a guest."""

    code: str

    def sent(self, request: Request) -> bool:
        return _is_same_secret(request.headers.get("x-weebill-code", ""), self.code)

    def check(self, request: Request) -> None:
        if not self.sent(request):
            message = "This takes the code at the end of the link that weebill serve printed."
            raise ApiError(403, "wrong_code", message)


def is_typed_address(request: Request) -> bool:
    """Whether a browser was sent to a path that no route has, such as `/runs`."""
    wants_a_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return wants_a_page and request.scope["path"].partition("/")[2].partition("/")[0] not in _ROUTES


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def host_name(address: str) -> str:
    """In lower case, without any scheme or port. Empty if there is none."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _is_same_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


class Guards:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path = Request(scope, receive), scope["path"]
        # These hold no data, and the page must load in order to ask for the key.
        is_public = path in ("/", "/health") or path.startswith("/static/") or is_typed_address(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if is_public else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        unread: list[Message] = []
        try:
            self._check_host(request.headers)
            if not is_public:
                self._check_origin(request.headers)
                self._check_key(request.headers)
                self._check_account(scope)
            if (request.method, path) != ("PUT", UPLOAD_ROUTE):
                unread.append({"type": "http.request", "body": await _bounded_body(request)})
        except ApiError as error:
            return await error.reply()(scope, receive, send_guarded)
        except ClientDisconnect:
            return None

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_guarded)

    def _check_host(self, headers: Headers) -> None:
        """A site can point a name of its own at the loopback address, and so become the same origin."""
        name = host_name(headers.get("host", ""))
        if self._access.hosts is not None and name not in self._access.hosts and not is_loopback(name):
            message = f"This server does not answer to the name {name!r}. --allow-host NAME adds one."
            raise ApiError(403, "unknown_host", message)

    def _check_key(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        key = self._access.key
        if key and not (scheme.lower() == "bearer" and _is_same_secret(given.strip(), key)):
            message = "The key is wrong." if given else "Send the key as `Authorization: Bearer KEY`."
            raise ApiError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})

    def _check_account(self, scope: Scope) -> None:
        """Indexes and runs are their owner's alone, and every account on the machine can call loopback."""
        if not self._access.key and is_another_account(scope["client"][1], scope["server"][1]):
            message = "This server is another account's. To share it, start it with --api-key."
            raise ApiError(403, "another_account", message)

    def _check_origin(self, headers: Headers) -> None:
        own = [f"{scheme}://{headers.get('host', '').lower()}" for scheme in ("http", "https")]
        origin = headers.get("origin", own[0]).lower()
        # A proxy may put this server's own address in Host, or leave out the port.
        is_own = origin in own or host_name(origin) in (self._access.hosts or ())
        if not is_own or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise ApiError(403, "foreign_origin", "Pages of other sites may not call this server.")


async def chunks_of(request: Request, most_bytes: int) -> AsyncIterator[bytes]:
    """The body as it arrives. It may take any time, if it never stalls."""
    too_large = ApiError(413, "body_too_large", f"The body may have {most_bytes:,} bytes at most.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    chunks = request.stream()
    while chunk := await _in_time(anext(chunks, b"")):
        if (most_bytes := most_bytes - len(chunk)) < 0:
            raise too_large
        yield chunk


async def _bounded_body(request: Request) -> bytes:
    async def whole() -> bytes:
        return b"".join([chunk async for chunk in chunks_of(request, LARGEST_BODY)])

    return await _in_time(whole())


async def _in_time(reading: Awaitable[bytes]) -> bytes:
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await reading
    except TimeoutError:
        raise ApiError(408, "body_too_slow", f"The body did not arrive in {_BODY_SECONDS} s.") from None
