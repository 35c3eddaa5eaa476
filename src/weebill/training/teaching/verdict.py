"""Whether what was learnt is better, on tasks that were held out, and the record that says so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from weebill.evaluation.improvement import Change, Improvement, Round, Score
from weebill.evaluation.statistics import interval, paired_difference
from weebill.io import atomic_write
from weebill.models.tuned import FORMAT, IMPROVEMENT_FILE
from weebill.training.plot import PLOT_FILE, plot
from weebill.training.teaching.course import Course

TAUGHT_MODEL = "round-1/model"
"""Where in the folder the new model lies."""

NO_GAIN = "It got no more of the held-out tasks right."

_GAINS_SHOWN, _LOSSES_SHOWN = 4, 2


@dataclass(frozen=True)
class Attempt:
    """What one model made of one held-out task."""

    task: str
    reply: str
    is_right: bool


def conclude(
    course: Course,
    start: str,
    before: Sequence[Attempt],
    after: Sequence[Attempt],
    tasks_learnt: int,
    objection: str | None = None,
    notes: Sequence[str] = (),
    follows_marks: bool = False,
) -> Improvement:
    """`objection` is a sentence on why the new model must not be used, whatever its score.

    One that `follows_marks` is better for that alone, so it need only do as well on the held-out tasks.
    """
    scores = [[float(each.is_right) for each in attempts] for attempts in (before, after)]
    gain = paired_difference(*scores)
    objection = objection or (None if gain.mean > 0 or (follows_marks and gain.mean == 0) else NO_GAIN)
    rounds = [
        Round(round=number, model=model, score=Score(**interval(own)._asdict()), n=len(own), promoted=True)
        for number, (model, own) in enumerate(zip((start, TAUGHT_MODEL), scores, strict=True))
    ]
    rounds[1].promoted, rounds[1].episodes = not objection, tasks_learnt
    changes = [
        Change(task=old.task, before=old.reply, after=new.reply, is_better=new.is_right)
        for old, new in zip(before, after, strict=True)
        if old.is_right != new.is_right
    ]
    record = Improvement(
        format=FORMAT,
        metric="right",
        best=0 if objection else 1,
        rounds=rounds,
        gain=Score(mean=gain.mean, low=gain.low, high=gain.high),
        changes=[
            *islice((each for each in changes if each.is_better), _GAINS_SHOWN),
            *islice((each for each in changes if not each.is_better), _LOSSES_SHOWN),
        ],
        notes=[*notes, *filter(None, [objection])],
    )
    atomic_write(course.folder / PLOT_FILE, plot(record))
    atomic_write(course.folder / IMPROVEMENT_FILE, record.model_dump_json(indent=1))
    course.stage("Done", 1)
    return record
