"""The Search Agent of "ReST meets ReAct" (Aksitov et al. 2023): search, summarise, draft, check, answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from weebill.kernel import tracing
from weebill.kernel.answers import normalise, without_markers
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with, says_not_found
from weebill.kernel.guards import is_unreadable
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import note_failure, take_step
from weebill.kernel.run import Run
from weebill.kernel.settings import Settings
from weebill.research.examples import EXAMPLES
from weebill.research.prompts import INSTRUCTIONS, Allowed, Notebook, ResearchPolicy, numbered
from weebill.research.replies import NOTHING_USEFUL
from weebill.research.snippets import Snippet, Snippets
from weebill.research.verification import WRONG_CITATION, Verified, verify


def solve(job: Job) -> None:
    assert job.source is not None
    run, snippets = job.run, Snippets(job.source, job.query)
    notebook = replace(job.transcript(Notebook, INSTRUCTIONS), searches=run.settings.max_steps)
    examples = tuple(notebook.example(task, steps) for task, steps in EXAMPLES)
    policy = ResearchPolicy(job.model, replace(notebook, examples=examples), ())

    selected, stopped = _gather(run, policy, snippets)
    versions = _write(run, policy, snippets, selected) if selected and run.seconds_left() > 0 else []
    verified = _last_that_holds(versions, snippets)
    answer = " ".join(verified.sentences) or NOT_FOUND
    take_step(run, Step(kind="answer", action=finish_with(answer), repairs=verified.repairs), job.finish)
    episode = run.episode
    episode.citations, episode.unsupported = verified.citations, verified.removed
    if verified.sentences:
        episode.supported, episode.end = True, stopped or "finished"
    elif stopped == "unreadable" or any(step.kind == "draft" and step.error for step in run.steps):
        episode.end = run.spent() or "unreadable"
    else:
        episode.end = run.spent() or "not_found"


def _gather(run: Run, policy: ResearchPolicy, snippets: Snippets) -> tuple[list[int], str | None]:
    """The numbers of the useful results, and why the searching ended if the model didn't choose that."""
    selected: list[int] = []
    queries: set[str] = set()
    for _ in range(run.settings.max_steps):
        if limit := run.spent() or ("unreadable" if is_unreadable(run.steps) else None):
            return selected, limit
        step = policy.write(run, Step(), _decisions(run, snippets, selected, len(queries)))
        if step.action is None or step.action.tool == "stop":
            step.observation = step.error or "No more searches."
            run.record(step)
            if step.action:
                return selected, None
            continue
        query = step.action.arguments["query"]
        if run.settings.early_stop and normalise(query) in queries:
            step.observation = step.error = "That search has been made."
            run.record(step)
            return selected, "early_stop"
        queries.add(normalise(query))
        if found := _search(run, step, snippets, query):
            citable = Allowed([each.number for each in found])
            note = policy.write(run, Step(kind="summary"), citable, partial(_backs, snippets, ()))
            useful = _useful(note.action, found, snippets) if note.action else []
            note.observation = note.error or f"Kept {useful or 'nothing'}."
            run.record(note)
            selected += useful
    return selected, "step_limit"


def _decisions(run: Run, snippets: Snippets, selected: list[int], searches: int) -> Allowed:
    """Left free, a small model stops after one hop of two, or repeats its last search."""
    if searches != 1:
        return Allowed(may_stop=searches > 0, may_search=not (searches and snippets.settle(selected)))
    sequels = snippets.sequels(selected, run.steps[-1].reply or "")
    return Allowed(may_stop=not sequels, queries=sequels)


def _search(run: Run, step: Step, snippets: Snippets, query: str) -> list[Snippet]:
    try:
        with tracing.tool_span(step):
            found = snippets.search(query)
            step.observation = numbered((each.number, each.text) for each in found)
            step.evidence = [quoted for each in found for quoted in each.quotes]
    except BaseException as error:
        note_failure(step, error)
        raise
    finally:
        run.record(step)
    return found


def _useful(summary: Action, found: list[Snippet], snippets: Snippets) -> list[int]:
    """The results that the summary cites, and those that back it though it doesn't."""
    quotes = set(verify(summary.arguments["summary"], found, snippets.question).citations)
    cited = summary.arguments["selected"]
    return [each.number for each in found if each.number in cited or quotes.intersection(each.quotes)]


def _write(run: Run, policy: ResearchPolicy, snippets: Snippets, selected: list[int]) -> list[str]:
    """The draft, and each revision of it."""
    checks = {"relevance": run.settings.relevance_check, "grounding": run.settings.grounding_check}
    versions: list[str] = []
    for step in (Step(kind="draft"), *(Step(kind="check", check=name) for name in checks if checks[name])):
        if step.kind == "check" and (not versions or _is_no_answer(versions[-1]) or run.spent()):
            break
        policy.write(run, step, Allowed(selected), partial(_backs, snippets, versions))
        text = step.action.arguments.get("answer") if step.action else None
        step.observation = step.error or (
            "Passed." if text is None else "Revised." if versions else "Drafted."
        )
        run.record(step)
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


RESEARCH = Strategy(
    "research",
    Settings(
        constrain=True, early_stop=True, max_steps=10, reply_tokens=256, max_tokens=16384, max_seconds=1800
    ),
    solve,
    needs_source=True,
    cites_itself=True,
)
