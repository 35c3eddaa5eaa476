"""One live connection, for callers on any thread. The SDK is async, so it gets a thread of its own."""

import asyncio
import logging
import os
import threading
from collections import deque
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from mcp.types import CallToolResult, Tool

from weebill.kernel import stopping
from weebill.kernel.errors import OutageError
from weebill.kernel.tool_threads import DeadlineError
from weebill.tools.functions import describe_error
from weebill.tools.mcp.address import McpAddress

_MOST_PAGES = 1000
_LONGEST_LOG_LINE, _LONGEST_READ = 300, 1 << 16
_POLL_SECONDS = 0.05

log = logging.getLogger("weebill")
# Without a handler, Python would print the SDK's traceback for each stray line that a server writes.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class LostSessionError(OutageError):
    """The server no longer knows this client, so it did not run the call."""


class McpConnection:
    """Raises OutageError if the server has not listed its tools within `seconds`."""

    def __init__(self, address: McpAddress, seconds: float) -> None:
        self._address = address
        self._last_words: deque[str] = deque(maxlen=3)
        self._listener: threading.Thread | None = None
        self._lock = threading.Lock()
        self.is_open = True
        self._scope: Future[tuple[asyncio.AbstractEventLoop, anyio.CancelScope]] = Future()
        self._ready: Future[tuple[Client, list[Tool]]] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._hold()), name="weebill-mcp", daemon=True
        )
        self._thread.start()
        try:
            self._client, self.tools = self._ready.result(seconds)
        except TimeoutError:
            raise self._outage(f"did not answer within {seconds:g} seconds") from None
        except Exception as error:
            verb = "be reached" if address.url else "start"
            raise self._outage(f"could not {verb} ({describe_error(error)})") from error
        except BaseException:
            self.close()
            raise

    def call(self, name: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        """Raises DeadlineError, OutageError if the server is gone, or whatever else the SDK finds wrong."""
        future, (loop, _) = None, self._scope.result()
        with self._lock:
            if self.is_open:
                future = asyncio.run_coroutine_threadsafe(self._call(name, arguments, seconds), loop)
        if future is None:
            raise self._outage("has stopped")
        try:
            settled = threading.Event()
            future.add_done_callback(lambda _: settled.set())
            while not settled.wait(_POLL_SECONDS):
                stopping.check()
            return future.result()
        except (TimeoutError, RequestTimeoutError):
            raise DeadlineError from None
        except (ConnectionClosedError, CancelledError):
            raise self._outage("has stopped") from None
        except SessionNotFoundError:
            raise LostSessionError(str(self._outage("has restarted, and lost its session"))) from None
        except Exception as error:
            if not self.is_open:
                raise self._outage("has stopped") from error
            raise
        finally:
            future.cancel()

    def close(self) -> None:
        """Returns once a server that was started here has ended."""
        loop, scope = self._scope.result()
        with self._lock:
            if self.is_open:
                loop.call_soon_threadsafe(scope.cancel)
            self.is_open = False
        self._thread.join()

    async def _call(self, name: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        with anyio.fail_after(seconds):
            return await self._client.call_tool(name, arguments)

    async def _hold(self) -> None:
        """The SDK must be entered and left by one task."""
        try:
            with anyio.CancelScope() as scope, ExitStack() as pipes:
                self._scope.set_result((asyncio.get_running_loop(), scope))
                async with Client(self._address.url or self._started(pipes)) as client:
                    self._ready.set_result((client, await _list_tools(client)))
                    await anyio.sleep_forever()
        except Exception as error:
            if not self._ready.done():
                self._ready.set_exception(error)
        finally:
            with self._lock:
                self.is_open = False
            # A call that was handed over just now must start, or it could not be cancelled.
            await asyncio.sleep(0)

    def _started(self, pipes: ExitStack) -> Any:
        reading, writing = os.pipe()
        self._listener = threading.Thread(target=self._listen, args=(reading,), daemon=True)
        self._listener.start()
        program, *arguments = self._address.command
        parameters = StdioServerParameters(command=program, args=arguments, env=self._address.variables)
        return stdio_client(parameters, errlog=pipes.enter_context(os.fdopen(writing, "w")))

    def _listen(self, pipe: int) -> None:
        """The server's standard error goes to the log, not the terminal, and its end explains a failure."""
        with suppress(OSError), os.fdopen(pipe, encoding="utf-8", errors="replace") as stream:
            while line := stream.readline(_LONGEST_READ):
                if line := self._address.without_keys(line).strip()[:_LONGEST_LOG_LINE]:
                    self._last_words.append(line)
                    log.debug("%s: %s", self._address.name, line)

    def _outage(self, what: str) -> OutageError:
        self.close()
        if self._listener:
            self._listener.join(1)
        said = f" It wrote: {' '.join(tuple(self._last_words))}" if self._last_words else ""
        return OutageError(f"The MCP server {self._address.name} {self._address.without_keys(what)}.{said}")


async def _list_tools(client: Client) -> list[Tool]:
    if client.server_capabilities.tools is None:
        return []
    tools: dict[str, Tool] = {}
    cursors: list[str | None] = [None]
    while len(cursors) <= _MOST_PAGES:
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if not page.next_cursor or page.next_cursor in cursors:
            return list(tools.values())
        cursors.append(page.next_cursor)
    raise OutageError("its list of tools does not end")
