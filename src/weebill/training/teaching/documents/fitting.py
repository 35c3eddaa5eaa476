"""How far the memory is to be trusted, beside the cross-encoder and the checker."""

from collections.abc import Sequence

import numpy as np

from weebill.answer.fitted import log_odds
from weebill.training.teaching.documents.trials import Result

Choice = tuple[Sequence[Sequence[float]], Sequence[bool]]
"""Each option's features, and whether it is right. The first feature is the untaught score."""

_NEWTON_STEPS = 15


def added_weights(choices: Sequence[Choice]) -> list[float] | None:
    """Those of the other features, on the scale of the first. None if the choices say too little."""
    known = [(np.array(options), np.array(right)) for options, right in choices if any(right)]
    if not known:
        return None
    spread = np.concatenate([options - options.mean(axis=0) for options, _ in known]).std(axis=0).clip(1e-6)
    weights = np.zeros(len(spread))
    for _ in range(_NEWTON_STEPS):
        slope, curve = -weights, np.eye(len(weights))  # A standard normal prior.
        for options, right in known:
            scores = (scaled := options / spread) @ weights
            chances = np.exp(scores - np.logaddexp.reduce(scores))
            wanted = np.exp(np.where(right, scores - np.logaddexp.reduce(scores[right]), -np.inf))
            centred = scaled - chances @ scaled
            slope, curve = slope + (wanted - chances) @ scaled, curve + (centred.T * chances) @ centred
        weights = weights + np.linalg.solve(curve, slope)
    first, *rest = (weights / spread).tolist()
    return [each / first for each in rest] if first > 0 else None


def shift_for(old: Sequence[Result], new: Sequence[Result], least: float) -> float:
    """Of the new agent's log odds, so that it gives as many wrong replies as the old one did and no more."""
    allowed = sum(not each.is_right and each.confidence >= least for each in old)
    wrong = sorted(
        (log_odds(each.confidence) for each in new if each.reply and not each.is_right), reverse=True
    )
    if not 0 < allowed < len(wrong):  # Nothing then shows where the threshold should lie.
        return 0
    return log_odds(least) - (wrong[allowed - 1] + wrong[allowed]) / 2
