"""What people's marks and corrections teach."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weebill.answer import checker
from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt
from weebill.answer.follow_ups import standing_alone
from weebill.answer.forms import Asked
from weebill.answer.memory import Correction, Place
from weebill.answer.written import check_written
from weebill.evaluation.marks import read_marks
from weebill.evaluation.run_folder import load_run
from weebill.kernel.answers import normalise
from weebill.kernel.history import read_history
from weebill.models.tuned import task_hash
from weebill.search.source import Source
from weebill.training.teaching.documents.questions import Question


@dataclass
class Marked:
    questions: list[Question] = field(default_factory=list)
    corrections: dict[str, Correction] = field(default_factory=dict)
    rejections: dict[str, list[str]] = field(default_factory=dict)
    unfounded: list[str] = field(default_factory=list)
    """The questions whose corrections the documents don't bear out."""


def read_marked(runs: Sequence[str], source: Source) -> Marked:
    """Of two marks on one question, the later counts."""
    marked = Marked()
    for folder in (Path(each).expanduser() for each in runs):
        marks = read_marks(folder)
        for episode in load_run(folder).episodes:
            if not (mark := marks.get(episode.id)) or not (mark.answer or mark.verdict):
                continue
            asked = standing_alone(episode.task, read_history(episode.history), source)
            name = task_hash(asked.text)
            rejected = marked.rejections.setdefault(name, [])
            if episode.answer and (mark.answer or mark.verdict == "bad"):
                rejected.append(task_hash(episode.answer))
            answer = mark.answer or (episode.answer if mark.verdict == "good" else None)
            if answer and (grounds := [*map(Place.of, _grounds(asked, answer, source))]):
                marked.corrections[name] = Correction(answer=answer, grounds=grounds)
                rejected[:] = [each for each in rejected if each != task_hash(answer)]
                marked.questions.append(Question(asked.text, grounds[0]))
            elif mark.answer:
                marked.unfounded.append(episode.task)
    return marked


def _grounds(asked: Asked, answer: str, source: Source) -> Sequence[Excerpt]:
    """The answer helps to find its place, which the question alone did not."""
    evidence = Evidence(source, asked.text)
    evidence.search(asked.text)
    if evidence.leads and normalise(answer) in ("yes", "no"):  # The person overrules the verifier.
        return [checker.key_sentence(evidence, checker.best_lead(evidence))]
    for query in (f"{asked.text} {answer}", answer):
        evidence.search(query)
    return check_written(evidence, asked, answer).grounds
