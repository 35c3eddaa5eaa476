"""Teaches the quoter the user's documents, from questions of its own making."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from weebill.answer.memory import MEMORY_FILE, RERANKER, RERATED, Learnt, Memory
from weebill.evaluation.improvement import Improvement
from weebill.io import atomic_write
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.models.encoders import Embedder
from weebill.models.quoter import QUOTER, is_quoter, taught_part
from weebill.models.tuned import TUNING_FILE, Manner, Tuning, best_model
from weebill.search.documents import Documents
from weebill.search.schema import meaning_key
from weebill.search.source import Source
from weebill.training.export import copy_quoter
from weebill.training.teaching.course import Course
from weebill.training.teaching.documents.fitting import added_weights, shift_for
from weebill.training.teaching.documents.marked import Marked, read_marked
from weebill.training.teaching.documents.questions import Question, written_questions
from weebill.training.teaching.documents.reranker import can_tune, drop_checkpoint, tuned_reranker
from weebill.training.teaching.documents.trials import FEWEST, Trial, compared, judged, searched, trials_of
from weebill.training.teaching.verdict import TAUGHT_MODEL, conclude

# The share of the time by which each stage ends.
_WRITTEN, _TUNED, _RANKED = 0.35, 0.68, 0.74
_CALIBRATING = "confidence", "Learning when to answer", 0.86
_VERIFYING = "verification", "Testing it on held-out questions", 0.98
# Each of the three later stages has a tenth of the questions, up to this many.
_MOST = 600


def fingerprint(spec: AgentSpec) -> str:
    if spec.model is not None and not is_quoter(spec.model):
        raise InputError(
            f"With documents and no tasks, improve teaches {QUOTER}. To have another model write its "
            "questions, name that one with --teacher."
        )
    with closing(Documents(spec.docs, embed=False)) as documents:
        return hashlib.sha256(str(sorted(map(meaning_key, documents.index.passages()))).encode()).hexdigest()


def teach(course: Course) -> Improvement:
    spec = course.spec
    start = best_model(str(getattr(spec.model, "name", spec.model or QUOTER)))
    course.stage("Reading the documents")
    with closing(Documents(spec.docs, spec.embed)) as documents:
        source, passages = documents.source, documents.index.passages()
        marked = read_marked(course.also, source)  # A slip in a name must show at once.
        questions = written_questions(course, passages, _WRITTEN, fewest=4 * FEWEST)
        if len(questions) < 4 * FEWEST:
            raise InputError(
                f"These documents gave only {len(questions)} good questions, and teaching needs "
                f"{4 * FEWEST}. It learns from English prose, and not from tables."
            )
        size = max(FEWEST, min(len(questions) // 10, _MOST))
        for_ranking, for_confidence, held_out = (questions[at * size :][:size] for at in range(3))
        course.stage("Remembering the questions")
        documents.prepare()
        memory = _memory_of(learnt := [*marked.questions, *questions[3 * size :]])
        if can_tune():
            memory.reranker = tuned_reranker(course, source, learnt, _TUNED)
        _fit_ranking(course, memory, source, for_ranking)
        least, both = spec.min_confidence, (_memory_in(start), memory)
        old, new = compared(course, _CALIBRATING, both, source, trials_of(for_confidence))
        memory.learnt.shift = shift_for(old, new, least)
        results = compared(course, _VERIFYING, both, source, trials := trials_of(held_out))
    before, after, objection = judged(trials, results, least)
    covered, tasks = len({each.passage for each in memory.learnt.places}), len(memory.vectors)
    notes = [f"It wrote questions for {covered:,} of the {len(passages):,} passages.", *_notes_on(marked)]
    if not memory.reranker:
        notes.append("With `pip install 'weebill[train]'` it would tune the reranker too, which helps most.")
    follows_marks = bool(marked.corrections or any(marked.rejections.values()))
    if objection and follows_marks:
        notes.append("Its own questions did not help, so it keeps only your marks.")
        memory, after, objection = both[0] or _memory_of([]), before, None
    _store(memory, marked, start, course.folder / TAUGHT_MODEL)
    record = conclude(course, start, before, after, tasks, objection, notes, follows_marks)
    drop_checkpoint(course)
    return record


def _memory_of(questions: Sequence[Question]) -> Memory:
    embed = Embedder()
    vectors = embed([each.text for each in questions]) if questions else np.zeros((0, 0), np.float32)
    return Memory(Learnt(embedder=embed.name, places=[each.place for each in questions]), vectors)


def _memory_in(model: str) -> Memory | None:
    file = taught_part(model, MEMORY_FILE)
    return Memory.read(file.parent) if file else None


def _fit_ranking(course: Course, memory: Memory, source: Source, questions: Sequence[Question]) -> None:
    def choice(question: Question) -> Any:
        evidence = searched(Trial(question, is_near_miss=False), source, memory)
        leads = evidence.rated[:RERATED]
        signs = evidence.recall.signs([each.excerpt for each in leads])
        options = [(lead.rating, *own) for lead, own in zip(leads, signs, strict=True)]
        return options, [meaning_key(each.excerpt.passage) == question.place.passage for each in leads]

    choices = course.worked("ranking", "Learning to choose passages", questions, choice, _RANKED, FEWEST)
    memory.learnt.ranking = [max(each, 0) for each in added_weights(choices) or ()]


def _store(memory: Memory, marked: Marked, start: str, folder: Path) -> None:
    copy_quoter(start, folder, without=[RERANKER])
    earlier = old.learnt if (old := _memory_in(start)) else memory.learnt
    said = {
        "corrections": earlier.corrections | marked.corrections,
        "rejections": earlier.rejections | marked.rejections,
    }
    replace(memory, learnt=memory.learnt.model_copy(update=said)).write(folder)
    if not (folder / TUNING_FILE).exists():
        tuning = Tuning(base=QUOTER, manner=Manner(strategy="guided"))
        atomic_write(folder / TUNING_FILE, tuning.model_dump_json(indent=1))


def _notes_on(marked: Marked) -> list[str]:
    count = sum(bool(rejected) or name in marked.corrections for name, rejected in marked.rejections.items())
    notes = [f"It follows your marks on {count:,} {'question' if count == 1 else 'questions'}."] * bool(count)
    return notes + [
        f"The documents don't bear out your correction to {each!r}, so it only gave up the wrong answer."
        for each in marked.unfounded
    ]
