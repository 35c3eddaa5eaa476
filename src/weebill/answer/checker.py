"""How likely an answer is to be right. Encoders and counts give features, and fitted models weigh them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from weebill.answer.evidence import Evidence, Lead, terms_of
from weebill.answer.excerpts import Excerpt, labelled
from weebill.answer.fitted import head
from weebill.answer.relevance import Features, gap, margin, relevance, rivals
from weebill.models.encoders import find_span, infer, rate, score_replies
from weebill.search.words import content_terms, terms

_UNANSWERABLE = "unanswerable"
_FARTHEST_LOG = 15  # Beyond it, a score says no more.
_VERDICT_CHARACTERS = 900
_HOPELESS = 0.02


@dataclass(frozen=True)
class Value:
    """A few words of a lead, as the answer."""

    lead: Lead
    text: str
    sentence: Excerpt
    start: int | None
    """Where the words begin in the sentence. None if they are in its heading."""
    grounds: tuple[Excerpt, ...]
    """The sentence with the one before it, and the other hop's."""
    features: Features

    @cached_property
    def promise(self) -> float:
        """Its chance before the slow verifier has been asked."""
        return head("choice").chance(self.features)


def read_value(evidence: Evidence, lead: Lead, wanted: str | None = None) -> Value:
    """The span reader's answer from a lead, or its opinion of the `wanted` one, which the lead must hold."""
    parts = (*lead.parts[:-1], _with_antecedent(lead.excerpt))
    context, readable = labelled(parts), {}
    for number, part in enumerate(parts):
        end = len(labelled(parts[: number + 1]))
        readable[range(start := end - len(part.text), end)] = part
    # A defined term or an option's name is the heading of its definition.
    term = part.term
    heading = range(start - len(f"{term}: "), start - len(": ")) if term else None
    ranges = [*readable, *filter(None, [heading])]
    held = [place for each in ranges for place in places(context, wanted, each)] if wanted else []
    asked = set(terms(evidence.question))
    # A row's answer is in a cell that the question does not already give.
    cells = [place for place, cell in parts[-1].cells.items() if not asked.issuperset(terms(cell))]
    if cells:
        ranges[len(parts) - 1 :] = [range(start + each.start, start + each.stop) for each in cells]
    span = find_span(evidence.question, context, held or ranges)
    text = context[span.start : span.end]
    if place := next((each for each in readable if span.start in each), None):
        part = readable[place]
        offset = part.start - place.start
        sentence = part.around(span.start + offset, span.end + offset)
        begins = span.start + offset - sentence.start
    else:
        sentence, begins = key_sentence(evidence, lead), None
    grounds = tuple(_with_antecedent(sentence) if each is part else each for each in parts)
    features = relevance(evidence, lead) | {
        "grounds_rating": evidence.rating(labelled(grounds)),
        "odds": _bounded(span.odds),
        "doubt": min(_bounded(span.odds), 0),
        "likelihood": _bounded(span.likelihood),
        "weakest_match": span.weakest_match,
        "echo": float(asked.issuperset(terms(text))),
        "is_bridge": float(bool(lead.name and part is parts[0])),
    }
    return Value(lead, text, sentence, begins, grounds, features)


def verified(evidence: Evidence, value: Value) -> Features:
    """With the opinion of a second reader, which sees only the value's grounds."""
    said, refusal = score_replies(
        _reading_test(evidence.question, value.grounds), (value.text, _UNANSWERABLE)
    )
    marking = (
        f'{labelled(value.grounds)}\n\nQuestion: "{evidence.question}"\n\nResponse: "{value.text}"\n\n'
        "Does the response correctly answer the question?\n\nOPTIONS:\n- no\n- yes"
    )
    yes, no = score_replies(marking, ("yes", "no"))
    inference = infer(labelled(value.grounds), f"{_as_question(evidence.question)} {value.text}.")
    # Manuals say things twice, and a passage that gives the same answer is no rival.
    others = [each for each in rivals(evidence, value.lead) if not places(each.excerpt.text, value.text)]
    return value.features | {
        "margin": margin(value.lead, others),
        "gap": gap(evidence, value.grounds),
        "unentailed": max(-inference.entailment, 0),
        "second_opening": _bounded(said[0]),
        "second_words": _bounded(sum(said[:-1]) / max(len(said) - 1, 1)),
        "second_refusal": _log_odds(sum(refusal)),
        "second_verdict": yes[0] - no[0],
    }


def value_confidence(evidence: Evidence, value: Value) -> float:
    return head("value").chance(verified(evidence, value))


