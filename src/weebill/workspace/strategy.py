"""`guided` in a workspace: the model chooses the kind of work and drafts it, and facts decide what is kept.

A draft is tried on a copy first. The user is asked only about one that passes, and code writes the answer.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from weebill.answer.evidence import Evidence
from weebill.answer.follow_ups import with_context
from weebill.answer.search_tools import ExcerptSearch
from weebill.kernel.episode import Action, Step
from weebill.kernel.errors import OutageError
from weebill.kernel.finish import finish_with
from weebill.kernel.guards import is_looping
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Run, loop
from weebill.search.source import Source
from weebill.tools.ledger import UNDOABLE
from weebill.tools.strategy import calling_format
from weebill.workspace import WorkspaceTools, prompts
from weebill.workspace.coder import Coder, PlanAbandonedError
from weebill.workspace.drafting import drafts_for
from weebill.workspace.drafts import Draft
from weebill.workspace.files import TextFile
from weebill.workspace.merging import DraftError
from weebill.workspace.moves import choose_move
from weebill.workspace.questions import answered
from weebill.workspace.replacing import diff, smallest_edit
from weebill.workspace.tools import BASH, EDIT, NO_OUTPUT, READ, WRITE

AS_FOUND = "The task is not done. The folder is as it was found."

_MOST_COMMANDS = 4
_SHOWN_OUTPUT, _SHOWN_DIFF = 1500, 3000

log = logging.getLogger("weebill")


def guided(run: Run, source: Source | None) -> None:
    workspace = run.workspace
    assert isinstance(workspace, WorkspaceTools)
    query = with_context(run.task, run.history)
    tools = run.toolset(ExcerptSearch(Evidence(source, query)) if source else None)
    run.is_stuck = lambda steps: is_looping([step for step in steps if step.reply is not None], {READ.name})
    # A follow-up such as "Now document it" is about the files of the turn before.
    earlier = (run.history[-1].answer or "").partition("\n")[0] if query != run.task else ""
    coder = Coder(run, workspace, f"{query} {earlier}".strip())
    # The moves have no place for other tools, or for thoughts.
    is_led = not (run.tools or source or run.spec.thoughts != "none")
    try:
        if is_led:
            with run.until_ended(), suppress(PlanAbandonedError):
                _Work(coder).carry_out()
        if coder.calls_tools or not is_led:
            loop(run, ModelPolicy(calling_format(run, tools.tools)), tools)
    except OutageError:
        _leave_as_found(run, workspace)
        raise
    if run.episode.answer is None and (is_led or workspace.changed):
        _leave_as_found(run, workspace)


def _leave_as_found(run: Run, workspace: WorkspaceTools) -> None:
    left = workspace.take_back()
    notice = f"The task is not done. These could not be put back: {', '.join(left)}." if left else AS_FOUND
    run.episode.notices.append(notice)
    log.warning("%s", notice)


class _Work:
    def __init__(self, coder: Coder) -> None:
        self._coder, self._workspace, self._run = coder, coder.workspace, coder.run

    def carry_out(self) -> None:
        coder, said = self._coder, self._coder.said
        if said.outside and not (said.files or said.new_files):
            # The refusal tells the user why, where a guess would change some other file.
            coder.may_show(said.outside[0])
            return
        if (move := choose_move(coder)) is None:
            return
        if move.kind == "run":
            self._commands()
        elif move.kind != "answer":
            self._first_that_passes(drafts_for(coder, move))
        elif answer := answered(coder):
            # Nothing has changed, so the check has nothing to say.
            with self._run.past_limits():
                self._run.act(Step(action=finish_with(answer)), self._run.finish)

    def _commands(self) -> None:
        coder, failure, tried = self._coder, "", set[str]()
        for attempt in range(_MOST_COMMANDS):
            parts = [self._workspace.briefing, coder.task, failure, "Write the shell command that does this."]
            reply = coder.ask(prompts.writing(coder.context, "a.sh", parts), sampled=attempt > 0)
            try:
                if (command := coder.code_in(reply)) in tried | {""}:
                    raise DraftError("It has been tried already." if command else "It is empty.")
            except DraftError as error:
                coder.note(reply.step, "draft", f"Not run. {error}")
                continue
            tried.add(command)
            if not (failure := self._command(reply.step, command)):
                return

    def _command(self, step: Step, command: str) -> str:
        """Returns what went wrong, if anything did."""
        step.action = Action(tool=BASH.name, arguments={"command": command})
        self._coder.act(step)
        output = prompts.shortened(step.observation or "", _SHOWN_OUTPUT)
        if step.error:
            self._workspace.take_back()
            return prompts.quoted(f"`{command}` failed", prompts.shortened(output))
        lines = [f"Ran `{command}`." if output == NO_OUTPUT else prompts.quoted(f"Ran `{command}`", output)]
        if changed := self._workspace.changed:
            lines.append(prompts.shortened(f"It changed {', '.join(changed)}."))
        return self._finish([*lines, *["The check passes."] * bool(self._workspace.check)])

    def _first_that_passes(self, drafts: Iterator[Draft]) -> None:
        coder, tried = self._coder, list[Draft]()
        for draft in drafts:
            if same := next((each for each in tried if each.texts == draft.texts), None):
                draft.failure = same.failure
                coder.note(draft.step, "draft", "Not saved. It has been tried already.")
                continue
            tried.append(draft)
            if (trial := self._workspace.try_check(draft.texts)) and trial.error:
                draft.failure = prompts.failure_in(trial.observation)
                coder.note(draft.step, "draft", f"Not saved. The check fails on it:\n{draft.failure}")
                continue
            account = self._account(draft)  # It may try the check on the folder as it is, so it comes first.
            # No limit may stop a change half-way.
            with self._run.past_limits():
                if not self._save(draft):
                    return
            if not (failure := self._finish(account)):
                return
            draft.failure = failure

    def _save(self, draft: Draft) -> bool:
        coder, step = self._coder, draft.step
        for name, text in draft.texts.items():
            if coder.project.text(name) is None:
                step.action = Action(tool=WRITE.name, arguments={"path": name, "content": text})
            else:
                coder.open(name)
                old, new = smallest_edit(coder.text(name), text)
                step.action = Action(tool=EDIT.name, arguments={"path": name, "old": old, "new": new})
            if coder.act(step).error:
                return False
            step = Step()
        return True

    def _finish(self, account: Sequence[str]) -> str:
        """Returns the check's output if it fails, and then takes the changes back."""
        undoing = [UNDOABLE] * bool(self._workspace.changed)
        with self._run.past_limits():
            step = self._coder.act(Step(action=finish_with("\n".join([*account, *undoing]))))
        if not step.error:
            return ""
        self._workspace.take_back()
        return prompts.failure_in(step.observation or "")

    def _account(self, draft: Draft) -> list[str]:
        """It is given only if the check then passes. Code writes it, so it can't claim more."""
        places, diffs = [], []
        for name, text in draft.texts.items():
            old = self._coder.project.text(name)
            before = TextFile(name, None if old is None else old.encode())
            diffs.append(diff(before, TextFile(name, text.encode()), context=0))
            lines = re.findall(r"(?m)^@@ \S+ \+(\d+)", diffs[-1])
            places.append(f"Created {name}." if old is None else f"Changed {name}:{','.join(lines)}.")
        named = [*self._coder.said.files, *self._coder.said.new_files]
        if left := [name for name in named if name not in draft.texts]:
            places.append(f"Did not change {', '.join(left)}.")
        if not self._workspace.check:
            verdict = "There is no check, so nothing shows that this is right. Read the diff."
        elif (before_it := self._coder.baseline) is None:
            verdict = "The check passes."
        elif before_it.error:
            verdict = "The check failed before, and passes now."
        else:
            verdict = "The check passes, but it did so before too. Read the diff."
        shown = "".join(diffs).rstrip("\n")
        shown = shown if len(shown) <= _SHOWN_DIFF else f"{shown[:_SHOWN_DIFF].rpartition(chr(10))[0]}\n..."
        return list(
            filter(None, [" ".join(places), prompts.quoted("", shown, "a.diff"), draft.remark, verdict])
        )
