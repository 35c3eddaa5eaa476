"""`guided` in a workspace: code finds and reads the files, and turns the model's rewrite into an exact edit.

The model plans among a few sensible moves, writes code in a fenced block, and answers. It never has to quote
code, match old text or notice that it has finished.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from weebill.answer.evidence import Evidence
from weebill.answer.follow_ups import with_context
from weebill.answer.search_tools import ExcerptSearch
from weebill.kernel.answering import ANSWER_LABEL
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import finish_with
from weebill.kernel.guards import is_looping
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.toolset import ToolSpec
from weebill.search.source import Source
from weebill.tools.strategy import calling_format
from weebill.workspace import WorkspaceTools, prompts
from weebill.workspace.coder import Coder, PlanAbandonedError
from weebill.workspace.matching import Matches, is_test
from weebill.workspace.moves import is_question, offered_moves, suspects, wants_a_report
from weebill.workspace.project import Project
from weebill.workspace.prompts import Move
from weebill.workspace.rewriting import Rewriter
from weebill.workspace.tools import BASH, EDIT, NO_OUTPUT, READ, WRITE

_MOST_PLANS = 3
_MOST_ROUNDS_WITHOUT_CHANGE = 3
_MOST_RELATED_FILES = 2
_SHOWN_OUTPUT = 1500


def guided(run: Run, source: Source | None) -> None:
    assert isinstance(run.workspace, WorkspaceTools)
    query = with_context(run.task, run.history)
    search = ExcerptSearch(Evidence(source, query)) if source else None
    tools = run.toolset(search)
    policy: Policy = ModelPolicy(calling_format(run, tools.tools))
    run.is_stuck = lambda steps: is_looping([step for step in steps if step.reply is not None], {READ.name})
    # A plan has no place for other tools, or for thoughts.
    if not (run.tools or source or run.spec.thoughts != "none"):
        # A follow-up such as "Now document it" is about the files of the turn before.
        topic = query if query == run.task else f"{query} {run.history[-1].answer or ''}"
        work = _Work(coder := Coder(run, run.workspace), topic)
        with run.until_ended(), suppress(PlanAbandonedError):
            work.carry_out()
        policy = policy if coder.calls_tools else work
    loop(run, policy, tools)


class _Work:
    """What has been done for one task. As a policy, it only ends work that did not finish."""

    def __init__(self, coder: Coder, topic: str) -> None:
        self._coder, self._workspace, self._files = coder, coder.workspace, Rewriter(coder)
        self._task, self._topic = coder.context.task, topic
        self._commands: list[str] = []
        self._is_last_move = False

    def carry_out(self) -> None:
        matches = Matches(project := self._project(), self._topic)
        if matches.outside and not (matches.named or matches.new):
            # The refusal tells the user why, where a guess would change some other file.
            self._coder.act(Step(action=Action(tool=READ.name, arguments={"path": matches.outside[0]})))
            return
        offered, is_settled = offered_moves(project, self._topic)
        failure = ""
        tried: list[list[Move]] = []
        for attempt in range(_MOST_PLANS):
            plan = offered if is_settled else self._plan(offered, failure, sampled=attempt > 0)
            if not is_settled and (not plan or plan in tried):
                continue
            tried.append(plan)
            edited = [move.target for move in plan if move.verb in ("edit", "create")]
            failure = self._follow(plan, edited)
            if edited:
                # A test that the plan left alone is not changed to make the check pass.
                others = [move.target for move in offered if move.verb == "edit" and not is_test(move.target)]
                self._finish_or_retry(edited, others)
                return
            if not failure:
                failure = self._finish()
                if is_question(self._task):
                    return

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        return Step(action=run.giving_up)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        # Only a check can tell that work which a limit cut short is complete all the same.
        last = run.steps[-1]
        is_change = last.action is not None and last.action.tool in (EDIT.name, WRITE.name) and not last.error
        if self._workspace.check and is_change and self._is_last_move:
            return Step(kind="answer", action=finish_with(self._summary()))
        return Step(kind="answer", observation="The work is not complete, so there is no answer.")

    def _plan(self, offered: list[Move], failure: str, sampled: bool) -> list[Move]:
        reply = self._coder.ask(prompts.planning(self._coder.context, offered, failure), sampled)
        plan, step = [] if reply.is_cut else prompts.read_plan(reply.text, offered), reply.step
        if not plan:
            self._coder.act_on_call(step)
        step.kind, step.observation = "thought", "OK." if plan else "That is no plan."
        step.thought = "; ".join(f"{move.verb} {move.target}" for move in plan) or None
        self._coder.act(step)
        return plan

    def _follow(self, plan: list[Move], edited: list[str]) -> str:
        """Returns what went wrong with a command, if anything did."""
        related = [name for name in Matches(self._project(), self._topic).named if name not in edited]
        for name in related[:_MOST_RELATED_FILES] if edited else ():
            self._files.read_as_context(name)
        for move in plan:
            self._is_last_move = move is plan[-1]
            if move.verb == "read":
                self._files.read_as_context(move.target)
            elif move.verb != "run":
                self._files.change(move.target, edited)
            elif failure := self._run(move.target, is_whole_plan=not edited):
                return failure
        return ""

    def _run(self, command: str, is_whole_plan: bool) -> str:
        step = self._coder.act(Step(action=Action(tool=BASH.name, arguments={"command": command})))
        output = step.observation or ""
        # How a command fails may be just what the user wants to hear.
        is_news = wants_a_report(self._task) and _is_meant(command, self._task, output)
        if step.error and is_whole_plan and not is_news:
            return prompts.quoted(f"`{command}` failed", prompts.shortened(output))
        self._commands.append(f"`{command}` failed." if step.error else f"Ran `{command}`.")
        if output != NO_OUTPUT:
            shown = prompts.shortened(output, _SHOWN_OUTPUT)
            self._coder.context.notes.append(prompts.quoted(f"The output of `{command}`", shown))
        return ""

    def _finish_or_retry(self, edited: list[str], others: list[str]) -> None:
        """For as long as the check fails, change a file again."""
        failure, unchanged_rounds = "", 0 if self._files.changed else 1
        for round_ in count():
            if not unchanged_rounds:
                failure = self._finish()
            likely = suspects(self._project(), edited, failure, self._workspace.check or "")
            if not self._files.changed and any(map(self._project().has, edited)):
                # The plan may have picked the wrong file.
                likely = [name for name in others if name not in edited] + likely
            elif not self._files.changed or round_ < 2 * len(edited):
                # Each planned file gets two more rounds before any other is touched.
                likely = [name for name in likely if name in (*edited, *self._files.changed)]
            else:
                likely = list(dict.fromkeys(likely + others))
            name = likely[round_ % len(likely)]
            unchanged_rounds = 0 if self._files.change(name, edited, failure) else unchanged_rounds + 1
            if unchanged_rounds >= max(_MOST_ROUNDS_WITHOUT_CHANGE, len(edited)):
                return

    def _finish(self) -> str:
        """It returns only if the check failed, with the reason."""
        if self._files.was_refused and not (self._workspace.seen or self._commands):
            raise PlanAbandonedError
        has_seen = bool(self._coder.context.notes) and not self._files.changed
        if is_question(self._task) or (has_seen and wants_a_report(self._task)):
            reply = self._coder.ask(prompts.answering(self._coder.context))
            if not reply.text.startswith(ANSWER_LABEL):
                self._coder.act_on_call(reply.step)
            step, answer = reply.step, prompts.read_answer(reply.text)
            step.action = finish_with(f"{answer}…" if answer and reply.is_cut else answer)
        else:
            step = Step(action=finish_with(self._summary()))
        output = (self._coder.act(step).observation or "").partition("\n")[2]
        return prompts.quoted("The last attempt failed the check", prompts.shortened(output))

    def _summary(self) -> str:
        """Code says what was done, so the answer can't claim more."""
        return " ".join([*self._files.report(), *self._commands])

    def _project(self) -> Project:
        return Project(self._workspace.root)


def _is_meant(command: str, task: str, output: str) -> bool:
    return command in task or not any(
        slip in output for slip in ("not found", "No such file", "syntax error")
    )
