"""A worker process that runs TextWorld, which is not thread-safe and ends its process on some errors."""

import importlib.metadata
import os
import subprocess
import sys
import weakref
from multiprocessing import Pipe
from pathlib import Path
from typing import NamedTuple

from weebill.kernel.errors import InputError, OutageError
from weebill.worlds.alfworld.games import Game

_WORKER = Path(__file__).with_name("worker.py")
_PACKAGES = ("textworld", "fast-downward-textworld")
_PATIENCE_SECONDS = 300.0


class View(NamedTuple):
    """The game after a command."""

    text: str
    commands: list[str]
    won: bool
    held: str | None
    objects: str
    """A hash of where each object is, and of what has been done to it."""


def versions() -> dict[str, str]:
    try:
        return {name: importlib.metadata.version(name) for name in _PACKAGES}
    except importlib.metadata.PackageNotFoundError as error:
        raise InputError(
            "ALFWorld needs TextWorld. Install it with: pip install 'weebill[alfworld]'"
        ) from error


class GameEngine:
    """After an OutageError, it is closed."""

    def __init__(self) -> None:
        versions()
        self._connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", _WORKER, str(theirs.fileno())],
                # The worker ends when its input closes, which happens however this process ends.
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Out of reach of Ctrl-C, which would otherwise look like a crash.
                start_new_session=True,
                env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
            )
        self._stop = weakref.finalize(self, _stop, self.process)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def start(self, game: Game) -> View:
        return self._ask("start", game.domain, game.grammar, game.problem)

    def step(self, command: str) -> View:
        return self._ask("step", command)

    def close(self) -> None:
        self._stop()
        self._connection.close()

    def _ask(self, *request: str) -> View:
        try:
            self._connection.send(request)
            if not self._connection.poll(_PATIENCE_SECONDS):
                raise OutageError(f"ALFWorld's engine did not answer within {_PATIENCE_SECONDS:g} seconds.")
            reply = self._connection.recv()
            if "error" in reply:
                raise OutageError(f"ALFWorld's engine failed: {reply['error']}")
            return View(**reply)
        except BaseException as error:
            # Also on Ctrl-C: a late reply must not be taken for the answer to the next request.
            self.close()
            if isinstance(error, EOFError | OSError):
                raise OutageError(f"ALFWorld's engine died (status {self.process.returncode}).") from error
            raise


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()
