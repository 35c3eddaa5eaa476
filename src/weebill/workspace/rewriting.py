"""Have the model write a region again, or a new file, until facts no longer speak against what it wrote."""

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
from weebill.workspace.outline import CODE, Region, docstring_rows, head, regions, statements, with_imports

_ATTEMPTS, _ATTEMPTS_BY_PLACE, _MOST_HELD = 4, (4, 2), 2
_TRIVIAL = ("0", "1")
_WHOLE_FUNCTION, _LONGEST_STATEMENT, _LONGEST_SHOWN = 600, 400, 3000
_NEW_FILE_TOKENS = 1024
_IMPORT = re.compile(r"(from \S+ )?import\b[^(]*$")
_DEFINITION = re.compile(r"(?m)^\s*(?:def|class) \w+")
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
                if lacking := [each for each in needs if _count(each, new) <= _count(each, old)]:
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
            if draft.failure and (flipped := _flipped(old, draft.texts[file])):
                yield Draft(draft.texts | {file: flipped})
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
            return [Shown(region)] * (len(region.text) <= _LONGEST_SHOWN)
        parts = statements(region, text, _LONGEST_STATEMENT)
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
        if len(whole.text) > _LONGEST_SHOWN:
            return narrow
        if len(whole.text) <= _WHOLE_FUNCTION and not (order and values[order[0]][0]):
            return [whole, *narrow[: len(parts) > 2]]
        return [*narrow[:1], whole] if len(whole.text) <= 2 * _WHOLE_FUNCTION else narrow or [whole]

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
            if name != region.file and len(text) <= _LONGEST_SHOWN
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


def _flipped(old: str, new: str) -> str | None:
    """With its one new condition the other way round, which is a small model's commonest slip."""
    conditions = [each for each in re.finditer(r"\bif (not )?([\w.]+)(?=:| else)", new) if each[0] not in old]
    if len(conditions) != 1:
        return None
    (found,) = conditions
    return f"{new[: found.start()]}if {'' if found[1] else 'not '}{found[2]}{new[found.end() :]}"


def with_option(coder: Coder, region: Region) -> Iterator[Draft]:
    """An option is declared and then used, which in a long function or a class is in two places."""
    said, text = coder.said, coder.text(region.file)
    names = [word for word in said.names if not holds(shown_as(region, text).text, word)]
    names = [word for word in names if word not in coder.locator.defined][:1]
    is_short = len(shown_as(region, text).text) <= _WHOLE_FUNCTION
    first = region if is_short or region.kind != "function" else head(region, text)
    for draft in Rewriter(coder, "change").drafts([first], needs=names):
        text = draft.texts[region.file]
        now = next((each for each in regions(region.file, text) if each.title == region.title), None)
        if now is None:
            coder.note(draft.step, "draft", f"Not saved to {region.file}. It leaves out `{region.title}`.")
            continue
        added = set(re.findall(r"\w+", head(now, text).text)) - set(re.findall(r"\w+", region.text))
        name = next((word for word in (*names, *said.words) if word in added), None)
        field = name and re.search(rf"(self\.\w+)[^=\n]*= {name}\b", now.text)
        if name and _count(name, shown_as(now, text).text) < 2:
            yield from using(coder, draft, name, [now])
            return
        elif field and _count(field[1], text) < 2:
            methods = [x for x in regions(region.file, text) if x.owner == now.owner and x.kind == "function"]
            yield from using(coder, draft, field[1], [each for each in methods if each != now])
            return
        else:
            yield draft


