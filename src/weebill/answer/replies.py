"""Replies that are quoted from the sources, in the form that the question wants."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from weebill.answer import checker, shapes, versions
from weebill.answer.checker import Value
from weebill.answer.clauses import named_clauses
from weebill.answer.evidence import Evidence, Lead
from weebill.answer.excerpts import Excerpt
from weebill.answer.fitted import head
from weebill.answer.forms import Asked
from weebill.models.encoders import rate
from weebill.models.tuned import task_hash
from weebill.search.source import Passage
from weebill.search.words import content_terms, terms

_SUMMARY_LEADS, _SUMMARY_SENTENCES = 5, 5
_SEARCHED_PASSAGES, _LISTED_FILES = 200, 20
_MAYBE_MORE = "These are the closest. There may be more."
_FILE_NAME = re.compile(r"(?<![\w-])(?<![\w-]\.)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w{1,4}\b")


@dataclass(frozen=True)
class Reply:
    text: str
    grounds: Sequence[Excerpt]
    confidence: float
    value: str | None = None
    is_numbered: bool = False
    """It names its grounds as `[1]` and `[2]`."""


def quoted_reply(evidence: Evidence, asked: Asked, least: float) -> Reply | None:
    """The best that the evidence gives, however unsure. `least` is the confidence of an answer."""
    if evidence.leads and evidence.is_foreign:
        return foreign_reply(evidence)
    if clauses := named_clauses(evidence, asked):
        return _numbered(clauses, asked.forms["summary"] + asked.forms["passage"])
    if asked.form == "summary" and (reply := _summary(evidence, asked)):
        return reply
    if not evidence.leads:
        return None
    if asked.form == "files":
        return _files(evidence, asked)
    reply = _value(evidence, least) if asked.form == "value" else _passage(evidence, asked)
    return replace(reply, confidence=evidence.recall.confidence(reply.confidence, evidence.source))


def _passage(evidence: Evidence, asked: Asked) -> Reply:
    lead = checker.best_lead(evidence)
    key = checker.key_sentence(evidence, lead)
    if asked.form == "yes_no":
        return verdict(evidence, lead, key)
    grounds = shapes.with_opening(evidence, shapes.passage_around(evidence, key))
    confidence = head("passage").chance(checker.bearing(evidence, lead, key))
    return Reply("\n".join(each.text for each in grounds), [*grounds, *lead.parts[:-1]], confidence)


def corrected_reply(evidence: Evidence, asked: Asked) -> Reply | None:
    """A person's answer to this very question, for as long as its grounds stand in the documents."""
    correction = evidence.recall.learnt.corrections.get(task_hash(asked.text))
    if not correction or task_hash(correction.answer) in evidence.recall.rejected(asked.text):
        return None
    grounds = [each.within(evidence.source) for each in correction.grounds]
    return Reply(correction.answer, [*filter(None, grounds)], 1) if all(grounds) else None


def foreign_reply(evidence: Evidence) -> Reply:
    """The best sentence as it is written, with any list that it belongs to or announces."""
    lead = evidence.best[0]
    key = checker.key_sentence(evidence, lead)
    grounds = shapes.passage_around(evidence, key) if key.is_item or key.leads_in else [key]
    confidence = head("foreign").chance(checker.foreign_bearing(evidence, lead, key))
    return Reply("\n".join(each.text for each in grounds), grounds, confidence)


def verdict(evidence: Evidence, lead: Lead, key: Excerpt) -> Reply:
    """A yes or a no, and the sentences that it rests on."""
    features = checker.affirmation(evidence, lead, key)
    yes = head("affirmation").chance(features)
    chance, word = max((yes, "Yes"), (1 - yes, "No"))
    grounds = shapes.with_opening(evidence, shapes.passage_around(evidence, key, leads_up=False))
    text = "\n".join(each.text for each in grounds)
    confidence = head("settlement").chance(features) * chance
    return Reply(f"{word}. {text}", [*grounds, *lead.parts[:-1]], confidence, word.lower())


def _value(evidence: Evidence, least: float) -> Reply:
    best, *others = sorted(
        (checker.read_value(evidence, each) for each in evidence.leads), key=lambda each: -each.promise
    )
    reply = value_reply(evidence, best)
    for other in others if reply.confidence >= least else ():
        if checker.disagree(best, other):
            # A second version is unsure only because the first is so like it.
            is_a_version = other.sentence.subject == best.sentence.subject
            if (rival := value_reply(evidence, other)).confidence >= least or is_a_version:
                return _one_version(evidence, reply, rival) or _both(reply, rival)
    return reply


def value_reply(evidence: Evidence, value: Value) -> Reply:
    confidence = checker.value_confidence(evidence, value)
    others = [each for each in value.lead.parts if each.passage != value.sentence.passage]
    if items := shapes.list_around(evidence, value):
        return Reply("\n".join(each.text for each in items), [*items, *others], confidence)
    if rows := shapes.rows_like(evidence, value):
        more = [_MAYBE_MORE] * (len(rows) > shapes.MOST_ROWS)
        rows = rows[: shapes.MOST_ROWS]
        return Reply("\n".join([*(each.text for each in rows), *more]), rows, confidence)
    sentence, text = shapes.sentence_of(evidence, value)
    return Reply(text, [sentence, *others], confidence, bare_text(value))


