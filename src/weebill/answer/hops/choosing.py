"""The hops' answer has rivals, such as what one search found. Fitted models choose, and say how surely."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from weebill.answer import checker
from weebill.answer.checker import Value
from weebill.answer.evidence import Evidence, Lead
from weebill.answer.excerpts import Excerpt, labelled
from weebill.answer.fitted import head, log_odds
from weebill.answer.hops.computing import CHOICES
from weebill.answer.hops.facts import bare, is_wrong_kind
from weebill.answer.hops.policy import chance_of_several
from weebill.answer.hops.trail import Trail
from weebill.answer.relevance import Features
from weebill.answer.replies import Reply, value_reply
from weebill.kernel.answers import contains, normalise
from weebill.models.encoders import score_replies
from weebill.search.names import names_in, without_qualifier
from weebill.search.words import content_terms, terms

VERDICTS = ("yes", "no")
_SIGNS = ("hop", "rival_hop", "bridge", "computed", "side", "direct", "joint")
_READ_AT_ONCE, _FARTHEST_LOG = 5, 15


@dataclass
class Candidate:
    text: str
    reading: tuple[Evidence, Value] | None = None
    """Where it was first read. None for a yes, a no, and what was computed or queried."""
    backing: dict[str, float] = field(default_factory=dict)
    """For each of `_SIGNS` that points to it, how surely."""
    features: Features = field(default_factory=dict)
    chance: float = 0.0

    @property
    def is_from_hops(self) -> bool:
        return next(iter(self.backing), None) != "direct"


def candidates(trail: Trail, evidence: Evidence, is_yes_no: bool) -> list[Candidate]:
    """The likeliest first. `evidence` is that of the search for the whole question."""
    if not (found := _gathered(trail, evidence, is_yes_no)):
        return []
    read = [each.sentence for each in trail.facts]
    read += [part for lead in evidence.best[:1] for part in lead.parts]
    read += [each.reading[1].sentence for each in found if each.reading]
    shown = [labelled(_distinct(read)[:_READ_AT_ONCE]), *(each.wording for each in trail.facts if each.rows)]
    prompt = "\n".join([*shown, "", f"Answer this question: {evidence.question}"])
    scores = score_replies(prompt, [each.text for each in found])
    wholes, asked = [max(sum(each), -_FARTHEST_LOG) for each in scores], set(terms(evidence.question))
    dropped = 1 - evidence.covered(set(terms(" ".join(each.argument for each in trail.lines))))
    is_chain = trail.is_whole and not trail.sides
    bridges = trail.facts[:-1] if is_chain else []
    for each, score, whole in zip(found, scores, wholes, strict=True):
        said = set(content_terms(each.text))
        each.features = {name: each.backing.get(name, 0.0) for name in _SIGNS} | {
            "is_planned": float(bool(each.backing.keys() & {"hop", "computed"})),
            "chain": _weakest(trail) * ("hop" in each.backing),
            "passed": _weakest(trail) * (trail.is_whole and "bridge" in each.backing),
            "dropped": dropped * ("hop" in each.backing),
            "second": whole,
            "second_behind": whole - max(wholes),
            "second_opening": max(score[0], -_FARTHEST_LOG),
            "is_verdict": float(each.text in VERDICTS),
            "echo": len(said & asked) / (len(said) or 1) * (not trail.sides),
            "wrong_kind": float(is_chain and is_wrong_kind(each.text, trail.sought)),
            # An answer from the page of the first hop's subject has often stopped one hop short.
            "page": _page_of(each, bridges[-1].text) if bridges else 0.0,
            "first_page": _page_of(each, bridges[0].evidence.question) if bridges else 0.0,
            "overruled": _weakest(trail) * (is_chain and "hop" not in each.backing),
            "overlap": sum(
                max(other.backing.values(), default=0)
                for other in found
                if other is not each and (contains(other.text, each.text) or contains(each.text, other.text))
            ),
            "length": math.log(len(each.text.split())),
        }
        each.chance = head("hop_choice").chance(each.features)
    return sorted(found, key=lambda each: -each.chance)


def reply_of(chosen: Candidate, trail: Trail) -> Reply:
    """It cites the answer's own sentence, then each hop's. Its confidence is the checker's, if it has one."""
    facts = trail.facts if chosen.is_from_hops else []
    hops = [part for each in facts for part in each.grounds]
    if chosen.reading:
        reply = value_reply(*chosen.reading)
        return replace(reply, grounds=_distinct([*reply.grounds, *hops]))
    text = f"{chosen.text.capitalize()}." if chosen.text in VERDICTS else chosen.text
    sides = sorted(trail.sides, key=lambda each: each.name != chosen.text)
    if queried := next((each for each in facts if each.rows and each.text == chosen.text), None):
        return Reply(queried.wording, _distinct(hops), queried.chance, chosen.text)
    if not sides:
        text = " ".join([text, *(each.text for each in hops[-1:])])
    elif sides[0].name != chosen.text:
        text += f" ({'; '.join(f'{each.name}: {each.text}' for each in sides)})"
    elif trail.result and not sides[0].odds:
        # The loser goes unnamed, so that no reader takes it for the answer.
        text += f" ({sides[0].text}, against {sides[1].text})"
    return Reply(text, _distinct(hops), 0.5, chosen.text)


