"""Have the model write a region again, until facts no longer speak against what it wrote."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle

from weebill.search.words import content_terms, terms
from weebill.workspace import prompts
from weebill.workspace.coder import Coder, CoderReply
from weebill.workspace.drafts import UNCHANGED, Draft, vetted
from weebill.workspace.files import split_lines
from weebill.workspace.locating import by_words
from weebill.workspace.mentions import holds
from weebill.workspace.merging import DraftError, Licence, Shown, merged
from weebill.workspace.outline import CODE, Region, docstring_rows, regions, statements, with_imports

ATTEMPTS, _ATTEMPTS_BY_PLACE, _MOST_HELD = 4, (4, 2), 2
_TRIVIAL = ("0", "1")
WHOLE_FUNCTION, LONGEST_STATEMENT, LONGEST_SHOWN = 600, 400, 3000
_IMPORT = re.compile(r"(from \S+ )?import\b[^(]*$")
_DEFINITION = re.compile(r"(?m)^[ \t]*(?:def|class) \w+")
# Whatever follows a function at the margin is a chat model's demonstration of it.
AFTER_A_FUNCTION = ("\n\n#", "\n\n//", "\n\ndef ", "\n\nprint", "\n\nassert", "\n\nif ", "\n\n\n")


def shown_as(region: Region, text: str, with_docstring: bool = False) -> Shown:
    return Shown(region, range(0) if with_docstring else docstring_rows(region, text))


class Rewriter:
    """Serves one change to one file. `base` holds the files that the same draft has changed so far."""

    def __init__(self, coder: Coder, licence: Licence, base: Draft | None = None, failure: str = "") -> None:
        self._coder, self._licence, self._failure = coder, licence, failure
        self._base = base.texts if base else {}

    def drafts(self, places: Sequence[Region], note: str = "", needs: Sequence[str] = ()) -> Iterator[Draft]:
        """`places` are the likeliest first. What a draft `needs` it must hold more often than before."""
        # Only a check that fails could show a change in a less likely place to be the right one.
        for place, attempts in zip(places, _ATTEMPTS_BY_PLACE[: 1 + bool(self._failure)], strict=False):
            yield from self._drafts_of(place, attempts, note, needs)

    def _drafts_of(self, place: Region, attempts: int, note: str, needs: Sequence[str]) -> Iterator[Draft]:
        coder, file, old = self._coder, place.file, self._text(place.file)
        held: list[tuple[int, int, Draft]] = []
        views, hint = self._views(place), ""
        if not (needs or self._failure) and (reworded := self._reworded(place)):
            yield Draft(self._base | {file: reworded})
        for attempt, shown in zip(range(attempts), cycle(views), strict=False):
            coder.open(file, shown.region.start)
            reply = coder.ask(self._prompt(shown, note, hint), sampled=attempt >= len(views))
            try:
                new = vetted(coder.project, file, old, self._merged(shown, reply), self._base)
                if lacking := [each for each in needs if count_of(each, new) <= count_of(each, old)]:
                    raise DraftError(f"It must use `{lacking[0]}`.")
            except DraftError as error:
                coder.note(reply.step, "draft", f"Not saved to {file}. {error}")
                hint = "" if str(error) == UNCHANGED else f"Your last version was turned down. {error}"
                continue
            draft = Draft(self._base | {file: new}, reply.step)
            if missing := [] if self._failure else self._missing(place, old, new):
                hint = f"Use `{'` and `'.join(missing)}`."
                lacks = f"It lacks `{'` and `'.join(missing)}`, which the task mentions."
                coder.note(reply.step, "draft", f"Held back. {lacks}")
                # What it lacks may be only an example, but then it has something else of the task's.
                if set(content_terms(coder.task)) & set(Counter(terms(new)) - Counter(terms(old))) - set(
                    terms(" ".join(missing))
                ):
                    held.append((len(missing), attempt, Draft(draft.texts, remark=lacks)))
                if len(held) < _MOST_HELD:
                    continue
                draft = held.pop(held.index(min(held)))[2]
            yield draft
            hint = draft.failure and prompts.quoted("Another version failed the check", draft.failure)
        yield from (draft for _, _, draft in sorted(held))

    def _reworded(self, region: Region) -> str | None:
        """If the task quotes a message that is there and one that is not, no model need copy them."""
        old, code = self._text(region.file), shown_as(region, self._text(region.file))
        phrases = [each for each in self._coder.said.quoted if " " in each.strip()]
        there, coming = ([x for x in phrases if (x in code.text) == is_there] for is_there in (True, False))
        if self._licence != "change" or len(there) != 1 or len(coming) != 1 or code.text.count(there[0]) != 1:
            return None
        if set(re.findall(r"\d+", coming[0])) - set(re.findall(r"\d+", there[0])):
            return None  # A new number may only stand for a value.
        with suppress(DraftError):
            new = merged(
                old, code, code.text.replace(there[0], coming[0]), self._coder.task, "change", is_exact=False
            )
            return vetted(self._coder.project, region.file, old, new)
        return None

    def _text(self, file: str) -> str:
        return self._base.get(file, self._coder.text(file))

    def _views(self, region: Region) -> list[Shown]:
        """A short function whole, and of a long one the statements that best match the task."""
        text, said = self._text(region.file), self._coder.said
        prose = "".join(split_lines(text)[row] for row in docstring_rows(region, text))
        whole = shown_as(region, text)
        is_about_prose = any(" " in each and each in prose and each not in whole.text for each in said.quoted)
        if is_about_prose or region.kind != "function":
            return [Shown(region)] * (len(region.text) <= LONGEST_SHOWN)
        parts = statements(region, text, LONGEST_STATEMENT)
        query = " ".join(
            word for word in re.split(r"[\s.(`]+", said.text) if word not in (region.name, region.owner)
        )
        order = by_words(query, [("", each.text) for each in parts])
        # A string of the task's weighs most where it stands whole, and the signature wins a tie.
        values = [
            (
                sum(f"{mark}{each}{mark}" in part.text for each in said.quoted for mark in "'\""),
                sum(holds(part.text, each) for each in self._pieces(region) if each not in _TRIVIAL),
            )
            for part in parts
        ]
        order = [*order, *(place for place in range(len(parts)) if any(values[place]))]
        order = sorted(
            dict.fromkeys(order), key=lambda n: (values[n], any(values[n]) and not n), reverse=True
        )
        narrow = [Shown(parts[place]) for place in order[:2]]
        if order and (line := self._line_to_swap(region, parts[order[0]])):
            return [Shown(line), narrow[0]]
        if len(whole.text) > LONGEST_SHOWN:
            return narrow
        if len(whole.text) <= WHOLE_FUNCTION and not (order and values[order[0]][0]):
            return [whole, *narrow[: len(parts) > 2]]
        return [*narrow[:1], whole] if len(whole.text) <= 2 * WHOLE_FUNCTION else narrow or [whole]

    def _line_to_swap(self, function: Region, part: Region) -> Region | None:
        """The innermost statement with one of the task's values, if the task has another of that sort too."""
        pieces, said = self._pieces(function), self._coder.said
        for sort in (said.quoted, [name for name in said.names if name[0].isupper()], said.numbers):
            own = [each for each in pieces if each in sort and each not in _TRIVIAL]
            there = [each for each in own if holds(part.text, each)]
            if len(there) == 1 and len(own) == 2:
                lines = statements(function, self._text(function.file), 0)
                inside = [x for x in lines if part.start <= x.start < part.end and holds(x.text, there[0])]
                return inside[0] if len(inside) == 1 else None
        return None

    def _prompt(self, shown: Shown, note: str, hint: str) -> prompts.CodePrompt:
        region, begun, stop = shown.region, "", tuple[str, ...]()
        done = [
            prompts.quoted(f"`{name}` is done", prompts.shortened(text), name)
            for name, text in self._base.items()
            if name != region.file and len(text) <= LONGEST_SHOWN
        ]
        heading = "" if region.title else f"`{region.file}`"
        is_python = region.file.endswith(".py")
        if is_python and (opening := re.match(rf"(?s)(.*?\bdef {region.name})\b", shown.text)):
            heading, begun, stop = "", opening[1], AFTER_A_FUNCTION
        elif region.title and (
            opening := re.match(r"(?:if|elif|for|while|with|try|\w+ =)(?=.*\n)", shown.text)
        ):
            begun = opening[0]
        stop += (":\n",) * (is_python and shown.text.endswith(":"))
        failure = self._failure and prompts.quoted("The check fails", self._failure)
        request = " ".join(filter(None, (self._coder.task, note)))
        parts = [*done, failure, prompts.quoted(heading, shown.text, region.file), request, hint]
        parts.append("Write the updated code." if region.file.endswith(CODE) else "Write the updated text.")
        tokens = len(shown.text) // 2 + 128
        return prompts.writing(self._coder.context, region.file, parts, begun, stop, tokens)

    def _merged(self, shown: Shown, reply: CoderReply) -> str:
        region, file = shown.region, shown.region.file
        code, imports = textwrap.dedent(self._coder.code_in(reply, shown.text)), []
        if file.endswith(CODE) and (region.kind == "function" or region.text != self._text(file)):
            imports = [line for line in code.split("\n") if _IMPORT.match(line) and line not in shown.text]
            code = "\n".join(line for line in code.split("\n") if line not in imports).strip("\n")
        if region.kind == "function" and (own := [x for x in regions(file, code) if x.name == region.name]):
            # Without a class around it, or another docstring in the place of the one that it was not shown.
            code = shown_as(own[0], code, with_docstring=not shown.hidden).text
        elif region.kind == "function" and self._licence != "remove":
            raise DraftError(f"It leaves out `{region.name}`.")
        if file.endswith(".py") and shown.text.endswith(":"):
            code = f"{re.split(r'(?m):$', code)[0]}:"
        if (
            set(_DEFINITION.findall(code)) - set(_DEFINITION.findall(shown.text))
            and shown.margin
            and region.kind == "lines"
        ):
            raise DraftError("Write only the lines that are shown.")
        text = merged(
            self._text(file), shown, code, self._coder.task, self._licence, is_exact=not self._failure
        )
        bound = {line: re.findall(r"\w+", re.sub(r"from \S+|import", "", line)) for line in imports}
        old = self._text(file)
        used = [x for x in imports if any(holds(code, name) and not holds(old, name) for name in bound[x])]
        return with_imports(file, text, used) if used else text

    def _pieces(self, region: Region) -> list[str]:
        """What the task spells out, apart from its examples of calls and the region's own name."""
        said = self._coder.said
        outside = re.sub(r"\w\([^()]+\)", " ", said.text)
        own = (region.name, region.owner, *re.findall(r"\w+", region.file))
        pieces = dict.fromkeys((*said.names, *said.quoted, *said.patterns, *said.numbers))
        return [
            each
            for each in pieces
            if holds(outside, each)
            and each not in own
            and not re.search(rf"{re.escape(each)}\.[^\W\d]", outside)
            if " " in each or not re.search(rf"\(|\b{region.name}$", each)
        ]

    def _missing(self, region: Region, old: str, new: str) -> list[str]:
        """Those pieces that the draft does not bring in, and the region did not have."""
        written = "".join(set(split_lines(new)) - set(split_lines(old)))
        had, numbers = shown_as(region, old).text, self._coder.said.numbers
        return [
            x for x in self._pieces(region) if x not in numbers and not (holds(written, x) or holds(had, x))
        ]


def count_of(piece: str, text: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(piece)}(?!\w)", text))
