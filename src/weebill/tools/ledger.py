"""What an episode's side effects came to, in words that code writes and no model can change."""

import json
import re
from collections.abc import Sequence

from weebill.kernel.episode import Action, Episode, Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH
from weebill.tools.claims import claims_in
from weebill.tools.failures import is_unsourced_message

# It names no folder, since an answer may go to a caller of the API.
UNDOABLE = "To take back the changes to files, run `weebill undo --workspace` with the workspace's folder."

NOTHING_RAN = "Nothing was carried out: no action with side effects ran."

_LONGEST_VALUE, _LONGEST_RESULT = 60, 300
_SHOWN_LOOK_UPS = 3


def account(steps: Sequence[Step], *, results: bool = True) -> list[str]:
    """A sentence or two for each side effect, in order."""
    lines: list[str] = []
    for step in (step for step in steps if step.effect):
        line = account_of(step, result=results)
        if step.approved or line not in lines:
            lines.append(line)
    return lines


def account_of(step: Step, *, result: bool = True) -> str:
    assert step.action is not None
    call = brief_call(step.action)
    if step.effect == "refused":
        return (
            f"A repeat of {call} was held back."
            if step.repeat
            else f"{call} did not run: it was not approved."
        )
    if step.effect == "unknown":
        return f"{call} may have run: it was started, and its outcome is unknown. Check before you try again."
    if step.effect == "failed":
        why = step.error or step.observation or ""
        return f"{call} failed: {clipped(why.removeprefix(f'{step.action.tool} failed: '))}"
    ran = f"{call} ran{' again' * step.repeat}."
    return f"{ran} Its result: {clipped(step.observation or '')}" if result else ran


def brief_call(action: Action) -> str:
    written = (
        f"{name}={clipped(json.dumps(value, ensure_ascii=False, default=str), _LONGEST_VALUE)}"
        for name, value in action.arguments.items()
    )
    return f"{action.tool}({', '.join(written)})"


def settle(run: Run) -> None:
    """Put the ledger's own account in the place of an answer that could contradict it.

    The model's answer is kept as the draft.
    """
    episode = run.episode
    # In a workspace, an answer that no model wrote is already an account by code.
    if episode.answer is None or (run.workspace and episode.steps[-1].reply is None):
        return
    # Code may have told the results in the answer's place already, and then there is nothing else to tell.
    is_told = episode.draft and not (episode.effects or run.spec.has_source)
    if is_told or not is_in_doubt(run, episode.answer):
        return
    episode.draft = episode.draft or episode.answer
    episode.citations, episode.supported, episode.confidence = [], None, None
    lines = [*(account(episode.steps) or [NOTHING_RAN]), *([] if run.workspace else _look_ups(episode.steps))]
    if run.spec.output_type:
        run.stop("not_found")
    else:
        run.stop("finished" if episode.end == "needs_input" else episode.end, "\n".join(lines))


def attach(error: BaseException, episode: Episode) -> None:
    """An exception that cuts an episode short takes it along, and its traceback says what ran."""
    vars(error)["episode"] = episode
    for line in account(episode.steps):
        error.add_note(line)


def is_in_doubt(run: Run, answer: str) -> bool:
    """Whether the answer could contradict the ledger."""
    episode, structured = run.episode, run.spec.output_type is not None
    effects = [step for step in episode.steps if step.effect]
    done = {step.action.tool for step in effects if step.action and step.effect == "done"}
    amiss = [
        step
        for step in effects
        if step.action and step.effect != "done"
        # That a command fails may be just what the user asked about.
        if not (run.workspace and step.effect == "failed" and "command" in step.action.arguments)
        # Arguments that did not fit ran nothing, and a later call put them right.
        if not (step.approved is None and step.action.tool in done)
        if not (structured and step.repeat)
    ]
    if structured or (amiss and episode.end != "needs_input"):
        return bool(amiss)
    results = " ".join(step.observation or "" for step in episode.steps if _is_call(step) and not step.error)
    claims = claims_in(answer, results)
    if amiss or not effects:
        earlier = " ".join(f"{step.action} {step.observation}" for step in _earlier_results(run))
        may_tell = episode.end == "finished" and "not_done" not in claims
        tells = may_tell and _tells_of_another(run, answer, f"{results} {earlier}")
        return ("done" in claims or tells) and not episode.supported
    if _tells_of_another(run, answer, results):
        return True
    return "not_done" in claims and not any(step.effect == "failed" and step.approved for step in effects)


def _tells_of_another(run: Run, answer: str, results: str) -> bool:
    """Whether it says "cancelled", when `cancel_order` did not run and nothing that did run has that word."""
    done = {step.action.tool for step in run.episode.steps if step.action and step.effect == "done"}
    tools = [tool for tool in (run.tools.tools if run.tools else ()) if tool.side_effects]
    calls = (str(step.action) for step in run.episode.steps if step.effect == "done")
    known = " ".join([results, *calls, *(tool.description for tool in tools if tool.name in done)]).lower()
    verbs = (re.match(r"[A-Z]?[a-z]{3,}", tool.name) for tool in tools if tool.name not in done)
    stems = {verb[0].lower().removesuffix("e") for verb in verbs if verb}
    return any(stem not in known and re.search(rf"\b{stem}\w?ed\b", answer, re.I) for stem in stems)


def _earlier_results(run: Run) -> list[Step]:
    steps = (step for turn in run.history for step in turn.steps)
    return [step for step in steps if _is_call(step) and not step.error and step.effect in (None, "done")]


def _is_call(step: Step) -> bool:
    return step.action is not None and step.action.tool != FINISH


def _look_ups(steps: Sequence[Step]) -> list[str]:
    """The model's answer may have told of these too."""
    lines = [
        f"{brief_call(step.action)} gave: {clipped(step.observation or '')}"
        for step in steps
        if step.action and _is_call(step) and not step.effect and not step.evidence
        if not is_unsourced_message(step.error)
    ]
    return list(dict.fromkeys(lines))[-_SHOWN_LOOK_UPS:]


def clipped(text: str, limit: int = _LONGEST_RESULT) -> str:
    """On one line, so that a result can't pass for another line of the account."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"
