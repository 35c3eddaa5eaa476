"""The peers' own virtual environment, and one peer running in it beside its own server."""

import json
import os
import subprocess
import sys
import threading
import venv
from collections.abc import Callable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import constants, snapshot_download

from peers.document_peers import ENCODERS
from weebill.kernel.errors import OutageError, WeebillError
from weebill.models.cores import usable_cores
from weebill.models.engine import Engine
from weebill.models.locate import locate

MODEL = "ibm-granite/granite-4.0-350m"

_HERE = Path(__file__).parent
_CHAT = "/v1/chat/completions"
# smolagents' last request has another system prompt, which in a single slot would push out the long one.
_WINDOW, _SLOTS = 8192, 2
_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
}


def install(folder: Path) -> Path:
    """The environment's Python. It is made, or brought up to date, if need be."""
    python, wanted = folder.absolute() / "bin/python", _HERE / "requirements.txt"
    installed = folder / wanted.name
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        if not python.exists():
            venv.create(folder, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
        if subprocess.run([*pip, "--requirement", wanted]).returncode:
            raise OutageError(f"pip could not install the peers in {folder}.")
        for each in ENCODERS:
            snapshot_download(each, allow_patterns=["*.json", "*.txt", "model.safetensors"])
        installed.write_bytes(wanted.read_bytes())
    return python


class Peer:
    """It has `folder` as its home, and none of the user's keys or proxies.

    Its requests go unchanged to llama.cpp's server, as weebill embeds it, and are kept in `requests.jsonl`.
    """

    def __init__(
        self, resources: ExitStack, python: Path, name: str, folder: Path, use_tool: Callable | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / "errors.log"
        engine = Engine(locate(MODEL), _WINDOW * _SLOTS, _SLOTS, shared=False, saves=None, drafts=True)
        resources.callback(engine.close)
        routes = {_CHAT: lambda request: engine.call(_CHAT, request), "/tool": use_tool}
        port = _serve(resources, routes, folder / "requests.jsonl")
        threads = str(usable_cores() or os.cpu_count())
        with self._log.open("ab") as errors:
            self._process = subprocess.Popen(
                [python, _HERE / "worker.py", name, f"http://127.0.0.1:{port}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                cwd=folder,
                env=_OFFLINE
                | {"HOME": str(folder), "HF_HUB_CACHE": constants.HF_HUB_CACHE, "OMP_NUM_THREADS": threads},
            )
        resources.enter_context(self._process)
        resources.callback(self._process.kill)
        self._read()

    def ask(self, **job: object) -> dict:
        self._process.stdin.write(json.dumps(job).encode() + b"\n")
        return self._read()

    def _read(self) -> dict:
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise OutageError(f"A peer's process has ended. See {self._log}.")


def _serve(resources: ExitStack, routes: dict[str, Callable], transcript: Path) -> int:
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
                print(json.dumps({"request": request, "reply": reply}), file=file)
            payload = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *arguments: object) -> None:
            pass

    server = resources.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    resources.callback(server.shutdown)
    return server.server_port
