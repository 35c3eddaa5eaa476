"""Run a command so that it always returns: no input, a time limit, and nothing left running."""

import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from weebill.kernel import stopping

# A list of what is let through, because no list of secret names is ever complete.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_[A-Z]+|TZ|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|JAVA_HOME|GOROOT"
)
_UNATTENDED = {
    "CI": "1",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    # Python would take its cache for current after an edit of the same size within the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
}
_WATCHER = 'read line || kill -s KILL -- "-$0"; : > "$1"'
_HEAD_BYTES, _TAIL_BYTES = 1500, 2500
_CHUNK_BYTES = 1 << 20
_POLL_SECONDS = 0.05
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Ran:
    """`status` is None if the time ran out. `output` holds both streams, without its middle if it is long."""

    status: int | None
    output: str


def run_command(arguments: Sequence[str], folder: Path, seconds: float, ended: Path | None = None) -> Ran:
    """Waits for the process, not for its output to end, which a background child could put off for ever."""
    deadline = time.monotonic() + seconds
    variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env=variables | _UNATTENDED,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout
        output = _Output(process.stdout.fileno())
        with _ending_group(process.pid, ended):
            while (status := process.poll()) is None and time.monotonic() < deadline:
                stopping.check()
                if not output.read(_POLL_SECONDS):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
        output.read(0)
    return Ran(status, output.text())


@contextmanager
def _ending_group(leader: int, ended: Path | None) -> Iterator[None]:
    """Kill the group after the block, and make the file `ended`. A watcher does both if weebill is killed."""
    with ExitStack() as stack:
        try:
            watcher = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHER, str(leader), ended or os.devnull],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.callback(watcher.communicate, b"\n")
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader, signal.SIGKILL)


class _Output:
    """The start and the end of what comes through a pipe, in constant memory."""

    def __init__(self, pipe: int) -> None:
        self._pipe, self._poller = pipe, select.poll()
        self._poller.register(pipe, select.POLLIN)
        self._kept = bytearray()
        self._dropped = 0

    def read(self, seconds: float) -> bool:
        """Returns whether there was anything."""
        chunk = os.read(self._pipe, _CHUNK_BYTES) if self._poller.poll(seconds * 1000) else b""
        self._kept += chunk
        excess = max(len(self._kept) - _HEAD_BYTES - _TAIL_BYTES, 0)
        del self._kept[_HEAD_BYTES : _HEAD_BYTES + excess]
        self._dropped += excess
        return bool(chunk)

    def text(self) -> str:
        gap = f"\n[... {self._dropped:,} bytes left out ...]\n".encode() if self._dropped else b""
        whole = (self._kept[:_HEAD_BYTES] + gap + self._kept[_HEAD_BYTES:]).decode(errors="replace")
        return _CONTROLS.sub("", re.sub(r"\r\n?", "\n", whole)).strip("\n")
