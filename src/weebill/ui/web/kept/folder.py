"""The data folder. Unlike the cache, nothing in it can be made again."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

from weebill.io import atomic_write, make_private, remove_drafts
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.search.discovery import absolute_path
from weebill.ui.web.kept.conversations import Conversations
from weebill.ui.web.kept.corrections import Corrections
from weebill.ui.web.kept.lessons import Lessons
from weebill.ui.web.kept.uploads import Uploads

DATABASE = "conversations.db"
_ELSEWHERE = "--data-dir chooses another place."


class DataFolder:
    def __init__(self, given: Path | None, spec: AgentSpec) -> None:
        self.path = _real(given or user_data_path("weebill", appauthor=False) / "page")
        self._refuse_if_readable_by(spec)
        try:
            # The page deletes what it finds here, so the folder must not be one of the user's own.
            if self.path.exists() and any(self.path.iterdir()) and not (self.path / DATABASE).exists():
                raise InputError(f"{self.path} is not empty, and is not weebill's data folder. {_ELSEWHERE}")
            make_private(self.path)
            self.conversations = Conversations(self.path / DATABASE)
            remove_drafts(self.path)
            self.uploads = Uploads(self.path / "uploads")
            self.corrections = Corrections(self.path / "corrections")
            self.lessons = Lessons(self.path / "teaching")
            self.code = _code_in(self.path / "code")
            """It shows that a caller is the owner. It lasts, so that an open page outlives a restart."""
        except OSError as error:
            raise InputError(f"Can't use {self.path}: {error.strerror}. {_ELSEWHERE}") from None

    def close(self) -> None:
        self.conversations.close()

    def _refuse_if_readable_by(self, spec: AgentSpec) -> None:
        """Anyone who may ask a question could have the conversations and the code read out."""
        above = [each for each in map(_real, spec.docs) if self.path.is_relative_to(each)]
        # A search passes over hidden folders.
        above = [each for each in above if not any(x[0] == "." for x in self.path.relative_to(each).parts)]
        if spec.workspace is not None and self.path.is_relative_to(_real(spec.workspace)):
            above.append(_real(spec.workspace))
        if above:
            raise InputError(f"The agent could read the conversations, which lie in {above[0]}. {_ELSEWHERE}")


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(absolute_path(path)))


def _code_in(file: Path) -> str:
    if not (file.exists() and file.read_bytes().strip()):
        atomic_write(file, secrets.token_urlsafe(12))
    return file.read_text("ascii", "ignore").strip()
