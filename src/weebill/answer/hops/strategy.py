"""Where the hops join `guided`: after the search for the whole question, and before its answer."""

from collections.abc import Callable

from weebill.answer.evidence import Evidence
from weebill.answer.forms import Asked
from weebill.answer.hops.choosing import candidates, checked
from weebill.answer.hops.policy import may_take_several, planner
from weebill.answer.hops.trail import Trail
from weebill.answer.replies import Reply
from weebill.kernel.episode import Step
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.run import Run


def followed(
    run: Run,
    evidence: Evidence,
    asked: Asked,
    after_step: Callable[[Trail, Step], object] = lambda *_: None,
    is_needed: bool = False,
) -> Trail | None:
    """None if one search will do. The gate is not asked if a plan `is_needed`."""
    if run.user_strategy or run.has_ended() or evidence.is_foreign or not evidence.leads:
        return None
    if asked.form not in ("value", "yes_no") or not (is_needed or may_take_several(asked.text)):
        return None
    try:
        planner(run.episode.model)
    except (InputError, OutageError):  # Offline, the models that are there still answer what they can.
        run.episode.notices.append("The planner could not be loaded, so the question got only one step.")
        return None
    trail = Trail(run, evidence.source, evidence.question)
    for step in trail.follow():
        after_step(trail, step)
    return trail if trail.lines else None


def best_reply(trail: Trail, evidence: Evidence, asked: Asked) -> Reply | None:
    ranked = candidates(trail, evidence, asked.form == "yes_no")
    return checked(ranked[0], trail) if ranked else None
