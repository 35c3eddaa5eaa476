"""Carry a task runner's files to a machine that shares no file system with this one."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from weebill.evaluation.run_settings import document_files
from weebill.evaluation.task_runner import TaskRunner
from weebill.kernel.errors import InputError, WeebillError
from weebill.models.file_names import parts_of
from weebill.models.locate import is_on_a_server, locate
from weebill.models.quoter import QUOTER, is_quoter
from weebill.models.tuned import GUIDE_FILE, best_model, path_of

_PART_BYTES = 32 << 20
_DOCS, _DATA, _MODEL = Path("docs"), Path("data"), Path("model")


@contextmanager
def pack(runner: TaskRunner) -> Iterator[tuple[TaskRunner, Iterator[bytes]]]:
    """The runner with its paths relative to an archive, and that archive in parts."""
    # Each document goes under the name that it is cited by, so citations come out the same.
    files = {_DOCS / file.source.lstrip("/"): file.path for file in document_files(runner.docs)}

    def packed(code: Path) -> Path:
        if not code.expanduser().is_file():
            raise InputError(f"There is no file {code}.")
        name = Path(f"code-{len(files)}", code.name)
        files[name] = code.expanduser()
        return name

    runner, spec = _with_code_moved(runner, packed), runner.spec
    if (world := runner.world) and world.data:
        inside = sorted(filter(Path.is_file, world.data.rglob("*"))) if world.data.is_dir() else [world.data]
        files |= {_DATA / file.relative_to(world.data.parent): file for file in inside}
        runner.world = replace(world, data=_DATA / world.data.name)
    if spec.docs:
        runner.spec = runner.spec.changed(docs=_DOCS)
    if is_quoter(spec.model):
        if (taught := path_of(best_model(str(spec.model)))).is_dir():
            files |= {_MODEL / each.relative_to(taught): each for each in taught.rglob("*") if each.is_file()}
        runner.spec = replace(runner.spec, model=str(_MODEL) if taught.is_dir() else QUOTER)
    elif isinstance(spec.model, str) and not is_on_a_server(spec.model):
        # From the hub too: workers then need no network, and all have the same weights.
        first = locate(spec.model, spec.revision)
        files |= {_MODEL / name: first.with_name(name) for name in parts_of(first.name)}
        guide = path_of(best_model(spec.model)) / GUIDE_FILE
        files |= {_MODEL / GUIDE_FILE: guide} if guide.is_file() else {}
        shipped = _MODEL if guide.is_file() else _MODEL / first.name
        runner.spec = replace(runner.spec, model=str(shipped), revision=None)
    with tempfile.TemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            for name, file in files.items():
                if os.access(file, os.R_OK):
                    tar.add(file, name.as_posix())
        archive.seek(0)
        yield runner, iter(partial(archive.read, _PART_BYTES), b"")


def unpack(runner: TaskRunner, parts: Iterable[bytes], folder: Path) -> TaskRunner:
    """Put what `pack` gave into the folder, and point the runner there."""
    (folder / _DOCS).mkdir()
    with tempfile.TemporaryFile(dir=folder) as archive:
        archive.writelines(parts)
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                _extract(tar, member, folder)
    runner = _with_code_moved(runner, folder.joinpath)
    if runner.world and runner.world.data:
        runner.world = replace(runner.world, data=folder / runner.world.data)
    model = folder / str(runner.spec.model) if (folder / _MODEL).exists() else None
    runner.spec = runner.spec.changed(model=model, docs=[folder / each for each in runner.spec.docs])
    return runner


def _with_code_moved(runner: TaskRunner, move: Callable[[Path], Path]) -> TaskRunner:
    """A copy in which each of the user's Python files has a new path."""

    def moved(code: Any) -> Any:
        return move(code) if isinstance(code, Path) else code

    spec, world = runner.spec, runner.world
    return replace(
        runner,
        spec=spec.changed(tools=map(moved, spec.tools), strategy=moved(spec.strategy)),
        scorer=moved(runner.scorer),
        world=world and replace(world, maker=moved(world.maker)),
    )


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """Only plain files, and only into the folder. Python 3.11.2 has no `filter=` to see to that."""
    place = (folder / member.name).resolve()
    content = tar.extractfile(member) if member.isfile() else None
    if content is None or not place.is_relative_to(folder.resolve()):
        raise WeebillError(f"{member.name} can't be unpacked: it is not a plain file inside the folder.")
    place.parent.mkdir(parents=True, exist_ok=True)
    with place.open("wb") as file:
        shutil.copyfileobj(content, file)
    os.utime(place, (member.mtime, member.mtime))
