"""The Search Agent of "ReST meets ReAct" (Aksitov et al. 2023): search, summarise, draft, check, answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from weebill.answer.follow_ups import with_context
from weebill.kernel.answers import normalise, without_markers
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with, says_not_found
from weebill.kernel.run import Run
from weebill.kernel.toolset import Outcome, ToolSpec
from weebill.models.quoter import is_quoter
from weebill.research.examples import EXAMPLES
from weebill.research.prompts import INSTRUCTIONS, Allowed, Notebook, ResearchPolicy, numbered
from weebill.research.quoted import research_by_quoting
from weebill.research.replies import NOTHING_USEFUL, SEARCH
from weebill.research.snippets import Snippet, Snippets
from weebill.research.verification import WRONG_CITATION, Verified, verify
from weebill.search.source import Source

_REPEATED = "That search has been made."


def research(run: Run, source: Source) -> None:
    if is_quoter(run.episode.model):
        research_by_quoting(run, source)
        return
    snippets = Snippets(source, with_context(run.task, run.history))
    notebook = Notebook.of(run, INSTRUCTIONS, (), searches=run.spec.max_steps)
    examples = tuple(notebook.example(task, steps) for task, steps in EXAMPLES)
    policy = ResearchPolicy(replace(notebook, examples=examples))

    selected = _gather(run, policy, snippets)
    was_unreadable = run.episode.end == "unreadable"
    with run.past_limits():
        versions = _write(run, policy, snippets, selected) if selected and run.seconds_left() > 0 else []
        verified = _last_that_holds(versions, snippets)
        answer = finish_with(" ".join(verified.sentences) or NOT_FOUND)
        run.act(Step(kind="answer", action=answer, repairs=verified.repairs), run.finish)
    run.episode.citations, run.episode.unsupported = verified.citations, verified.removed
    if verified.sentences:
        run.episode.supported = True
    else:
        was_unreadable |= any(step.kind == "draft" and step.error for step in run.steps)
        run.stop(run.spent() or ("unreadable" if was_unreadable else "not_found"))


class _Searches:
    """With `refuses_repeats`, no query is searched for twice."""

    tools: Sequence[ToolSpec] = (SEARCH,)

    def __init__(self, snippets: Snippets, refuses_repeats: bool) -> None:
        self._snippets, self._refuses_repeats = snippets, refuses_repeats
        self.queries: set[str] = set()
        self.found: list[Snippet] = []
        """By the last search."""

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        query, self.found = action.arguments["query"], []
        if self._refuses_repeats and normalise(query) in self.queries:
            return Outcome(_REPEATED, error=_REPEATED)
        self.queries.add(normalise(query))
        self.found = self._snippets.search(query)
        evidence = tuple(quoted for each in self.found for quoted in each.quotes)
        return Outcome(numbered((each.number, each.text) for each in self.found), evidence=evidence)


def _gather(run: Run, policy: ResearchPolicy, snippets: Snippets) -> list[int]:
    """Search and take notes until the model stops or a limit does. Returns the useful results' numbers."""
    searches, selected = _Searches(snippets, run.spec.early_stop), list[int]()
    run.is_stuck = lambda steps: any(step.error == _REPEATED for step in steps)
    while not run.has_ended():
        with run.past_limits():  # A search that has been made gets its note.
            step = policy.write(run, Step(), _decisions(run, snippets, selected, len(searches.queries)))
            if step.action is None or step.action.tool == "stop":
                step.observation = step.error or "No more searches."
                if run.act(step).action:
                    break
            elif not run.act(step, searches).error and searches.found:
                selected += _take_note(run, policy, snippets, searches.found)
    return selected


def _take_note(run: Run, policy: ResearchPolicy, snippets: Snippets, found: list[Snippet]) -> list[int]:
    citable = Allowed([each.number for each in found])
    note = policy.write(run, Step(kind="summary"), citable, partial(_backs, snippets, ()))
    useful = _useful(note.action, found, snippets) if note.action else []
    note.observation = note.error or f"Kept {useful or 'nothing'}."
    run.act(note)
    return useful


def _decisions(run: Run, snippets: Snippets, selected: list[int], searches: int) -> Allowed:
    """Left free, a small model stops after one hop of two, or repeats its last search."""
    if searches != 1:
        return Allowed(may_stop=searches > 0, may_search=not (searches and snippets.settle(selected)))
    sequels = snippets.sequels(selected, run.steps[-1].reply or "")
    return Allowed(may_stop=not sequels, queries=sequels)


def _useful(summary: Action, found: list[Snippet], snippets: Snippets) -> list[int]:
    """The results that the summary cites, and those that back it though it doesn't."""
    quotes = set(verify(summary.arguments["summary"], found, snippets.question).citations)
    cited = summary.arguments["selected"]
    return [each.number for each in found if each.number in cited or quotes.intersection(each.quotes)]


def _write(run: Run, policy: ResearchPolicy, snippets: Snippets, selected: list[int]) -> list[str]:
    """The draft, and each revision of it."""
    checks = {"relevance": run.spec.relevance_check, "grounding": run.spec.grounding_check}
    versions: list[str] = []
    for step in (Step(kind="draft"), *(Step(kind="check", check=name) for name in checks if checks[name])):
        if step.kind == "check" and (not versions or _is_no_answer(versions[-1]) or run.spent()):
            break
        policy.write(run, step, Allowed(selected), partial(_backs, snippets, versions))
        text = step.action.arguments.get("answer") if step.action else None
        step.observation = step.error or (
            "Passed." if text is None else "Revised." if versions else "Drafted."
        )
        run.act(step)
        if text is not None:
            versions.append(text)
            run.episode.draft = None if _is_no_answer(versions[0]) else versions[0]
    return versions


def _backs(snippets: Snippets, versions: Sequence[str], action: Action) -> bool | None:
    """A check that passes an answer stands or falls with it. None for a reply that states nothing."""
    text = action.arguments.get("summary") or action.arguments.get("answer") or versions[-1]
    if text == NOTHING_USEFUL or _is_no_answer(text):
        return None
    verified = verify(text, snippets.shown, snippets.question)
    return not verified.removed and WRONG_CITATION not in verified.repairs


def _last_that_holds(versions: list[str], snippets: Snippets) -> Verified:
    """A revision of which nothing is backed gives way to the version before it."""
    if not versions or _is_no_answer(versions[-1]):
        return Verified()
    checked = [verify(text, snippets.shown, snippets.question) for text in reversed(versions)]
    return next((each for each in checked if each.sentences), checked[0])


def _is_no_answer(text: str) -> bool:
    return says_not_found(without_markers(text))
