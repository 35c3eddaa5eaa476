"""An MCP server for the life of an agent, and its tools for one episode."""

import atexit
import json
import math
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from weebill.kernel.episode import Action
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.stopping import StoppedError
from weebill.kernel.tool_results import result_text
from weebill.kernel.tool_threads import DeadlineError
from weebill.kernel.toolset import Outcome, Toolset, ToolSpec
from weebill.tools.approval import Approval, failure
from weebill.tools.decorator import DEFAULT_TIMEOUT
from weebill.tools.functions import describe_error
from weebill.tools.mcp.address import McpAddress, read_address
from weebill.tools.mcp.listing import ListedTool, list_tools

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock

    from weebill.tools.mcp.connection import McpConnection


class McpServer:
    """Connects at once, and again for the next episode if the server has died. Threads may share it.

    `timeout` is the seconds that it gets to start, and for each call.
    """

    def __init__(self, command_or_url: str, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._address = read_address(command_or_url)
        if not find_spec("mcp"):
            raise InputError("MCP servers need an extra package: pip install 'weebill[mcp]'")
        self._timeout = timeout
        self._lock = threading.Lock()
        self._connection: McpConnection | None = None
        self._closed = False
        self._listed = list_tools(self._connected().tools)
        atexit.register(self.close)
        if not self._listed:
            self.close()
            raise InputError(f"The MCP server {self._address.name} has no tools.")

    @property
    def tools(self) -> Sequence[ToolSpec]:
        """As they were listed on first connecting."""
        return [tool.spec for tool in self._listed.values()]

    def toolset(
        self,
        approval: Approval | None = None,
        seconds_left: Callable[[], float] = lambda: math.inf,
        allowed: Collection[str] = (),
    ) -> Toolset:
        """For one episode. Every call needs approval, unless the tool is `allowed` by name."""
        return _McpTools(
            self._address,
            self._listed,
            self._connected,
            approval or Approval(),
            lambda: min(self._timeout, seconds_left()),
            frozenset(allowed),
        )

    def close(self) -> None:
        """Disconnect, and end the server if it was started here."""
        atexit.unregister(self.close)
        with self._lock:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _connected(self) -> "McpConnection":
        from weebill.tools.mcp.connection import McpConnection

        with self._lock:
            if self._closed:
                raise OutageError(f"The MCP server {self._address.name} has been closed.")
            if self._connection is None or not self._connection.is_open:
                self._connection = McpConnection(self._address, self._timeout)
            return self._connection


@dataclass
class _McpTools:
    address: McpAddress
    listed: Mapping[str, ListedTool]
    connect: Callable[[], "McpConnection"]
    approval: Approval
    seconds: Callable[[], float]
    allowed: frozenset[str]
    connection: "McpConnection | None" = None
    """An episode keeps to one: a new server would have forgotten what the episode did."""

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool.spec for tool in self.listed.values()]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        tool, allowed = self.listed[action.tool], action.tool in self.allowed
        call = partial(self._call, tool, action)
        if allowed and tool.says_read_only:
            # The server and the user both vouch for it, so it is a look-up.
            return replace(call(), approved=True, effect=None)
        return self.approval.carry_out(action, call, identity=tool.arguments.identity, allowed=allowed)

    def _call(self, tool: ListedTool, action: Action) -> Outcome:
        from mcp import MCPError

        if self.seconds() <= 0:
            return failure(f"{action.tool} was not run: the time limit has passed.")
        seconds = self.seconds()
        try:
            result = self._send(tool, action)
        except DeadlineError:
            return failure(
                f"{action.tool} timed out after {round(seconds, 2):g} seconds. It may still take effect.",
                may_have_run=True,
            )
        except (OutageError, StoppedError):
            raise
        except Exception as error:
            # Unless the server itself turned the call down, the fault may lie in the reply alone.
            cause = self.address.without_keys(describe_error(error))
            return failure(f"{action.tool} failed: {cause}", may_have_run=not isinstance(error, MCPError))
        if result.is_error:
            return failure(self.address.without_keys(_text_of(result)).strip() or f"{action.tool} failed.")
        return Outcome(result_text(_text_of(result), math.inf))

    def _send(self, tool: ListedTool, action: Action) -> "CallToolResult":
        """A session that was lost before this episode's first call held nothing of the episode's."""
        from weebill.tools.mcp.connection import LostSessionError

        if self.connection is None:
            self.connection = self.connect()
            with suppress(LostSessionError):
                return self._send(tool, action)
            self.connection = self.connect()
        return self.connection.call(tool.name, tool.arguments.sent(action.arguments), self.seconds())


def _text_of(result: "CallToolResult") -> str:
    if result.content or result.structured_content is None:
        return "\n".join(map(_block_text, result.content))
    return json.dumps(result.structured_content, ensure_ascii=False)


def _block_text(block: "ContentBlock") -> str:
    """What is not text is named, so that the model knows that there was something."""
    if block.type == "text":
        return block.text
    if block.type == "resource":
        return getattr(block.resource, "text", f"[binary resource {block.resource.uri}, not shown]")
    if block.type == "resource_link":
        return f"[link to {block.name}: {block.uri}]"
    return f"[{block.mime_type} {block.type}, not shown]"
