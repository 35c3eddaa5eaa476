"""Have the model write a file, or a part of one, and turn what it wrote into an action."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.workspace import WorkspaceTools
from weebill.workspace import prompts as coding
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import fault_in, relied_on
from weebill.workspace.excerpts import Excerpt, excerpts, focused
from weebill.workspace.moves import is_renaming
from weebill.workspace.project import Project
from weebill.workspace.replacing import smallest_edit
from weebill.workspace.restoring import completed
from weebill.workspace.tools import EDIT, READ, WRITE

_MOST_DRAFTS = 3
_NEW_FILE = Excerpt("", "", "")


@dataclass
class _File:
    """`versions` starts with the text that was found, or None if there was no file."""

    name: str
    versions: list[str | None]
    origin: str | None
    """What a fresh start goes back to."""
    rounds: int = 0
    setbacks: int = 0


class Rewriter:
    """Changes files, and keeps account of what it has done to each."""

    def __init__(self, coder: Coder, workspace: WorkspaceTools) -> None:
        self._coder, self._workspace, self._task = coder, workspace, coder.brief.task
        self._files: dict[str, _File] = {}
        self.refused: set[str] = set()
        """The files with secrets that the user would not show."""

    @property
    def changed(self) -> list[str]:
        return [name for name, file in self._files.items() if len(file.versions) > 1]

    def report(self) -> Iterator[str]:
        for name, file in self._files.items():
            done = ("Created", "create") if file.versions[0] is None else ("Changed", "change")
            yield f"{done[0]} {name}." if name in self.changed else f"Did not {done[1]} {name}."

    def consult(self, name: str) -> Iterator[Step]:
        """Read a file, and show later prompts the part of it that concerns the task."""
        if (text := (yield from self._read(name))) is not None:
            for part in excerpts(text, self._task):
                self._coder.note(coding.quoted(f"From `{name}`", part.shown, name))

    def change(self, name: str, planned: Sequence[str], failure: str = "") -> Generator[Step, None, bool]:
        """One round of drafts. Returns whether the file was changed."""
        project, text = Project(self._workspace.root), self._current(name)
        if project.has(name) and (text is None or text != project.text(name)):
            text = yield from self._read(name)
            if name in self.refused:
                yield Step(action=finish_with(NOT_FOUND))
            if text is None:
                return False
        file = self._files.setdefault(name, _File(name, [text], text))
        if text != file.versions[-1]:
            file.origin = text  # Someone else has changed it, and that must not be undone.
        known = len(file.versions)
        file.rounds += 1
        file.setbacks += known > 1
        # A small model seldom mends its own attempt. It gets one try, and the next round starts afresh.
        is_mending = known > 1 and not file.rounds % 2
        base = text if is_mending else file.origin
        parts = [_NEW_FILE] if base is None else excerpts(base, self._task, is_renaming(self._task))
        if not parts:
            yield Step(kind="draft", observation=f"The lines of {name} are too long to be written again.")
        for part in parts:
            if len(file.versions) > known:
                # A part further down has just been changed, and perhaps an import added above.
                part = Excerpt(*(self._current(name) or "").partition(part.inner))
                if not part.inner:
                    continue
            yield from self._drafts(file, part, planned, failure, 1 if is_mending else _MOST_DRAFTS)
        return len(file.versions) > known

    def _drafts(
        self, file: _File, part: Excerpt, planned: Sequence[str], failure: str, most: int
    ) -> Iterator[Step]:
        later = [f"`{name}`" for name in planned if name not in self._files]
        if later:
            failure = f"{failure}\nLeave out what belongs in {', '.join(later)}. That comes next.".lstrip()
        hint = failure
        for _ in range(most):
            # The fault may lie outside the function that the task names.
            shown = part if file.setbacks % _MOST_DRAFTS == 2 else focused(part, self._task)
            step, is_cut = self._ask(file, shown, hint)
            code = coding.read_code(self._coder.said(step), shown.shown)
            if code is None and not is_cut and self._coder.accept_call(step):
                yield step
                return
            fault: str | None = "It was cut off." if is_cut else "It holds no code block."
            if code is not None and not is_cut:
                text, project = completed(file.name, shown, code, self._task), Project(self._workspace.root)
                fault = fault_in(project, file.name, part, text, self._task, planned)
                if not (fault := fault or ("It has been tried already." if text in file.versions else None)):
                    step.action = _change_to(file.name, self._current(file.name), text)
                    # Beforehand, since a limit may end the work at this step.
                    file.versions.append(text)
                    yield step
                    if step.error:
                        file.versions.pop()
                    return
            step.kind, step.observation = "draft", f"Not saved to {file.name}. {fault}"
            yield step
            file.setbacks += 1
            hint = f"{failure}\nYour last version was turned down. {fault}".lstrip()

    def _ask(self, file: _File, part: Excerpt, hint: str) -> tuple[Step, bool]:
        """A file must fit those that have just been written, and a part must fit the rest of its file."""
        notes = [
            coding.quoted(f"`{other}` is already done", done.shown, other)
            for other in [name for name in self.changed if name != file.name][-2:]
            for done in excerpts(self._current(other) or "", self._task)
        ]
        if surroundings := relied_on(part):
            notes.append(coding.quoted(f"`{file.name}` already has", surroundings, file.name))
        shown = None if part is _NEW_FILE else part.shown
        prompt = coding.writing(self._coder.brief.beside(notes), file.name, shown, part.is_whole, hint)
        return self._coder.write(prompt, file.setbacks, thinks=bool(shown and file.setbacks))

    def _current(self, name: str) -> str | None:
        """As the episode last saw it."""
        file = self._workspace.seen.get(name)
        return file.text if file and Project(self._workspace.root).has(name) else None

    def _read(self, name: str) -> Generator[Step, None, str | None]:
        parts = excerpts(Project(self._workspace.root).text(name) or "", self._task)
        line = {"line": parts[0].line} if parts and parts[0].before else {}
        yield (step := Step(action=Action(tool=READ.name, arguments={"path": name, **line})))
        self.refused |= {name} if step.approved is False else set()
        return None if step.error else self._current(name)


def _change_to(name: str, before: str | None, after: str) -> Action:
    if before is None:
        return Action(tool=WRITE.name, arguments={"path": name, "content": after})
    old, new = smallest_edit(before, after)
    return Action(tool=EDIT.name, arguments={"path": name, "old": old, "new": new})
