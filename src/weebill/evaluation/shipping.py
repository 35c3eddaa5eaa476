"""Carry a recipe's files to a machine that shares no file system with this one."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from weebill.evaluation.player import Code, Recipe
from weebill.evaluation.run_settings import document_files
from weebill.kernel.errors import WeebillError
from weebill.models.locate import is_on_a_server, locate

_PART_BYTES = 32 << 20
_DOCS, _DATA, _MODEL = Path("docs"), Path("data"), "model.gguf"


@contextmanager
def pack(recipe: Recipe) -> Iterator[tuple[Recipe, Iterator[bytes]]]:
    """The recipe with its paths relative to an archive, and that archive in parts."""
    # Each document goes under the name that it is cited by, so citations come out the same.
    files = {_DOCS / file.source.lstrip("/"): file.path for file in document_files(recipe.docs)}

    def packed(code: Code) -> Code:
        if not isinstance(code, Path):
            return code
        name = Path(f"code-{len(files)}", code.name)
        files[name] = code.expanduser()
        return name

    if world := recipe.world:
        if world.data:
            inside = (
                sorted(filter(Path.is_file, world.data.rglob("*"))) if world.data.is_dir() else [world.data]
            )
            files |= {_DATA / file.relative_to(world.data.parent): file for file in inside}
            world = replace(world, data=_DATA / world.data.name)
        maker = packed(world.maker) if isinstance(world.maker, Path) else world.maker
        recipe = replace(recipe, world=replace(world, maker=maker))
    if isinstance(recipe.model, str) and not is_on_a_server(recipe.model):
        # From the hub too: workers then need no network, and all have the same weights.
        files[Path(_MODEL)] = locate(recipe.model, recipe.revision)
        recipe = replace(recipe, model=_MODEL, revision=None)
    recipe = replace(
        recipe,
        docs=(_DOCS,) if recipe.docs else (),
        tools=tuple(map(packed, recipe.tools)),
        scorer=None if recipe.scorer is None else packed(recipe.scorer),
        own_strategy=None if recipe.own_strategy is None else packed(recipe.own_strategy),
    )
    with tempfile.TemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            for name, file in files.items():
                if os.access(file, os.R_OK):
                    tar.add(file, name.as_posix())
        archive.seek(0)
        yield recipe, iter(partial(archive.read, _PART_BYTES), b"")


def unpack(recipe: Recipe, parts: Iterable[bytes], folder: Path) -> Recipe:
    """Put what `pack` gave into the folder, and point the recipe there."""
    (folder / _DOCS).mkdir()
    with tempfile.TemporaryFile(dir=folder) as archive:
        archive.writelines(parts)
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                _extract(tar, member, folder)

    def placed(code: Code) -> Code:
        return folder / code if isinstance(code, Path) else code

    if world := recipe.world:
        maker = folder / world.maker if isinstance(world.maker, Path) else world.maker
        world = replace(world, maker=maker, data=world.data and folder / world.data)
    return replace(
        recipe,
        world=world,
        model=str(folder / _MODEL) if recipe.model == _MODEL else recipe.model,
        docs=tuple(folder / each for each in recipe.docs),
        tools=tuple(map(placed, recipe.tools)),
        scorer=None if recipe.scorer is None else placed(recipe.scorer),
        own_strategy=None if recipe.own_strategy is None else placed(recipe.own_strategy),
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
