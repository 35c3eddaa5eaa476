"""Mend Python whose tests fail: find the lines that only those tests run, and try small changes there."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain, islice
from typing import Any

from tree_sitter import Node

from weebill.kernel.episode import Step
from weebill.workspace import prompts
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft, vetted
from weebill.workspace.files import split_lines
from weebill.workspace.locating import by_words
from weebill.workspace.mentions import is_test
from weebill.workspace.merging import DraftError, Shown
from weebill.workspace.outline import Region, descendants, parsed, text_of

_PLUGIN, _PLAN, _FINDINGS = "weebill_probe", ".weebill-plan.json", ".weebill-findings.json"
_MOST_LINES, _MOST_CHANGES, _MOST_REWRITTEN_LINES, _TRIED_TESTS, _MOST_TRIALS = 30, 120, 5, 4, 6
_LONGEST_FUNCTION = 2500
_BY_TRIAL = "It was found by trying small changes on the tests, so it is only as right as they are strict."
# What is easily written in the place of what, in Python itself.
_ALIKE = (
    "< <= > >=", "== !=", "+ -", "* / // %", "+= -= =", "and or", "& |", "<< >>", "True False", "min max",
    "any all", "break continue", "lower upper", "strip lstrip rstrip", "startswith endswith", "find rfind",
    "split rsplit", "partition rpartition", "floor ceil", "int round", "match search fullmatch",
    "append extend", "pop popleft", "keys values",
)  # fmt: skip
_SWAPS = {
    word: [each for each in group.split() if each != word] for group in _ALIKE for word in group.split()
}
_SWAPS |= {"is": ["is not"], "is not": ["is"], "in": ["not in"], "not in": ["in"], "=": []}


@dataclass(frozen=True)
class _Line:
    region: Region
    row: int

    @property
    def text(self) -> str:
        return split_lines(self.region.text)[self.row - self.region.start]


class Repairer:
    def __init__(self, coder: Coder, failure: str) -> None:
        self._coder, self._failure = coder, failure
        found = self._probed() if "pytest" in (coder.workspace.check or "") else {}
        self._tests: list[str] = found.get("tests", [])
        self._runs: dict[str, list[int]] = found.get("lines", {})
        self._lines = self._suspects(self._runs)

    @property
    def places(self) -> list[Region]:
        """The likeliest first."""
        return list(dict.fromkeys(line.region for line in self._lines))

    def small_changes(self) -> Iterator[Draft]:
        """One operator, number or name at a time. Names are many and seldom the fault, so they are last."""
        # One test is too easy to please by accident, as `*` for `/` does one that divides by zero.
        tested = [x for x in self._lines if sum(self._runs[f"{x.region.file}:{x.row + 1}"]) > 1]
        nodes = [(line, self._nodes(line)) for line in tested]
        slips = ((line, each) for line, own in nodes for node in own for each in _slips(node, line))
        names = ((line, each) for line, own in nodes for node in own for each in _other_names(node, line))
        yield from self._passing(list(islice(dict.fromkeys(chain(slips, names)), _MOST_CHANGES)))

    def new_lines(self) -> Iterator[Draft]:
        """The model writes each suspect line afresh, with sight only of what comes before it."""
        coder, changes = self._coder, []
        lines = [each for each in self._lines if len(each.region.text) <= _LONGEST_FUNCTION]
        places = self.places
        # In this order each prompt extends the last.
        for line in sorted(lines[:_MOST_REWRITTEN_LINES], key=lambda x: (places.index(x.region), x.row)):
            region, shown = line.region, Shown(line.region)
            coder.open(region.file, region.start)
            above = "".join(f"{text}\n" for row, text in shown.lines.items() if row < line.row)
            indent = re.split(r"\S", shown.lines[line.row])[0][:-1]
            parts = [prompts.quoted("A test fails", self._failure), f"Write a correct `{region.title}`."]
            reply = coder.ask(prompts.writing(coder.context, region.file, parts, above + indent, ("\n",)))
            coder.note(reply.step, "sample", f"A new line {line.row + 1} for {region.file}.")
            written = reply.text.rpartition("\n")[2].strip()
            if written and not written.startswith("#") and 2 * _shared(line.text, written) >= 1:
                changes.append((line, line.text.replace(line.text.strip(), written)))
        yield from self._passing(changes)

    def _passing(self, changes: Sequence[tuple[_Line, str]]) -> Iterator[Draft]:
        """Those that mend the failing tests. The whole check still has its say."""
        drafts, trials = [(line, new, text) for line, new in changes if (text := self._with(line, new))], 0
        while drafts and trials < _MOST_TRIALS:
            plan = [(line.region.file, line.row, new) for line, new, _ in drafts]
            found = self._probed({"tests": self._tests[:_TRIED_TESTS], "changes": plan, "most": 1})
            tried, passing = found.get("tried", len(drafts)), found.get("passing", [])
            outcome = "the last mends the failing tests" if passing else "none mends the failing tests"
            self._coder.note(Step(), "sample", f"Tried {tried} changes of one line: {outcome}.")
            for line, _, text in (drafts[number] for number in passing):
                yield Draft({line.region.file: text}, remark=_BY_TRIAL)
            drafts, trials = drafts[tried:], trials + 1

    def _with(self, line: _Line, new: str) -> str | None:
        old = self._coder.text(line.region.file)
        lines = split_lines(old)
        with suppress(DraftError):
            text = "".join([*lines[: line.row], new, *lines[line.row + 1 :]])
            return vetted(self._coder.project, line.region.file, old, text)
        return None

    def _nodes(self, line: _Line) -> list[Node]:
        root = parsed(line.region.file, self._coder.text(line.region.file))
        start = (line.row, len(line.text) - len(line.text.lstrip()))
        around = root.descendant_for_point_range(start, (line.row, len(line.text.rstrip().encode())))
        return [x for x in descendants(around or root) if x.start_point[0] == x.end_point[0] == line.row]

    def _suspects(self, runs: dict[str, list[int]]) -> list[_Line]:
        """By Ochiai's measure. Among equals, by how well the function matches the task and the failure."""
        coder, scored = self._coder, {}
        code = [each for each in coder.locator.regions if each.kind == "function" and not is_test(each.file)]
        for region in code:
            for row in range(region.start, region.end):
                if counts := runs.get(f"{region.file}:{row + 1}"):
                    scored[_Line(region, row)] = counts[1] / math.sqrt(counts[0] + counts[1])
        places = list(dict.fromkeys(line.region for line in scored))
        order = by_words(f"{coder.task} {self._failure}", [(each.name, each.text) for each in places])
        rank = {places[place]: number for number, place in enumerate(order)}
        # A wrong condition is run by all tests, though only the lines that it leads to stand out.
        best = {place: max(n for line, n in scored.items() if line.region == place) for place in places}

        def suspicion(line: _Line) -> tuple[bool, float, int, float]:
            is_named = line.region.name in coder.locator.names
            return not is_named, -best[line.region], rank.get(line.region, len(rank)), -scored[line]

        by_function = sorted(scored, key=suspicion)
        by_line = sorted(by_function, key=lambda line: -scored[line])
        return list(dict.fromkeys(chain(*zip(by_line, by_function, strict=True))))[:_MOST_LINES]

    def _probed(self, plan: dict[str, Any] | None = None) -> dict[str, Any]:
        added = {f"{_PLUGIN}.py": files(__package__).joinpath("pytest_probe.py").read_text("utf-8")}
        added |= {_PLAN: json.dumps(plan)} if plan else {}
        # To explain an assertion, pytest would run code that only failing tests run, such as a `__repr__`.
        options = "--tb=no --assert=plain" + " -x" * bool(plan)
        settings = f"PYTHONPATH=$PWD PYTEST_PLUGINS={_PLUGIN} PYTEST_ADDOPTS='{options}'"
        command = f"export {settings}\n{self._coder.workspace.check}"
        tried = self._coder.workspace.try_command(command, added, fetch=_FINDINGS)
        with suppress(ValueError):
            return dict(json.loads(tried.observation if tried else ""))
        return {}


