"""The stages that call the tools and the writer, each within its share of the time."""

from collections.abc import Sequence
from typing import Any

from weebill.kernel.episode import Action
from weebill.tools.guide.atlas import type_of
from weebill.tools.relevance import words_in
from weebill.tools.tallies import names_an_id
from weebill.training.teaching.course import Course
from weebill.training.teaching.tools.bench import Bench
from weebill.training.teaching.tools.charting import Hit, chart
from weebill.training.teaching.tools.linking import links
from weebill.training.teaching.tools.survey import survey
from weebill.training.teaching.tools.tasks import (
    plain_wordings,
)
from weebill.training.teaching.tools.wordings import Material, Wording, jobs, survives, written
from weebill.training.teaching.tools.writer import Writer

_DRAFTS, _HELD_DRAFT = 4, 1
_GUESSED_BY, _SURVEY_SHARE, _WRITTEN_BY = 0.1, 0.1, 0.5


def surveyed(course: Course, bench: Bench, writer: Writer, seen: Sequence[Action]) -> Material:
    texts = [
        (tool, each)
        for tool in bench.tools
        for each in tool.parameters
        if each.required and type_of(each) == "string" and not names_an_id(each.name)
    ]
    values = course.worked(
        "values", "Thinking of values", texts, lambda each: writer.values(*each), _GUESSED_BY
    )
    guesses: dict[str, dict[str, list[str]]] = {}
    for (tool, parameter), own in zip(texts, values, strict=False):
        guesses.setdefault(tool.name, {})[parameter.name] = own

    def goes_on() -> bool:
        course.stage("Calling the look-ups")
        return course.share_spent < begun + _SURVEY_SHARE

    begun = course.share_spent
    found = course.stored(
        "survey", lambda: [each.model_dump() for each in survey(bench, guesses, seen, goes_on)]
    )
    hits = [Hit.model_validate(each) for each in found]
    atlas = chart(bench.tools, hits)
    linked = course.worked(
        "links",
        "Matching parameters",
        bench.tools,
        lambda each: links(each, atlas, hits, writer),
        _WRITTEN_BY,
    )
    for tool, own in zip(bench.tools, linked, strict=False):
        atlas.takes.setdefault(tool.name, {}).update(own)
    return Material(bench.tools, atlas, hits, guesses)


def worded(course: Course, material: Material, writer: Writer) -> tuple[list[Wording], list[Wording]]:
    """Those to learn from, and those to hold out. Code's own words fill in where the writer had no time."""
    planned = [job for draft in range(_DRAFTS) for job in jobs(material, draft, course.seed)]

    def kept(job: Wording) -> list[dict[str, Any]]:
        return [each.model_dump() for each in written(job, material, writer) if survives(each, material)]

    results = course.worked("wordings", "Writing requests", planned, kept, _WRITTEN_BY)
    wordings = [Wording.model_validate(each) for own in results for each in own]
    held = [each for each in wordings if each.draft == _HELD_DRAFT]
    learnt = [each for each in wordings if each.draft != _HELD_DRAFT]
    # The writer often repeats itself, with other values.
    seen = {_outline(each) for each in learnt}
    held = [each for each in held if _outline(each) not in seen]
    plain = list(plain_wordings(planned, course.seed))
    return learnt + [each for each in plain if each.draft != _HELD_DRAFT], held or plain


def _outline(wording: Wording) -> frozenset[str]:
    return frozenset(words_in(wording.text)) - set(words_in(" ".join(wording.said.values())))
