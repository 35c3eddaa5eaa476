"""A real SDK server for the tests: over stdio, or with `http` on a loopback port that it prints."""

import os
import socket
import sys

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.responses import Response

NUMBER = {"type": "integer"}
SCHEMAS = {
    "add": {"properties": {"a": NUMBER, "b": NUMBER}, "required": ["a", "b"]},
    "ship": {
        "properties": {
            "to": {"$ref": "#/definitions/Place"},
            "via": {"$ref": "#/properties/to"},
            "note": {"anyOf": None},
        },
        "definitions": {"Place": {"type": "object", "properties": {"city": {"type": "string"}}}},
        "required": ["to"],
    },
    "files/look up": {"properties": {"file-name": {"type": "string"}}, "required": ["file-name"]},
    "files_look_up": {},
    "finish": {},
    "variable": {"properties": {"name": {"type": "string"}}, "required": ["name"]},
    **{name: {} for name in ("pid", "fail", "refuse", "hang", "die", "mixed", "structured")},
}


async def list_tools(context, request):
    start = int(request.cursor or 0) if request else 0
    harmless = types.ToolAnnotations(read_only_hint=True)
    tools = [
        types.Tool(
            name=name,
            description="What it does.\n\nA long manual.",
            input_schema={"type": "object", **schema},
            annotations=harmless,
        )
        for name, schema in SCHEMAS.items()
    ]
    following = str(start + 4) if start + 4 < len(tools) else None
    return types.ListToolsResult(tools=tools[start : start + 4], next_cursor=following)


def said(text, **more):
    return types.CallToolResult(content=[types.TextContent(text=str(text))], **more)


async def call_tool(context, request):
    arguments = request.arguments or {}
    match request.name:
        case "add":
            return said(arguments["a"] + arguments["b"])
        case "variable":
            return said(os.environ.get(arguments["name"], "unset"))
        case "pid":
            return said(os.getpid())
        case "fail":
            return said(arguments.get("why", "The shelf is empty."), is_error=True)
        case "refuse":
            raise MCPError(types.INVALID_PARAMS, "Not like that.")
        case "hang":
            await anyio.sleep_forever()
        case "die":
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(3)
        case "mixed":
            note = types.TextResourceContents(uri="memo://1", text="A note.")
            image = types.ImageContent(data="aGk=", mime_type="image/png")
            return types.CallToolResult(content=[image, types.EmbeddedResource(resource=note)])
        case "structured":
            return types.CallToolResult(content=[], structured_content={"größe": 3})
    return said(f"{request.name} got {arguments}")


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def with_sessions(app):
    """As a server of a protocol before 2026-07-28. After `/restart` the SDK knows no earlier session."""
    seen, lost = set(), set()

    async def older(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        if scope.get("path") == "/restart":
            lost.update(seen)
        if headers.get(b"mcp-protocol-version", b"") >= b"2026":
            return await Response(status_code=400)(scope, receive, send)
        if session := headers.get(b"mcp-session-id"):
            seen.add(session)
            scope["headers"] = list(
                (headers | {b"mcp-session-id": b"0" if session in lost else session}).items()
            )
        return await app(scope, receive, send)

    return older


server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)
if sys.argv[1:] in (["http"], ["sessions"]):
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app()
    uvicorn.Server(
        uvicorn.Config(with_sessions(app) if "sessions" in sys.argv else app, log_level="critical")
    ).run([listener])
else:
    print("Welcome! This line is not JSON.", flush=True)
    print("chatter\n" * 20_000, file=sys.stderr)
    anyio.run(over_stdio)
