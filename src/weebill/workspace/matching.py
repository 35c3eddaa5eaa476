"""Which files a task is about. Code tells this better than a small model does."""

import math
import re
from collections import Counter
from functools import cached_property
from itertools import filterfalse
from pathlib import PurePosixPath

from weebill.search.credentials import credentials_reason
from weebill.search.words import content_terms, terms
from weebill.workspace.files import FileError, confined
from weebill.workspace.project import Project

_MOST_SEARCHED_CHARACTERS = 5_000_000
_MOST_CANDIDATES = 3
_LEADING_SHARE = 0.6
_DEFINED = re.compile(r"\b(?:def|class|function|const|fn|func) (\w+)")
_PATH = re.compile(r"[\w./@+~-]*\w")
_FILE_NAME = re.compile(
    r"(.*/)?(Makefile|Dockerfile|LICENSE|\.[a-z]{3,}[\w.]*)|.*/.*\.[a-z]\w*"
    r"|.+\.(py|[mc]?[jt]sx?|vue|svelte|s?css|html?|md|rst|txt|[ct]sv|json|ya?ml|toml|ini|cfg|conf|xml|svg|sh|sql"
    r"|go|rs|rb|php|java|kt|cs|c|cpp|h|lua)"
)
_IDENTIFIER = re.compile(r"`(\w{2,})`|\b(\w{2,})\(|\b([^\W_]*_\w+|\w*[a-z][A-Z]\w*)")
_TEST = re.compile(r"(^|/)(tests?/|__tests__/|test[_.])|[_.](test|spec)\.")
_ABOUT_A_PAGE = re.compile(
    r"\b((home|web)?page|(web)?site|landing|hero|head(ing|line|er)|footer|button|app|render|show)s?\b", re.I
)


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def identifiers(text: str) -> list[str]:
    """The words that are written as code, apart from paths."""
    prose = _PATH.sub(lambda word: " " if _FILE_NAME.fullmatch(word[0]) else word[0], text)
    return list(dict.fromkeys("".join(groups) for groups in _IDENTIFIER.findall(prose)))


def search_terms(text: str) -> set[str]:
    return set(terms(_apart(text)))


def task_terms(task: str) -> set[str]:
    return set(content_terms(_apart(task)))


def _apart(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


class Matches:
    """The files of a project that a text, such as a task or a failure, points to."""

    def __init__(self, project: Project, text: str) -> None:
        self._project, self._text = project, text
        self._words = list(dict.fromkeys(word.removeprefix("./") for word in _PATH.findall(text)))

    @cached_property
    def named(self) -> list[str]:
        """Existing text files, by their path or its end, in the order of the text."""
        spaced = [name for name in self._project.files if " " in name and name in self._text]
        found = [*(name for word in self._words for name in self._meant_by(word)), *spaced]
        return [name for name in dict.fromkeys(found) if self._project.text(name) is not None]

    @cached_property
    def new(self) -> list[str]:
        """Files that are named but don't exist, each in the folder where its kind is kept."""
        words = (word for word in self._words if _FILE_NAME.fullmatch(word) and not self._meant_by(word))
        # `reply.json()` is a call.
        words = (word for word in words if not _is_product(word) and f"{word}(" not in self._text)
        paths = (self._inside(self._placed(word)) for word in words)
        return [path for path in paths if path and not any(name.endswith(f" {path}") for name in self.named)]

    @property
    def outside(self) -> list[str]:
        """Files that are named by a way up and out of the project."""
        return [
            each for each in re.findall(r"(?<!\S)\.\./[\w./-]*\.\w+", self._text) if not self._inside(each)
        ]

    @cached_property
    def ranked(self) -> list[str]:
        """The files that share words with the text, the best first."""
        return sorted(self._scores, key=self._scores.__getitem__, reverse=True)

    def holding_identifiers(self) -> list[str]:
        words = "|".join(identifiers(self._text))
        return [name for name in self.ranked if words and re.search(rf"\b({words})\b", self._searched[name])]

    def candidates(self, may_guess: bool = True) -> list[str]:
        """The few existing files that a change is likely to belong in, the likeliest first."""
        if not all(map(is_test, self.named)):
            return self.named
        # A test tells which code is meant.
        wider = Matches(
            self._project, "\n".join([self._text, *map(str, map(self._project.text, self.named))])
        )
        page = self._project.page
        pages = [page] if page and _ABOUT_A_PAGE.search(self._text) else []
        guesses = [self.holding_identifiers(), pages]
        guesses += [(wider if self.named else self)._leading(), list(self._searched)] if may_guess else []
        for names in guesses:
            if best := [name for name in names if not is_test(name)][:_MOST_CANDIDATES]:
                return best + self.named
        return self.named

    def foremost(self, count: int) -> list[str]:
        """As many files as there is room to list."""
        files = self._project.files
        ranked = self.ranked if len(files) > count else ()
        return list(dict.fromkeys([*self.named, *ranked, *filterfalse(credentials_reason, files)]))[:count]

    def _leading(self) -> list[str]:
        names = [name for name in self.ranked if not is_test(name)]
        return [name for name in names if self._scores[name] > _LEADING_SHARE * self._scores[names[0]]]

    @cached_property
    def _scores(self) -> dict[str, float]:
        """A rare word counts most, and again if it is in the file's path or in a name that it defines."""
        wanted, searched = task_terms(self._text), self._searched
        shared = {name: wanted & search_terms(f"{name} {text}") for name, text in searched.items()}
        holders = Counter(term for found in shared.values() for term in found)

        def score(name: str) -> float:
            titles = search_terms(" ".join([name, *_DEFINED.findall(searched[name])]))
            found = sorted([*shared[name], *(shared[name] & titles)])
            weight = sum(math.log(1 + len(shared) / holders[term]) for term in found)
            return weight / math.log(20 + len(searched[name]) / 100)

        return {name: score(name) for name in shared if shared[name]}

    @cached_property
    def _searched(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        room = _MOST_SEARCHED_CHARACTERS
        for name in filterfalse(credentials_reason, self._project.files):
            if room > 0 and (text := self._project.text(name)) is not None:
                texts[name] = text[: _MOST_SEARCHED_CHARACTERS // 50]
                room -= len(texts[name])
        return texts

    def _meant_by(self, word: str) -> list[str]:
        is_like_a_path = word != word.lower() or any(mark in word for mark in "./_")
        if is_like_a_path and self._project.has(word):
            return [self._inside(word)]
        if not is_like_a_path:
            return []
        ends = (f"/{word}", f"/{word}.md") if word.isupper() else f"/{word}"
        return [name for name in self._project.files if f"/{name}".endswith(ends)][:_MOST_CANDIDATES]

    def _placed(self, word: str) -> str:
        if "/" in word:
            return word
        suffix = PurePosixPath(word).suffix
        if folder := re.search(
            r"\b(?:in|under|into) (?:the )?`?([\w./-]+?)(?:/`?(?!\w)|/?`? folder)", self._text
        ):
            return f"{folder[1]}/{word}"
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


def _is_product(word: str) -> bool:
    return word.lower() in ("node.js", "next.js", "vue.js", "react.js", "express.js", "three.js", "chart.js")
