"""An operation's parameters and body as one flat schema, and a call's arguments as its request."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from weebill.tools.functions import ToolError
from weebill.tools.schemas import brief, follow, merged, standalone

METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")

_FORM = "application/x-www-form-urlencoded"
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "ssv": " ", "pipes": "|", "tsv": "\t"}
# The standard says to ignore parameters for these.
_OWN_HEADERS = ("accept", "content-type", "authorization")


class UnusableError(Exception):
    """Why an operation can't be a tool."""


@dataclass(frozen=True)
class _Input:
    place: str
    """`path`, `query`, `header`, `cookie`, `field` (of the body) or `body` (all of it)."""
    name: str
    schema: Mapping[str, Any]
    required: bool
    separator: str | None = ","
    """What joins a list. With None, each item is sent by itself."""


class Operation:
    """`given_headers` are the user's, so the model is not asked for them."""

    def __init__(
        self, document: Mapping[str, Any], path: str, method: str, given_headers: Collection[str]
    ) -> None:
        self._document, self.path, self.method = document, path, method.upper()
        item = self._resolved(document["paths"][path])
        own = item[method]
        self.servers = own.get("servers") or item.get("servers")
        self.description = brief(". ".join(filter(None, (own.get("summary"), own.get("description")))))
        self._media: str | None = None
        declared = map(self._resolved, [*item.get("parameters", ()), *own.get("parameters", ())])
        parameters = {(each["in"], each["name"]): each for each in declared}.values()
        inputs = [found for each in parameters for found in self._parameter(each)]
        self._inputs: dict[str, _Input] = {}
        for each in (*inputs, *self._body(self._resolved(own.get("requestBody", {})))):
            if each.place != "header" or each.name.lower() not in (*_OWN_HEADERS, *given_headers):
                place = "body" if each.place == "field" else each.place
                self._inputs[f"{place}_{each.name}" if each.name in self._inputs else each.name] = each
        for name in set(re.findall(r"\{([^{}]+)\}", path)) - {x.name for x in inputs if x.place == "path"}:
            raise UnusableError(f"its path has {{{name}}}, which is not among its parameters")

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: each.schema for name, each in self._inputs.items()}
        required = [name for name, each in self._inputs.items() if each.required]
        whole = {"type": "object", "properties": properties, "required": required}
        modern: dict[str, Any] = _as_json_schema(standalone(whole, self._document))
        return modern

    def request(self, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The path, and the rest as httpx takes it."""
        path, pairs = (
            self.path,
            {place: list[tuple[str, str]]() for place in ("query", "header", "cookie", "field")},
        )
        body: Any = {}
        for name, value in arguments.items():
            each = self._inputs[name]
            if each.place == "body":
                body = value
            elif each.place == "field" and self._media != _FORM:
                body[each.name] = value
            elif each.place == "path":
                path = path.replace(f"{{{each.name}}}", _segment(each.name, _text(value)))
            elif value is not None:
                pairs[each.place] += _pairs(each, value)
        headers = dict(pairs["header"])
        if pairs["cookie"]:
            headers["Cookie"] = "; ".join(f"{name}={quote(value)}" for name, value in pairs["cookie"])
        request: dict[str, Any] = {"method": self.method, "params": pairs["query"], "headers": headers}
        if self._media:
            headers["Content-Type"] = self._media
            form = "&".join(f"{quote(name)}={quote(value, safe='')}" for name, value in pairs["field"])
            is_json = "json" in self._media
            request["content"] = (
                json.dumps(body) if is_json else form if self._media == _FORM else str(body or "")
            )
        return path, request

    def _parameter(self, declared: Mapping[str, Any]) -> Iterator[_Input]:
        place, required = declared["in"], bool(declared.get("required")) or declared["in"] == "path"
        if place == "body":  # This and formData are Swagger 2's.
            yield from self._body({"required": required, "content": {"application/json": declared}})
            return
        if declared.get("type") == "file":
            raise UnusableError("it takes a file")
        if place == "formData":
            place, self._media = "field", _FORM
        inline = {key: value for key, value in declared.items() if key not in ("name", "in", "required")}
        schema = declared.get("schema") or (inline if "type" in inline else {})
        style = (
            declared.get("style")
            or declared.get("collectionFormat")
            or ("csv" if "type" in inline else "form")
        )
        is_split = place in ("query", "field") and declared.get(
            "explode", style in ("form", "multi", "deepObject")
        )
        described = {"description": declared["description"]} if declared.get("description") else {}
        separator = "[" if style == "deepObject" else None if is_split else _SEPARATORS.get(style, ",")
        yield _Input(place, str(declared["name"]), {**schema, **described}, required, separator)

    def _body(self, declared: Mapping[str, Any]) -> Iterator[_Input]:
        content = declared.get("content") or {}
        usable = [x for x in content if "json" in x] or [
            x for x in content if x in (_FORM, "text/plain", "*/*")
        ]
        if not usable:
            if content:
                raise UnusableError(f"its body is {next(iter(content))}")
            return
        self._media = "application/json" if "*" in usable[0] else usable[0]
        schema = (content[usable[0]] or {}).get("schema", {})
        whole = merged(schema, self._document)
        if not whole.get("properties"):
            yield _Input("body", "body", schema, bool(declared.get("required")))
        for name, field in whole.get("properties", {}).items():
            if not merged(field, self._document).get("readOnly"):
                yield _Input("field", name, field, name in whole.get("required", ()), None)

    def _resolved(self, node: Mapping[str, Any]) -> Mapping[str, Any]:
        seen = set()
        while reference := node.get("$ref"):
            if reference in seen or (found := follow(reference, self._document)) is None:
                raise UnusableError(f"{reference} is not in the document")
            seen.add(reference)
            node = found
        return node


def _as_json_schema(node: Any) -> Any:
    """OpenAPI 3.0 has a dialect of its own."""
    if isinstance(node, list):
        return [_as_json_schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {
        key: value if key in ("default", "enum", "const") else _as_json_schema(value)
        for key, value in node.items()
    }
    if node.get("nullable") is True and isinstance(node.get("type"), str):
        node["type"] = [node["type"], "null"]
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(flag), bool) and node.pop(flag) and bound in node:
            node[flag] = node.pop(bound)
    if isinstance(node.get("required"), bool):
        del node["required"]
    elif isinstance(node.get("required"), list):
        fields = node.get("properties", {})
        node["required"] = [name for name in node["required"] if not fields.get(name, {}).get("readOnly")]
    return node


def _segment(name: str, text: str) -> str:
    """A value stays within its own part of the path, so that it can't reach another operation."""
    if not text or {".", ".."} & set(re.split(r"[/\\]", text)):
        raise ToolError(f"{text!r} can't be the {name}.")
    return quote(text, safe=",")


def _pairs(given: _Input, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, dict) and given.separator in (None, "["):
        return [(f"{given.name}[{key}]" if given.separator else key, _text(x)) for key, x in value.items()]
    if isinstance(value, list) and given.separator is None:
        return [(given.name, _text(each)) for each in value]
    return [(given.name, _text(value, given.separator or ","))]


def _text(value: Any, separator: str = ",") -> str:
    if isinstance(value, list):
        return separator.join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value)