def assurance(chosen: Candidate, reply: Reply, trail: Trail) -> Features:
    """What the confidence rests on. Only the plan's own answer gains from its hops, as far as the weakest."""
    return {
        "choice": log_odds(chosen.chance),
        "weakest": _weakest(trail) * chosen.features["is_planned"],
        "checked": log_odds(reply.confidence),
        "second": chosen.features["second"],
        "unsaid": _unsaid(trail, reply),
        "length": chosen.features["length"],
        "compares": float(bool(trail.sides)),
        "is_whole": float(trail.is_whole),
    }


def checked(chosen: Candidate, trail: Trail) -> Reply:
    reply = reply_of(chosen, trail)
    confidence = head("hop_answer").chance(assurance(chosen, reply, trail))
    if _is_unlinked(chosen, trail):  # The citations don't join up, so nothing makes up for a weak hop.
        confidence = min(confidence, _weakest(trail), *chosen.backing.values())
    # As far as the question may be simple, the single hop's checker decides. A chain shows that it is not.
    if "direct" in chosen.backing and not ("hop" in chosen.backing and trail.hops[1:]):
        several, single = chance_of_several(trail.question), min(chosen.backing["direct"], reply.confidence)
        confidence = several * confidence + (1 - several) * single
    return replace(reply, confidence=confidence)


def _gathered(trail: Trail, evidence: Evidence, is_yes_no: bool) -> list[Candidate]:
    found: dict[str, Candidate] = defaultdict(lambda: Candidate(""))

    def add(sign: str, text: str, chance: float, where: Evidence, value: Value | None = None) -> None:
        if normalise(text) and (text in VERDICTS) == is_yes_no:
            each = found[normalise(text)]
            if not each.text:
                each.text, each.reading = text, (where, value) if value else None
            each.backing.setdefault(sign, chance)

    if trail.result:
        # "Was A or B first?" opens like a yes-or-no question. The policy has read all of it.
        is_yes_no = trail.result in VERDICTS
        add("computed", trail.result, _weakest(trail), evidence)
    elif trail.sides and trail.lines[-1].sought in CHOICES:
        for side in trail.sides:
            add("side", side.name, _weakest(trail), evidence)
    elif trail.is_whole:
        is_yes_no = trail.facts[-1].text in VERDICTS
        for number, fact in enumerate(trail.hops[-1]):
            add("rival_hop" if number else "hop", fact.text, fact.chance, fact.evidence, fact.value)
    if is_yes_no:
        # Code can't tell that two wordings mean the same, so the verifier may speak for the other verdict.
        is_open = found and trail.lines[-1].sought in ("same", "both")
        return [*found.values(), *(Candidate(each) for each in VERDICTS if is_open and each not in found)]
    for lead in evidence.leads:
        value = checker.read_value(evidence, lead)
        add("direct", bare(value), value.promise, evidence, value)
    if parts := tuple(_distinct([each.sentence for each in trail.facts])):
        value = checker.read_value(evidence, Lead(parts, evidence.rating(labelled(parts))))
        add("joint", bare(value), value.promise, evidence, value)
    for fact in trail.facts[: -1 if trail.is_whole and not trail.sides else None]:
        add("bridge", fact.text, fact.chance, fact.evidence, fact.value)
    return list(found.values())


def _weakest(trail: Trail) -> float:
    return min((each[0].chance if each else 0.0 for each in trail.hops), default=0.0)


def _page_of(candidate: Candidate, subject: str) -> float:
    """How much of the title of the page that it was read on is in `subject`."""
    if not candidate.reading:
        return 0.0
    title = set(content_terms(without_qualifier(candidate.reading[1].sentence.passage.title)))
    return len(title.intersection(content_terms(subject))) / (len(title) or 1)


def _is_unlinked(chosen: Candidate, trail: Trail) -> bool:
    """Whether the answer rests on a passage that never mentions what its hop was asked about."""
    read = [(each.evidence, each.sentence) for each in trail.facts]
    if chosen.reading:
        where, value = chosen.reading
        is_a_hop = any(where is fact.evidence for hop in trail.hops for fact in hop)
        if not is_a_hop:
            return False
        read = [(where, value.sentence)]
    for where, sentence in read:
        earlier = [
            each.text for each in trail.facts if each.text in where.question and each.evidence is not where
        ]
        named = set(content_terms(" ".join(earlier or names_in(where.question))))
        if named and named.isdisjoint(Excerpt.whole(sentence.passage).terms):
            return True
    return False


def _unsaid(trail: Trail, reply: Reply) -> float:
    """The share of the question that no cited sentence speaks of. A hop may have dropped a qualifier."""
    rarity = trail.source.rarity(sorted(set(content_terms(trail.question))))
    held = frozenset().union(*(each.widened(before=1).terms for each in reply.grounds))
    return sum(each for term, each in rarity.items() if term not in held) / (sum(rarity.values()) or 1)


def _distinct(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Two searches give one passage different scores, so equal excerpts are known by their text."""
    first: dict[str, Excerpt] = {}
    for each in excerpts:
        first.setdefault(each.labelled, each)
    return list(first.values())
