"""Calculate a workbook's formulas, in a process of their own: one can ask for any time or memory."""

import subprocess
import sys

SECONDS = 60
_MEMORY_BYTES = 4 << 30

_PROGRAM = f"""
import contextlib, sys
with contextlib.suppress(ImportError, ValueError, OSError):
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({_MEMORY_BYTES}, {_MEMORY_BYTES}))
import formualizer
sys.stdout.buffer.write(formualizer.recalculate_xlsx_bytes(sys.stdin.buffer.read())["bytes"])
"""


def calculated(workbook: bytes) -> bytes | None:
    """The XLSX file with each formula's result stored. None if that fails, as with a circular reference."""
    # Without -P, a formualizer.py among the documents in the current folder would be run.
    command = [sys.executable, "-P", "-c", _PROGRAM]
    try:
        return subprocess.run(
            command, input=workbook, capture_output=True, timeout=SECONDS, check=True
        ).stdout
    except (subprocess.SubprocessError, OSError):
        return None
