"""What a text, such as a task, spells out: files, names of code and values. No word's meaning is judged."""

import re
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath

from weebill.workspace.files import FileError, confined
from weebill.workspace.project import Project

_MOST_NAMESAKES = 3
_PATH = re.compile(r"(?<![\w./@+~-])[\w./@+~-]*\w")
_FILE_NAME = re.compile(
    r"(.*/)?(Makefile|Dockerfile|LICENSE|\.[a-z]{3,}[\w.]*)|.*/.*\.[a-z]\w*"
    r"|.+\.(py|[mc]?[jt]sx?|vue|svelte|s?css|html?|md|rst|txt|[ct]sv|json|ya?ml|toml|ini|cfg|conf|xml|svg|sh|sql"
    r"|go|rs|rb|php|java|kt|cs|c|cpp|h|lua)"
)
_NAME = re.compile(r"(?<![\w%-])[^\W\d]\w*")
_DISTINCT = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]")
_QUOTED = re.compile(r"""(?<![\w'"])(?:"([^"\n]*)"|'([^'\n]*)'|`([^`\n]+)`|“([^”\n]*)”)(?!\w)""")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)*(?!\w)")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_TEST = re.compile(r"(^|/)(tests?/|__tests__/|tests?[_.]|conftest\.)|[_.](test|spec)\.")


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def is_distinct(name: str) -> bool:
    """Whether its spelling alone shows that it is code, and no word of prose."""
    return bool(_DISTINCT.search(name))


def holds(text: str, piece: str) -> bool:
    """As a whole, not as the inside of a longer word or number."""
    before, after = r"(?<![^\W])" * piece[:1].isalnum(), r"(?!\w)" * piece[-1:].isalnum()
    return bool(re.search(before + re.escape(piece) + after, text))


class Mentions:
    def __init__(self, project: Project, text: str) -> None:
        self._project, self.text = project, text
        self._paths = list(dict.fromkeys(word.removeprefix("./") for word in _PATH.findall(text)))
        self._prose = _PATH.sub(lambda word: " " if _FILE_NAME.fullmatch(word[0]) else word[0], text)

    @cached_property
    def words(self) -> list[str]:
        """Those that could be names of code."""
        return list(dict.fromkeys(_NAME.findall(self._prose)))

    @cached_property
    def names(self) -> list[str]:
        """The words that are written as code."""
        marked = re.findall(r"`[\w.]+[`(=]|\b\w+[(=]|\b\w{2,}(?:\.\w{2,})+", self._prose)
        parts = set(_NAME.findall(" ".join(marked)))
        return [word for word in self.words if word in parts or is_distinct(word)]

    @cached_property
    def quoted(self) -> list[str]:
        """Without the dots that stand for the rest of a message."""
        pieces = (re.sub(r"(?<=\S) (\.\.\.|…)$", "", "".join(each)) for each in _QUOTED.findall(self.text))
        return [piece for piece in pieces if piece.strip()]

    @cached_property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys(_NUMBER.findall(self._prose)))

    @cached_property
    def patterns(self) -> list[str]:
        """Formats such as `%H:%M`, which need no quotes to be seen for what they are."""
        return re.findall(r"(?<!\S)%[A-Za-z]\S*\w", self.text)

    @cached_property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(_FLAG.findall(self.text)))

    @cached_property
    def paths(self) -> dict[str, list[str]]:
        """Each word that names a file, with the existing files that it may mean."""
        meant = {word: self._meant_by(word) for word in self._paths}
        return {word: names for word, names in meant.items() if names or _FILE_NAME.fullmatch(word)}

    @cached_property
    def files(self) -> list[str]:
        """Existing text files, by their path or its end, in the order of the text."""
        spaced = [name for name in self._project.files if " " in name and name in self.text]
        found = [*(name for names in self.paths.values() for name in names), *spaced]
        return [name for name in dict.fromkeys(found) if self._project.text(name) is not None]

    @cached_property
    def new_files(self) -> list[str]:
        """Files that are named but don't exist, each in the folder where its kind is kept."""
        words = (word for word, names in self.paths.items() if not names)
        # `reply.json()` is a call.
        paths = (self._inside(self._placed(word)) for word in words if f"{word}(" not in self.text)
        return [path for path in paths if path and not any(name.endswith(f" {path}") for name in self.files)]

    @property
    def outside(self) -> list[str]:
        """Files that are named by a way up and out of the project."""
        return [
            each for each in re.findall(r"(?<!\S)\.\./[\w./-]*\.\w+", self.text) if not self._inside(each)
        ]

    def _meant_by(self, word: str) -> list[str]:
        if word == word.lower() and not any(mark in word for mark in "./_"):
            return []
        if self._project.has(word):
            return [self._inside(word)]
        ends = tuple(f"/{word}{end}" for end in (("", ".md", ".rst", ".txt") if word.isupper() else ("",)))
        found = [name for name in self._project.files if f"/{name}".endswith((*ends, f"/.{word}"))]
        return found[:_MOST_NAMESAKES]

    def _placed(self, word: str) -> str:
        if "/" in word:
            return word
        if folder := re.search(r"(?<![\w./-])([\w./-]+)/(?![\w*])", self.text):
            return f"{folder[1]}/{word}"
        suffix = PurePosixPath(word).suffix
        if is_test(word) or suffix in (".jsx", ".tsx", ".vue", ".svelte", ".css"):
            alike = [each for each in self._project.files if each.endswith(suffix)]
            folders = Counter(
                str(PurePosixPath(each).parent) for each in alike if is_test(each) == is_test(word)
            )
            if folders:
                return f"{max(folders, key=lambda name: (name.endswith('components'), folders[name]))}/{word}"
        return word

    def _inside(self, path: str) -> str:
        try:
            return confined(self._project.root, path)
        except FileError:
            return ""
