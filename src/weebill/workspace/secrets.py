"""Keeps a workspace's keys and passwords from the model, unless the user names their file or approves."""

import re
import stat
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from weebill.search.credentials import MASK, credentials_reason, secret_settings, secrets_in
from weebill.workspace.files import LARGEST_FILE_BYTES, TextFile
from weebill.workspace.project import Project
from weebill.workspace.undo.tree import walk

_NOT_THE_USERS = (".git", "node_modules", ".venv", "venv", "__pycache__")
_MOST_SEARCHED_BYTES = 20_000_000
# Programs shorten and wrap what they print, so any piece of a secret that is this long is masked.
_PIECE = 8
_SHORTEST_SECRET = 4
# In a file of credentials, a word that is no setting's name.
_VALUE = re.compile(r"""([^\s"'`,;=:{}\[\]]+)(["']? ?[:=](?![=\s]*$))?""", re.MULTILINE)


class Secrets:
    """Serves one episode. `shown` holds the files that the user has named or approved."""

    def __init__(self, root: Path, named: Iterable[str]) -> None:
        self._root = root
        self.shown = set(named)
        self._values: dict[str, set[str]] | None = None
        """The secrets of each file. They are looked for before the first command, which could move them."""
        self._public = ""

    def reason_to_withhold(self, file: TextFile) -> str | None:
        """What the file is, if the model may not see it unasked."""
        if file.name in self.shown:
            return None
        if reason := _reason(file.name, file.text):
            return reason
        is_copy = any(value in file.text and value not in self._public for value in self._withheld())
        return "a file with a secret from another" if is_copy else None

    def look_for_values(self) -> None:
        if self._values is not None:
            return
        project, self._values, public = Project(self._root), {}, []
        for name in _likeliest_files(self._root):
            text = project.text(name) or ""
            if _reason(name, text):
                self._values[name] = _values_in(name, text)
            public.append(name)
        # What the model may read anyway is no secret, though a password may be an ordinary word.
        public += (project.text(name) or "" for name in {*public} & {*project.files} - self._values.keys())
        self._public = "\n".join(public)

    def masked(self, output: str) -> str:
        """A command's output without the secrets of the files that are withheld, or any key."""
        known = {value for values in (self._values or {}).values() for value in values}
        withheld = self._withheld() | ({*secrets_in(output)} - known)
        pieces = {
            value[start : start + _PIECE]
            for value in withheld
            for start in range(max(len(value) - _PIECE, 0) + 1)
        }
        hidden = {
            start + offset
            for piece in pieces
            if piece in output and piece not in self._public
            for start in (found.start() for found in re.finditer(f"(?={re.escape(piece)})", output))
            for offset in range(len(piece))
        }
        runs = groupby(range(len(output)), hidden.__contains__)
        return "".join(MASK if is_hidden else "".join(output[n] for n in run) for is_hidden, run in runs)

    def _withheld(self) -> set[str]:
        files = (self._values or {}).items()
        shown = {value for name, values in files if name in self.shown for value in values}
        return {value for _, values in files for value in values} - shown


def _reason(name: str, text: str) -> str | None:
    return credentials_reason(name, text) or ("a file with a password or key" if secrets_in(text) else None)


def _values_in(name: str, text: str) -> set[str]:
    """In a table, or where the name shows the file to be for credentials, any value may be one."""
    found = {*secrets_in(text), *secret_settings(text)}
    if credentials_reason(name) or name.endswith((".csv", ".tsv")):
        found |= {word for word, separator in _VALUE.findall(text) if not separator and len(word) >= _PIECE}
    return {value for value in found if len(value) >= _SHORTEST_SECRET}


def _likeliest_files(root: Path) -> Iterator[str]:
    """Hidden and ignored ones too: first those that are named as credentials, then those nearest the top."""
    sizes = {
        name: status.st_size
        for name, status in walk(root, lambda name, _: name.rpartition("/")[2] in _NOT_THE_USERS)
        if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE_BYTES
    }
    room = _MOST_SEARCHED_BYTES
    for name in sorted(sizes, key=lambda name: (not credentials_reason(name), name.count("/"), sizes[name])):
        if (room := room - sizes[name]) < 0:
            return
        yield name
