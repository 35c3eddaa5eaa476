"""Reasons to stop an episode that has not ended by itself."""

from collections.abc import Collection, Sequence

from weebill.kernel.episode import Action, Step

MOST_UNREADABLE_IN_A_ROW = 3


def is_unreadable(steps: Sequence[Step]) -> bool:
    """Whether so many replies in a row could not be read that more are not worth asking for."""
    recent = steps[-MOST_UNREADABLE_IN_A_ROW:]
    return sum(step.action is None and step.error is not None for step in recent) == MOST_UNREADABLE_IN_A_ROW


def is_looping(steps: Sequence[Step], read_only: Collection[str]) -> bool:
    """Whether the last step repeats an action and its result, with nothing new done to the world between."""
    seen: list[tuple[Action, str | None]] = []
    since_change: list[tuple[Action, str | None]] = []
    looping = False
    for step in steps:
        if step.action is None:
            looping = False
            continue
        event = (step.action, step.observation)
        looping = event in since_change
        # Something new, such as an edit, may have changed the world: earlier actions are worth another try.
        if event not in seen and step.action.tool not in read_only:
            since_change.clear()
        seen.append(event)
        since_change.append(event)
    return looping
