"""Have the model write a file, or a part of one, and turn what it wrote into an action."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from weebill.kernel.episode import Action, Step
from weebill.workspace import prompts
from weebill.workspace.coder import Coder, CoderReply, PlanAbandonedError
from weebill.workspace.drafts import fault_in, relied_on
from weebill.workspace.excerpts import FileExcerpt, excerpts, focused
from weebill.workspace.moves import is_renaming
from weebill.workspace.project import Project
from weebill.workspace.replacing import smallest_edit
from weebill.workspace.restoring import completed
from weebill.workspace.tools import EDIT, READ, WRITE

_MOST_DRAFTS = 3
_NEW_FILE = FileExcerpt("", "", "")


@dataclass
class _File:
    """`versions` starts with the text that was found, or None if there was no file."""

    name: str
    versions: list[str | None]
    origin: str | None
    """What a fresh start goes back to."""
    rounds: int = 0
    failures: int = 0


class Rewriter:
    """Changes files, and keeps account of what it has done to each."""

    def __init__(self, coder: Coder) -> None:
        self._coder, self._workspace, self._task = coder, coder.workspace, coder.context.task
        self._files: dict[str, _File] = {}
        self.was_refused = False
        """Whether the user would not show some file with secrets."""

    @property
    def changed(self) -> list[str]:
        return [name for name, file in self._files.items() if len(file.versions) > 1]

    def report(self) -> Iterator[str]:
        for name, file in self._files.items():
            done = ("Created", "create") if file.versions[0] is None else ("Changed", "change")
            yield f"{done[0]} {name}." if name in self.changed else f"Did not {done[1]} {name}."

    def read_as_context(self, name: str) -> None:
        """Read a file, and show later prompts the part of it that concerns the task."""
        if not self._read(name).error and (text := self._current(name)) is not None:
            for part in excerpts(text, self._task):
                self._coder.context.notes.append(prompts.quoted(f"From `{name}`", part.shown, name))

    def change(self, name: str, planned: Sequence[str], failure: str = "") -> bool:
        """One round of drafts. Returns whether the file was changed."""
        project, text = Project(self._workspace.root), self._current(name)
        if project.has(name) and (text is None or text != project.text(name)):
            if (read := self._read(name)).approved is False:
                raise PlanAbandonedError
            if read.error or (text := self._current(name)) is None:
                return False
        file = self._files.setdefault(name, _File(name, [text], text))
        if text != file.versions[-1]:
            file.origin = text  # Someone else has changed it, and that must not be undone.
        known = len(file.versions)
        file.rounds += 1
        file.failures += known > 1
        # A small model seldom mends its own attempt. It gets one try, and the next round starts afresh.
        is_mending = known > 1 and not file.rounds % 2
        base = text if is_mending else file.origin
        parts = [_NEW_FILE] if base is None else excerpts(base, self._task, is_renaming(self._task))
        if not parts:
            too_long = f"The lines of {name} are too long to be written again."
            self._coder.act(Step(kind="draft", observation=too_long))
        for part in parts:
            if len(file.versions) > known:
                # A part further down has just been changed, and perhaps an import added above.
                part = FileExcerpt(*(self._current(name) or "").partition(part.inner))
                if not part.inner:
                    continue
            self._draft(file, part, planned, failure, 1 if is_mending else _MOST_DRAFTS)
        return len(file.versions) > known

    def _draft(self, file: _File, part: FileExcerpt, planned: Sequence[str], failure: str, most: int) -> None:
        later = [f"`{name}`" for name in planned if name not in self._files]
        if later:
            failure = f"{failure}\nLeave out what belongs in {', '.join(later)}. That comes next.".lstrip()
        hint = failure
        for _ in range(most):
            # The fault may lie outside the function that the task names.
            shown = part if file.failures % _MOST_DRAFTS == 2 else focused(part, self._task)
            step = (reply := self._ask(file, shown, hint)).step
            if reply.is_cut:
                fault: str | None = "It was cut off."
            elif (code := prompts.read_code(reply.text, shown.shown)) is None:
                self._coder.act_on_call(step)
                fault = "It holds no code block."
            else:
                text, project = completed(file.name, shown, code, self._task), Project(self._workspace.root)
                fault = fault_in(project, file.name, part, text, self._task, planned)
                if not (fault := fault or ("It has been tried already." if text in file.versions else None)):
                    step.action = _change_to(file.name, self._current(file.name), text)
                    # Beforehand, since a limit may end the work at this step.
                    file.versions.append(text)
                    if self._coder.act(step).error:
                        file.versions.pop()
                    return
            step.kind, step.observation = "draft", f"Not saved to {file.name}. {fault}"
            self._coder.act(step)
            file.failures += 1
            hint = f"{failure}\nYour last version was turned down. {fault}".lstrip()

    def _ask(self, file: _File, part: FileExcerpt, hint: str) -> CoderReply:
        """A file must fit those that have just been written, and a part must fit the rest of its file."""
        notes = [
            prompts.quoted(f"`{other}` is already done", done.shown, other)
            for other in [name for name in self.changed if name != file.name][-2:]
            for done in excerpts(self._current(other) or "", self._task)
        ]
        if surroundings := relied_on(part):
            notes.append(prompts.quoted(f"`{file.name}` already has", surroundings, file.name))
        shown = None if part is _NEW_FILE else part.shown
        prompt = prompts.writing(self._coder.context.with_notes(notes), file.name, shown, part.is_whole, hint)
        return self._coder.ask_for_code(prompt, file.failures, thinks=bool(shown and file.failures))

    def _current(self, name: str) -> str | None:
        """As the episode last saw it."""
        file = self._workspace.seen.get(name)
        return file.text if file and Project(self._workspace.root).has(name) else None

    def _read(self, name: str) -> Step:
        parts = excerpts(Project(self._workspace.root).text(name) or "", self._task)
        line = {"line": parts[0].line} if parts and parts[0].before else {}
        step = self._coder.act(Step(action=Action(tool=READ.name, arguments={"path": name, **line})))
        self.was_refused |= step.approved is False
        return step


def _change_to(name: str, before: str | None, after: str) -> Action:
    if before is None:
        return Action(tool=WRITE.name, arguments={"path": name, "content": after})
    old, new = smallest_edit(before, after)
    return Action(tool=EDIT.name, arguments={"path": name, "old": old, "new": new})
