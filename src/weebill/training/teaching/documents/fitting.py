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


def confidence_of(results: Sequence[Result], least: float) -> tuple[dict[str, float], float]:
    """The signs' weights, and the shift that gives most right answers with no more wrong ones."""
    known = [(each, each.signs) for each in results if each.signs]
    if not known:
        return {}, 0
    rows = np.array([[log_odds(each.confidence), *signs.values()] for each, signs in known])
    right = np.array([each.is_right for each, _ in known])
    centred = [[*row, 1] for row in (rows - rows.mean(axis=0)).tolist()]
    choices = [([row, [0] * len(row)], [each, not each]) for row, each in zip(centred, right, strict=True)]
    if (fitted := added_weights(choices)) is None:
        return {}, 0
    weights = fitted[:-1]  # The bias is left out: another passage often answers as well, but counts as wrong.
    odds = rows @ [1, *weights]
    allowed = np.sum(~right & (rows[:, 0] >= log_odds(least)))
    order = np.argsort(-odds)
    given = order[np.cumsum(~right[order]) <= allowed]
    if not len(given):
        return {}, 0
    return dict(zip(known[0][1], weights, strict=True)), log_odds(least) - float(odds[given[-1]])
