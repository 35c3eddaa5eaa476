"""Which tool a request is for in the end, or that it is for none."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from weebill.kernel.toolset import ToolSpec
from weebill.tools.dates import days_in, takes_a_date, times_in
from weebill.tools.guide.atlas import Atlas, choices_in, type_of
from weebill.tools.guide.ways import Situation
from weebill.tools.relevance import Array, vector, words_in

_MOST_WORDS, _USUAL_WORDS = 60, 6


class Router(BaseModel):
    """A log-linear choice among the tools, in the order given, and last that none is wanted."""

    embedder: str
    probe: list[list[float]]
    """From a request's meaning to a score for each choice, for its being an order, and for small talk."""
    weights: list[float]

    def chances(self, situation: Situation, tools: Sequence[ToolSpec]) -> list[float]:
        guesses = meaning(situation) @ self._probe
        scores = with_guesses(clues(situation, tools), guesses, tools) @ self.weights
        return list(map(float, np.exp(scores - np.logaddexp.reduce(scores))))

    def is_small_talk(self, situation: Situation) -> bool:
        """The probe learnt 1 for small talk and 0 for all else."""
        return bool((meaning(situation) @ self._probe)[-1] > 0.5)

    @cached_property
    def _probe(self) -> Array:
        return np.array(self.probe, np.float32)


def meaning(situation: Situation) -> Array:
    return np.append(vector(in_general(situation)), np.float32(1))


def in_general(situation: Situation) -> str:
    """The request with nouns in the place of its codes and names, which mean nothing to an embedder."""
    text = situation.request
    for each in reversed(situation.mentions):
        kind = situation.atlas.kinds[min(each.kinds)] if each.kinds else None
        if kind and kind.form != "word":
            text = f"{text[: each.start]}{kind.noun}{text[each.end :]}"
    return text


def with_guesses(facts: Array, guesses: Array, tools: Sequence[ToolSpec]) -> Array:
    """A row for each choice: its `clues`, and what the probe makes of it."""
    acts = np.array([*(1 if each.side_effects else -1 for each in tools), 0], np.float32)
    is_none = acts == 0
    return np.column_stack([facts, guesses[:-2] * ~is_none, guesses[:-2] * is_none, guesses[-2] * acts])


def clues(situation: Situation, tools: Sequence[ToolSpec]) -> Array:
    """What speaks for each choice, before anything is learnt from requests."""
    atlas, request = situation.atlas, situation.request
    general, said = vector(in_general(situation)), vector(request)
    rest = request
    for each in reversed([each for each in situation.mentions if each.kinds]):
        rest = f"{rest[: each.start]} {rest[each.end :]}"
    words = np.stack([vector(each) for each in words_in(rest)[:_MOST_WORDS] or [""]])
    matches = np.stack([(words @ _own_words(atlas, each).T).max(axis=1) for each in tools])
    # A word that suits every tool tells none apart.
    telling = (matches - matches.mean(axis=0)).clip(0)
    moments = [*(each.words for each in days_in(rest, date.today())), *dict(times_in(rest))]
    for moment in moments:
        rest = rest.replace(moment, " ")
    has_number = any(each.isdecimal() for each in rest.replace(".", " ").split())
    named = {each for each in situation.mentions if each.kinds}
    keys = {each for each in named if atlas.kinds[min(each.kinds)].form != "word"}
    rows = []
    for tool, match in zip(tools, telling, strict=True):
        way, types = situation.way_to(tool), set(map(type_of, tool.parameters))
        phrases = np.stack([vector(each) for each in phrases_of(atlas, tool)])
        counts = [each for each in tool.parameters if type_of(each) in ("integer", "number")]
        takes_number = any(not situation.kinds(tool, each) for each in counts)
        texts = (each for each in tool.parameters if each.required and type_of(each) == "string")
        takes_text = tool.side_effects and any(not situation.kinds(tool, each) for each in texts)
        is_chosen = any(choices_in(request, each) for each in tool.parameters)
        rows.append(
            [
                phrases[0] @ general,
                phrases[0] @ said,
                (phrases @ general).max(),
                match.max(),
                (match**2).sum(),
                len({min(each.kinds) for each in keys - way.used}),
                len({min(each.kinds) for each in named - keys - way.used}),
                way.hops / 2,
                len(way.lacking),
                is_chosen,
                "enum" in types and not is_chosen,
                (bool(moments) - 0.5) * takes_a_date(tool),
                (has_number - 0.5) * takes_number,
                tool.side_effects,
                takes_text * np.log(len(words) / _USUAL_WORDS),
                0,
                0,
            ]
        )
    return np.array([*rows, [0] * (len(rows[0]) - 2) + [1, bool(named)]], np.float32)


def phrases_of(atlas: Atlas, tool: ToolSpec) -> list[str]:
    """What the tool does, and then each thing that it tells."""
    name = " ".join(words_in(tool.name))
    fields = (" ".join(words_in(each)) for each in atlas.gives.get(tool.name, ()))
    return [f"{name}: {tool.description}", name, *(f"{name}: {each}" for each in fields)]


def _own_words(atlas: Atlas, tool: ToolSpec) -> Array:
    names = [tool.name, *(each.name for each in tool.parameters), *atlas.gives.get(tool.name, ())]
    described = [each for each in words_in(tool.description) if len(each) > 3]
    words = list(dict.fromkeys([*words_in(" ".join(names)), *described]))
    return np.stack([vector(each) for each in words[:_MOST_WORDS] or [""]])
