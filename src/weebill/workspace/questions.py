"""Answer a question about the code, with the file and the lines that the answer rests on."""

import re

from weebill.kernel.answering import ANSWER_LABEL
from weebill.kernel.grammar import Series, Text
from weebill.kernel.parsing.checks import is_unfilled
from weebill.search.words import content_terms, terms
from weebill.workspace import prompts
from weebill.workspace.coder import Coder
from weebill.workspace.files import split_lines
from weebill.workspace.locating import apart, by_words
from weebill.workspace.mentions import Mentions, holds
from weebill.workspace.merging import Shown
from weebill.workspace.outline import Region, docstring_rows, head

_ROLE = "Answer the question in one sentence, from the code that is shown. Give the exact names and values."
_PLACES, _SHOWN_CHARACTERS, _LONGEST_CONSTANT, _LONGEST_ANSWER = 2, 1100, 200, 400
_QUOTED_LINES, _SHORT_REGION_LINES, _DOCSTRING_LINES, _NEAR, _LONGEST_LINE = 3, 12, 3, 2, 200
_UNSURE = "I could not work the answer out. This is the code that best matches."


def answered(coder: Coder) -> str | None:
    locator = coder.locator
    best = locator.ranked()[:_PLACES]
    best += [each for each in locator.ranked(_members(coder, best)) if each not in best][:_PLACES]
    places = [each for each in best if each.text.strip() and coder.may_show(each.file, each.start)]
    shown = {each: _telling_lines(coder, each) for each in places}
    for region in places:
        code = "".join(shown[region].values())
        for each in locator.regions:
            is_constant = each.file == region.file and each.kind == "lines" and each.name.isupper()
            if is_constant and len(each.text) <= _LONGEST_CONSTANT and holds(code, each.name):
                shown.setdefault(each, dict(enumerate(split_lines(each.text), each.start)))
    if not shown:
        return None
    blocks = [
        prompts.quoted(f"`{each.title or each.file}`", "".join(lines.values()).rstrip(), each.file)
        for each, lines in shown.items()
    ]
    conversation = coder.context.conversation(_ROLE, [*blocks, f"Question: {coder.task}"])
    reply = coder.ask(prompts.CodePrompt(conversation, ANSWER_LABEL, Series((" ", Text(_LONGEST_ANSWER)))))
    if not reply.text.startswith(ANSWER_LABEL):
        coder.act_on_call(reply.step)
    sentence = reply.text.removeprefix(ANSWER_LABEL).strip().partition("\n")[0]
    sentence = re.split(r"(?<=[\w`'\")]\.) (?=[A-Z])", sentence)[0]
    if unbacked := _unbacked(coder, sentence, shown):
        coder.note(reply.step, "draft", f"The code does not back it: {', '.join(unbacked)}.")
        sentence = ""
    else:
        coder.note(reply.step, "thought", "Its names and values are in the code.")
    return "\n\n".join([sentence or _UNSURE, *_quotes(coder, shown, sentence)])


def _unbacked(coder: Coder, sentence: str, shown: dict[Region, dict[int, str]]) -> list[str]:
    """Each name or value that it brings in must stand near a word of the question, or name what is shown."""
    if not sentence or is_unfilled("answer", sentence):
        return ["it is empty"]
    told, asked = Mentions(coder.project, sentence), set(content_terms(apart(coder.task)))
    known = [coder.task, *(f"{region.file} {region.title}" for region in shown)]
    for region, lines in shown.items():
        is_named = region.name in coder.locator.names or region.owner in coder.locator.names
        for row, line in lines.items():
            near = " ".join(lines.get(row + step, "") for step in range(-_NEAR, _NEAR + 1))
            known += [line] * bool(is_named or asked & set(terms(apart(near))))
    pieces = [
        *told.names,
        *told.numbers,
        *(word for each in told.quoted for word in re.findall(r"\w+", each)),
    ]
    return [each for each in dict.fromkeys(pieces) if not holds(" ".join(known), each)]


def _members(coder: Coder, best: list[Region]) -> list[Region]:
    """What a class does is in its methods."""
    classes = {(each.file, each.name) for each in best[:1] if each.kind == "class"}
    return [each for each in coder.locator.regions if (each.file, each.owner) in classes]


def _telling_lines(coder: Coder, region: Region) -> dict[int, str]:
    """All of a short region. Of a long one, its signature and the lines around those that match best."""
    text = coder.text(region.file)
    lines = {row: line[:_LONGEST_LINE] for row, line in enumerate(split_lines(region.text), region.start)}
    docstring = docstring_rows(region, text)
    kept = [row for row in lines if row not in docstring[_DOCSTRING_LINES:-1] and lines[row].strip()]
    if sum(len(lines[row]) for row in kept) > _SHOWN_CHARACTERS:
        rows = list(lines)
        hits = [rows[place] for place in by_words(coder.task, [("", line) for line in lines.values()])]
        opening = range(
            region.start, head(region, text).end if region.kind == "function" else region.start + 1
        )
        wanted = dict.fromkeys([*opening, *(row + step for row in hits for step in (0, 1, -1, 2)), *kept])
        kept, size = [], 0
        for row in (row for row in wanted if lines.get(row, "").strip()):
            if (size := size + len(lines[row])) <= _SHOWN_CHARACTERS:
                kept.append(row)
    return {row: lines[row] for row in sorted(kept)}


def _quotes(coder: Coder, shown: dict[Region, dict[int, str]], sentence: str) -> list[str]:
    """The lines that best match the question and its answer, and all the code of a short region."""
    lines = [(region, row) for region, own in shown.items() for row in own]
    order = by_words(f"{coder.task} {sentence}", [("", shown[region][row]) for region, row in lines])
    ranked = [*(lines[place] for place in order), *lines]
    first = next(iter(shown))
    chosen = [next(each for each in ranked if each[0] == first), *ranked[:_QUOTED_LINES]]
    quotes = []
    for region in dict.fromkeys(region for region, _ in chosen):
        rows = {row for own, row in chosen if own == region}
        code = set(shown[region]) - set(docstring_rows(region, coder.text(region.file)))
        rows |= code if len(code) <= _SHORT_REGION_LINES else set()
        margin = Shown(region).margin
        text = "\n".join(
            f"{row + 1}: {shown[region][row].rstrip().removeprefix(margin)}" for row in sorted(rows)
        )
        best = next(row for own, row in chosen if own == region)
        where = f"{region.file}:{best + 1}" + f", in `{region.title}`" * bool(region.title)
        quotes.append(prompts.quoted(where, text))
    return quotes
