"""The one rule for actions with side effects, whatever kind of tool they call."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from weebill.kernel.episode import Action
from weebill.kernel.errors import InputError
from weebill.kernel.tool_results import printable
from weebill.kernel.toolset import Outcome, Proposal

MAX_ERROR_CHARACTERS = 1000

Approve: TypeAlias = Callable[[Proposal], bool]


class Approval:
    """Nothing runs unless `approve` agrees, and the outcome says what was decided. It serves one episode."""

    def __init__(self, approve: Approve | None, repeats_side_effects: bool = True) -> None:
        self._approve = approve
        self._repeats_side_effects = repeats_side_effects
        self._last_effect: object = None

    def carry_out(
        self,
        action: Action,
        run: Callable[[], Outcome],
        *,
        preview: str | None = None,
        effect: object = None,
        allowed: bool = False,
    ) -> Outcome:
        """Calls with an equal `effect` are repeats. The user has approved an `allowed` one beforehand."""
        effect = (action.tool, action.arguments if effect is None else effect)
        if effect == self._last_effect and not self._repeats_side_effects:
            return failure(f"{action.tool} has just been run with these arguments, so it was not run again.")
        if not (allowed or self._ask(Proposal(**action.model_dump(), preview=preview))):
            refusal = f"{action.tool} was not run: the user did not approve it."
            return Outcome(refusal, error=refusal, approved=False)
        self._last_effect = effect
        return replace(run(), approved=True)

    def allow_repeat(self) -> None:
        """The last action is known to have failed, or something else has been done since."""
        self._last_effect = None

    def _ask(self, proposal: Proposal) -> bool:
        decision = self._approve is not None and self._approve(proposal)
        if inspect.iscoroutine(decision):
            # A coroutine is truthy, so it would approve everything.
            decision.close()
            raise InputError("approve must be a plain function, not an async one.")
        if isinstance(decision, str):
            # So is the "n" that input() returns.
            raise InputError(f"approve must return True or False, not {decision!r}.")
        return bool(decision)


def failure(message: str) -> Outcome:
    """An action that did not do what was asked."""
    message = printable(message, MAX_ERROR_CHARACTERS)
    return Outcome(f"Error: {message}", error=message)
