"""The likeliest cause of a wrong answer, after the ReAct paper's error analysis."""

from collections.abc import Sequence

from weebill.evaluation.metrics import bare_answer, f1, matches, page_recall, score
from weebill.evaluation.summary import right_or_wrong
from weebill.evaluation.tasks.items import Item, Kind
from weebill.kernel.answers import contains, normalise
from weebill.kernel.episode import Episode, Step, in_context, reward_of
from weebill.kernel.guards import is_looping
from weebill.kernel.toolset import FINISH

DIAGNOSES = {
    "near_miss": "The answer overlaps the label, and may be right in other words.",
    "asked": "The agent asked the user a question instead of answering.",
    "loop": "The agent repeated an action with the same result, and did not finish by itself.",
    "unreadable_action": "The episode ended on replies that could not be read as actions.",
    "no_search": "Nothing was looked up: any answer came from the model's memory.",
    "evidence_not_retrieved": "The evidence that the label rests on was never shown to the model.",
    "answer_not_observed": "The evidence was shown, but the model's answer is in no observation.",
    "evidence_retrieved_answer_wrong": "The evidence was shown, and the model drew a wrong answer or none.",
    "partial_reward": "The task ended with some of the reward.",
    "invalid_actions": "The environment refused half of the commands or more.",
    "goal_not_reached": "The commands were valid, but did not reach the goal.",
}

_NEAR_F1 = 0.5


def diagnose(kind: Kind, item: Item, episode: Episode) -> str | None:
    """The first of DIAGNOSES that fits. None for a right answer, an outage or an item without answers."""
    if kind == "environment":
        return _diagnose_play(episode)
    answer = bare_answer(episode)
    if not item.answers or episode.end == "error" or episode.scores.get("reward", 0) >= 1:
        return None
    scores = score(kind, item, episode)
    if scores[right_or_wrong(scores) or "em"]:
        return None
    if episode.end == "needs_input":
        return "asked"
    if answer and kind == "question" and any(_is_near(answer, gold) for gold in item.answers):
        return "near_miss"
    last_attempt = [step for step in episode.steps if step.attempt == episode.steps[-1].attempt]
    if episode.end == "early_stop" or (episode.end != "finished" and _has_loop(last_attempt)):
        return "loop"
    if episode.end == "unreadable" or (
        answer is None and episode.end != "time_limit" and last_attempt and _is_unreadable(last_attempt[-1])
    ):
        return "unreadable_action"
    lookups = [step for step in episode.steps if step.action and step.action.tool != FINISH]
    if not lookups:
        return "no_search"
    observed = _observed(lookups)
    if not _has_evidence(kind, item, episode, observed):
        return "evidence_not_retrieved"
    if answer and is_quotable(kind, answer) and not any(contains(text, answer) for text in observed):
        return "answer_not_observed"
    return "evidence_retrieved_answer_wrong"


def _diagnose_play(episode: Episode) -> str | None:
    if reward_of(episode) == 1 or episode.end == "error":
        return None
    if reward_of(episode) > 0:
        return "partial_reward"
    if episode.end == "unreadable":
        return "unreadable_action"
    acts = [step for step in episode.steps if step.action and step.attempt == episode.steps[-1].attempt]
    distinct = {(str(step.action), step.observation) for step in acts}
    if episode.end == "early_stop" or 2 * len(distinct) <= len(acts):
        return "loop"
    return (
        "invalid_actions" if 2 * sum(bool(step.error) for step in acts) >= len(acts) else "goal_not_reached"
    )


def _is_near(answer: str, gold: str) -> bool:
    if not is_quotable("question", gold):
        return normalise(answer).startswith(f"{normalise(gold)} ")  # "Yes, both are."
    is_part = is_quotable("question", answer) and contains(gold, answer)
    # Exactly half is what two people who share a first name get.
    return bool(is_part or matches(answer, gold) or contains(answer, gold) or f1(answer, gold) > _NEAR_F1)


def is_quotable(kind: Kind, answer: str) -> bool:
    """A verdict is concluded, so it means nothing whether a source has the word."""
    return kind == "question" and normalise(answer) not in ("yes", "no")


def _has_loop(steps: Sequence[Step]) -> bool:
    # Two checks that both pass are no repeat.
    steps = [step for step in steps if step.kind not in ("summary", "check")]
    # Only actions with side effects are put up for approval.
    read_only = {step.action.tool for step in steps if step.action and step.approved is None}
    return any(is_looping(steps[:end], read_only) for end in range(2, len(steps) + 1))


def _is_unreadable(step: Step) -> bool:
    return step.action is None and step.error is not None


def _observed(lookups: Sequence[Step]) -> list[str]:
    """Quotations where there are any, since a failed search echoes the model's own words."""
    quoted = [in_context(quote) for step in lookups for quote in step.evidence]
    return quoted or [step.observation for step in lookups if step.observation and not step.error]


def _has_evidence(kind: Kind, item: Item, episode: Episode, observed: Sequence[str]) -> bool:
    if item.supporting_titles:
        # A question needs all its pages. A claim's pages are mostly alternatives.
        recall = page_recall(item, episode)
        return recall > 0 if kind == "claim" else recall == 1
    quotable = [gold for gold in item.answers if is_quotable(kind, gold)]
    if not quotable:
        return bool(observed)
    return any(contains(text, gold) for text in observed for gold in quotable)
