"""What an agent works with besides its model: sources, tools, a workspace or an environment."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from weebill.answer.search_tools import SEARCH
from weebill.kernel.combined import Combined, check_distinct
from weebill.kernel.errors import InputError
from weebill.kernel.run import Run
from weebill.kernel.toolset import Toolset
from weebill.search.index import DocumentIndex
from weebill.search.opening import merged, open_online, searchable
from weebill.search.refresh import IndexReport
from weebill.tools.approval import Approval
from weebill.tools.decorator import as_tool, check_names
from weebill.tools.functions import PythonTools
from weebill.worlds.pool import EnvironmentSource, WorldPool

if TYPE_CHECKING:
    from weebill.tools.mcp import McpServer
    from weebill.workspace import Workspace

StrPath: TypeAlias = str | os.PathLike[str]

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class Wanted:
    """The `Agent` arguments of the same names."""

    tools: Sequence[Callable[..., Any]]
    docs: Sequence[str]
    wikipedia: bool | str
    web: bool | str
    mcp: Sequence[str]
    allow: Sequence[str]
    workspace: StrPath | None
    check_command: str | None
    environment: EnvironmentSource | None

    def __post_init__(self) -> None:
        if self.environment is not None and (self.has_source or self.has_tools):
            raise InputError(
                "An environment brings its own actions: it takes no sources, tools or workspace."
            )
        if self.check_command is not None and self.workspace is None:
            raise InputError("A check command needs a workspace to run in.")
        if self.allow and not self.mcp:
            raise InputError("Only MCP tools are allowed by name, and there is no MCP server.")

    @property
    def has_source(self) -> bool:
        return bool(self.docs or self.wikipedia or self.web)

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.mcp or self.workspace is not None)


class Equipment:
    """Opened once, and shared by all of an agent's episodes. `resources` closes it."""

    def __init__(self, wanted: Wanted, resources: ExitStack, embed: bool | None) -> None:
        self._functions = [as_tool(each) for each in wanted.tools]
        check_names(self._functions)
        self._allowed = frozenset(wanted.allow)
        self.worlds = None if wanted.environment is None else WorldPool(wanted.environment)
        if self.worlds:
            resources.callback(self.worlds.close)
        self.workspace = _open_workspace(wanted)
        self._servers = [_connect(each, resources) for each in wanted.mcp]
        self._check_tool_names(wanted)
        online = open_online(wanted.wikipedia, wanted.web, resources)
        self._reported: set[str] = set()
        self._index = DocumentIndex.open(wanted.docs, log.info) if wanted.docs else None
        if self._index:
            resources.callback(self._index.close)
            self._report_skipped(self._index.report)
            if not self._index.report.passages:
                log.warning("There is no readable text in %s.", ", ".join(wanted.docs))
        self.source = merged([searchable(self._index, embed), *online] if self._index else online)

    def tools(self, run: Run, approval: Approval) -> Toolset | None:
        """The user's functions and the MCP servers' tools, for one episode."""
        parts: list[Toolset] = [
            server.toolset(approval, run.seconds_left, self._allowed) for server in self._servers
        ]
        if self._functions:
            parts.insert(0, PythonTools(self._functions, approval, run.seconds_left))
        return Combined(*parts) if parts else None

    @property
    def has_side_effects(self) -> bool:
        return bool(self.workspace or self._servers or any(each.side_effects for each in self._functions))

    def refresh(self) -> None:
        if self._index:
            self._report_skipped(self._index.refresh())

    def _check_tool_names(self, wanted: Wanted) -> None:
        offered = [tool.name for server in self._servers for tool in server.tools]
        own = [*(self.workspace.tools if self.workspace else ()), *[SEARCH] * wanted.has_source]
        check_distinct(
            [*offered, *(each.spec.name for each in self._functions), *(each.name for each in own)]
        )
        if unknown := sorted(self._allowed.difference(offered)):
            raise InputError(f"No MCP server has a tool {unknown[0]}. They have: {', '.join(offered)}.")

    def _report_skipped(self, report: IndexReport) -> None:
        for skipped in report.skipped:
            if skipped.source not in self._reported:
                self._reported.add(skipped.source)
                log.warning("Skipped %s: %s", skipped.source, skipped.reason)


def _open_workspace(wanted: Wanted) -> "Workspace | None":
    if wanted.workspace is None:
        return None
    from weebill.workspace import Workspace

    return Workspace(wanted.workspace, wanted.check_command)


def _connect(target: str, resources: ExitStack) -> "McpServer":
    from weebill.tools.mcp import McpServer

    server = McpServer(target)
    resources.callback(server.close)
    return server


def document_paths(docs: StrPath | Iterable[StrPath] | None) -> list[str]:
    given = [docs] if isinstance(docs, str | os.PathLike) else list(docs or ())
    for each in given:
        # An unset variable must not stand for the whole working folder.
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(f"docs takes files and folders, not {each!r}.")
    return [os.fspath(each) for each in given]


def texts(name: str, given: str | Iterable[str] | None) -> list[str]:
    listed = [given] if isinstance(given, str) else list(given or ())
    for each in listed:
        if not isinstance(each, str) or not each.strip():
            raise InputError(f"{name} takes text, not {each!r}.")
    return listed
