"""Have the model write a file, or a part of one, and turn what it wrote into an action."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence

from weebill.core.episode import Action, Step
from weebill.core.errors import OutageError, WeebillError
from weebill.core.model import Request
from weebill.environments.workspace import WorkspaceTools
from weebill.environments.workspace.drafts import completed, fault_in
from weebill.environments.workspace.excerpts import Excerpt, excerpts, focused
from weebill.environments.workspace.project import Project
from weebill.environments.workspace.replacing import smallest_edit
from weebill.environments.workspace.tools import EDIT, READ, WRITE
from weebill.prompting import coding
from weebill.prompting.budget import fit
from weebill.prompting.parsing import parse_reply
from weebill.prompting.policy import note_reading, note_reply
from weebill.strategies.job import Job
from weebill.strategies.moves import is_renaming

_MOST_DRAFTS = 3
_RETRY_TEMPERATURE = 0.7
_SEEDS_PER_EPISODE = 10_007
_CODE_TOKENS = 2048


class Coder:
    """The model, asked one self-contained prompt at a time."""

    def __init__(self, job: Job, workspace: WorkspaceTools) -> None:
        self._job, self._tools = job, workspace.tools
        earlier = [
            f"Earlier request: {turn.question}\nResult: {turn.answer or 'none'}" for turn in job.history
        ]
        self.brief = coding.Brief(job.run.episode.task, workspace.briefing, job.instructions, earlier)
        self.makes_own_calls = False

    def ask(self, prompt: coding.Prompt, retries: int = 0, is_code: bool = False) -> tuple[Step, bool]:
        """A step that holds the reply, and whether the reply was cut off."""
        run, model, settings = self._job.run, self._job.model, self._job.run.settings
        tokens = min(max(settings.reply_tokens, _CODE_TOKENS * is_code), model.context_size // 4)
        conversation = fit(prompt.conversation, model, tokens)
        request = Request(
            messages=conversation.messages(),
            constant=conversation.constant,
            prefill=prompt.prefill,
            grammar=prompt.grammar if settings.constrain else None,
            stop=prompt.stop,
            max_tokens=min(tokens, run.tokens_left()),
            temperature=max(settings.temperature, _RETRY_TEMPERATURE * bool(retries)),
            seed=settings.seed * _SEEDS_PER_EPISODE + len(run.episode.steps),
            timeout=max(run.seconds_left(), 0.001),
        )
        try:
            completion = model.generate(request)
        except WeebillError:
            raise
        except Exception as error:
            raise OutageError(f"The model failed: {type(error).__name__}: {error}") from error
        note_reply(step := Step(), completion)
        step.reply = completion.text.encode(errors="replace").decode()
        return step, completion.truncated

    def write(self, prompt: coding.Prompt, retries: int, thinks: bool) -> tuple[Step, bool]:
        """The same for code. After a thought, the code is not sampled: the thought makes the difference."""
        if not (thinks and getattr(self._job.model, "follows_prefill", True)):
            return self.ask(prompt, retries, is_code=True)
        first, is_cut = self.ask(thinking := coding.thinking(prompt), retries - 1)
        if not (first.reply or "").startswith(thinking.prefill):
            return first, is_cut
        step, is_cut = self.ask(
            coding.after_thought(prompt, first.reply or ""), max(retries - 2, 0), is_code=True
        )
        step.thought, step.usage = first.reply, step.usage + first.usage
        return step, is_cut

    def accept_call(self, step: Step) -> bool:
        """A model that calls a tool instead, as a large one may, is left to call them from then on."""
        reading = parse_reply(step.reply or "", self._tools)
        if reading.action:
            note_reading(step, reading)
            self.makes_own_calls = True
        return self.makes_own_calls

    def note(self, text: str) -> None:
        self.brief.notes.append(text)


class Rewriter:
    """Changes files, and keeps account of what it has done to each."""

    def __init__(self, coder: Coder, workspace: WorkspaceTools) -> None:
        self._coder, self._workspace, self._task = coder, workspace, coder.brief.task
        self._versions: dict[str, list[str | None]] = {}
        """Each file's texts, from the one that was found, or None if there was none."""
        self._rounds: Counter[str] = Counter()

    @property
    def changed(self) -> list[str]:
        return [name for name, versions in self._versions.items() if len(versions) > 1]

    def report(self) -> Iterator[str]:
        for name, (found, *later) in self._versions.items():
            yield (
                f"{'Created' if found is None else 'Changed'} {name}." if later else f"Did not change {name}."
            )

    def consult(self, name: str) -> Iterator[Step]:
        """Read a file, and show later prompts the part of it that concerns the task."""
        if (text := (yield from self._read(name))) is not None:
            for part in excerpts(text, self._task):
                self._coder.note(coding.quoted(f"From `{name}`", part.shown, name))

    def change(self, name: str, planned: Sequence[str], failure: str = "") -> Generator[Step, None, bool]:
        """Returns whether the file was changed."""
        text = self._workspace.seen[name].text if name in self._workspace.seen else None
        project = Project(self._workspace.root)
        if project.has(name) and (text is None or text != project.text(name)):
            if (text := (yield from self._read(name))) is None:
                return False
        versions = self._versions.setdefault(name, [text])
        self._rounds[name] += 1
        # A small model often can't mend its own attempt, so every other round starts from the original.
        base = versions[0] if self._rounds[name] % 2 and text == versions[-1] else text
        known = len(versions)
        if base is None:
            yield from self._draft(name, None, planned, failure)
        for part in excerpts(base, self._task, is_renaming(self._task)) if base is not None else ():
            if len(versions) > known:
                # A part further down has just been changed, and perhaps an import added above.
                before, _, after = (versions[-1] or "").partition(part.inner)
                part = Excerpt(before, part.inner, after)
            yield from self._draft(name, part, planned, failure)
        return len(versions) > known

    def _draft(self, name: str, part: Excerpt | None, planned: Sequence[str], failure: str) -> Iterator[Step]:
        versions, seen = self._versions[name], self._workspace.seen
        brief = self._coder.brief.beside(self._other_files(name))
        fault: str | None = None
        for tries in range(_MOST_DRAFTS):
            retries = tries + self._rounds[name] - 1
            whole = part or Excerpt("", "", "")
            whole = whole if retries % _MOST_DRAFTS == 2 else focused(whole, self._task)
            hint = "\n".join(filter(None, (failure, fault and f"Your last version was turned down. {fault}")))
            prompt = coding.writing(brief, name, part and whole.shown, whole.is_whole, hint)
            step, is_cut = self._coder.write(prompt, retries, thinks=bool(part and retries))
            code = coding.read_code(step.reply or "")
            if code is None or is_cut:
                fault = "It is too long." if is_cut else "It holds no code block."
                if not is_cut and self._coder.accept_call(step):
                    yield step
                    return
            else:
                text = completed(name, whole, code, self._task)
                project = Project(self._workspace.root)
                fault = fault_in(
                    project, name, whole.filled(whole.shown) if part else "", text, self._task, planned
                )
                if fault is None and text in versions:
                    fault = "It has been tried already."
                if fault is None:
                    step.action = _change_to(
                        name, seen[name].text if project.has(name) and name in seen else None, text
                    )
                    yield step
                    versions += [] if step.error else [text]
                    return
            step.kind, step.observation = "draft", f"Not saved to {name}. {fault}"
            yield step

    def _other_files(self, name: str) -> list[str]:
        """A file must fit those that have just been written."""
        others = [other for other in self.changed if other != name][-2:]
        parts = (
            (other, part)
            for other in others
            for part in excerpts(self._versions[other][-1] or "", self._task)
        )
        return [coding.quoted(f"`{other}` is already done", part.shown, other) for other, part in parts]

    def _read(self, name: str) -> Generator[Step, None, str | None]:
        parts = excerpts(Project(self._workspace.root).text(name) or "", self._task)
        line = {"line": parts[0].line} if parts and parts[0].before else {}
        yield (step := Step(action=Action(tool=READ.name, arguments={"path": name, **line})))
        file = None if step.error else self._workspace.seen.get(name)
        return file.text if file else None


def _change_to(name: str, before: str | None, after: str) -> Action:
    if before is None:
        return Action(tool=WRITE.name, arguments={"path": name, "content": after})
    old, new = smallest_edit(before, after)
    return Action(tool=EDIT.name, arguments={"path": name, "old": old, "new": new})


def brief_failure(output: str, length: int = 600) -> str:
    """The end of a command's output, without the stack frames of its runtime, which tell a model nothing."""
    noise = ("node:internal", "node_modules/", "site-packages/", "It failed with exit status")
    lines = [
        line for line in output.split("\n") if line.strip(" ^~=-_") and not any(n in line for n in noise)
    ]
    text = "\n".join(lines) or output
    return text if len(text) <= length else f"{text[: length // 3]}\n...\n{text[-length * 2 // 3 :]}"
