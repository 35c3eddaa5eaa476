"""`guided` in a workspace: code finds and reads the files, and turns the model's rewrite into an exact edit.

The model plans among a few sensible moves, writes code in a fenced block, and answers. It never has to quote
code, match old text or notice that it has finished.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import count

from weebill.answer.evidence import Evidence
from weebill.answer.follow_ups import with_context
from weebill.answer.search_tools import SentenceSearch
from weebill.kernel.answering import ANSWER_LABEL
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.guards import is_looping
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.toolset import ToolSpec
from weebill.models.encoders import rate
from weebill.search.source import Source
from weebill.tools.strategy import calling_format
from weebill.workspace import WorkspaceTools
from weebill.workspace import prompts as coding
from weebill.workspace.coder import Coder
from weebill.workspace.matching import Matches, is_test
from weebill.workspace.moves import is_question, offered_moves, suspects, wants_a_report
from weebill.workspace.project import Project
from weebill.workspace.prompts import Move
from weebill.workspace.rewriting import Rewriter
from weebill.workspace.tools import BASH, EDIT, NO_OUTPUT, READ, WRITE

_MOST_PLANS = 3
_MOST_FRUITLESS_ROUNDS = 3
_MOST_RELATED_FILES = 2
_SHOWN_OUTPUT = 1500


def guided(run: Run, source: Source | None) -> None:
    assert isinstance(run.workspace, WorkspaceTools)
    query = with_context(run.task, run.history)
    search = SentenceSearch(Evidence(source, query, rate if run.spec.rerank else None)) if source else None
    tools = run.toolset(search)
    policy: Policy = ModelPolicy(calling_format(run, tools.tools))
    # A plan has no place for other tools, or for thoughts.
    if not (run.tools or source or run.spec.thoughts != "none"):
        policy = _Editor(run, query, run.workspace, policy)
    run.is_stuck = lambda steps: is_looping([step for step in steps if step.reply is not None], {READ.name})
    loop(run, policy, tools)


class _Editor:
    """The work is a generator of steps: by the time that it resumes, the loop has filled in the outcome."""

    def __init__(self, run: Run, query: str, workspace: WorkspaceTools, calling: Policy) -> None:
        self._workspace, self._calling = workspace, calling
        self._coder = Coder(run, workspace)
        self._files = Rewriter(self._coder, workspace)
        self._task = run.task
        # A follow-up such as "Now document it" is about the files of the turn before.
        self._topic = query if query == self._task else f"{query} {run.history[-1].answer or ''}"
        self._commands: list[str] = []
        self._is_last_move = False
        self._steps = self._work()

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        if self._coder.makes_own_calls:
            return self._calling.choose(run, valid)
        giving_up = Step(action=finish_with(NOT_FOUND))
        if run.steps and run.steps[-1].effect == "refused":
            return giving_up
        return next(self._steps, giving_up)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        if self._coder.makes_own_calls:
            return self._calling.conclude(run, finish)
        # Only a check can tell that work which a limit cut short is complete all the same.
        last = run.steps[-1]
        is_change = last.action is not None and last.action.tool in (EDIT.name, WRITE.name) and not last.error
        if self._workspace.check and is_change and self._is_last_move:
            return Step(kind="answer", action=finish_with(self._summary()))
        return Step(kind="answer", observation="The work is not complete, so there is no answer.")

    def _work(self) -> Iterator[Step]:
        project = self._project()
        named = Matches(project, self._topic)
        if named.outside and not (named.named or named.new):
            # The refusal tells the user why, where a guess would change some other file.
            yield Step(action=Action(tool=READ.name, arguments={"path": named.outside[0]}))
            return
        offered, is_settled = offered_moves(project, self._topic)
        plan, failure = offered, ""
        tried: list[list[Move]] = []
        for attempt in range(_MOST_PLANS):
            if not is_settled:
                plan = yield from self._plan(offered, failure, attempt)
                if not plan or plan in tried:
                    continue
            tried.append(plan)
            failure = yield from self._follow(plan)
            if edited := [move.target for move in plan if move.verb in ("edit", "create")]:
                # A test that the plan left alone is not changed to make the check pass.
                others = [move.target for move in offered if move.verb == "edit" and not is_test(move.target)]
                yield from self._mend(edited, others)
                return
            if not failure:
                failure = yield from self._finish()
                if is_question(self._task):
                    return

    def _plan(self, offered: list[Move], failure: str, attempt: int) -> Generator[Step, None, list[Move]]:
        step, is_cut = self._coder.ask(coding.planning(self._coder.brief, offered, failure), attempt > 0)
        plan = [] if is_cut else coding.read_plan(self._coder.said(step), offered)
        if plan or not self._coder.accept_call(step):
            step.kind, step.observation = "thought", "OK." if plan else "That is no plan."
            step.thought = "; ".join(f"{move.verb} {move.target}" for move in plan) or None
        yield step
        return plan

    def _follow(self, plan: list[Move]) -> Generator[Step, None, str]:
        """Returns what went wrong with a command, if anything did."""
        targets = [move.target for move in plan if move.verb in ("edit", "create")]
        related = [name for name in Matches(self._project(), self._topic).named if name not in targets]
        for name in related[:_MOST_RELATED_FILES] if targets else ():
            yield from self._files.consult(name)
        for move in plan:
            self._is_last_move = move is plan[-1]
            if move.verb == "read":
                yield from self._files.consult(move.target)
            elif move.verb != "run":
                yield from self._files.change(move.target, targets)
            elif failure := (yield from self._run(move.target, is_all=not targets)):
                return failure
        return ""

    def _run(self, command: str, is_all: bool) -> Generator[Step, None, str]:
        yield (step := Step(action=Action(tool=BASH.name, arguments={"command": command})))
        output = step.observation or ""
        # How a command fails may be just what the user wants to hear.
        is_news = wants_a_report(self._task) and _is_meant(command, self._task, output)
        if step.error and is_all and not is_news:
            return coding.quoted(f"`{command}` failed", coding.shortened(output))
        self._commands.append(f"`{command}` failed." if step.error else f"Ran `{command}`.")
        if output != NO_OUTPUT:
            self._coder.note(
                coding.quoted(f"The output of `{command}`", coding.shortened(output, _SHOWN_OUTPUT))
            )
        return ""

    def _mend(self, edited: list[str], others: list[str]) -> Iterator[Step]:
        """Finish. For as long as that fails, change a file again."""
        failure, fruitless = "", 0 if self._files.changed else 1
        for round_ in count():
            if not fruitless:
                failure = yield from self._finish()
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
            fruitless = 0 if (yield from self._files.change(name, edited, failure)) else fruitless + 1
            if fruitless >= max(_MOST_FRUITLESS_ROUNDS, len(edited)):
                return

    def _finish(self) -> Generator[Step, None, str]:
        """Only a finish that failed comes back, with the reason."""
        has_seen = bool(self._coder.brief.notes) and not self._files.changed
        if self._files.refused and not (self._workspace.seen or self._commands):
            step = Step(action=finish_with(NOT_FOUND))
        elif is_question(self._task) or (has_seen and wants_a_report(self._task)):
            step, is_cut = self._coder.ask(coding.answering(self._coder.brief))
            reply = self._coder.said(step)
            if reply.startswith(ANSWER_LABEL) or not self._coder.accept_call(step):
                answer = coding.read_answer(reply)
                step.action = finish_with(f"{answer}…" if answer and is_cut else answer)
        else:
            step = Step(action=finish_with(self._summary()))
        yield step
        output = (step.observation or "").partition("\n")[2]
        return coding.quoted("The last attempt failed the check", coding.shortened(output))

    def _summary(self) -> str:
        """Code says what was done, so the answer can't claim more."""
        return " ".join([*self._files.report(), *self._commands])

    def _project(self) -> Project:
        return Project(self._workspace.root)


def _is_meant(command: str, task: str, output: str) -> bool:
    return command in task or not any(
        slip in output for slip in ("not found", "No such file", "syntax error")
    )
