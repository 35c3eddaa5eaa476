"""The service behind an OpenAPI document, and a tool for each of its operations."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from string import Template
from typing import Any
from urllib.parse import urljoin

import httpx

from weebill import net
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.tools.decorator import DEFAULT_TIMEOUT, Tool
from weebill.tools.functions import ToolError
from weebill.tools.openapi.document import is_url, read_document
from weebill.tools.openapi.operations import METHODS, Operation, UnusableError
from weebill.tools.schemas import follow, tool_names

_READING = ("GET", "HEAD")
_SHORTEST_KEY = 8

log = logging.getLogger("weebill")


def openapi_tools(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    *,
    base_url: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> list[Tool[..., Any]]:
    """A tool for each operation of an OpenAPI document. Any but GET and HEAD has side effects.

    Args:
        spec: The document's file or URL, in JSON or YAML, or the document itself.
        base_url: Where the service is. By default the document's first server.
        headers: Sent with every request, and never shown to the model.
    """
    headers = _checked_headers(headers or {})
    source = "" if isinstance(spec, Mapping) else os.fspath(spec)
    document = spec if isinstance(spec, Mapping) else read_document(source, headers)
    listed = dict(_listed(document))
    tools: list[Tool[..., Any]] = []
    for own_name, name in tool_names(listed).items():
        path, method = listed[own_name]
        try:
            operation = Operation(document, path, method, {each.lower() for each in headers})
            url = base_url or _server(document, operation, source)
            schema = operation.schema
        except (UnusableError, LookupError, TypeError, AttributeError, RecursionError) as error:
            _leave_out(
                method,
                path,
                str(error) if isinstance(error, UnusableError) else f"it is malformed ({error!r})",
            )
            continue
        call, side_effects = _Request(operation, _checked_url(url), headers), operation.method not in _READING
        try:
            tools.append(
                Tool(
                    call,
                    schema=schema,
                    name=name,
                    description=operation.description,
                    side_effects=side_effects,
                )
            )
        except InputError as error:
            _leave_out(method, path, str(error).rstrip("."))
    if not tools:
        raise InputError("The OpenAPI document has no operation that can be used.")
    return tools


def tools_in(spec: AgentSpec) -> list[Tool[..., Any]]:
    """What an agent's `openapi` options name."""
    if (spec.openapi_url or spec.openapi_header) and len(spec.openapi) != 1:
        # One service's key must not go to another.
        raise InputError("An OpenAPI URL or header goes with exactly one OpenAPI document.")
    headers = dict(map(_read_header, spec.openapi_header))
    return [
        tool
        for each in spec.openapi
        for tool in openapi_tools(each, base_url=spec.openapi_url, headers=headers)
    ]


def _read_header(line: str) -> tuple[str, str]:
    """Variables are looked up here, so that a key need not stand in a command line."""
    name, colon, value = line.partition(":")
    if not colon:
        raise InputError("A header is written as 'NAME: VALUE'.")
    if unset := [each for each in Template(value).get_identifiers() if each not in os.environ]:
        raise InputError(f"The header {name} uses ${unset[0]}, which is not set. Write $$ for a dollar sign.")
    return name.strip(), Template(value).safe_substitute(os.environ)


@dataclass(frozen=True, repr=False)
class _Request:
    """One request, which is never sent again and follows no redirect."""

    operation: Operation
    base: httpx.URL
    headers: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, /, **arguments: Any) -> str:
        path, request = self.operation.request(arguments)
        request["params"] = [*self.base.params.multi_items(), *request["params"]]
        url = str(self.base.copy_with(query=None)).rstrip("/") + path
        # The tool's own time limit comes first, and reports the call as unknown.
        with closing(
            net.Client(2 * DEFAULT_TIMEOUT, headers={"Accept": "application/json, */*", **self.headers})
        ) as client:
            try:
                return client.fetch(url, self._read, (), **request)
            except net.HttpError as error:
                may_have_run = not isinstance(error, net.UnreachableError)
                raise ToolError(f"{self.base.host} {error}", may_have_run=may_have_run) from None

    def _read(self, response: httpx.Response, body: Iterator[bytes]) -> str:
        data, status = b"".join(body), f"HTTP {response.status_code} {response.reason_phrase}".strip()
        text = (
            "[binary data, not shown]"
            if b"\0" in data
            else data.decode(response.encoding or "utf-8", "replace")
        )
        text = self._without_keys(text.strip())
        if response.is_success or (
            response.status_code == httpx.codes.SEE_OTHER and self.operation.method not in _READING
        ):
            return text or status
        # A server or its gateway may break after the change was made.
        may_have_run = response.is_server_error or response.status_code in (301, 302)
        raise ToolError(f"{status}: {text}" if text else status, may_have_run=may_have_run)

    def _without_keys(self, text: str) -> str:
        """A service that complains often quotes what it was given."""
        given = [*self.headers.values(), *self.base.params.values(), self.base.password]
        for key in (word for value in given for word in value.split() if len(word) >= _SHORTEST_KEY):
            text = text.replace(key, "***")
        return text


def _listed(document: Mapping[str, Any]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each operation's path and method, under a name of its own."""
    paths, names = document.get("paths"), set()
    for path, item in paths.items() if isinstance(paths, Mapping) else ():
        item = (follow(item.get("$ref"), document) or item) if isinstance(item, Mapping) else {}
        for method in (
            each for each in METHODS if isinstance(item.get(each), Mapping) and path.startswith("/")
        ):
            name = str(item[method].get("operationId") or re.sub(r"\W+", "_", f"{method}{path}").strip("_"))
            while name in names:
                name += "_2"
            names.add(name)
            yield name, (path, method)


def _server(document: Mapping[str, Any], operation: Operation, source: str) -> str:
    server = (operation.servers or document.get("servers") or [{"url": document.get("basePath", "/")}])[0]
    url = re.sub(r"\{([^{}]+)\}", lambda found: str(server["variables"][found[1]]["default"]), server["url"])
    if host := document.get("host"):
        schemes = document.get("schemes") or [source.partition(":")[0] if is_url(source) else "https"]
        url = f"{'https' if 'https' in schemes else schemes[0]}://{host}{url}"
    return urljoin(source, url) if is_url(source) else url


def _checked_url(url: str) -> httpx.URL:
    try:
        if is_url(url) and (parsed := httpx.URL(url)).host:
            return parsed
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InputError(
        "The OpenAPI service has no address that starts with http:// or https://. "
        "Give one with --openapi-url, or as base_url."
    )


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not (
            re.fullmatch(r"[\w-]+", name, re.A) and isinstance(value, str) and re.fullmatch("[ -~]*", value)
        ):
            raise InputError(
                f"The header {name[:40]!r} must have a plain name, and one line of ASCII as its value."
            )
    return {name: value.strip() for name, value in headers.items()}


def _leave_out(method: str, path: str, reason: str) -> None:
    log.warning("Left out %s %s: %s.", method.upper(), path, reason)
