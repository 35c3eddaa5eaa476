"""Of many tools, the few that a request may need. Each one shown costs time, and tempts a small model."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from weebill.kernel.toolset import ToolSpec
from weebill.tools.relevance import described, spoken, vector
from weebill.tools.tallies import names_an_id

# Up to here all are shown, so that every request begins alike and that part is read only once.
MOST_SHOWN_WHOLE = 20
_NEAREST, _MOST_SHOWN = 7, 12
_CLAUSE_END = re.compile(r"[.;?!]\s+|\n")


def shortlist(
    tools: Sequence[ToolSpec],
    requests: Sequence[str],
    fits: Callable[[Sequence[ToolSpec]], bool],
    wanted: Sequence[str] = (),
) -> list[ToolSpec]:
    """All the tools if they are few and `fits` allows, and else the `wanted` and the likeliest, in order."""
    if len(tools) < 2 or (len(tools) <= MOST_SHOWN_WHOLE and fits(tools)):
        return list(tools)
    places = {tool.name: place for place, tool in enumerate(tools)}
    chosen = list(dict.fromkeys((*(places[name] for name in wanted), *_likeliest(tools, requests))))
    del chosen[_MOST_SHOWN:]
    while len(chosen) > 1 and not fits([tools[index] for index in chosen]):
        chosen.pop()
    return [tools[index] for index in sorted(chosen)]


def ranked(tools: Sequence[ToolSpec], text: str) -> list[int]:
    """The tools' positions, from the nearest in meaning to the farthest."""
    vectors = np.stack([vector(described(tool)) for tool in tools])
    return [int(each) for each in np.argsort(-vectors @ vector(text), kind="stable")]


def _likeliest(tools: Sequence[ToolSpec], requests: Sequence[str]) -> list[int]:
    """Those nearest in meaning to the requests, then the look-ups that may find the IDs which those take."""
    clauses = [
        each for request in requests for each in (request, *_CLAUSE_END.split(request)) if each.strip()
    ]
    # Each clause in turn brings its next best, so that one part of a request can't crowd out another.
    rankings = [ranked(tools, each) for each in list(dict.fromkeys(clauses))[:_NEAREST] or [""]]
    nearest = list(dict.fromkeys(each for ranks in zip(*rankings, strict=True) for each in ranks))
    chosen = nearest[:_NEAREST]
    for index in chosen:  # It grows meanwhile, since a look-up may need an ID too.
        for name in (
            each.name for each in tools[index].parameters if each.required and names_an_id(each.name)
        ):
            finders = [
                other
                for other in ranked(tools, f"find {spoken(name)}")
                if not tools[other].side_effects
                and not any(each.required and each.name == name for each in tools[other].parameters)
            ]
            chosen += [each for each in finders[:1] if each not in chosen]
    return list(dict.fromkeys((*chosen, *nearest)))
