"""The move for a task: the likeliest kind of work that the project allows, and what it is done to."""

import builtins
import re
from dataclasses import dataclass

from weebill.kernel.episode import Step
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.search.words import STOP_WORDS
from weebill.workspace import prompts, versions
from weebill.workspace.chooser import chances_of_kinds, masked
from weebill.workspace.coder import Coder
from weebill.workspace.mentions import holds, is_test
from weebill.workspace.outline import CODE
from weebill.workspace.settings import SETTINGS

_ROLE = "You read a programmer's request, and pick out the names in it."


@dataclass(frozen=True)
class Move:
    kind: str
    targets: tuple[str, ...] = ()


def choose_move(coder: Coder) -> Move | None:
    for kind, chance in chances_of_kinds(masked(coder.task, _sorts(coder))).items():
        if (targets := _targets(coder, kind, is_sure=chance > 0.5)) is not None:
            coder.note(Step(thought=" ".join([f"The work: {kind}", *targets])), "thought", "OK.")
            return Move(kind, targets)
        if kind == "version" and chance > 0.5 and not coder.said.files:
            break  # Any other move would only guess at a file.
    coder.note(Step(), "draft", "Either the project declares no version, or the task gives no new one.")
    return None


def _sorts(coder: Coder) -> dict[str, str]:
    said, source = coder.said, coder.project.source
    sorts = {name: "known" if holds(source, name) else "new" for name in coder.locator.names}
    for word, files in said.paths.items():
        file = next(iter(files), "")
        is_settings = file.endswith((*SETTINGS, ".toml", ".ini", ".cfg"))
        sort = "test" if is_test(file) else "settings" if is_settings else "text"
        sorts[word] = "code" if sort == "text" and file.endswith((*CODE, ".sh", ".css")) else sort
        sorts[word] = sorts[word] if files else "absent"
    return sorts


def _targets(coder: Coder, kind: str, is_sure: bool) -> tuple[str, ...] | None:
    """None if the facts rule this kind out. What may lose content, or has no facts for it, must be sure."""
    project, said, locator = coder.project, coder.said, coder.locator
    # In `Cart.add`, the class only says where the method is.
    words = [
        x for x in said.words if x.lower() not in STOP_WORDS and re.search(rf"\b{x}\b(?!\.\w)", said.text)
    ]
    names = [word for word in words if word in locator.names]
    defined = [x for x in names if x in locator.defined] or [x for x in words if x in locator.defined]
    coined = [word for word in names if not (holds(project.source, word) or word in dir(builtins))]
    fresh = [x for x in names if x not in locator.defined] or [x for x in words if x not in locator.defined]
    fresh = [word for word in fresh if word not in dir(builtins)]
    called = [word for word in coined if re.search(rf"(?<!\.)\b{word}\(", said.text)]
    keywords = [word for word in coined if f"{word}=" in said.text]
    fresh = fresh if is_sure else []
    if not (project.searchable or said.files or kind in ("create", "run", "answer")):
        return None
    match kind:
        case "rename":
            known = [x for x in words if x in locator.defined or (x in names and holds(project.source, x))]
            known = [x for x in known if x in names] if set(known) & set(names) else known
            known = known or [word for word in words if holds(project.source, word)]
            return _picked(coder, "The name `", known, "` is to become `", coined or fresh)
        case "function" | "export":
            new = called[:1] or [word for word in coined or fresh if word not in keywords]
            return _picked(coder, "The new function is called `", new)
        case "option" if called and not said.flags:
            return None
        case "test" if called:
            return None
        case "create" if project.searchable and not (said.new_files or is_sure):
            return None
        case "run" if not is_sure and set(names) & locator.defined:
            return None
        case "remove" | "page" if not is_sure:
            return None
        case "test":
            return _picked(coder, "The function to test is `", defined)
        case "create":
            file = _picked(coder, "The new file is called `", said.new_files[:1] or Text(80, without="\n `"))
            return None if file is None or project.has(file[0]) else file
        case "version":
            return () if versions.is_possible(project, said) else None
        case "settings":
            return () if said.files or any(name.endswith(SETTINGS) for name in project.files) else None
        case "page":
            return () if project.page else None
    return ()


def _picked(coder: Coder, *sentence: str | list[str] | Text) -> tuple[str, ...] | None:
    """Words and blanks by turns. The language model fills the blanks in, unless there is no choice."""
    blanks = sentence[1::2]
    if [] in blanks:
        return None
    if all(isinstance(each, list) and len(each) == 1 for each in blanks):
        return tuple(each[0] for each in blanks if isinstance(each, list))
    rules: list[Rule] = [Choice(tuple(each)) if isinstance(each, list) else each for each in sentence[1:]]
    conversation = coder.context.conversation(_ROLE, [coder.task])
    reply = coder.ask(prompts.CodePrompt(conversation, str(sentence[0]), Series((*rules, "`"))))
    found = tuple(re.findall(r"`([^`\s]+)`", reply.text)[: len(blanks)])
    if not found:
        coder.act_on_call(reply.step)
    fits = len(set(found)) == len(blanks) and all(
        word in blank for word, blank in zip(found, blanks, strict=True) if isinstance(blank, list)
    )
    coder.note(reply.step, "thought", "OK." if fits else "That is not in the request.")
    return found if fits else None
