"""Checks an answer that a language model wrote, by the same checker as a quoted one."""

import math
import re
from dataclasses import replace

from weebill.answer import checker
from weebill.answer.evidence import Evidence, Lead
from weebill.answer.excerpts import Excerpt, labelled
from weebill.answer.fitted import head
from weebill.answer.forms import Asked
from weebill.answer.replies import Reply, foreign_reply, verdict
from weebill.models.encoders import infer, rate
from weebill.search.sentences import split_sentences
from weebill.search.words import content_terms

_VERDICT = re.compile(r"(yes|no)(?:[.,!:;]|$)", re.I)
_STEP_NUMBER = re.compile(r"(?:^|(?<=[.:] ))\d{1,2}[.)] ", re.M)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_MOST_SENTENCES, _QUOTES_FOR_A_SENTENCE = 12, 2


def check_written(evidence: Evidence, asked: Asked, answer: str) -> Reply:
    """A reply with no grounds says what the sources do not."""
    if not evidence.leads:
        return Reply(answer, [], 0)
    if evidence.is_foreign:
        return _check_foreign(evidence, answer)
    if said := _VERDICT.match(answer):
        checked = verdict(evidence, lead := checker.best_lead(evidence), checker.key_sentence(evidence, lead))
        is_entailed = checked.value == said[1].lower() and _has_its_numbers(evidence, answer)
        return replace(checked, text=answer) if is_entailed else Reply(answer, [], 0)
    if reply := _as_value(evidence, answer.rstrip(".")) if asked.form == "value" else None:
        return replace(reply, text=answer)
    grounds, support = _entailed(evidence, answer)
    if not grounds:
        return Reply(answer, [], 0)
    values = [checker.read_value(evidence, each) for each in evidence.leads if asked.form == "value"]
    if agreeing := [each for each in values if checker.places(answer, each.text)]:
        answers = checker.value_confidence(evidence, max(agreeing, key=lambda each: each.promise))
    else:
        lead = next(each for each in evidence.best if grounds[0] in _sentences(each.parts))
        answers = head("passage").chance(checker.bearing(evidence, lead, grounds[0]))
    return Reply(answer, grounds, answers * support)


def _check_foreign(evidence: Evidence, answer: str) -> Reply:
    """The verifier reads only English, so the answer must have the best excerpt's words or their sense."""
    quoted, excerpt = foreign_reply(evidence), evidence.best[0].excerpt
    is_held = set(content_terms(answer)) <= excerpt.terms or rate(answer, [excerpt.labelled], True)[0] > 0
    is_backed = is_held and _has_its_numbers(evidence, answer)
    return Reply(answer, quoted.grounds, quoted.confidence) if is_backed else Reply(answer, [], 0)


def _as_value(evidence: Evidence, text: str) -> Reply | None:
    """If the sources hold these very words, the span reader can judge them in their place."""
    holding = [each for each in evidence.leads if _holds(each, text)]
    if not holding:
        return None
    value = max((checker.read_value(evidence, each, text) for each in holding), key=lambda each: each.promise)
    others = [each for each in value.lead.parts if each.passage != value.sentence.passage]
    return Reply(text, [value.sentence, *others], checker.value_confidence(evidence, value))


def _holds(lead: Lead, text: str) -> bool:
    held = [*(each.text for each in lead.parts), lead.excerpt.passage.heading or ""]
    return any(checker.places(each, text) for each in held)


def _entailed(evidence: Evidence, answer: str) -> tuple[list[Excerpt], float]:
    """The sentences that the answer follows from, and how surely its weakest sentence does."""
    quotes = [each for lead in evidence.best for each in _sentences(lead.parts)]
    claims = split_sentences(_STEP_NUMBER.sub("", answer))
    grounds, support = [], 1.0
    for claim in claims[:_MOST_SENTENCES]:
        wanted, chosen = set(content_terms(claim)), list[Excerpt]()
        while len(chosen) < _QUOTES_FOR_A_SENTENCE and (
            not chosen or any(wanted & each.terms for each in quotes)
        ):
            chosen.append(
                max(
                    quotes,
                    key=lambda each: (len(wanted & each.terms), len(wanted & set(content_terms(each.text)))),
                )
            )
            wanted -= chosen[-1].terms
        if not checker.places(chosen[0].text, claim.rstrip(".")):
            odds = infer(labelled([each.widened(before=1) for each in chosen]), claim).entailment
            support = min(support, 1 / (1 + math.exp(-odds)))
        grounds += chosen
    is_backed = (
        support > 1 - support
        and len(claims) <= _MOST_SENTENCES
        and _has_its_numbers(evidence, " ".join(claims))
    )
    return list(dict.fromkeys(grounds)) if is_backed else [], support


def _sentences(parts: tuple[Excerpt, ...]) -> list[Excerpt]:
    return [each for part in parts for each in part.sentences]


def _has_its_numbers(evidence: Evidence, answer: str) -> bool:
    """The verifier overlooks a changed digit."""
    known = " ".join([evidence.question, *(labelled(each.parts) for each in evidence.leads)])
    return set(_NUMBER.findall(answer.replace(",", ""))) <= set(_NUMBER.findall(known.replace(",", "")))
