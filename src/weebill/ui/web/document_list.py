"""The documents as the page lists them. What has changed is read in the background, ahead of a question."""

import threading
from collections import defaultdict
from collections.abc import Generator
from typing import Any

from weebill.kernel import stopping
from weebill.search.account import Skipped
from weebill.search.background import BackgroundWork
from weebill.search.discovery import DocumentFile
from weebill.search.documents import Documents
from weebill.ui.web.errors import as_api_error
from weebill.ui.web.kept.uploads import Uploads

# The page has no way to name a file.
_ADVICE_FOR_THE_TERMINAL = "; name the file itself"


class DocumentList:
    def __init__(self, documents: Documents, uploads: Uploads | None) -> None:
        self._documents, self.index, self.uploads = documents, documents.index, uploads
        self._read = set(self.index.discovered()[0])
        self._failure: str | None = None
        self._closing = threading.Event()
        self._work = BackgroundWork(self._take_in)

    def searched(self) -> int:
        """How many files there are to answer from. The index counts the empty ones too."""
        report = self.index.report
        skipped = {each.source for each in report.skipped}
        return report.files - sum(not each.size and each.source not in skipped for each in self._read)

    def catch_up(self) -> None:
        self._work.start()

    def listing(self) -> dict[str, Any]:
        """Each file is `reading`, `ready`, read in `part` or `left_out`."""
        uploaded = self.uploads.sizes() if self.uploads else {}
        read, (files, passed_over) = self._read, self.index.discovered()
        if is_reading := set(files) != read:
            self.catch_up()
        reasons: defaultdict[str, list[Skipped]] = defaultdict(list)
        for each in self.index.report.skipped:
            reasons[each.source].append(each)
        for file in (file for file in files if not file.size and not reasons[file.source]):
            reasons[file.source].append(Skipped(file.source, "an empty file"))
        rows = [self._row(file, reasons[file.source] if file in read else None) for file in files]
        # Each upload is listed, so that it can be removed, even one that a search passes over.
        listed = {row["upload"] for row in rows}
        rows += [
            _left_out(name, "another program's working file") | {"upload": name, "size": size}
            for name, size in uploaded.items()
            if name not in listed
        ]
        rows += [_left_out(each.source, each.reason) for each in passed_over if not self._is_upload(each)]
        return {
            "files": rows,
            "progress": self._documents.progress if is_reading else None,
            "is_reading": is_reading,
            "embedded": self._documents.share_embedded,
            "failure": self._failure,
        }

    def close(self) -> None:
        self._closing.set()

    def _is_upload(self, skipped: Skipped) -> bool:
        return bool(self.uploads and (self.uploads.folder / skipped.source).exists())

    def _row(self, file: DocumentFile, skipped: list[Skipped] | None) -> dict[str, Any]:
        kinds = {each.kind for each in skipped or ()}
        state = "ready" if not kinds else "part" if kinds == {"part"} else "left_out"
        folder = self.uploads and self.uploads.folder
        upload = file.path.relative_to(folder) if folder and file.path.is_relative_to(folder) else None
        reasons = [each.reason for each in skipped or ()]
        if upload:
            reasons = [each.partition(_ADVICE_FOR_THE_TERMINAL)[0] for each in reasons]
        return {
            "name": file.source,
            "size": file.size,
            "state": "reading" if skipped is None else state,
            "reasons": list(map(_as_sentence, reasons)),
            "upload": upload and upload.as_posix(),
        }

    def _take_in(self) -> Generator[None, None, None]:
        files = set(self.index.discovered()[0])
        try:
            with stopping.watching(self._closing):
                self._documents.take_in()
            self._failure = None
        except Exception as error:
            self._failure = str(as_api_error(error))
        self._read = files
        yield


def _as_sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}."


def _left_out(name: str, reason: str) -> dict[str, Any]:
    return {
        "name": name,
        "size": None,
        "state": "left_out",
        "reasons": [_as_sentence(reason)],
        "upload": None,
    }
