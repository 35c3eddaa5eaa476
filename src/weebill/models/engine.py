"""llama.cpp's server, running inside this process behind a private key."""

import json
import math
import os
import platform
import secrets
import socket
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import Context
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from weebill.kernel import stopping
from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.models.cores import sleeping_threads, usable_cores

# The engine notices a cancelled request only between batches, and larger ones are no faster on a CPU.
_BATCH_TOKENS = 128
# A prompt takes over the slot that holds this share of it. At llama.cpp's 0.1, prompts with a short opening
# fill the other slots instead, and in a shared cache every later token pays to attend to what they left.
_SHARED_SLOT_SIMILARITY = 0.03
# When the last tokens have stood in the text before, those that followed them there are tried in one pass.
# With the token before them they make four, and llama.cpp's products are fastest in twos and fours.
_MATCHED_TOKENS = _DRAFTED_TOKENS = 3


class RefusedError(OutageError):
    """The engine is running but rejected the request."""


class Engine:
    """One loaded GGUF file. With `shared`, any slot can use all `cache_tokens`; else each has a part.

    With `drafts`, it guesses tokens from the prompt, and keeps those that the model would have written.
    """

    def __init__(
        self,
        file: Path,
        cache_tokens: int,
        slots: int,
        shared: bool,
        saves: Path | None,
        drafts: bool = False,
    ) -> None:
        llama = _import_llama()
        self._key = secrets.token_urlsafe(32)
        params = llama.CommonParams()
        params.model.path = str(file)
        params.n_ctx, params.n_parallel, params.kv_unified = cache_tokens, slots, shared
        if shared:
            params.slot_prompt_similarity = _SHARED_SLOT_SIMILARITY
        params.n_batch = params.n_ubatch = _BATCH_TOKENS
        # An agent reads a few new tokens after a long history. On a CPU, flash attention is slower at that.
        params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        if drafts:
            params.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
            lookup = params.speculative.ngram_simple
            lookup.size_n, lookup.size_m = _MATCHED_TOKENS, _DRAFTED_TOKENS
        if threads := usable_cores():
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
        modes = llama.llama_load_mode
        params.load_mode = (
            modes.LLAMA_LOAD_MODE_MMAP if _is_used_as_stored(file) else modes.LLAMA_LOAD_MODE_NONE
        )
        params.cache_ram_mib = 0
        params.slot_save_path = f"{saves}{os.sep}" if saves else ""
        params.warmup = params.fit_params = params.ui = params.endpoint_slots = False
        params.hostnames, params.api_keys = ["127.0.0.1"], [self._key]
        params.verbosity = 3 if os.environ.get("WEEBILL_ENGINE_LOG") else 0
        try:
            # The server stops when its last reference goes, so this list holds the only one.
            running = [llama.Server(params)]
        except RuntimeError as error:
            raise InputError(
                f"llama.cpp could not load {file}. It may be damaged, too large for the memory, or of an "
                "architecture that is newer than xllamacpp. Set WEEBILL_ENGINE_LOG=1 to see the details."
            ) from error
        self.port = urlsplit(running[0].listening_address).port
        layout = (slots, shared, int(params.flash_attn_type))
        self.identity = (str(file.resolve()), file.stat().st_mtime_ns, llama.__version__, layout)
        """What a saved slot is valid for."""
        self._waiting: set[socket.socket] = set()
        self._stop = weakref.finalize(self, _stop, running, self._waiting)
        # A server that is stopped before its loop has begun never ends. Only that loop answers this route.
        Context().run(self.call, "/lora-adapters")  # No episode's stop may cut the wait short.

    def call(
        self,
        route: str,
        body: dict[str, Any] | None = None,
        timeout: float | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Any:
        """The route's JSON reply. Raises TimeoutError when `timeout` passes, which also cancels the work.

        `on_text` is called with a completion's text so far, if the body asks for a stream.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        stopping.check()
        # http.client reads no proxy settings, so a prompt can never leave the machine.
        connection = HTTPConnection("127.0.0.1", self.port, timeout=timeout)
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        line = None
        try:
            if self._stop.alive:
                connection.connect()
                self._waiting.add(line := connection.sock)
            if not self._stop.alive:  # Checked again, since `close` may just have missed this connection.
                raise OutageError("The model has been closed.")
            connection.request("GET" if body is None else "POST", route, payload, headers)
            stopping.wait_for_reply(connection.sock, timeout)
            response = connection.getresponse()
            is_stream = on_text and response.status == 200
            reply = _joined(response, on_text, deadline) if is_stream else json.loads(response.read())
        except TimeoutError:
            raise
        except (OSError, HTTPException, ValueError) as error:
            raise OutageError(f"The embedded model stopped answering: {error}") from error
        finally:
            self._waiting.discard(line)
            connection.close()
        if response.status != 200 or (is_stream and "error" in reply):
            raise RefusedError(f"The embedded model refused a request: {reply['error']['message']}")
        return reply

    def close(self) -> None:
        """Stop the server and free the weights."""
        self._stop()


def _is_used_as_stored(file: Path) -> bool:
    """Then a mapped file loads sooner, and processes share it. Repacked weights would be held twice."""
    # Windows, which can't replace a mapped file, has another name for that processor.
    return file.name == "Q8_0.gguf" and platform.machine() == "x86_64"


def _joined(lines: Iterable[bytes], on_text: Any, deadline: float) -> Any:
    """A stream of events as the one reply that would have come without it."""
    text, probabilities = "", []
    for event in (json.loads(line[5:]) for line in lines if line.startswith(b"data:")):
        stopping.check()
        text += event.get("content", "")
        probabilities += event.get("completion_probabilities", [])
        if "stop_type" in event or "error" in event:
            return event | {"content": text, "completion_probabilities": probabilities}
        if time.monotonic() > deadline:
            raise TimeoutError
        on_text(text)
    raise HTTPException("its reply broke off")


def _stop(running: list[Any], waiting: set[socket.socket]) -> None:
    # The server would wait for ever for requests that it will no longer answer.
    for line in waiting.copy():
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)
    running.clear()


def _import_llama() -> ModuleType:
    try:
        with sleeping_threads():
            import xllamacpp
    except ImportError as error:
        hint = " On Debian and Ubuntu, run: apt install libgomp1" if "libgomp" in str(error) else ""
        raise WeebillError(f"llama.cpp could not be loaded: {error}.{hint}") from error
    module: ModuleType = xllamacpp
    return module