def with_flag(coder: Coder, flag: str) -> Iterator[Draft]:
    """For `argparse`: one line declares the flag, and then the code that handles the arguments uses it."""
    declaring = [each for each in coder.locator.regions if "add_argument(" in each.text]
    if not (region := next(iter(coder.locator.ranked(declaring)), None)):
        return
    file, text = region.file, coder.text(region.file)
    coder.open(file, region.start)
    calls = [
        x for x in statements(region, text, _LONGEST_STATEMENT) if re.match(r"\s*\w+\.add_argument\(", x.text)
    ]
    receivers = {each.text.strip().partition(".")[0]: each for each in calls}
    if not receivers:
        return
    order = by_words(coder.task, [(name, "") for name in receivers])
    receiver = list(receivers)[order[0] if order else 0]
    last, name = receivers[receiver], flag[2:].replace("-", "_")
    parts = [
        prompts.quoted("", Shown(last).text, file),
        coder.task,
        f"Write the line that declares `{flag}`.",
    ]
    reply = coder.ask(
        prompts.writing(coder.context, file, parts, f'{receiver}.add_argument("{flag}', (")\n",))
    )
    try:
        call = f"{coder.code_in(reply).split(')' + chr(10))[0]}"
        call += ")" * (call.count("(") - call.count(")"))
        lines = split_lines(text)
        lines.insert(last.end, textwrap.indent(f"{call}\n", Shown(last).margin))
        draft = Draft({file: vetted(coder.project, file, text, "".join(lines))}, reply.step)
    except DraftError as error:
        coder.note(reply.step, "draft", f"Not saved to {file}. {error}")
        return
    holder = next(iter(re.findall(r"(\w+) = \w+\.parse_args\(.*\)$", text, re.MULTILINE)), "args")
    if f"vars({holder})" in text and holds(coder.project.source, name):
        yield draft  # All the arguments are passed on, to code that knows this one.
        return
    functions = [each for each in regions(file, draft.texts[file]) if each.kind == "function"]
    users = [
        x for x in functions if re.search(r"(?<![\w.])\w*(args|options|opts)\.\w|\.parse_args\(", x.text)
    ]
    # The function that declares it would match the task best of all, and for that reason alone.
    users = [each for each in users if each.title != region.title] or users
    best = [users[n] for n in by_words(coder.task, [(each.name, each.text) for each in users])] or users
    for user in best[:1]:
        own = re.search(r"(?<![\w.])(\w*(?:args|options|opts))\.\w", user.text)
        yield from using(coder, draft, f"{own[1] if own else holder}.{name}", [user])


def using(coder: Coder, declared: Draft, name: str, places: Sequence[Region]) -> Iterator[Draft]:
    if declared.step.reply is not None:
        coder.note(declared.step, "thought", f"`{name}` is declared, and still has to be used.")
    best = [places[n] for n in by_words(coder.task, [(each.name, each.text) for each in places])] or places
    note = f"It is declared already, and its value is in `{name}`."
    yield from Rewriter(coder, "change", declared).drafts(best, note, needs=[name])


def rewritten(coder: Coder, file: str) -> Iterator[Draft]:
    """A new page. The model is not shown the old one, which it would copy."""
    coder.open(file)
    component = re.search(r"export default (?:function )?([A-Z]\w*)", coder.text(file))
    begun = f"export default function {component[1]}() {{\n" if component and file.endswith("x") else ""
    # Such words are names and labels, which the page has to show.
    labels = [*coder.said.quoted, *re.findall(r"(?<=[\w,&] )[A-Z][a-z]+\b(?![.]\w)", coder.task)]
    stack = ", ".join(coder.project.frameworks())
    yield from _whole(
        coder,
        file,
        [f"The project uses {stack or 'HTML'}. Use semantic HTML, and no pictures."],
        begun,
        labels,
    )


def created(coder: Coder, file: str) -> Iterator[Draft]:
    sources = []
    for name in [name for name in coder.said.files[:2] if coder.may_show(name)]:
        best = coder.locator.ranked([each for each in coder.locator.regions if each.file == name])[0]
        text = coder.text(name) if len(coder.text(name)) <= _WHOLE_FUNCTION else best.text[:_LONGEST_SHOWN]
        sources.append(prompts.quoted(f"From `{name}`", text.strip("\n"), name))
    yield from _whole(coder, file, sources)


def _whole(
    coder: Coder, file: str, sources: list[str], begun: str = "", labels: Sequence[str] = ()
) -> Iterator[Draft]:
    hint = ""
    for attempt in range(_ATTEMPTS):
        parts = [*sources, coder.task, hint, f"Write the whole of `{file}`."]
        prompt = prompts.writing(coder.context, file, parts, begun, ("\n# Example usage",), _NEW_FILE_TOKENS)
        reply = coder.ask(prompt, sampled=attempt > 0)
        try:
            code = coder.code_in(reply)
            if (
                begun
                and (address := re.search(r"""src=["'](\w+://[^"']+)""", code))
                and address[1] not in coder.task
            ):
                raise DraftError("It loads a picture from an address that nobody gave.")
            # The last draft is let off, since such a word may be something else.
            if attempt < _ATTEMPTS - 1 and (lacking := [each for each in labels if each not in code]):
                raise DraftError(f"It must show {', '.join(lacking)}.")
            draft = Draft(
                {file: vetted(coder.project, file, coder.text(file), code and f"{code}\n")}, reply.step
            )
        except DraftError as error:
            coder.note(reply.step, "draft", f"Not saved to {file}. {error}")
            hint = f"Your last version was turned down. {error}"
        else:
            yield draft
            hint = draft.failure and prompts.quoted("Another version failed the check", draft.failure)


def _count(piece: str, text: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(piece)}(?!\w)", text))
