"""`improve` in a process of its own, so that it can be stopped at once and its memory is given back."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from weebill.io import atomic_write
from weebill.kernel.episode import Proposal
from weebill.kernel.errors import WeebillError
from weebill.ui.web.kept.lessons import Lesson

# -P: a file in the working folder must not stand in for a library.
COMMAND = [sys.executable, "-P", "-m", __name__]

_NICENESS, _LOCK_SECONDS = 5, 2
_KILLED = "The system ended the teaching, perhaps for lack of memory."


class TeachingProcess:
    """It never outlives the server."""

    def __init__(self, lesson: Lesson, arguments: dict[str, Any]) -> None:
        """`arguments` go through a pipe, since a header for a service may hold a secret."""
        self.lesson, self._is_stopped = lesson, False
        for file in (lesson.failure_file, lesson.plan_file):
            file.unlink(missing_ok=True)
        text = json.dumps(arguments, default=os.fspath)
        self._lock = lesson.lock()
        self._lock.acquire(_LOCK_SECONDS)
        command = [*COMMAND, str(lesson.folder)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=2, bufsize=0)
        self._watcher = threading.Thread(target=self._watch, args=(text,), daemon=True)
        self._watcher.start()

    @property
    def is_running(self) -> bool:
        return self._watcher.is_alive()

    def stop(self) -> None:
        """`improve` keeps its work through a kill."""
        self._is_stopped = True
        self._process.kill()
        self._watcher.join()

    def _watch(self, arguments: str) -> None:
        assert self._process.stdin is not None
        try:
            with self._process.stdin as pipe, suppress(OSError):
                with suppress(BrokenPipeError):
                    pipe.write(f"{arguments}\n".encode())
                status = self._process.wait()
                # Ctrl-C reaches both processes, and so does a service manager's SIGTERM.
                is_meant = self._is_stopped or status in (0, -signal.SIGINT, -signal.SIGTERM)
                if not (is_meant or self.lesson.failure_file.exists()):
                    crashed = f"The teaching ended with status {status}. The terminal may say why."
                    atomic_write(self.lesson.failure_file, _KILLED if status == -9 else crashed)
        finally:
            self._lock.release()


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # Questions come first.
    arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_leave_with_the_server, daemon=True).start()
    from weebill.training.improve import improve

    lesson = Lesson.at(folder)
    try:
        improve(**arguments, approve=partial(_if_approved, lesson))
    except WeebillError as error:
        atomic_write(lesson.failure_file, str(error))
    except Exception:
        logging.getLogger("weebill").exception("The teaching failed.")
        atomic_write(lesson.failure_file, "The teaching failed. The terminal of weebill serve says why.")


def _if_approved(lesson: Lesson, plan: Proposal) -> bool:
    """Any plan but the one that the owner has read is left for the page to show, and the process ends."""
    text = plan.preview or str(plan)
    if not (lesson.record and lesson.record.approved == text):
        atomic_write(lesson.plan_file, text)
        sys.exit(0)
    return True


def _leave_with_the_server() -> None:
    os.read(0, 1)  # The pipe closes however the server ends.
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
