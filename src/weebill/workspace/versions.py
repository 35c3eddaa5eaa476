"""A project's own version, and each place that declares it."""

import re
from collections import Counter
from collections.abc import Iterator

from weebill.workspace.drafts import Draft
from weebill.workspace.mentions import Mentions, holds, is_test
from weebill.workspace.project import PROSE, Project

_NUMBER = r"\d+(?:\.\d+)+(?:[-.+]?(?:a|b|c|rc|dev|post|alpha|beta)\.?\d*)*"
_DECLARED = re.compile(
    rf"""(?i)\b(\w*(?:version|release)\w*)["']?(?:: *\w+)? *[=:] *["']?v?({_NUMBER})(?![\w.])"""
)
_AS_TUPLE = re.compile(r"(?i)\b(\w*version\w*)(?:: *[\w\[\], .]+)? *= *[(\[]? *(\d+(?:, *\d+)+)")
_OWN_NAMES = re.compile(r"(?i)_*version(_info)?_*")
_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml", "setup.cfg", "setup.py")
# Semantic Versioning's names for the three numbers.
_PARTS = ("major", "minor", "patch")


def is_possible(project: Project, said: Mentions) -> bool:
    return _old_and_new(project, said) is not None


def bumped(project: Project, said: Mentions) -> Iterator[Draft]:
    """The declarations. If the check does not like that, then the tests that spell the version out too."""
    if not (pair := _old_and_new(project, said)):
        return
    (old, new), texts = pair, {}
    numbers = re.match(r"[\d.]*\d", new)
    as_tuple = ", ".join(numbers[0].split(".")) if numbers else ""

    def swap(found: re.Match[str]) -> str:
        value = new if found.re is _DECLARED else as_tuple
        is_own = _dotted(found[2]) == old and not _is_a_dependencys(found)
        return found[0][: found.start(2) - found.start()] + value if is_own else found[0]

    for name in project.searchable:
        text = project.text(name) or ""
        if name in said.files and name.endswith(PROSE) and not project.is_history(name):
            texts[name] = re.sub(rf"(?<![\d.]){re.escape(old)}(?!\.?\d)", new, text)
        elif not (name.endswith(PROSE) or is_test(name)):
            texts[name] = _AS_TUPLE.sub(swap, _DECLARED.sub(swap, text))
    texts = {name: text for name, text in texts.items() if text != project.text(name)}
    yield Draft(texts)
    tests = {name: project.text(name) or "" for name in project.searchable if is_test(name)}
    expecting = re.compile(rf"(?im)^(.*version.*['\" ]){re.escape(old)}(?=['\"\\])")
    if changed := {
        name: expecting.sub(rf"\g<1>{new}", text) for name, text in tests.items() if expecting.search(text)
    }:
        yield Draft(texts | changed)


def _is_a_dependencys(found: re.Match[str]) -> bool:
    """In Cargo's and Poetry's tables, what the project depends on may have the same version by chance."""
    tables = re.findall(r"(?m)^\[(.+)\]$", found.string[: found.start()])
    return "dependencies" in "".join(tables[-1:])


def _old_and_new(project: Project, said: Mentions) -> tuple[str, str] | None:
    written = re.findall(rf"(?<![\w.])v?({_NUMBER})(?!\.?\w)", said.text)
    parts = [part for part in _PARTS if holds(said.text.lower(), part)]
    if not (written or parts):
        return None
    votes: Counter[str] = Counter()
    for name in project.searchable:
        if name.endswith((".py", ".js", ".ts", *_MANIFESTS)) and not is_test(name):
            text = project.text(name) or ""
            found = [*_DECLARED.findall(text), *_AS_TUPLE.findall(text)]
            # In a manifest, the first is the project's and any others belong to what it depends on.
            own = [value for key, value in found if _OWN_NAMES.fullmatch(key) or name == "setup.py"]
            votes.update(map(_dotted, own[:1]))
    if not votes:
        return None
    old = next((each for each in written if each in votes), votes.most_common(1)[0][0])
    named = [project.text(name) or "" for name in said.files if not project.is_history(name)]
    if named and not any(old in _dotted(text) for text in named):
        return None  # It is the version of something else.
    numbers = [int(each) for each in re.findall(r"\d+", re.split(r"[^\d.]", old)[0])]
    if others := [each for each in written if each != old]:
        return old, next((each for each in others if each.count(".") >= len(numbers) - 1), others[0])
    if len(parts) != 1:
        return None
    place = _PARTS.index(parts[0])
    numbers += [0] * (place + 1 - len(numbers))
    return old, ".".join(map(str, [*numbers[:place], numbers[place] + 1, *[0] * len(numbers[place + 1 :])]))


def _dotted(value: str) -> str:
    return re.sub(r", *", ".", value)
