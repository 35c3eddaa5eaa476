"""Tunes a copy of the reranker to tell each question's excerpt from the others that the search finds."""

import random
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from weebill.answer.evidence import Evidence
from weebill.io import atomic_write, make_private
from weebill.models.cores import usable_cores
from weebill.models.encoders import DEFAULT_RERANKER
from weebill.models.encoders.loading import convert_to
from weebill.models.fetch import fetch_encoder
from weebill.search.schema import meaning_key
from weebill.search.source import Source
from weebill.training.teaching.course import Course
from weebill.training.teaching.documents.questions import Question

_FOLDER, _WEIGHTS = "reranker", "model.safetensors"
_EPOCHS, _LEARNING_RATE, _BATCH, _BETWEEN_CHECKPOINTS = 2, 3e-5, 8, 128
_CLOSEST, _RIVALS, _LONGEST_TOKENS = 8, 2, 128


def can_tune() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def tuned_reranker(course: Course, source: Source, questions: Sequence[Question], until: float) -> Path:
    """Its folder. It stays in the course's, since it holds traces of the documents."""
    folder, student = course.folder / _FOLDER, None
    make_private(folder)
    for file in [] if (folder / _WEIGHTS).exists() else fetch_encoder(DEFAULT_RERANKER).iterdir():
        if file.name != _WEIGHTS:
            shutil.copyfile(file, folder / file.name)

    passes = [*questions] * _EPOCHS

    def learn(start: int) -> int:
        nonlocal student
        student = student or _Student(folder)
        return student.learn(
            course, source, passes[start : start + _BETWEEN_CHECKPOINTS], course.seed + start
        )

    starts = range(0, len(passes), _BETWEEN_CHECKPOINTS)
    course.worked("tuning", "Tuning the reranker", starts, learn, until, at_least=1)
    make_private(converted := folder / "converted")
    convert_to(folder, converted)
    return converted


def drop_checkpoint(course: Course) -> None:
    (course.folder / _FOLDER / _WEIGHTS).unlink(missing_ok=True)


class _Student:
    def __init__(self, folder: Path) -> None:
        import torch
        import transformers

        torch.set_num_threads(usable_cores() or torch.get_num_threads())
        transformers.utils.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._file = folder / _WEIGHTS
        start = folder if self._file.exists() else fetch_encoder(DEFAULT_RERANKER)
        self._network: Any = transformers.AutoModelForSequenceClassification.from_pretrained(start)
        self._tokenizer: Any = transformers.PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
            tokenizer_file=str(folder / "tokenizer.json"), pad_token="[PAD]", split_special_tokens=True
        )
        # The lower half stays as it is, which saves a third of the time.
        layers = self._network.bert.encoder.layer
        for part in (self._network.bert.embeddings, *layers[: len(layers) // 2]):
            part.requires_grad_(False)
        learning = [each for each in self._network.parameters() if each.requires_grad]
        self._optimiser = torch.optim.AdamW(learning, _LEARNING_RATE)

    def learn(self, course: Course, source: Source, questions: Sequence[Question], seed: int) -> int:
        from safetensors.torch import save

        draw = random.Random(seed)
        for number, question in enumerate(questions, 1):
            if texts := _texts(question, source, draw):
                inputs = self._tokenizer(
                    [question.text] * len(texts),
                    texts,
                    padding=True,
                    truncation=True,
                    max_length=_LONGEST_TOKENS,
                    return_token_type_ids=True,
                    return_tensors="pt",
                )
                (-self._network(**inputs).logits[:, 0].log_softmax(0)[0]).backward()
            if number % _BATCH == 0 or number == len(questions):
                self._optimiser.step()
                self._optimiser.zero_grad()
                course.stage("Tuning the reranker")
        atomic_write(self._file, save(self._network.state_dict()))
        return len(questions)


def _texts(question: Question, source: Source, draw: random.Random) -> list[str]:
    """The right one, and then its rivals."""
    found = Evidence(source, question.text).candidates(question.text)
    others = (each.labelled for each in found if meaning_key(each.passage) != question.place.passage)
    rivals, right = [*dict.fromkeys(islice(others, _CLOSEST))], question.place.within(source)
    return [right.labelled, *draw.sample(rivals, min(_RIVALS, len(rivals)))] if right and rivals else []
