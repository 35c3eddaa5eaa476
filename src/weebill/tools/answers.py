"""Check an answer against the results. Where it fails, code tells the results in its place."""

from collections.abc import Sequence

from weebill.kernel.episode import Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.backing import unbacked
from weebill.tools.claims import sentences_of
from weebill.tools.failures import is_fruitless, is_only_an_error, is_unsourced_message
from weebill.tools.ledger import account_of, brief_call, clipped
from weebill.tools.prompts import turns_of
from weebill.tools.second_tries import without_detours
from weebill.tools.tallies import tally
from weebill.tools.values import question_for

_LONGEST_RESULT = 1500


def check_answer(run: Run, tools: Sequence[ToolSpec]) -> None:
    """A question ends the episode as `needs_input`. A replaced answer is kept as the draft."""
    episode = run.episode
    calls = [step for step in run.steps if step.action and step.action.tool != FINISH]
    # What rests on a search alone is checked by its citations.
    calls = [
        step for step in calls if not (step.action and step.action.tool == "search" and run.spec.has_source)
    ]
    if episode.answer is None or run.spec.task_type == "claim":
        return
    calls = without_detours(calls)
    answer, last = episode.answer, (turns_of(calls) or [[]])[-1]
    ran = [step for step in calls if not is_unsourced_message(step.error)]
    # A value is still missing if the look-up that followed its call found nothing either.
    recent = (
        [step for turn in turns_of(calls)[-2:] for step in turn] if all(map(is_fruitless, last)) else last
    )
    held = [step for step in recent if is_unsourced_message(step.error)]
    changes = {each.name for each in tools if each.side_effects}
    held_change = next((step for step in held if step.action and step.action.tool in changes), None)
    if run.steps[-1].reply is None and not held:  # A user's strategy answers for itself.
        return
    names = " ".join(f"{each.name} {each.description} {each.parameters}" for each in tools)
    faults = unbacked(answer, run, names) if ran or not run.spec.has_source else []
    has_failed, sentences = any(map(is_failure, last)), sentences_of(answer)
    statements = [each for each in sentences if not each.rstrip().endswith(("?", "？"))]
    if run.spec.output_type:
        if faults or held_change or has_failed:
            episode.supported = False
    elif statements != sentences and (held or not ran or not statements):
        if faults and unbacked(" ".join(statements), run, names):
            episode.supported = run.steps[-1].supported = False
        run.stop("needs_input", answer)
    elif held_change:
        episode.draft = answer
        run.stop("needs_input", question_for(held_change))
    elif any(step.effect not in (None, "done") for step in last):
        return  # The ledger tells of this.
    # An answer that a limit forced may pass off half of the work as all of it.
    elif ran and (faults or has_failed or (episode.effects and episode.end != "finished")):
        episode.draft, run.steps[-1].supported = answer, False
        run.stop(episode.end, "\n".join(dict.fromkeys(map(told, ran))))
    elif faults:
        episode.supported = run.steps[-1].supported = False


def is_failure(step: Step) -> bool:
    return bool(step.error) or is_only_an_error(step.observation or "")


def told(step: Step) -> str:
    assert step.action is not None
    if step.effect:
        return account_of(step)
    call, result = brief_call(step.action), step.observation or ""
    if step.error:
        return f"{call} failed: {clipped(step.error.removeprefix(f'{step.action.tool} failed: '))}"
    return f"{call} gave: {clipped(result, _LONGEST_RESULT)} {tally(result)}".rstrip()
