"""A pytest plugin that weebill puts into a throwaway copy of a project. It runs on the project's Python.

Without a plan, it notes which lines each test runs. With one, it tries many small changes on the failing
tests, each in a fork, which spares pytest's start.
"""

import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

_ROOT = f"{Path(__file__).parent}/"
_PLAN, _FINDINGS = Path(_ROOT, ".weebill-plan.json"), Path(_ROOT, ".weebill-findings.json")
_SECONDS = 20

_plan = json.loads(_PLAN.read_bytes()) if _PLAN.exists() else None
_failing: "list[str]" = []
_runs: "dict[str, list[int]]" = {}
_lines: "set[tuple[str, int]]" = set()


def _trace(frame: Any, event: str, _: Any) -> Any:
    file = frame.f_code.co_filename
    if event == "line":
        _lines.add((file, frame.f_lineno))
    return _trace if file.startswith(_ROOT) and "site-packages" not in file else None


def pytest_collection_modifyitems(items: Any) -> None:
    if _plan:
        items[:] = [item for item in items if item.nodeid in _plan["tests"]]


def pytest_runtest_setup() -> None:
    if not _plan:
        _lines.clear()
        sys.settrace(_trace)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" and not _plan:
        sys.settrace(None)
        _failing.extend([report.nodeid] * report.failed)
        for file, line in _lines:
            _runs.setdefault(f"{file[len(_ROOT) :]}:{line}", [0, 0])[report.failed] += 1


def pytest_sessionfinish(exitstatus: int) -> None:
    if _plan:
        os._exit(exitstatus)
    _FINDINGS.write_text(json.dumps({"tests": _failing, "lines": {at: n for at, n in _runs.items() if n[1]}}))


def _try_each(changes: "list[tuple[str, int, str]]", most: int) -> None:
    """Returns only in a fork, which goes on to run the tests."""
    passing: list[int] = []
    for number, (name, row, line) in enumerate(changes):
        original = Path(_ROOT, name).read_bytes()
        lines = original.splitlines(keepends=True)
        Path(_ROOT, name).write_bytes(b"".join([*lines[:row], line.encode(), *lines[row + 1 :]]))
        if not (child := os.fork()):
            signal.alarm(_SECONDS)
            return
        passing += [number] * (os.waitpid(child, 0)[1] == 0)
        Path(_ROOT, name).write_bytes(original)
        _FINDINGS.write_text(json.dumps({"passing": passing, "tried": number + 1}))
        if len(passing) >= most:
            break
    os._exit(0)


if _plan:
    _try_each(_plan["changes"], _plan["most"])
