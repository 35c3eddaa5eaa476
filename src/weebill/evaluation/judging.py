"""Add a judge's verdicts to stored episodes.

It is a pass of its own, so that the run's `seconds` leave it out and a broken judge costs no episode.
"""

import logging
from collections.abc import Sequence
from itertools import takewhile
from statistics import fmean

from weebill.evaluation.judge import Judge
from weebill.evaluation.metrics import bare_answer
from weebill.evaluation.run_writer import RunWriter
from weebill.evaluation.runner import MOST_OUTAGES_IN_A_ROW, OnProgress, ProgressLines, Threads
from weebill.evaluation.tasks import Item
from weebill.kernel.answers import without_markers
from weebill.kernel.episode import Episode
from weebill.kernel.errors import WeebillError

log = logging.getLogger("weebill")


def add_verdicts(
    items: Sequence[Item], judge: Judge, writer: RunWriter, jobs: int, on_progress: OnProgress | None
) -> None:
    """Judge the episodes of these items that have no verdict yet."""
    waiting = [item for item in items if item.id in writer.tally.without_verdict]
    progress = ProgressLines(len(waiting), on_progress=on_progress)
    outages = 0

    def judged(pair: tuple[Item, Episode]) -> Episode:
        item, episode = pair
        try:
            verdicts = judge.verdicts(item, episode)
            if "draft_contains" in episode.scores:
                draft = episode.draft and without_markers(episode.draft)
                on_draft = verdicts if draft == bare_answer(episode) else judge.verdicts_on(item, draft)
                episode.scores["draft_judged"] = fmean(on_draft)
            episode.verdicts = verdicts
        except WeebillError as error:
            log.warning("Item %s was not judged: %s", item.id, error)
        return episode

    def keep(episode: Episode) -> None:
        nonlocal outages
        outages = 0 if episode.verdicts else outages + 1
        if episode.verdicts:
            episode.scores["judged"] = fmean(episode.verdicts)
            writer.amend(episode)
        progress.advance("judging")

    pairs = zip(waiting, writer.episodes.with_ids([item.id for item in waiting]), strict=True)
    Threads(judged, jobs).play(takewhile(lambda pair: outages < MOST_OUTAGES_IN_A_ROW, pairs), keep)
