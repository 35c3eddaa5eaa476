"""What the Teach view calls. All of it is the owner's, as approving is."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from weebill.evaluation.improvement import read_progress
from weebill.kernel.errors import InputError
from weebill.ui.web.errors import read_body
from weebill.ui.web.guards import Owner
from weebill.ui.web.kept.lessons import Lesson
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.teaching.classroom import Classroom

_MOST_MINUTES = 24 * 60


class _Budget(BaseModel):
    minutes: Annotated[float, Field(gt=0, le=_MOST_MINUTES)]


class _Choice(BaseModel):
    lesson: str | None


class _Named(BaseModel):
    lesson: str
    approved: str | None = None


def teaching_routes(classroom: Classroom, owner: Owner) -> APIRouter:
    routes = APIRouter(prefix="/api/teaching", dependencies=[Depends(owner.check)])

    @routes.get("")
    async def standing() -> Response:
        return JsonReply(await run_in_threadpool(_standing, classroom))

    @routes.get("/progress")
    async def progress() -> Response:
        """Cheap enough for every view to follow. Null unless this server is teaching."""
        return JsonReply((running := classroom.running) and _progress(classroom.find(running)))

    @routes.post("/begin")
    async def begin(request: Request) -> Response:
        await classroom.begin((await read_body(request, _Budget)).minutes)
        return await standing()

    @routes.post("/stop")
    async def stop() -> Response:
        await classroom.stop()
        return await standing()

    @routes.post("/resume")
    async def resume(request: Request) -> Response:
        named = await read_body(request, _Named)
        await classroom.resume(named.lesson, named.approved)
        return await standing()

    @routes.post("/use")
    async def use(request: Request) -> Response:
        await classroom.use((await read_body(request, _Choice)).lesson)
        return await standing()

    @routes.post("/erase")
    async def erase(request: Request) -> Response:
        await classroom.erase([classroom.find((await read_body(request, _Named)).lesson)])
        return await standing()

    return routes


def _standing(classroom: Classroom) -> dict[str, Any]:
    documents, marked = classroom.documents(), classroom.data.corrections.marks(classroom.setup)

    def view(lesson: Lesson) -> dict[str, Any]:
        record = lesson.record
        shown = {"id": lesson.id, "began": record and record.began, "size": lesson.size()}
        if not (record and classroom.is_own(lesson)):
            return shown | {"state": "foreign"}
        return {
            **shown,
            **_outcome(lesson, classroom),
            "minutes": record.minutes,
            "marks": len(record.marked),
            "is_in_use": lesson.id == classroom.in_use,
            "new": {
                "files": len(documents.keys() - record.documents.keys()),
                "marks": len(marked.keys() - record.marked),
            },
            "gone": {
                "files": sum(documents.get(path) != stamp for path, stamp in record.documents.items()),
                "marks": len({*record.marked} - marked.keys()),
            },
        }

    return {"marks": len(marked), "lessons": list(map(view, classroom.data.lessons.listed()))}


def _outcome(lesson: Lesson, classroom: Classroom) -> dict[str, Any]:
    if lesson.id == classroom.running or lesson.is_running():
        return {"state": "running", "is_elsewhere": lesson.id != classroom.running, **_progress(lesson)}
    try:
        if result := lesson.result():
            return {"state": "better" if result.best else "no_better", "result": result}
        if lesson.plan_file.exists():
            return {"state": "asking", "plan": lesson.plan_file.read_bytes().decode(errors="replace")}
        failure = lesson.failure_file.read_text("utf-8", "replace") if lesson.failure_file.exists() else None
    except InputError as error:
        failure = str(error)
    return {"state": "failed" if failure else "stopped", "failure": failure, **_progress(lesson)}


def _progress(lesson: Lesson) -> dict[str, Any]:
    found = read_progress(lesson.out)
    return found.model_dump() if found else {"stage": "Getting ready", "done": 0, "seconds": 0}
