"""All that one server offers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import Request

from weebill.agent import Agent
from weebill.ui.web.asking import Asking
from weebill.ui.web.document_list import DocumentList
from weebill.ui.web.guards import Owner
from weebill.ui.web.kept import uploads
from weebill.ui.web.kept.folder import DataFolder
from weebill.ui.web.queue import TaskQueue
from weebill.ui.web.run_catalog import RunCatalog
from weebill.ui.web.teaching.classroom import Classroom


class ServedAgent:
    """The page takes uploads if the folder for them is among the agent's documents."""

    def __init__(self, agent: Agent, data: DataFolder, jobs: int, places: int) -> None:
        self.queue, self.owner = TaskQueue(agent, jobs, places), Owner(data.code)
        self.asking = Asking(self.queue, data)
        self.classroom = Classroom(self.queue, data)
        own = data.uploads if str(data.uploads.folder) in agent.spec.docs else None
        self.documents = DocumentList(agent.documents, own) if agent.documents else None

    def about(self, request: Request) -> dict[str, Any]:
        """Names only: a command or a URL may hold a secret."""
        spec, documents = self.queue.agent.spec, self.documents
        online = [name for name, given in (("Wikipedia", spec.wikipedia), ("the web", spec.web)) if given]
        own = documents and documents.uploads and str(documents.uploads.folder)
        paths = [*spec.tools, *([] if spec.workspace is None else [spec.workspace])]
        limits = {"file": uploads.LARGEST_FILE, "total": uploads.LARGEST_TOTAL, "files": uploads.MOST_FILES}
        return {
            "model": self.classroom.original.model.name.partition("@http")[0],
            "is_taught": self.classroom.in_use is not None,
            "teaches": self.classroom.subject,
            "has_lessons": any(self.classroom.data.lessons.folder.glob("*")),
            "is_teaching": self.classroom.running is not None,
            "sources": [*(_name_of(each) for each in spec.docs if each != own), *online],
            "tools": [*map(_name_of, paths), *["MCP"] * bool(spec.mcp), *["OpenAPI"] * bool(spec.openapi)],
            "files": documents and documents.searched(),
            "upload_limits": limits if own else None,
            "is_owner": self.owner.sent(request),
        }

    def close(self) -> None:
        self.queue.close()
        self.classroom.close()
        if self.documents:
            self.documents.close()


@dataclass(frozen=True)
class Site:
    served: ServedAgent | None = None
    catalog: RunCatalog | None = None


def _name_of(path: object) -> str:
    return Path(str(path)).resolve().name
