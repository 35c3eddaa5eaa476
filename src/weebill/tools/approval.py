"""The one rule for actions with side effects, whatever kind of tool they call."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from weebill.kernel import stopping
from weebill.kernel.episode import Action, Proposal, Step
from weebill.kernel.errors import InputError
from weebill.kernel.run import Run
from weebill.kernel.tool_results import printable
from weebill.kernel.tool_threads import awaited
from weebill.kernel.toolset import Outcome
from weebill.tools.facts import facts_of
from weebill.tools.failures import reports_failure
from weebill.tools.ledger import account_of
from weebill.tools.values import NO_SOURCE, sources_of

MAX_ERROR_CHARACTERS = 1000

Approve: TypeAlias = Callable[[Proposal], bool | Awaitable[bool]]
Identity: TypeAlias = Callable[[Mapping[str, Any]], object]
"""Gives equal values for arguments that mean the same call."""
Repeats: TypeAlias = Literal["never", "after_change", "freely"]
"""When the same call may be put up again. With `after_change`, only running twice in a row is ruled out."""


@dataclass(frozen=True)
class Approval:
    """Nothing runs unless `approve` agrees, and nothing runs twice unless `approve_repeat` does.

    It serves one episode, whose steps are its only memory.
    """

    approve: Approve | None = None
    run: Run | None = None
    approve_repeat: Approve | None = None
    before_effect: Callable[[Action], object] | None = None

    def carry_out(
        self,
        action: Action,
        call: Callable[[], Outcome],
        *,
        preview: str | None = None,
        identity: Identity = dict,
        repeats: Repeats = "never",
        allowed: bool = False,
    ) -> Outcome:
        """The user has approved an `allowed` action beforehand."""
        proposal = Proposal(**action.model_dump(), preview=preview, sources=self._sources(action))
        self._note(approved=False)
        if earlier := self._earlier(action, identity, repeats):
            if not earlier.approved or not self._is_wanted_again(proposal, earlier):
                return _held_back(action, earlier)
        elif not (allowed or self._ask(self.approve, proposal)):
            refusal = f"{action.tool} was not run: the user did not approve it."
            return Outcome(refusal, error=refusal, approved=False, effect="refused")
        stopping.check()  # The stop may have come while the user decided.
        if self.before_effect:
            awaited(self.before_effect(action))
        self._note(approved=True)
        outcome = call()
        # What a workspace gives back is a file's text or a program's output, not a report of the call.
        has_failed = outcome.error or (repeats == "never" and reports_failure(outcome.observation))
        effect = outcome.effect or ("failed" if has_failed else "done")
        return replace(outcome, approved=True, effect=effect, repeat=earlier is not None)

    def _sources(self, action: Action) -> dict[str, str]:
        tools = self.run.tools.tools if self.run and self.run.tools else ()
        tool = next((each for each in tools if each.name == action.tool), None)
        sources = sources_of(action, tool, facts_of(self.run)) if tool and self.run else {}
        return {name: source or NO_SOURCE for name, source in sources.items()}

    def _decided(self) -> list[Step]:
        """Across all attempts: a new one starts a fresh prompt, but not a fresh world."""
        steps = self.run.episode.steps if self.run else []
        return [step for step in steps if step.effect and step.approved is not None]

    def _earlier(self, action: Action, identity: Identity, repeats: Repeats) -> Step | None:
        """The step that ran the same call, or else one at which the user refused it."""
        steps = [] if repeats == "freely" else self._decided()
        if repeats == "after_change":
            steps = [step for step in steps if step.effect == "done"][-1:]
        same = [
            step
            for step in steps
            if step.action
            and step.action.tool == action.tool
            and identity(step.action.arguments) == identity(action.arguments)
        ]
        return next((step for step in reversed(same) if step.approved), same[-1] if same else None)

    def _is_wanted_again(self, proposal: Proposal, earlier: Step) -> bool:
        """A model that repeats what it has just done has lost its way, and is not worth a question."""
        since = self._decided()
        since = since[next(n for n, step in enumerate(since) if step is earlier) + 1 :]
        if earlier.effect == "done" and not any(step.approved for step in since):
            return False
        if since and since[-1].repeat and not since[-1].approved and since[-1].action == earlier.action:
            return False
        return self._ask(self.approve_repeat, proposal.model_copy(update={"earlier": account_of(earlier)}))

    def _note(self, approved: bool) -> None:
        """For the record of a step that an exception cuts short."""
        if self.run:
            self.run.approved = approved

    def _ask(self, approve: Approve | None, proposal: Proposal) -> bool:
        if approve is None:
            return False
        decision = self.run.asking(approve)(proposal) if self.run else awaited(approve(proposal))
        if isinstance(decision, str):
            # The "n" that input() returns is truthy.
            raise InputError(f"approve must return True or False, not {decision!r}.")
        return bool(decision)


def failure(message: str, *, may_have_run: bool = False) -> Outcome:
    """An action that did not do what was asked, or is not known to have done it."""
    message = printable(message, MAX_ERROR_CHARACTERS)
    return Outcome(f"Error: {message}", error=message, effect="unknown" if may_have_run else None)


def _held_back(action: Action, earlier: Step) -> Outcome:
    message = f"{action.tool} was not run again. {account_of(earlier)}"
    return replace(failure(message), approved=False, effect="refused", repeat=True)
