"""A hop that is a question for a table, such as "Which group has the most staff?"."""

from dataclasses import replace

from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt
from weebill.answer.forms import understand
from weebill.answer.hops.facts import Fact
from weebill.answer.reading import Reading
from weebill.kernel.episode import Citation, Episode
from weebill.kernel.run import Run
from weebill.search.source import Passage


def queried_facts(run: Run, evidence: Evidence) -> list[Fact] | None:
    """None if the hop is not for a table. Empty if it is, and the table has no one answer."""
    if not getattr(evidence.source, "tables", None):
        return None
    # A query ends the attempt that it is made in, so it gets one of its own.
    episode = Episode(task=evidence.question, strategy=run.episode.strategy, model=run.episode.model)
    aside = Run(episode, replace(run.spec, on_step=None, max_seconds=run.seconds_left()), run.model)
    with aside.until_ended():
        Reading(aside, evidence, understand(evidence.question)).query_tables()
    if episode.end == "running":
        return None
    run.episode.notices += episode.notices
    if not (episode.answer and episode.value and episode.citations and episode.confidence):
        return []
    rows = tuple(map(_row, episode.citations))
    return [Fact(evidence, episode.value, rows[0], episode.confidence, rows=rows, wording=episode.answer)]


def _row(cited: Citation) -> Excerpt:
    place = f"{cited.source} {cited.location}"
    return Excerpt.whole(
        Passage(place, cited.title or "", cited.quote, cited.source, cited.location, cited.heading, cited.url)
    )
