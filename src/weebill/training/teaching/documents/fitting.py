"""How far the memory is to be trusted, beside the cross-encoder and the checker."""

from collections.abc import Sequence

import numpy as np

from weebill.answer.memory import log_odds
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


def confidence_of(results: Sequence[Result], least: float) -> tuple[float, float]:
    """The weight of a passage's lead, and the shift that gives most right answers with no more wrong ones."""
    if not (known := [each for each in results if each.lead is not None]):
        return 0, 0
    rows = np.array([[log_odds(each.confidence), each.lead] for each in known])
    right = np.array([each.is_right for each in known])
    pairs = zip((rows - rows.mean(axis=0)).tolist(), right, strict=True)
    if not (fitted := added_weights([([[*row, 1], [0, 0, 0]], [each, not each]) for row, each in pairs])):
        return 0, 0
    # The bias is left out, since another passage often answers as well and yet counts as wrong.
    odds = rows @ [1, weight := max(fitted[0], 0)]
    allowed = np.sum(~right & (rows[:, 0] >= log_odds(least)))
    order = np.argsort(-odds)
    barred = order[np.cumsum(~right[order]) > allowed]
    last_right = odds[right & ~np.isin(np.arange(len(odds)), barred)].min(initial=np.inf)
    # With no wrong reply below it, nothing shows how low the threshold may safely go.
    return (weight, log_odds(least) - float(last_right)) if len(barred) and last_right < np.inf else (0, 0)
