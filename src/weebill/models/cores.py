"""How many threads the engine may keep busy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weebill.kernel.errors import InputError

# Generation is bound by memory: more threads than this only wait for each other.
_MOST_THREADS = 16
# OpenMP threads spin for milliseconds by default while they wait for each other. Beside another busy
# process they then burn the very time that the late thread needs, and generation slows down many times over.
_SPINS_BEFORE_SLEEP = "1000"


@contextmanager
def sleeping_threads() -> Iterator[None]:
    """For the import that loads OpenMP, which reads this once. Child processes don't inherit it."""
    ours = "GOMP_SPINCOUNT" not in os.environ and "OMP_WAIT_POLICY" not in os.environ
    if ours:
        os.environ["GOMP_SPINCOUNT"] = _SPINS_BEFORE_SLEEP
    try:
        yield
    finally:
        if ours:
            os.environ.pop("GOMP_SPINCOUNT", None)


def usable_cores(root: Path = Path("/")) -> int | None:
    """Physical cores within this process's affinity and CPU quota. None leaves the choice to llama.cpp."""
    chosen = os.environ.get("WEEBILL_THREADS")
    if chosen:
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"WEEBILL_THREADS must be a whole number above 0, not {chosen!r}.")
        return int(chosen)
    if not hasattr(os, "sched_getaffinity"):
        return None
    cpus = root / "sys/devices/system/cpu"
    cores = {_read(cpus / f"cpu{n}/topology/thread_siblings_list") or n for n in os.sched_getaffinity(0)}
    return max(1, min(len(cores), _MOST_THREADS, *_quotas(root)))


def _quotas(root: Path) -> list[int]:
    """The CPU quotas, in whole cores, of this process's control group and those above it."""
    groups = root / "sys/fs/cgroup"
    own = Path(_read(root / "proc/self/cgroup").rpartition("0::/")[2])
    limits = [_read(groups / group / "cpu.max").split() for group in (own, *own.parents)]
    limits.append([_read(groups / "cpu/cpu.cfs_quota_us"), _read(groups / "cpu/cpu.cfs_period_us")])
    return [int(limit[0]) // int(limit[1]) for limit in limits if limit and limit[0].isdecimal()]


def _read(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""
