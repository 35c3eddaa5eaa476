"""Questions that are written backwards, from the sentences that answer them."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from itertools import islice
from typing import NamedTuple

from weebill.answer.excerpts import Excerpt
from weebill.answer.memory import Place
from weebill.kernel.answers import normalise
from weebill.kernel.model import Message, Model, Request
from weebill.models import load_model
from weebill.models.encoders import question_writer, rate
from weebill.models.language import is_english
from weebill.search.source import Passage
from weebill.search.windows import WINDOW_CHARACTERS, windows_of
from weebill.training.teaching.course import Course

# Each excerpt is visited once for each voice, for as long as there is time.
_VOICES = (
    "Dialog:\nUser: ???\nHelp desk: {}\n\nWhat was the user's question?",
    "{}\n\nWrite a question that this text answers.",
)
_AT_ONCE = 6
_QUESTION_LINE = re.compile(r"^[\W\d]*(\w.*\?)", re.M)
_FOR_A_TEACHER = (
    "{}\n\nWrite {} different questions that the text above answers, one on each line and nothing else. "
    "Word them as someone would who has not seen the text."
)

Write = Callable[[str, int, int], list[str]]
"""From a text, the number of a voice and a seed."""


class Question(NamedTuple):
    text: str
    place: Place


def written_questions(
    course: Course, passages: Sequence[Passage], until: float, fewest: int
) -> list[Question]:
    """In a random order. It goes past `until` of the time only to try for the `fewest` excerpts."""
    excerpts = [Excerpt(passage, each) for passage in passages for each in windows_of(passage)]
    (shuffler := random.Random(course.seed)).shuffle(excerpts)
    visits = ((voice, each) for voice in range(len(_VOICES)) for each in excerpts)
    with _writer(course.teacher) as write:

        def visit(job: tuple[int, Excerpt]) -> list[tuple[str, dict[str, int]]]:
            voice, excerpt = job
            # Questions on tables are answered by queries, and the checker reads only English.
            if any(each.is_row for each in excerpt.sentences) or not is_english(excerpt.labelled):
                return []
            place = Place.of(excerpt)
            drafts = write(excerpt.labelled[: 2 * WINDOW_CHARACTERS], voice, course.seed + place.passage)
            kept = [each for each in dict.fromkeys(drafts) if rate(each, [excerpt.labelled])[0] > 0]
            return [(each, place.model_dump()) for each in kept]

        most = course.limit and max(2 * course.limit // _AT_ONCE, fewest)  # About half are kept.
        results = course.worked("questions", "Writing questions", islice(visits, most), visit, until, fewest)
    questions = _specific([Question(text, Place(**place)) for each in results for text, place in each])
    shuffler.shuffle(questions)
    return questions[: course.limit and max(course.limit, fewest)]


def _specific(questions: Sequence[Question]) -> list[Question]:
    """Each once. One that was written for two passages does not say which of them it means."""
    distinct = {(normalise(each.text), each.place.passage): each for each in questions}
    counts = Counter(text for text, _ in distinct)
    return [each for (text, _), each in distinct.items() if counts[text] == 1]


@contextmanager
def _writer(teacher: str | Model | None) -> Iterator[Write]:
    if teacher is None:
        writer = cache(question_writer)  # A course that carries on may not need it.
        yield lambda text, voice, seed: writer().sample(_VOICES[voice].format(text), _AT_ONCE, abs(seed))
        return
    with nullcontext(teacher) if isinstance(teacher, Model) else closing(load_model(teacher)) as model:

        def write(text: str, voice: int, seed: int) -> list[str]:
            prompt = Message("user", _FOR_A_TEACHER.format(text, _AT_ONCE))
            reply = model.generate(Request((prompt,), temperature=0.7, seed=(seed + voice) % 2**31))
            return [each.strip() for each in _QUESTION_LINE.findall(reply.text)]

        yield write
