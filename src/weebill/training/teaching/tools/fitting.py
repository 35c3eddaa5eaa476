"""Fit the router to the tasks."""

from collections.abc import Sequence
from random import Random
from zlib import crc32

import numpy as np

from weebill.models.encoders import Embedder
from weebill.tools.guide.router import Router, clues, meaning, with_guesses
from weebill.tools.guide.ways import Situation
from weebill.tools.relevance import Array
from weebill.training.teaching.tools.tasks import SMALL_TALK, Task
from weebill.training.teaching.tools.wordings import Material

_FOLDS, _NEWTON_STEPS = 5, 25
_RIDGE, _PRIOR = 1.0, 1.0
_DROPPED_WORDS = 0.25
_WITHOUT_ITS_TOOL = 0.25
"""What a task counts for once more with its tool taken away, when it is the nearest of misses."""


def fitted_router(material: Material, tasks: Sequence[Task], seed: int) -> Router:
    chance, tools = Random(seed), material.tools
    places = {each.name: place for place, each in enumerate(tools)}
    # A user's words are further from a tool's than the writer's, so each task comes again with fewer.
    texts = [*(each.request for each in tasks), *(_thinned(each.request, material, chance) for each in tasks)]
    tasks = [*tasks, *tasks]
    situations = [Situation(material.atlas, tools, each) for each in texts]
    meanings = np.stack([meaning(each) for each in situations])
    targets = np.zeros((len(tasks), len(tools) + 3), np.float32)
    for row, task in zip(targets, tasks, strict=True):
        row[[places[each] for each in task.goals] or [len(tools)]] = 1
        row[-1] = task.kind == SMALL_TALK
        row[-2] = (1 if any(tools[places[e]].side_effects for e in task.goals) else -1) * bool(task.goals)

    # The weights must see the probe as new requests will: on words that it did not learn from.
    folds = np.array([crc32(each.source.encode()) % _FOLDS for each in tasks])
    guesses = np.zeros_like(targets)
    for fold in range(_FOLDS):
        guesses[folds == fold] = meanings[folds == fold] @ _probe(
            meanings[folds != fold], targets[folds != fold]
        )
    rows = np.stack(
        [with_guesses(clues(each, tools), own, tools) for each, own in zip(situations, guesses, strict=True)]
    )
    wanted = targets[:, :-2] / targets[:, :-2].sum(axis=1, keepdims=True)
    single = wanted[:, :-1].max(axis=1) == 1
    none = np.zeros_like(wanted[single])
    none[:, -1] = _WITHOUT_ITS_TOOL
    barred = np.concatenate([np.zeros_like(wanted), wanted[single]]) > 0
    weights = _softmax_weights(np.concatenate([rows, rows[single]]), np.concatenate([wanted, none]), barred)
    probe = _probe(meanings, targets).astype(float).round(3)
    return Router(embedder=Embedder().name, probe=probe.tolist(), weights=weights.tolist())


def _thinned(request: str, material: Material, chance: Random) -> str:
    """A word that the tools' descriptions use is the likeliest to go."""
    values = " ".join(request[each.start : each.end] for each in material.atlas.mentions(request)).split()
    kept = [
        word
        for word in request.split()
        if any(each in word for each in values)
        or chance.random() > _DROPPED_WORDS * (1 + (word.lower() in material.atlas.common_words))
    ]
    return " ".join(kept) or request


def _probe(meanings: Array, targets: Array) -> Array:
    """Ridge regression."""
    spread = meanings.T @ meanings + _RIDGE * np.eye(meanings.shape[1], dtype=np.float32)
    probe: Array = np.linalg.solve(spread, meanings.T @ targets)
    return probe


def _softmax_weights(rows: Array, wanted: Array, barred: "np.ndarray") -> Array:
    """Newton's method. `rows` is task by choice by clue, and a task counts as the sum of its `wanted`."""
    weights, counts = np.zeros(rows.shape[2]), wanted.sum(axis=1, keepdims=True)
    for _ in range(_NEWTON_STEPS):
        scores = np.where(barred, -np.inf, rows @ weights)
        chances = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        centred = (rows - np.einsum("tc,tcf->tf", chances, rows)[:, None]).reshape(-1, len(weights))
        slope = np.einsum("tc,tcf->f", counts * chances - wanted, rows) + _PRIOR * weights
        curve = centred.T @ (centred * (counts * chances).reshape(-1, 1)) + _PRIOR * np.eye(len(weights))
        weights -= np.linalg.solve(curve, slope) / 2  # Whole steps can overshoot.
    return weights.astype(np.float32)