def disagree(one: Value, other: Value) -> bool:
    """Whether two files give different values that can't both be right."""
    if one.sentence.passage.source == other.sentence.passage.source or one.lead.name or other.lead.name:
        return False
    if places(one.sentence.text, other.text) or places(other.sentence.text, one.text):
        return False
    if other.features["odds"] < 0 or other.features["missing"] > one.features["missing"]:
        return False
    said = one.sentence.text
    # Versions of one document may be reworded, so there the values alone are set against each other.
    is_a_version = one.sentence.subject == other.sentence.subject
    rival = said.replace(one.text, other.text) if is_a_version else other.sentence.text
    return infer(said, rival).contradiction > 0


def best_lead(evidence: Evidence) -> Lead:
    """The one that most likely holds the answer, whatever that is."""
    return max(
        evidence.best, key=lambda each: each.rating + evidence.rating(key_sentence(evidence, each).labelled)
    )


def is_hopeless(evidence: Evidence, least: float) -> bool:
    """Whether all that was found is so far off the topic that no language model need read it."""
    chances = (head("lead").chance(relevance(evidence, each)) for each in evidence.best)
    return not evidence.is_foreign and all(each < min(least, _HOPELESS) for each in chances)


def key_sentence(evidence: Evidence, lead: Lead) -> Excerpt:
    return max(lead.excerpt.sentences, key=lambda each: evidence.rating(each.labelled))


def foreign_bearing(evidence: Evidence, lead: Lead, key: Excerpt) -> Features:
    """In another language, only the multilingual cross-encoder has an opinion."""
    whole, sentence = rate(evidence.question, [lead.excerpt.labelled, key.labelled], multilingual=True)
    return {"rating": whole, "grounds_rating": sentence}


def bearing(evidence: Evidence, lead: Lead, key: Excerpt) -> Features:
    """Whether a lead holds the answer, whatever that is."""
    grounds = (*lead.parts[:-1], key)
    return relevance(evidence, lead) | {
        "grounds_rating": evidence.rating(labelled(grounds)),
        "in_sentence": evidence.covered(terms_of(grounds)),
        "gap": gap(evidence, lead.parts),
    }


def affirmation(evidence: Evidence, lead: Lead, key: Excerpt) -> Features:
    """Whether a yes or a no follows. The verifier reads the key sentence, and then all the text around it."""
    grounds = (*lead.parts[:-1], key if key.is_row else key.widened(1, 1))
    test = _reading_test(evidence.question, grounds)
    near_yes, near_no, refusal = score_replies(test, ("yes", "no", _UNANSWERABLE))
    excerpt = lead.excerpt
    for before, after in ((1, 0), (0, 1)) * (0 if excerpt.is_row else 3):
        if len((wider := excerpt.widened(before, after)).text) <= _VERDICT_CHARACTERS:
            excerpt = wider
    # Without its first word, a yes-or-no question reads much like the statement that it asks about.
    inference = infer(
        labelled((*lead.parts[:-1], key)), evidence.question.partition(" ")[2].rstrip("?") + "."
    )
    said = set(content_terms(key.text))
    restated = len(said & evidence.rarity.keys()) / (len(said) or 1)
    return bearing(evidence, lead, key) | {
        # The entailment model can be trusted only on a sentence that is much like the question.
        "denied": max(inference.contradiction, 0) * restated**2,
        "entailed": max(inference.entailment, 0),
        "decided": max(inference),
        "affirmation": affirmation_odds(labelled((*lead.parts[:-1], excerpt)), evidence.question),
        "near_affirmation": near_yes[0] - near_no[0],
        "second_refusal": _log_odds(sum(refusal)),
    }


def affirmation_odds(premise: str, question: str) -> float:
    """The verifier's log odds of a yes against a no."""
    prompt = f"{premise}\n\nAnswer this question: {_as_question(question)}\nOPTIONS:\n- no\n- yes"
    yes, no = score_replies(prompt, ("yes", "no"))
    return yes[0] - no[0]


def _with_antecedent(excerpt: Excerpt) -> Excerpt:
    wider = excerpt.widened(before=1)
    return excerpt if excerpt.is_row or wider.is_row else wider


def _reading_test(question: str, grounds: Sequence[Excerpt]) -> str:
    way_out = f'(If the question is unanswerable, say "{_UNANSWERABLE}")'
    return f"{labelled(grounds)}\n\n{_as_question(question)} {way_out}"


def _as_question(text: str) -> str:
    return text if "?" in text else f"{text.rstrip('. ')}?"


def places(text: str, wanted: str, within: range | None = None) -> list[range]:
    """Where the text has these whole words, in any letter case. `1` is not in `1.5`."""
    pattern = re.compile(rf"(?<!\w)(?<!\d[.,]){re.escape(wanted.strip())}(?![.,]\d)(?!\w)", re.I)
    within = within or range(len(text))
    return [range(*each.span()) for each in pattern.finditer(text, within.start, within.stop)]


def _bounded(log: float) -> float:
    return max(-_FARTHEST_LOG, min(log, _FARTHEST_LOG))


def _log_odds(log_probability: float) -> float:
    return _bounded(log_probability - math.log(max(-math.expm1(log_probability), 1e-9)))
