"""A follow-up such as "Who runs it?" is rewritten to stand alone. Any other question is left as it is."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, islice

from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import first_cell
from weebill.answer.forms import Asked, subjects_of, understand
from weebill.answer.search_tools import SEARCH
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.history import Turn
from weebill.models.encoders import Embedder, score_replies
from weebill.search.hybrid import HybridSource
from weebill.search.names import names_in, without_possessive
from weebill.search.sentences import split_sentences
from weebill.search.source import Source
from weebill.search.words import STOP_WORDS, content_terms

_MOST_TURNS, _MOST_REWRITES, _RATED = 3, 5, 4
_SHORT_ANSWER_WORDS, _SHOWN = 6, 200
_IN_BRACKETS = re.compile(r"\s\(.*\)$")
_WORD = re.compile(r"\w+(?:[-'’./]\w+)*")


def with_context(task: str, history: Sequence[Turn]) -> str:
    """The task as a search: with all that it may point back to, if it does."""
    turns = _telling(history)
    if not turns or understand(task).leaning == "alone":
        return task
    opening = _opening(turns).question
    return " ".join(
        dict.fromkeys([task, *_new_names(turns[-1])[:2], *(names_in(opening) or [_gist(opening)])])
    )


def standing_alone(question: str, history: Sequence[Turn], source: Source) -> Asked:
    """Each thing that the follow-up may mean is tried against the conversation and against the sources."""
    asked, turns = understand(question), _telling(history)
    is_alone = asked.leaning == "alone" or not turns or asked.form == "small_talk"
    rewrites = [question, *_without_preamble(question)] if is_alone else _rewrites(asked, turns, source)
    most = 1 if getattr(source, "is_remote", False) else _MOST_REWRITES  # Each would cost a request.
    tried = list(islice(dict.fromkeys(rewrites), most)) or [question]
    swapped = set(content_terms(asked.topic)) if asked.leaning == "swaps" else set()

    text = tried[0]
    if tried[1:]:
        likelihoods = [0.0] * len(tried) if is_alone else _likelihoods(tried, question, turns[-1])
        merits = [_merit(source, *each, swapped) for each in zip(tried, likelihoods, strict=True)]
        text = tried[merits.index(max(merits))]
    if is_alone:
        return replace(understand(text), leaning="alone")
    # "And the other one?" wants what the question before it wanted.
    forms = understand(text).forms if asked.leaning == "swaps" else asked.forms
    return replace(asked, text=text, forms=forms, topic=understand(text).topic)


def _likelihoods(rewrites: Sequence[str], question: str, last: Turn) -> list[float]:
    """The verifier's log probability of each, as what the user meant."""
    prompt = (
        f"Q: {last.question[-_SHOWN:]}\nA: {(last.answer or '')[:_SHOWN]}\nQ: {question}\n\n"
        "Rewrite the last question, replacing pronouns with what they refer to."
    )
    return [sum(each) for each in score_replies(prompt, rewrites)]


def _merit(source: Source, rewrite: str, likelihood: float, swapped: set[str]) -> tuple[bool, float]:
    """Whether one excerpt has all of its words, and then how likely it is both to be meant and answered."""
    evidence = Evidence(source, rewrite)
    # An excerpt without the new topic answers the old question.
    leads = [each for each in evidence.rate(rewrite, _RATED) if not swapped or swapped & each.excerpt.terms]
    is_whole = any(evidence.rarity.keys() <= each.excerpt.terms for each in leads)
    return is_whole, likelihood + max((each.rating for each in leads), default=-math.inf)


def _without_preamble(message: str) -> list[str]:
    """Its one question, if that needs none of the sentences around it."""
    asking = [each for each in split_sentences(message) if each.endswith("?")]
    return asking if len(asking) == 1 and understand(asking[0]).leaning == "alone" else []


