"""What the page calls about documents: their list, uploads, and the place that a citation names."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, StrictBool
from starlette.requests import ClientDisconnect

from weebill.kernel.episode import Citation
from weebill.ui.web.document_list import DocumentList
from weebill.ui.web.errors import ApiError, read_body
from weebill.ui.web.guards import UPLOAD_ROUTE, Owner, chunks_of
from weebill.ui.web.kept.lessons import Lesson
from weebill.ui.web.kept.uploads import TakenError, Uploads
from weebill.ui.web.places import place_of
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.teaching.classroom import Classroom

_YEAR_2200 = 7_258_118_400


class _Names(BaseModel):
    names: list[str]
    keep_taught: StrictBool = False


class _Quotes(BaseModel):
    citations: list[Citation] = Field(min_length=1, max_length=100)


def document_routes(listed: DocumentList, classroom: Classroom, owner: Owner) -> APIRouter:
    routes = APIRouter()

    def uploads(request: Request) -> Uploads:
        owner.check(request)
        if listed.uploads is None:
            raise ApiError(403, "no_uploads", "This server takes no uploads. Start it with --uploads.")
        return listed.uploads

    @routes.get("/api/documents")
    def listing(request: Request) -> Response:
        owner.check(request)
        return JsonReply(listed.listing())

    @routes.put(UPLOAD_ROUTE)
    async def upload(
        request: Request,
        name: str,
        content_length: Annotated[int, Header(ge=0)],
        modified: Annotated[float | None, Query(allow_inf_nan=False)] = None,
        replaces: bool = False,
    ) -> Response:
        """The next listing or question has it read, together with the rest of its batch."""
        when = modified if modified and 0 < modified < _YEAR_2200 else None
        try:
            with uploads(request).adding(name, content_length, when, replaces) as file:
                async for chunk in chunks_of(request, content_length):
                    file.write(chunk)
        except TakenError as error:
            raise ApiError(409, "name_taken", str(error)) from None
        except ClientDisconnect:
            raise ApiError(400, "cut_short", "The upload was cut short.") from None
        return JsonReply({})

    async def holders(request: Request, names: list[str]) -> list[Lesson]:
        files = await run_in_threadpool(uploads(request).files, names)
        return classroom.holders(files) if files else []

    @routes.post("/api/documents/taught")
    async def taught(request: Request) -> Response:
        """The taught models that hold some of these."""
        names = (await read_body(request, _Names)).names
        return JsonReply([each.id for each in await holders(request, names)])

    @routes.post("/api/remove")
    async def remove(request: Request) -> Response:
        asked = await read_body(request, _Names)
        if not asked.keep_taught:
            await classroom.erase(await holders(request, asked.names))
        await run_in_threadpool(uploads(request).remove, asked.names)
        listed.catch_up()  # This erases their text from the index.
        return JsonReply({})

    @routes.post("/api/place")
    async def place(request: Request) -> Response:
        citations = (await read_body(request, _Quotes)).citations
        # A picture shows all that is on the page, even a password that the index left out.
        found = await run_in_threadpool(place_of, listed.index, citations, owner.sent(request))
        return JsonReply(found)

    return routes
