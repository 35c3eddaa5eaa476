"""Each kind of thing that `train` learns from, read as a course of lessons."""

import os
from collections.abc import Sequence
from pathlib import Path

from weebill.evaluation.run_folder import EPISODES_FILE, SETTINGS_FILE
from weebill.evaluation.tasks import BENCHMARKS
from weebill.kernel.errors import InputError
from weebill.models.tuned import IMPROVEMENT_FILE
from weebill.training.lessons import Course
from weebill.training.sources import alfworld, chats, labelled, runs, shopping
from weebill.training.sources.chat_files import holds_chats
from weebill.training.sources.options import DataOptions
from weebill.worlds.alfworld.files import ARCHIVES

__all__ = ["DataOptions", "read_courses"]


def read_courses(sources: Sequence[str | os.PathLike[str]], options: DataOptions) -> list[Course]:
    """Raises InputError if one of them teaches nothing."""
    courses = [_read(os.fspath(each), options) for each in sources]
    for course in courses:
        if not course.lessons:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in course.left_out.items())
            raise InputError(f"{course.name} has nothing to learn from. Left out: {causes or 'it is empty'}.")
    return courses


def _read(source: str, options: DataOptions) -> Course:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    if (path / SETTINGS_FILE).is_file():
        return runs.read_run(path, options.keep_all, options.limit)
    if (path.parent / SETTINGS_FILE).is_file() and path.name == EPISODES_FILE:
        raise InputError(f"{source} is a part of a run. Name its folder.")
    if (
        (path / IMPROVEMENT_FILE).is_file()
        or path.suffix == ".py"
        or (source and any(path.glob(f"*/{SETTINGS_FILE}")))
    ):
        raise InputError(
            f"{source} holds no episodes itself. Name run folders, which `eval` and `improve` write."
        )
    if source.lower() == "alfworld":
        if options.data is None:
            raise InputError("Name the folder or archive of ALFWorld's expert episodes with --data.")
        return alfworld.read(options.data, options)
    if source.lower() == "webshop":
        return shopping.read(options)
    if source.lower() in BENCHMARKS:
        return labelled.read(source.lower(), options)
    if not source or not path.exists():
        raise InputError(f"{source!r} is no file or folder, and none of: hotpotqa, fever, alfworld, webshop.")
    if path.is_dir() or path.name.endswith(ARCHIVES):
        return alfworld.read(path, options)
    return chats.read(path, options) if holds_chats(path) else labelled.read(path, options)
