"""The peers' own virtual environment, and one peer running in it."""

import json
import os
import select
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from weebill.kernel.errors import OutageError

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
WORKER = Path(__file__).with_name("worker.py")

_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "OTEL_SDK_DISABLED": "true",
}

Outcome = dict[str, str | None]
"""An `answer`, or a `failure` with its `error`."""


def install(folder: Path) -> Path:
    """The environment's Python. It is made, or brought up to date, if need be."""
    python, installed = folder.absolute() / "bin/python", folder / REQUIREMENTS.name
    if not installed.exists() or installed.read_bytes() != REQUIREMENTS.read_bytes():
        if not python.exists():
            venv.create(folder, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", str(python), "install", "--quiet", "--no-compile"]
        if subprocess.run([*pip, "--no-deps", "--requirement", str(REQUIREMENTS)]).returncode:
            raise OutageError(f"pip could not install the peers in {folder}.")
        installed.write_bytes(REQUIREMENTS.read_bytes())
    return python


class Worker:
    """It has a temporary folder for work and as its home, and none of the user's keys or proxies."""

    def __init__(self, command: Sequence[str], log: Path) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="weebill-peer-")
        with log.open("ab") as errors:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                cwd=self._home.name,
                env=_OFFLINE | {"PATH": os.defpath, "HOME": self._home.name, "TMPDIR": self._home.name},
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: str, is_stuck: Callable[[], bool]) -> Outcome:
        questions, outcomes = self._process.stdin, self._process.stdout
        assert questions and outcomes
        with suppress(BrokenPipeError):
            questions.write(json.dumps(question).encode() + b"\n")
        while not select.select([outcomes], [], [], 0.5)[0]:
            if is_stuck():
                self.close()
                return {"failure": "time_limit"}
        if line := outcomes.readline():
            return dict(json.loads(line))
        self.close()
        return {"failure": "exception", "error": f"The process ended with {self._process.returncode}."}

    def close(self) -> None:
        with self._process:
            self._process.kill()
        self._home.cleanup()
