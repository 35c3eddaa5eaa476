"""The drafts for each kind of change, the likeliest first. They are made only as they are asked for."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from weebill.workspace import functions, new_options, prompts, whole_files
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft
from weebill.workspace.files import split_lines
from weebill.workspace.mentions import holds, is_test
from weebill.workspace.merging import Licence
from weebill.workspace.moves import Move
from weebill.workspace.outline import CODE, Region, regions
from weebill.workspace.renaming import renamed
from weebill.workspace.repairing import Repairer
from weebill.workspace.rewriting import Rewriter
from weebill.workspace.settings import SETTINGS, configured, entries_of, likeliest_file
from weebill.workspace.versions import bumped

_MOST_FILES, _MOST_PLACES, _SHORT_FILE = 3, 2, 600
# A setting that has this many of a task's words is what the task is about, whatever else it seemed to be.
_TELLING_WORDS = 3


def drafts_for(coder: Coder, move: Move) -> Iterator[Draft]:
    match move:
        case Move("rename", (old, new)):
            return renamed(coder, old, new)
        case Move("version"):
            return bumped(coder.project, coder.said)
        case Move("page") if coder.project.page:
            return whole_files.rewritten(coder, coder.project.page)
        case Move("create", (file,)):
            return _followed(coder, whole_files.created(coder, file), _users_of(coder, file), "add")
        case Move("function" | "export") if coder.said.new_files and not is_test(coder.said.new_files[0]):
            return whole_files.created(coder, coder.said.new_files[0])
        case Move("function" | "export", (name,)) if home := functions.home_of(coder):
            return functions.added(coder, name, home, exports=move.kind == "export")
        case Move("test", (name,)) if not _failure(coder) or coder.said.new_files:
            return functions.tested(coder, name)
    return _edits(coder, move.kind)


def _users_of(coder: Coder, file: str) -> list[str]:
    """New code goes into the named files of its language, and a new component into the page."""
    suffix = PurePosixPath(file).suffix
    names = coder.said.files or [coder.project.page or ""] * (suffix in (".jsx", ".tsx"))
    is_code = file.endswith(CODE) and not is_test(file)
    return [name for name in names if is_code and name.endswith(suffix) and not is_test(name)][:_MOST_FILES]


def _failure(coder: Coder) -> str:
    return prompts.failure_in(coder.baseline.observation) if coder.baseline and coder.baseline.error else ""


def _edits(coder: Coder, kind: str) -> Iterator[Draft]:
    said, locator = coder.said, coder.locator
    licence: Licence = "remove" if kind == "remove" else "change" if kind in ("change", "settings") else "add"
    named = [name for name in said.files if not is_test(name)]
    if file := _settings_file(coder, kind, named):
        yield from configured(coder, file, may_remove=kind == "remove")
        return
    places = locator.ranked(to_change=True)[:_MOST_PLACES]
    if not places:
        return
    file = places[0].file
    if file.endswith(SETTINGS) and entries_of(coder.text(file)) and (named or not _failure(coder)):
        yield from configured(coder, file, may_remove=kind == "remove")
    elif flags := [each for each in said.flags if not holds(coder.project.source, each)]:
        if "add_argument(" in coder.project.source:
            yield from new_options.with_flag(coder, flags[0])
        else:
            having = [each for each in locator.regions if re.search(r"""['"]--\w""", each.text)]
            yield from Rewriter(coder, licence).drafts(locator.ranked(having) or places, needs=flags[:1])
    elif places[0].kind == "function" and (kind == "option" or _has_new_keyword(coder)):
        yield from new_options.with_option(coder, places[0])
    elif len({name.rpartition("/")[2] for name in named}) > 1:
        first = Rewriter(coder, licence).drafts(_places_in(coder, named[0]))
        yield from _followed(coder, first, named[1:_MOST_FILES], licence)
    elif failure := _failure(coder):
        yield from _repairs(coder, places, licence, failure)
    else:
        yield from Rewriter(coder, licence).drafts(places)


def _settings_file(coder: Coder, kind: str, named: list[str]) -> str | None:
    if named and not any(name.endswith(SETTINGS) for name in named):
        return None
    if not named and set(coder.locator.names) & coder.locator.defined and kind != "settings":
        return None
    if not named and kind != "settings" and _failure(coder):
        return None
    file, shared = likeliest_file(coder)
    return file if named or shared >= (1 if kind == "settings" else _TELLING_WORDS) else None


def _has_new_keyword(coder: Coder) -> bool:
    said = coder.said
    return any(f"{name}=" in said.text and not holds(coder.project.source, name) for name in said.names)


def _repairs(coder: Coder, places: list[Region], licence: Licence, failure: str) -> Iterator[Draft]:
    repairer = Repairer(coder, failure)
    rewritten = Rewriter(coder, licence, failure=failure).drafts(repairer.places[:_MOST_PLACES] or places)
    # A task that names the function may say what it should do, which only the model can heed.
    is_named = any(each.name in coder.locator.names for each in repairer.places[:1])
    yield from islice(rewritten, is_named)
    # No slip of one token explains a name that the task has and the code lacks.
    if all(holds(coder.project.source, name) for name in coder.said.names):
        yield from repairer.small_changes()
    yield from islice(rewritten, not is_named)
    yield from repairer.new_lines()
    yield from rewritten


def _followed(coder: Coder, drafts: Iterator[Draft], files: list[str], licence: Licence) -> Iterator[Draft]:
    """Each draft, with a change to each of the other files too."""
    for draft in drafts:
        if not files:
            yield draft
            continue
        if draft.step.reply is not None:
            coder.note(draft.step, "thought", f"{files[0]} comes next.")
        rest = Rewriter(coder, licence, draft).drafts(_places_in(coder, files[0]))
        yield from _followed(coder, rest, files[1:], licence)


def _places_in(coder: Coder, file: str) -> list[Region]:
    text = coder.text(file)
    if len(text) <= _SHORT_FILE:
        return [Region(file, 0, len(split_lines(text)), text)]
    return coder.locator.ranked(regions(file, text), to_change=True)[:_MOST_PLACES]
