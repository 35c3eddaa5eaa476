"""A new option or flag, which is declared in one place and used in another."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from weebill.workspace import prompts
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft, vetted
from weebill.workspace.files import split_lines
from weebill.workspace.locating import by_words
from weebill.workspace.mentions import holds
from weebill.workspace.merging import DraftError, Shown
from weebill.workspace.outline import Region, head, regions, statements
from weebill.workspace.rewriting import (
    LONGEST_STATEMENT,
    WHOLE_FUNCTION,
    Rewriter,
    count_of,
    shown_as,
)


def with_option(coder: Coder, region: Region) -> Iterator[Draft]:
    """An option is declared and then used, which in a long function or a class is in two places."""
    said, text = coder.said, coder.text(region.file)
    names = [word for word in said.names if not holds(shown_as(region, text).text, word)]
    names = [word for word in names if word not in coder.locator.defined][:1]
    is_short = len(shown_as(region, text).text) <= WHOLE_FUNCTION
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
        if name and count_of(name, shown_as(now, text).text) < 2:
            yield from using(coder, draft, name, [now])
            return
        elif field and count_of(field[1], text) < 2:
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
        x for x in statements(region, text, LONGEST_STATEMENT) if re.match(r"\s*\w+\.add_argument\(", x.text)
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
    holder = next(iter(re.findall(r"\b(\w+) = \w+\.parse_args\(.*\)$", text, re.MULTILINE)), "args")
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