def _telling(history: Sequence[Turn]) -> list[Turn]:
    recent = history[-2 * _MOST_TURNS :]
    return [_as_rewritten(each) for each in recent if understand(each.question).form != "small_talk"]


def _as_rewritten(turn: Turn) -> Turn:
    """An earlier follow-up that was answered has its whole question as its first search."""
    action = turn.steps[0].action if turn.steps and turn.answer else None
    if not action or action.tool != SEARCH.name or understand(turn.question).leaning == "alone":
        return turn
    return replace(turn, question=str(action.arguments.get("query") or turn.question))


def _rewrites(asked: Asked, turns: Sequence[Turn], source: Source) -> Iterator[str]:
    last, opening = turns[-1], _opening(turns)
    if asked.leaning == "swaps" and asked.topic:
        # The last question that was whole, even if it leaned on another.
        whole = next((each for each in reversed(turns) if understand(each.question).leaning != "swaps"), last)
        new = " ".join(dropwhile(lambda word: word.lower() in STOP_WORDS, asked.topic.split()))
        new = new or asked.topic
        for old in _most_like(new, _subjects(whole.question), source):
            yield whole.question.replace(old, new, 1)
        yield f"{whole.question.rstrip('?')} {asked.topic}?"
        yield f"{new} of {_gist(opening.question)}?"
    elif len(_WORD.findall(asked.text)) == 1:  # "Why?" takes the place of the last question's first word.
        yield f"{asked.text.rstrip('?')} {last.question.partition(' ')[2]}"
    else:
        subjects = [*_subjects(opening.question)[:2], *_new_names(last)[:2]]
        for subject in subjects if asked.pointer else [*subjects, _gist(opening.question)]:
            if asked.pointer:
                yield asked.text[: asked.pointer.start] + subject + asked.text[asked.pointer.stop :]
            else:
                yield f"{subject}: {asked.text}"


def _most_like(new: str, subjects: list[str], source: Source) -> list[str]:
    """A swap puts like for like. Replacing anything else would leave the old question, which rates well."""
    if subjects[1:] and isinstance(source, HybridSource):
        with suppress(InputError, OutageError):  # The search has already said that the embedder is missing.
            vectors = Embedder()([new, *subjects])
            return [subjects[int((vectors[1:] @ vectors[0]).argmax())]]
    return subjects


def _opening(turns: Sequence[Turn]) -> Turn:
    """The latest turn that names its own subject."""
    recent = turns[::-1][:_MOST_TURNS]
    return next((each for each in recent if understand(each.question).leaning != "refers"), recent[-1])


def _subjects(question: str) -> list[str]:
    """Its names, and what a fitted model takes it to be about. No name is cut short or given twice."""
    names = names_in(question)
    phrases = [without_possessive(each) for each in subjects_of(question)]
    phrases = [next((name for name in names if each in name), each) for each in phrases]
    others = [name for name in names if not any(name in each for each in phrases)]
    return list(dict.fromkeys(filter(_gist, [*phrases, *others])))


def _gist(question: str) -> str:
    return " ".join(word for word in _WORD.findall(question) if word.lower() not in STOP_WORDS)


def _new_names(turn: Turn) -> list[str]:
    # A table's answer ends with the query in brackets, whose capitals are only the names of columns.
    answer, known = _IN_BRACKETS.sub("", turn.answer or ""), set(content_terms(turn.question))
    answer = first_cell(answer) or answer
    # A short answer may be a bare value, or a sentence such as "It is led by Ona Kask."
    is_bare = 0 < len(answer.split()) <= _SHORT_ANSWER_WORDS and answer[0].isalpha()
    names = [each for sentence in split_sentences(answer) for each in names_in(sentence)]
    names = names or ([answer.rstrip(".")] if is_bare else [])
    new = [each for each in dict.fromkeys(names) if _gist(each) and not known.issuperset(content_terms(each))]
    return [f"the {each}" if f"the {each}".lower() in answer.lower() else each for each in new]