def _slips(node: Node, line: _Line) -> Iterator[str]:
    text, kind, children = text_of(node), node.type, node.named_children
    others = [] if children else list(_SWAPS.get(text, []))
    if kind == "integer" and text.isdecimal():
        number = int(text)
        others += map(str, [number + 1, number - 1, *([number * 10, number // 10] * (number >= 10))])
    elif kind in ("not_operator", "unary_operator") or (
        kind == "binary_operator" and text_of(children[-1]) == "1"
    ):
        others.append(text_of(children[0]))
    elif kind in ("argument_list", "list", "tuple") and len(children) == 2:
        others.append(f"{text[0]}{text_of(children[1])}, {text_of(children[0])}{text[-1]}")
    parent = node.parent
    if parent and node.is_named and kind != "integer":
        if parent.child_by_field_name("condition") == node and kind not in (
            "not_operator",
            "comparison_operator",
        ):
            others.append(f"not ({text})" if kind == "boolean_operator" else f"not {text}")
        if parent.type == "slice" or (
            parent.type == "argument_list" and text_of(parent.prev_sibling) == "range"
        ):
            others += [f"{text} + 1", f"{text} - 1"]
    return (_in_place(node, line, each) for each in others)


def _other_names(node: Node, line: _Line) -> Iterator[str]:
    """Each other variable that the function has by then."""
    above = "".join(split_lines(line.region.text)[: line.row - line.region.start])
    names = list(
        dict.fromkeys(
            re.findall(
                r"(?<![\w.])([a-z_]\w*)(?= *(?:[,:)]|[-+]?=[^=]| in ))", re.sub(r'(?s)""".*?"""', "", above)
            )
        )
    )
    is_read = node.parent and node not in (node.parent.child_by_field_name(x) for x in ("attribute", "name"))
    if node.type == "identifier" and is_read and text_of(node) in names and text_of(node) != "self":
        yield from (_in_place(node, line, each) for each in names if each not in (text_of(node), "self"))


def _in_place(node: Node, line: _Line, new: str) -> str:
    data = line.text.encode()
    return data[: node.start_point[1]].decode() + new + data[node.end_point[1] :].decode()


def _shared(old: str, new: str) -> float:
    words = set(re.findall(r"\w+", old))
    return len(words & set(re.findall(r"\w+", new))) / max(len(words), 1)
