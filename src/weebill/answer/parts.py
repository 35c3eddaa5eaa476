"""A message with several questions. Each is answered, so that half an answer never passes for a whole one."""

from collections.abc import Mapping, Sequence

from weebill.answer.evidence import Evidence
from weebill.answer.follow_ups import standing_alone
from weebill.answer.hops.queries import queried_facts
from weebill.answer.memory import recall_of
from weebill.answer.replies import Reply, quoted_reply
from weebill.answer.search_tools import ExcerptSearch, search
from weebill.kernel.history import Turn
from weebill.kernel.run import Run
from weebill.search.source import Source


def replies_to(run: Run, source: Source, questions: Sequence[str]) -> dict[str, Reply | None]:
    """A later question may lean on an earlier one's answer. One that is declined has None."""
    turns, replies = list(run.history), dict[str, Reply | None].fromkeys(questions)
    with run.until_ended():
        for question in questions:
            reply = _reply(run, source, question, turns)
            given = reply if reply and reply.confidence >= run.spec.least_confidence else None
            replies[question] = given
            turns.append(Turn(question, given.text if given else None))
    return replies


def as_one(replies: Mapping[str, Reply | None]) -> Reply | None:
    """It is as sure as the least sure part that it gives, and names each question that it leaves open."""
    if not (given := [each for each in replies.values() if each]):
        return None
    lines = [
        reply.text if reply else f'I found no answer to "{question}"' for question, reply in replies.items()
    ]
    grounds = [excerpt for each in given for excerpt in each.grounds]
    return Reply("\n".join(dict.fromkeys(lines)), grounds, min(each.confidence for each in given))


def _reply(run: Run, source: Source, question: str, turns: Sequence[Turn]) -> Reply | None:
    asked = standing_alone(question, turns, source)
    evidence = Evidence(source, asked.text, recall_of(run.episode.model, asked.text))
    run.act(search(asked.text), ExcerptSearch(evidence))
    if (facts := queried_facts(run, evidence)) is None:
        return quoted_reply(evidence, asked, run.spec.min_confidence)
    return next((Reply(each.wording, each.rows, each.chance) for each in facts), None)
