"""Choosing the query for a question, with the chance that the result is the right answer."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import mul

import numpy as np

from weebill.answer.tables.facts import describe, describe_filters
from weebill.answer.tables.network import Fitted, Scores, fitted
from weebill.answer.tables.query import OPERATIONS, Query, Result
from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.sense import senseless, signs_of, signs_of_result
from weebill.answer.tables.space import Filter, Space
from weebill.answer.tables.view import View
from weebill.search.tables.database import Database

# These limits bound a question's time.
_COMBINED, _MOST_FILTERS = 14, 600
_RUN, _RUN_ON_A_LONG_TABLE, _LONG_TABLE = 8, 1, 50_000


@dataclass(frozen=True)
class Choice:
    query: Query
    result: Result
    signs: Sequence[float]
    """What the confidence is made from."""
    confidence: float
    is_computed: bool
    """The question more likely asks for a figure from many rows than for a cell, if any query fits it."""


def choose(
    database: Database, question: Question, mentions: Sequence[Mention], views: Iterable[View]
) -> list[Choice]:
    """The best query on each view."""
    found = (best_in(Space(database, question, mentions, view), database, fitted()) for view in views)
    return list(filter(None, found))


def best_in(space: Space, database: Database, model: Fitted) -> Choice | None:
    filters, scores = _scored(space, model)
    odds = np.where(senseless(space, filters), -np.inf, scores.queries).reshape(len(scores.no_query), -1)
    odds = np.column_stack([odds, scores.no_query])
    by_network = np.exp(odds - odds.max(axis=1, keepdims=True))
    by_network /= by_network.sum(axis=1, keepdims=True)
    chances = by_network.mean(axis=0)
    tried = _RUN if space.view.table.size < _LONG_TABLE else _RUN_ON_A_LONG_TABLE
    # Queries that give the same result share their chances.
    alike: dict[object, list[tuple[int, Query, Result]]] = {}
    for place in np.argsort(-chances[:-1])[: min(tried, np.count_nonzero(chances[:-1]))].tolist():
        query = space.query(filters[place // len(space.heads)], place % len(space.heads))
        if query.limit == 1 or OPERATIONS[query.head.operation].order:
            result = query.run(database)
            outcome = frozenset(figure if cell is None else cell for cell, figure in result.rows)
            alike.setdefault((outcome, query.head.operation.startswith("each") and query.head), []).append(
                (place, query, result)
            )
    if not alike:
        return None
    ranked = sorted(alike.values(), key=lambda found: -sum(chances[place] for place, _, _ in found))
    votes, *rivals = (by_network[:, [place for place, _, _ in each]].sum(axis=1) for each in ranked)
    place, query, result = ranked[0][0]
    chance = min(max(float(votes.mean()), 1e-6), 1 - 1e-4)
    row, column = divmod(place, len(space.heads))
    costs = (scores.needs[:, row] * scores.unused[:, column]).mean(axis=0)
    signs = [
        math.log(chance / (1 - chance)),
        math.log(chance),
        float(votes.min()),
        float(rivals[0].mean()) if rivals else 0,
        float(chances[-1]),
        float(costs.min()),
        float(costs.clip(max=0).sum()),
        *signs_of(space, query),
        *signs_of_result(space, database, query, result),
    ]
    log_odds = sum(map(mul, model.calibration, [1, *signs]))
    confidence = (1 + math.tanh(log_odds / 2)) / 2
    by_head = np.exp((mean := scores.queries.mean(axis=0)) - mean.max()).sum(axis=0)
    showing = by_head[[head.operation == "show" for head in space.heads]].sum() / by_head.sum()
    return Choice(query, result, signs, confidence, bool(showing < 1 / 2))


def _scored(space: Space, model: Fitted) -> tuple[list[Filter], Scores]:
    """Each condition alone, and the likeliest of them in every combination."""
    inputs = describe(space) | {"words": model.numbered(space.question.spoken)}
    alone = model.score(inputs | describe_filters(space, [()])).conditions.mean(axis=0)
    combined = space.filters(np.argsort(-alone)[:_COMBINED].tolist())[:_MOST_FILTERS]
    filters = [(), *((at,) for at in range(len(alone))), *combined]
    return filters, model.score(inputs | describe_filters(space, filters))
