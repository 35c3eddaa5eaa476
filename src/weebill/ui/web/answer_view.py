"""An episode's result, taken apart so that the page can show it at a glance."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from weebill.answer.search_tools import SEARCH
from weebill.kernel.answers import CITATION, cited_numbers
from weebill.kernel.episode import Action, Citation, Episode, Step
from weebill.tools.ledger import account, account_of, brief_call, clipped
from weebill.ui.web.formatting import NO_ANSWER, doubts_of, result_of, searches_of
from weebill.workspace.tools import EDIT, WRITE

_AT_A_LINES_END = re.compile(r" \[[1-9]\d{0,3}\]$", re.MULTILINE)
"""Where a quoted summary or list of files has its numbers."""
_COMPUTE, _LONGEST_FINDING = "compute", 140
_RATING, _UNCERTAIN = re.compile(r" \(\d{1,3}% sure\)$"), "Nothing certain."
"""How a hop's observation says how sure it is. Beside the answer's own sureness, that would confuse."""
_SKIPPED = ("Skipped ", "More was skipped")
"""How the index's account of what it left out begins its lines."""
# By the least confidence. An answer below 0.5 is given only if the user has lowered the threshold.
_SURENESS = (
    (0.9, "good", "Very likely right"),
    (0.7, "good", "Probably right"),
    (0.5, "partial", "Not sure, so check the source"),
    (0.0, "bad", "Only a guess"),
)


def answer_view(episode: Episode) -> dict[str, Any]:
    is_cut_short = episode.end in ("stopped", "paused")
    chain = _chain(episode) or _bridge(episode)
    linked = [citation for link in chain for citation in link["citations"]]
    sources = _sources(episode.closest or episode.citations, episode.steps)
    return {
        "pieces": list(_pieces(episode)),
        "sureness": _sureness(episode.confidence),
        "caveats": [] if is_cut_short else doubts_of(episode),
        "advice": searches_of(episode) if episode.closest else None,
        "notices": [
            *_look_ups(episode),
            *(each for each in episode.notices if not each.startswith(_SKIPPED)),
        ],
        "skipped": [each for each in episode.notices if each.startswith(_SKIPPED)],
        "ran": [_effect(step, bool(episode.briefing)) for step in episode.steps if step.effect],
        "chain": chain,
        "sources": [each for each in sources if not set(each["citations"]).issubset(linked)],
    }


def _result(episode: Episode) -> str:
    """Without the ledger's lines, which the page lists by themselves."""
    result = result_of(episode)
    if episode.answer is None:
        return "Stopped." if episode.end == "stopped" else result.partition("\n")[0] or NO_ANSWER
    if not _is_the_ledgers(episode):
        return result
    is_refused = all(each.outcome == "refused" for each in episode.effects)
    return "Nothing was carried out." if is_refused else "This is what happened."


def _is_the_ledgers(episode: Episode) -> bool:
    return not set(account(episode.steps)).isdisjoint((episode.answer or "").split("\n"))


def _look_ups(episode: Episode) -> list[str]:
    """What the ledger's account says besides the side effects."""
    lines = (episode.answer or "").split("\n") if _is_the_ledgers(episode) else []
    return [line for line in lines if line not in account(episode.steps)]


def _pieces(episode: Episode) -> Iterator[str | int]:
    """The result as text and citations' numbers. Only a drafted answer has any: `argv[1]` is no citation."""
    text, done = _result(episode), 0
    markers = _AT_A_LINES_END if episode.draft == text and _AT_A_LINES_END.search(text) else CITATION
    for found in markers.finditer(text) if episode.draft else ():
        numbers = cited_numbers(found[0])
        if all(0 < number <= len(episode.citations) for number in numbers):
            yield text[done : found.start()]
            yield from numbers
            done = found.end()
    yield text[done:]


def _sureness(confidence: float | None) -> dict[str, Any] | None:
    if confidence is None:
        return None
    tone, words = next((tone, words) for least, tone, words in _SURENESS if confidence >= least)
    return {"tone": tone, "words": words, "percent": min(round(100 * confidence), 99)}


def _effect(step: Step, is_in_a_workspace: bool) -> dict[str, Any]:
    """A change to a file is told by its path. Its text and its diff can't be read on one line."""
    action = step.action
    assert action is not None
    if is_change := is_in_a_workspace and action.tool in (EDIT.name, WRITE.name):
        action = Action(tool=action.tool, arguments={"path": action.arguments.get("path")})
    said = account_of(step.model_copy(update={"action": action}), result=not is_change)
    return {"outcome": step.effect, "call": brief_call(action), "said": said}


def _chain(episode: Episode) -> list[dict[str, Any]]:
    """The searches and comparisons that were each made for a reason, if the answer took several."""
    links = [
        _link(step, step.action)
        for step in episode.steps
        if step.action and step.action.tool in (SEARCH.name, _COMPUTE) and step.thought
    ]
    return links if len(links) > 1 else []


def _bridge(episode: Episode) -> list[dict[str, Any]]:
    """Two hops without a plan: one quote gave a name, and the search for that name gave the answer."""
    if len(episode.citations) != 2 or not episode.value:
        return []
    last, first = episode.citations
    for step in episode.steps[1:]:
        name = step.action and step.action.tool == SEARCH.name and str(step.action.arguments.get("query"))
        if name and name in first.quote and last in step.evidence and episode.value in last.quote:
            return [
                {"question": "The question led to", "found": name, "citations": [first]},
                {"question": f"Looking up {name} gave", "found": episode.value, "citations": [last]},
            ]
    return []


def _link(step: Step, action: Action) -> dict[str, Any]:
    sides = action.arguments.get("of")
    question = " against ".join(map(str, sides)) if isinstance(sides, list) else action.arguments.get("query")
    found = _RATING.sub("", (step.observation or "").partition("\n")[0])
    if found.startswith(_UNCERTAIN):  # Its guess and its quote would only mislead.
        return {"question": question, "found": _UNCERTAIN, "citations": []}
    return {"question": question, "found": clipped(found, _LONGEST_FINDING), "citations": step.evidence[:1]}


def _sources(citations: Sequence[Citation], steps: Sequence[Step]) -> list[dict[str, Any]]:
    """Quotes from one place stand together, and so do the rows that one query took from a table."""
    queries = {
        citation: step.action.arguments.get("query")
        for step in steps
        if step.action and "table" in step.action.arguments
        for citation in step.evidence
    }
    groups: dict[object, dict[str, Any]] = {}
    for number, each in enumerate(citations, 1):
        query = queries.get(each)
        place = each.source, each.url, each.title, each.heading, query or each.location
        group = groups.setdefault(place, {"query": query, "numbers": [], "citations": []})
        group["numbers"].append(number)
        group["citations"].append(each)
    return list(groups.values())
