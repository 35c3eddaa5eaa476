"""Bubblewrap around a command: no network, writes only in the workspace, and no sight of the user's files.

The sandbox starts empty. Showing all of `/` read-only would be simpler, but that leaves every secret readable
and every socket, such as Docker's, open to connect to.
"""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from weebill.workspace.shell import run_command

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys"),
    *("/nix/store", "/gnu/store"),
)
# What programs need from beside the folder that they are in, and from the home folder.
_BESIDE_PROGRAMS = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")
_BESIDE_SHIMS = ("bin", "libexec", "plugins", "pyenv.d", "versions", "version", "installs")
_IN_HOME = (".rustup", ".cargo/registry", "go/pkg/mod", ".tool-versions")
_MOST_LINK_HOPS = 8
_PROBE_SECONDS = 20

log = logging.getLogger("weebill")


class Sandbox:
    """Where bubblewrap is missing or does not work, it says so once and wraps nothing."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._opening: list[str] = []
        if program := shutil.which("bwrap"):
            self._opening = [program, *_walls(root)]
            probe = run_command(self.wrapped(["true"]), root, _PROBE_SECONDS)
            if probe.status != 0:
                self._opening = []
                _warn(f"bubblewrap does not work here ({probe.output.strip() or 'it did not answer'})")
        else:
            _warn("bubblewrap is not installed")

    @property
    def works(self) -> bool:
        return bool(self._opening)

    def wrapped(
        self, command: list[str], read_only: Sequence[str] = (), copy: Path | None = None
    ) -> list[str]:
        """`read_only` holds paths in the workspace. A `copy` of the workspace takes its place."""
        if not self.works:
            return command
        root = str(self._root)
        guard = [part for name in read_only for part in ("--ro-bind", f"{root}/{name}", f"{root}/{name}")]
        bound = ["--bind", str(copy or root), root]
        return [*self._opening, *bound, *guard, "--remount-ro", "/", "--chdir", root, *command]


@cache
def _warn(reason: str) -> None:
    log.warning("Commands run without a sandbox, with your files and network in reach: %s.", reason)


def _walls(root: Path) -> list[str]:
    home = Path.home()
    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc"]
    shown = [Path(folder) for folder in _SYSTEM]
    for folder in shown:
        options += ["--ro-bind-try", str(folder), str(folder)]
    # Programs expect to write in these two. What they write is gone afterwards.
    options += ["--tmpfs", "/tmp"]
    if home.is_dir() and home != home.parent:
        options += ["--tmpfs", str(home.resolve())]
        if home != home.resolve() and not any(map(home.is_relative_to, shown)):
            options += ["--symlink", str(home.resolve()), str(home)]
    for path in sorted({*_toolchains(root), *(home / name for name in _IN_HOME)}):
        covering = [each for each in shown if each.is_relative_to(home) or not path.is_relative_to(home)]
        is_private = home.resolve().is_relative_to(os.path.realpath(path))
        if (
            os.access(path, os.R_OK)
            and not is_private
            and not any(map(path.is_relative_to, (root, *covering)))
        ):
            options += ["--ro-bind-try", str(path), str(path)]
            shown.append(path)
    return options


def _toolchains(root: Path) -> Iterator[Path]:
    """The folders on PATH and what their programs need, as with nvm, pyenv or a virtual environment."""
    folders = {Path(os.path.normpath(each)) for each in os.get_exec_path() if each.startswith("/")}
    for folder in [*folders, root / ".venv" / "bin", root / "venv" / "bin"]:
        if not any(map(folder.is_relative_to, _SYSTEM)):
            with suppress(OSError):
                folders.update(each for program in folder.iterdir() for each in _linked_folders(program))
    for folder in folders:
        yield folder
        beside = {"bin": _BESIDE_PROGRAMS, "shims": _BESIDE_SHIMS}.get(folder.name, ())
        yield from (folder.parent / name for name in beside)


def _linked_folders(program: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINK_HOPS):
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))
        if program.parent.name == "bin":
            yield program.parent