def bare_text(value: Value) -> str:
    """Without the name of its column."""
    text = value.text.strip(" \n,;:")
    return text.partition(": ")[2] if value.sentence.is_row and ": " in text and "; " not in text else text


def _one_version(evidence: Evidence, *replies: Reply) -> Reply | None:
    """The other version's sentence is cited too."""
    by_sentence = {each.grounds[0]: each for each in replies}
    if not (found := versions.meant(evidence, *by_sentence)):
        return None
    reply, confidence = by_sentence.pop(found[0]), max(each.confidence for each in replies)
    return Reply(f"{reply.text}\n{found[1]}", [*reply.grounds, *by_sentence], confidence, reply.value)


def _both(*replies: Reply) -> Reply:
    """The newer file comes first."""
    newest = sorted(replies, key=lambda each: _age(each.grounds[0].passage), reverse=True)
    lines = [f"{_dated(each.grounds[0].passage)}: {each.text}" for each in newest]
    grounds = [excerpt for each in newest for excerpt in each.grounds]
    return Reply(
        "\n".join(["The sources disagree.", *lines]), grounds, max(each.confidence for each in replies)
    )


def _age(passage: Passage) -> tuple[str, str]:
    """Copying files gives them one date, and then only their names have the year or the version."""
    return (passage.modified or "")[:10], passage.source


def _dated(passage: Passage) -> str:
    facts = [passage.title * (passage.title.casefold() not in passage.source.casefold())]
    facts.append(f"file dated {passage.modified[:10]}" if passage.modified else "")
    return f"{passage.source} ({known})" if (known := ", ".join(filter(None, facts))) else passage.source


def _summary(evidence: Evidence, asked: Asked) -> Reply | None:
    """The sentences that say most on the topic. Of a file with no topic, how each of its parts opens."""
    file = _named_file(evidence, asked.text)
    if file and not content_terms(_FILE_NAME.sub("", asked.topic)):
        whole = [each for passage in file for each in Excerpt.whole(passage).sentences]
        openings = [
            each for each in whole if each.opens_paragraph and each.text != each.passage.title
        ] or whole
        return _numbered(openings[:: math.ceil(len(openings) / _SUMMARY_SENTENCES)], asked.forms["summary"])
    leads = evidence.within(file) if file else evidence.rated
    if not leads:
        return None
    sentences = [each for lead in leads[:_SUMMARY_LEADS] for each in lead.excerpt.sentences]
    rated = zip(rate(evidence.question, [each.labelled for each in sentences]), sentences, strict=True)
    best = sorted(rated, key=lambda each: -each[0])[:_SUMMARY_SENTENCES]
    chosen = [each for rating, each in best if rating > 0 or evidence.rarity.keys() <= each.terms]
    lead = next(each for each in leads if best[0][1] in each.excerpt.sentences)
    # That a sentence has all the topic's words is a fact. Only the form of the question is then in doubt.
    is_named = any(evidence.rarity.keys() <= each.terms for each in chosen)
    confidence = (
        asked.forms["summary"]
        if is_named
        else head("passage").chance(checker.bearing(evidence, lead, best[0][1]))
    )
    return _numbered([each for each in sentences if each in chosen] or [best[0][1]], confidence)


def _numbered(sentences: Sequence[Excerpt], confidence: float) -> Reply:
    lines = [f"{each.text} [{number}]" for number, each in enumerate(sentences, 1)]
    return Reply("\n".join(lines), sentences, confidence, is_numbered=True)


def _named_file(evidence: Evidence, question: str) -> list[Passage]:
    """The passages of a file whose name is in the question."""
    for name in _FILE_NAME.findall(question):
        for hit in evidence.by_words.search(f"{PurePosixPath(name).stem} {name}", _SEARCHED_PASSAGES):
            if PurePosixPath(hit.source).name.casefold() == name.casefold():
                return [each for each in evidence.source.page(hit.title) if each.source == hit.source]
    return []


def _files(evidence: Evidence, asked: Asked) -> Reply | None:
    """Those with a sentence that has all the topic's words, then those that the cross-encoder accepts."""
    found: dict[str, Excerpt] = {}
    hits = evidence.by_words.search(evidence.question, _SEARCHED_PASSAGES)
    for sentence in (each for hit in hits for each in Excerpt.whole(hit).sentences):
        if evidence.rarity.keys() <= set(terms(sentence.text)):
            found.setdefault(sentence.passage.url or sentence.passage.source, sentence)
    for lead in evidence.rated:
        if lead.rating > 0 and (name := lead.excerpt.passage.url or lead.excerpt.passage.source) not in found:
            found[name] = checker.key_sentence(evidence, lead)
    names = list(found)[:_LISTED_FILES]
    lines = [f"{name} [{number}]" for number, name in enumerate(names, 1)]
    if len(found) > len(names) or len(hits) == _SEARCHED_PASSAGES:
        lines.append(_MAYBE_MORE)
    return (
        Reply("\n".join(lines), [found[each] for each in names], asked.forms["files"], is_numbered=True)
        if found
        else None
    )
