"""One server's lessons: beginning, stopping, using and erasing them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastapi.concurrency import run_in_threadpool

from weebill.kernel.errors import InputError, WeebillError
from weebill.kernel.spec import OPTIONS, AgentSpec
from weebill.models.locate import is_on_a_server
from weebill.models.quoter import is_quoter
from weebill.ui.web.errors import ApiError
from weebill.ui.web.kept.corrections import setup_name
from weebill.ui.web.kept.folder import DataFolder
from weebill.ui.web.kept.lessons import Lesson, LessonRecord
from weebill.ui.web.queue import TaskQueue
from weebill.ui.web.teaching.process import TeachingProcess

log = logging.getLogger("weebill")


def subject_of(spec: AgentSpec) -> str | None:
    """What `improve` could make its own tasks from."""
    if spec.wikipedia or spec.web or spec.workspace is not None or bool(spec.docs) == spec.has_tools:
        return None
    # Another process can be given only names and paths.
    if not isinstance(spec.model, str) or any(map(callable, (*spec.tools, spec.strategy))):
        return None
    if spec.docs:
        return "documents" if is_quoter(spec.model) and spec.strategy_name == "guided" else None
    return None if is_on_a_server(spec.model) else "tools"


class Classroom:
    """Its async methods are for the event loop, and take turns. Any thread may call the others."""

    def __init__(self, queue: TaskQueue, data: DataFolder) -> None:
        self.original, self.data, self._queue = queue.agent, data, queue
        self.setup, self.subject = setup_name(self.original.spec), subject_of(self.original.spec)
        self.in_use: str | None = None
        self._process: TeachingProcess | None = None
        self._changing = asyncio.Lock()
        if chosen := next((x for x in data.lessons.listed() if self.is_own(x) and _is_chosen(x)), None):
            try:
                queue.agent, self.in_use = self.original.with_model(chosen.out), chosen.id
            except WeebillError as error:
                log.warning("The taught model can't be loaded, so the original answers. %s", error)

    @property
    def running(self) -> str | None:
        """The id of the lesson that this server is teaching."""
        return process.lesson.id if (process := self._process) and process.is_running else None

    def is_own(self, lesson: Lesson) -> bool:
        record = lesson.record
        return bool(record and (record.setup, record.base) == (self.setup, self.original.model.name))

    def documents(self) -> dict[str, tuple[int, int]]:
        files = self.original.documents.index.discovered()[0] if self.original.documents else ()
        return {str(each.path): (each.size, each.mtime_ns) for each in files}

    def holders(self, files: Collection[Path] = (), answers: Collection[str] = ()) -> list[Lesson]:
        """Of every setup, since uploads and conversations are shared."""
        return [each for each in self.data.lessons.listed() if each.holds(files, answers)]

    async def begin(self, minutes: float) -> None:
        async with self._ready_to_teach():
            documents = await run_in_threadpool(self.documents)
            if self.subject == "documents" and not documents:
                raise InputError("There is nothing to learn from yet. Add some documents first.")
            await self._erase([x for x in self.data.lessons.listed() if self.is_own(x) and _is_spent(x)])
            base, marked = self.original.model.name, list(self.data.corrections.marks(self.setup))
            lesson = self.data.lessons.add(
                LessonRecord(setup=self.setup, base=base, minutes=minutes, documents=documents, marked=marked)
            )
            # A copy, so that a mark made meanwhile does not change the course.
            self.data.corrections.copy(self.setup, lesson.corrections)
            self._start(lesson)

    async def resume(self, lesson_id: str, approved: str | None = None) -> None:
        """`approved` is the plan as the owner read it, so that a stale page can't approve another."""
        async with self._ready_to_teach():
            lesson = self._own(lesson_id)
            if approved is not None:
                lesson.change(approved=approved)
            self._start(lesson)

    async def stop(self) -> None:
        if self._process:
            await run_in_threadpool(self._process.stop)

    async def use(self, lesson_id: str | None) -> None:
        """None goes back to the original model."""
        async with self._changing:
            lesson = None if lesson_id is None else self._own(lesson_id)
            if lesson and not _has_a_model(lesson):
                raise InputError("That teaching has given no better model.")
            await self._switch(lesson)

    async def erase(self, lessons: Sequence[Lesson]) -> None:
        async with self._changing:
            await self._erase(lessons)

    def find(self, lesson_id: str) -> Lesson:
        if lesson := next((each for each in self.data.lessons.listed() if each.id == lesson_id), None):
            return lesson
        raise ApiError(404, "not_found", "That teaching has been erased.")

    def close(self) -> None:
        if self._process:
            self._process.stop()

    def _own(self, lesson_id: str) -> Lesson:
        if not self.is_own(lesson := self.find(lesson_id)):
            raise InputError("That was taught with other documents or tools, or from another model.")
        return lesson

    @asynccontextmanager
    async def _ready_to_teach(self) -> AsyncIterator[None]:
        async with self._changing:
            if self.subject is None or self._queue.is_closed:
                raise InputError("This server can't be taught.")
            if self.running:
                raise ApiError(409, "already_teaching", "The teaching is under way already.")
            for each in self.data.lessons.listed():
                each.check_idle()
            yield

    def _start(self, lesson: Lesson) -> None:
        assert lesson.record is not None
        # Nobody watches, so neither --yes nor --allow is passed on.
        given = self.original.options.chosen
        arguments: dict[str, Any] = {
            name: value
            for name, value in given.items()
            if OPTIONS[name].group != "python" and name != "allow"
        }
        arguments |= {"out": lesson.out, "minutes": lesson.record.minutes}
        arguments["also"] = [lesson.corrections] if lesson.record.marked else []
        self._process = TeachingProcess(lesson, arguments)

    async def _switch(self, lesson: Lesson | None) -> None:
        """Questions that have been asked already keep their model."""
        agent = await run_in_threadpool(self.original.with_model, lesson.out) if lesson else self.original
        old, self._queue.agent = self._queue.agent, agent
        self.in_use = lesson.id if lesson else None
        for each in filter(self.is_own, self.data.lessons.listed()):
            if _is_chosen(each) != (each.id == self.in_use):
                each.change(is_in_use=each.id == self.in_use)
        if old is not self.original:
            await self._queue.drained()
            await run_in_threadpool(old.close)

    async def _erase(self, lessons: Sequence[Lesson]) -> None:
        for lesson in lessons:
            if lesson.id == self.running:
                await self.stop()
            if lesson.id == self.in_use:
                await self._switch(None)
            await run_in_threadpool(lesson.erase)


def _is_chosen(lesson: Lesson) -> bool:
    return bool(lesson.record and lesson.record.is_in_use)


def _has_a_model(lesson: Lesson) -> bool:
    return bool((result := lesson.result()) and result.best)


def _is_spent(lesson: Lesson) -> bool:
    """Whether a new lesson takes its place."""
    with suppress(InputError):
        return not _has_a_model(lesson)
    return True
