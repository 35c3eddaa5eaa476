"""The Search Agent with no language model to write: the planner decides, and each sentence is a quote."""

from collections.abc import Sequence
from dataclasses import replace

from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt
from weebill.answer.follow_ups import standing_alone
from weebill.answer.forms import Asked, questions_in
from weebill.answer.hops.choosing import VERDICTS, candidates, checked
from weebill.answer.hops.strategy import followed
from weebill.answer.hops.trail import Trail
from weebill.answer.memory import recall_of
from weebill.answer.parts import as_one, replies_to
from weebill.answer.replies import Reply, quoted_reply
from weebill.answer.search_tools import ExcerptSearch, search
from weebill.kernel.answers import without_citations, without_markers
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.run import Run
from weebill.research.replies import NOTHING_USEFUL, drafting, noting, revising
from weebill.search.source import Source


def research_by_quoting(run: Run, source: Source) -> None:
    asked = standing_alone(run.task, run.history, source)
    query = getattr(source, "respelled", str)(asked.query)
    evidence = Evidence(source, query, recall_of(run.episode.model, query))
    run.act(search(evidence.question), ExcerptSearch(evidence))
    if asked.form in ("value", "yes_no") and not run.has_ended() and (name := evidence.next_name()):
        run.act(search(name), ExcerptSearch(evidence))
    trail, joined, parts = None, None, questions_in(run.task)
    if parts[1:]:
        joined = as_one(_numbered(replies_to(run, source, parts)))
    else:
        trail = followed(run, evidence, asked, lambda trail, step: _take_note(run, trail, step))
    if run.spent():
        run.stop(run.spent() or "")
        return
    with run.past_limits():
        run.act(Step(action=Action(tool="stop"), observation="No more searches."))
        whole = [joined] if joined else []
        reply = _checked(run, whole if parts[1:] else _versions(run, trail, evidence, asked))
        run.act(Step(kind="answer", action=finish_with(reply.text if reply else NOT_FOUND)), run.finish)
    episode = run.episode
    if reply:
        episode.value, episode.confidence, episode.supported = reply.value, round(reply.confidence, 3), True
        episode.citations = [each.cite() for each in reply.grounds]
    else:
        episode.closest = [each.excerpt.cite() for each in evidence.best]


def _take_note(run: Run, trail: Trail, step: Step) -> None:
    if step.evidence:
        fact, number = trail.hops[-1][0], len(trail.hops)
        is_useful = not (step.observation or "").startswith("Nothing")
        said = without_markers(fact.wording or fact.sentence.text)
        note = f"[{number}] says that {said}" if is_useful else NOTHING_USEFUL
        with run.past_limits():
            run.act(
                Step(
                    kind="summary",
                    action=noting(note),
                    observation=f"Kept {fact.text if is_useful else 'nothing'}.",
                )
            )


def _versions(run: Run, trail: Trail | None, evidence: Evidence, asked: Asked) -> list[Reply]:
    """The draft, which is where the plan led. Then the candidate that answers the question better, if any."""
    ranked = candidates(trail, evidence, asked.form == "yes_no") if trail else []
    if not (trail and ranked):
        reply = quoted_reply(evidence, asked, run.spec.min_confidence)
        return [_paragraph(reply)] if reply else []
    planned = next((each for each in ranked if each.features["is_planned"]), ranked[0])
    chosen = [planned] if planned is ranked[0] or not run.spec.relevance_check else [planned, ranked[0]]
    return [_paragraph(checked(each, trail)) for each in chosen]


def _checked(run: Run, versions: Sequence[Reply]) -> Reply | None:
    if not versions:
        return None
    draft, final = versions[0], versions[-1]
    run.episode.draft = draft.text
    run.act(Step(kind="draft", action=drafting(draft.text), observation="Drafted."))
    if run.spec.relevance_check:
        _record_check(run, "relevance", None if final is draft else final.text)
    if run.spec.grounding_check:
        is_backed = final.confidence >= run.spec.least_confidence
        _record_check(run, "grounding", None if is_backed else NOT_FOUND)
        return final if is_backed else None
    return final


def _record_check(run: Run, name: str, revision: str | None) -> None:
    run.act(
        Step(
            kind="check",
            check=name,
            action=revising(revision),
            observation="Revised." if revision else "Passed.",
        )
    )


def _paragraph(reply: Reply) -> Reply:
    """The answer in a few words, then each quote that it rests on, with its number."""
    if reply.is_numbered:
        return reply
    grounds: list[Excerpt] = list({each.cite(): each for each in reply.grounds}.values())
    numbers = [f"[{number}]" for number in range(1, len(grounds) + 1)]
    opening = reply.value or reply.text
    sentences = [_cited(opening.capitalize() if opening in VERDICTS else opening, "".join(numbers))]
    quotes = zip(grounds, numbers, strict=True)
    sentences += [_cited(each.text, number) for each, number in quotes if each.text not in opening]
    return replace(reply, text=" ".join(sentences), grounds=grounds)


def _numbered(replies: dict[str, Reply | None]) -> dict[str, Reply | None]:
    """Each part names its own grounds, by their places among those of all the parts."""
    numbered, count = dict(replies), 0
    for question, reply in replies.items():
        if reply:
            numbers = "".join(f"[{count + at}]" for at in range(1, len(reply.grounds) + 1))
            numbered[question] = replace(reply, text=_cited(reply.text, numbers))
            count += len(reply.grounds)
    return numbered


def _cited(text: str, numbers: str) -> str:
    """A source's own footnote would pass for a citation."""
    text = without_citations(text)
    return (
        f"{text[:-1]} {numbers}{text[-1]}" if text.endswith((".", "!", "?", "。")) else f"{text} {numbers}."
    )
