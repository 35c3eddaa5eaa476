"""All that a peer can reach: the model and the search, on a loopback port."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from weebill.kernel.errors import WeebillError

Route = Callable[[dict[str, Any]], Any]


@contextmanager
def serving(routes: Mapping[str, Route], transcript: Path) -> Iterator[str]:
    """Yields the URL. Each request and its reply are added to `transcript`."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                status, reply = 200, routes[self.path](request)
            except WeebillError as error:
                # Clients send a request again after a 500, and it would fail in the same way.
                status, reply = 400, {"error": {"message": str(error), "type": "invalid_request_error"}}
            with transcript.open("a", encoding="utf-8") as file:
                print(json.dumps({"route": self.path, "request": request, "reply": reply}), file=file)
            payload = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
