"""The listening socket, and the server on it."""

import socket
from collections.abc import Sequence

import uvicorn

from weebill.kernel.errors import InputError
from weebill.ui.web.app import create_app
from weebill.ui.web.guards import Access, host_name, is_loopback
from weebill.ui.web.site import Site

_SHUTDOWN_SECONDS = 5
# Longer than clients keep an idle connection, so that one is never closed just as it is used again.
_IDLE_SECONDS = 120


def access_for(host: str, key: str | None, allowed_hosts: Sequence[str] = ()) -> Access:
    if key is not None and not (key and all("!" <= character <= "~" for character in key)):
        raise InputError("The key must be ASCII without spaces, and not empty.")
    if key is None and (allowed_hosts or not is_loopback(host)):
        raise InputError(
            f"Other machines can reach {next(iter(allowed_hosts), host)!r}, so it needs a key. "
            "Give --api-key, or set WEEBILL_SERVE_KEY."
        )
    names = {host_name(name) for name in allowed_hosts}
    if any(not name or "*" in name for name in names):
        raise InputError("--allow-host takes one whole name, such as agent.example.org.")
    return Access(key, names if names or is_loopback(host) else None)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(
            f"Can't listen on {host}, port {port}: {cause}. Try another --host or --port."
        ) from None
    # Connections inherit this. Without it, each reply's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """A URL that opens on this machine."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """Stops the episodes as it shuts down, where uvicorn would wait for them."""

    def __init__(self, site: Site, access: Access) -> None:
        config = uvicorn.Config(
            create_app(site, access),
            log_level="error",
            access_log=False,
            proxy_headers=False,  # Or a caller could hide the port by which its account is known.
            lifespan="off",
            ws="none",
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self._served = site.served

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._served:
            self._served.close()
        await super().shutdown(sockets)
