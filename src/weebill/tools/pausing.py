"""An approval that is given later, even in another process."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from weebill.io import cache_root, make_private
from weebill.kernel.episode import Episode, Proposal
from weebill.kernel.errors import InputError
from weebill.kernel.run import PausedError
from weebill.tools.approval import Approval


def pause(action: Proposal) -> NoReturn:
    """Pass this as `approve`, or call it there, to end the episode as `paused`. See `Agent.resume`."""
    raise PausedError(action)


def reopened(episode: Episode) -> Episode:
    """A copy to go on with."""
    if not isinstance(episode, Episode):
        raise InputError("resume takes an Episode. Episode.model_validate_json(text) reads a stored one.")
    if episode.end != "paused" or episode.pending is None or not episode.steps:
        raise InputError(f"Only a paused episode can be resumed. The end of this one is {episode.end!r}.")
    action, pending = episode.steps[-1].action, episode.pending
    if action is None or (action.tool, action.arguments) != (pending.tool, pending.arguments):
        raise InputError("The episode has been altered: its pending action is not that of its last step.")
    running = {"end": "running", "pending": None, "history": [], "attempts": episode.attempts[:-1]}
    return episode.model_copy(deep=True, update=running)


def deciding(approval: Approval, episode: Episode, approved: bool) -> Approval:
    """For the pending action alone. If it is a repeat, the user was told so when it was paused."""

    def decide(proposal: Proposal) -> bool:
        if approved:
            _claim(episode)
        elif _record_of(episode).exists():  # The ledger would say that it did not run.
            raise InputError("This episode was approved before, so its action can't be refused now.")
        return approved

    return replace(approval, approve=decide, approve_repeat=decide)


def _record_of(episode: Episode) -> Path:
    name = hashlib.sha256(f"{episode.id} {len(episode.steps)}".encode()).hexdigest()
    return cache_root() / "approvals" / name  # Not a `cache_folder`, which `cache clear` would remove.


def _claim(episode: Episode) -> None:
    """A stored episode is loaded twice when a job is retried. Only the first copy may run its action."""
    record = _record_of(episode)
    try:
        make_private(record.parent)
        record.touch(exist_ok=False)
    except FileExistsError:
        raise InputError("This episode was approved before, so its action is not run again.") from None
    except OSError as error:
        raise InputError(f"The approval can't be recorded in the cache: {error}.") from error
