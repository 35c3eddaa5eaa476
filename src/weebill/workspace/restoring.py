"""Put back what a model forgot. Asked to change one function, it often writes back only that one."""

import re
import textwrap
from difflib import SequenceMatcher
from itertools import takewhile

from weebill.workspace import intent
from weebill.workspace.blocks import CODE, IMPORT, bare, first_statement, names_of, split_blocks
from weebill.workspace.excerpts import FileExcerpt

_FIRST_IN_A_FILE = ('"""', "'''", "#!", "from __future__", "'use ", '"use ')
_CLASS = re.compile(r"(.*?^(?:export |default )*class [^\n]*[:{]\n)(.*?)((?:\n\};?)?\n*)", re.S | re.M)


def completed(name: str, excerpt: FileExcerpt, draft: str, task: str) -> str:
    """The whole file, with the draft in the place of the excerpt."""
    is_code = name.endswith(CODE)
    if is_code and not excerpt.is_whole:
        excerpt, draft = _confined(excerpt, draft)
    if not intent.is_about_layout(task):
        draft = _respaced(excerpt.shown, draft)
    whole = _restored(excerpt.shown, draft, task) if is_code else draft
    # If putting things back undoes the whole change, leaving them out may have been the change.
    if draft and whole.split() == excerpt.shown.split() and intent.removes_definitions(task):
        is_named = any(names_of(block) & set(re.findall(r"\w+", task)) for block in split_blocks(draft))
        whole = whole if is_named else draft
    return excerpt.filled(whole)


def _confined(excerpt: FileExcerpt, draft: str) -> tuple[FileExcerpt, str]:
    """Imports go to the top of the file, and the model's guesses at the rest of the file are dropped."""
    top = split_blocks(excerpt.before)
    own = {name for block in split_blocks(excerpt.shown) for name in names_of(block)}
    elsewhere = {name for block in (*top, *split_blocks(excerpt.after)) for name in names_of(block)} - own
    kept, imports = [], []
    for block in split_blocks(draft):
        if IMPORT.match(block) and not names_of(block) & own:
            imports += [] if names_of(block) <= elsewhere else [f"{block.strip()}\n"]
        elif block.startswith("class ") and not names_of(block) & own and excerpt.inner[0].isspace():
            methods = split_blocks(textwrap.dedent(block.partition("\n")[2]))
            kept += [method for method in methods if names_of(method) & own]
        elif not names_of(block) & elsewhere:
            kept.append(block)
    place = len(list(takewhile(_is_heading, top)))
    if imports and not any(map(IMPORT.match, top[place : place + 1])):
        imports.append("\n")
    before = "".join([*top[:place], *imports, *top[place:]])
    return FileExcerpt(before, excerpt.inner, excerpt.after), "".join(kept).strip("\n")


def _is_import(block: str) -> bool:
    return bool(IMPORT.match(first_statement(block)))


def _is_heading(block: str) -> bool:
    first = first_statement(block)
    return not first or first.startswith(_FIRST_IN_A_FILE)


def _respaced(old: str, new: str) -> str:
    """With the blank lines that the file had. A model keeps to its own habit, which would swell the diff."""
    before, after = old.split("\n"), new.split("\n")
    lines: list[str] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        was, now = before[start:end], after[new_start:new_end]
        if "".join(was).split() == "".join(now).split() == []:
            now = was
        elif was and now:
            opening, closing = (len(list(takewhile("".__eq__, side))) for side in (was, was[::-1]))
            now = [""] * (opening if now[0] else 0) + now + [""] * (closing if now[-1] and any(was) else 0)
        lines += now
    return "\n".join(lines).strip("\n")


def _restored(old: str, new: str, task: str) -> str:
    before, blocks = split_blocks(old), split_blocks(new)
    known = {block.strip() for block in before}
    fresh = [block for block in blocks if block.strip() not in known]
    let_go, defined = intent.let_go(task), {name for block in blocks for name in names_of(block)}
    forgotten = [
        block for block in before if not (names_of(block) & defined or bare(names_of(block)) & let_go)
    ]
    is_fragment = any(map(names_of, forgotten))
    used = set(re.findall(r"\w+", " ".join(each for each in (*blocks, *forgotten) if not _is_import(each))))
    place = 0
    for block in before:
        names = names_of(block)
        kept = [n for n, other in enumerate(blocks) if other.strip() == block.strip()] or [
            n
            for n, other in enumerate(blocks)
            if other.strip() not in known and _succeeds(other, block, used)
        ]
        if kept:
            if blocks[kept[0]].strip() not in known:
                blocks[kept[0]] = _with_members(block, blocks[kept[0]], task)
            place = kept[0] + 1
        elif not (bare(names) & let_go if names else _is_replaced(block, old, fresh, task, is_fragment)):
            if not (_is_import(block) or _is_heading(block)):
                place += len(list(takewhile(_is_import, blocks[place:])))
            gap = "\n" * max(len(block) - len(block.rstrip("\n")), 1)
            if place and not blocks[place - 1].endswith("\n"):
                blocks[place - 1] += _gap_before(block, old)
            blocks.insert(
                place, block.rstrip("\n") + (gap if block.endswith("\n") else _gap_before(block, old))
            )
            place += 1
    return "".join(blocks).strip("\n")


def _succeeds(new: str, old: str, used: set[str]) -> bool:
    """Whether one block is a later version of another."""
    shared, lost = names_of(old) & names_of(new), names_of(old) - names_of(new)
    if any(f"import {word}" in lost for word in used):
        # An import that is still needed stays beside the new one, but JavaScript can't import a name twice.
        is_script = re.search(r"""from\s*['"]""", old)
        return bool(is_script) and any(name.startswith("import ") for name in shared)
    return bool(shared)


def _is_replaced(block: str, old: str, fresh: list[str], task: str, is_fragment: bool) -> bool:
    """Whether the `fresh` blocks of a draft take the place of one that has no name to follow it by."""
    opening = re.findall(r"\w+", first := first_statement(block))[:1]
    lines = {line for other in fresh for line in other.split("\n")} - set(old.split("\n"))
    if first == "pass" or (opening and any(re.findall(r"\w+", line)[:1] == opening for line in lines)):
        return True
    if not first and any(block.strip() in other for other in fresh):
        return True
    has_its_like = any(not names_of(each) and bool(first_statement(each)) == bool(first) for each in fresh)
    return not is_fragment and (has_its_like or intent.takes_away(task))


def _with_members(old: str, new: str, task: str) -> str:
    """A class is restored inside too."""
    was, now = _CLASS.fullmatch(old), _CLASS.fullmatch(new)
    if not (was and now):
        return new
    body = FileExcerpt(*now.groups())
    return body.filled(_restored(FileExcerpt(*was.groups()).shown, body.shown, task))


def _gap_before(block: str, text: str) -> str:
    earlier = text.partition(block)[0]
    return earlier[len(earlier.rstrip("\n")) :] or "\n\n"
