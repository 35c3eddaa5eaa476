"""JSON and server-sent events, as any client can parse them."""

import json
from collections.abc import AsyncIterator

from fastapi.responses import JSONResponse, StreamingResponse
from pydantic_core import to_jsonable_python

KEEP_ALIVE = ": waiting\n\n"


class JsonReply(JSONResponse):
    def render(self, content: object) -> bytes:
        return _encoded(content).encode()


def event(content: object) -> str:
    return f"data: {_encoded(content)}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _encoded(content: object) -> str:
    # All ASCII, since some clients split lines at U+2028. A browser can't parse NaN.
    return json.dumps(to_jsonable_python(content, inf_nan_mode="null"), separators=(",", ":"))
