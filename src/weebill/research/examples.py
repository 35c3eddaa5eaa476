"""Worked research episodes. Their facts are invented, so that a model can't take them for an answer."""

from weebill.kernel.episode import Action, Step
from weebill.research.replies import (
    NOT_FOUND,
    NOTHING_USEFUL,
    drafting,
    noting,
    revising,
    searching,
)


def _search(thought: str, query: str, results: str, note: str) -> list[Step]:
    return [
        Step(thought=thought, action=searching(query), observation=results),
        Step(kind="summary", action=noting(note)),
    ]


def _answer(thought: str, draft: str, relevant: str | None = None, grounded: str | None = None) -> list[Step]:
    return [
        Step(thought=thought, action=Action(tool="stop")),
        Step(kind="draft", action=drafting(draft)),
        Step(kind="check", check="relevance", action=revising(relevant)),
        Step(kind="check", check="grounding", action=revising(grounded)),
    ]


EXAMPLES = (
    (
        "When was the builder of the longest bridge in Varland founded?",
        [
            *_search(
                "First I need the longest bridge in Varland.",
                "longest bridge in Varland",
                "[1] Fen Bridge is the oldest bridge in Varland.\n"
                "[2] Alder Bridge, built by Norcross Works in 1931, is the longest in Varland.",
                "[2] says that the longest bridge in Varland was built by Norcross Works.",
            ),
            *_search(
                "Now I need when Norcross Works was founded.",
                "Norcross Works founding date",
                "[3] Norcross Works is a firm of engineers, founded on 4 May 1902.\n"
                "[4] Norcross Hall was built in 1760.",
                "[3] says that Norcross Works was founded on 4 May 1902.",
            ),
            *_answer(
                "I know the builder and its founding date.",
                "Alder Bridge was built by Norcross Works [2].",
                relevant="Alder Bridge was built by Norcross Works [2]. It was founded on 4 May 1902 [3].",
            ),
        ],
    ),
    (
        "How deep is the well at Elm Hall?",
        [
            *_search(
                "I need the depth of the well.",
                "Elm Hall well depth",
                "[1] Elm Hall is a manor house with twelve rooms.",
                NOTHING_USEFUL,
            ),
            *_answer("The results do not say.", NOT_FOUND)[:2],
        ],
    ),
    (
        "Who was the mother of the author of Salt Road?",
        [
            *_search(
                "First I need the author of Salt Road.",
                "Who wrote Salt Road?",
                "[1] Salt Road is a 1954 novel by Tom Reed.\n[2] Salt Lane is a song by Ann Cole.",
                "[1] says that Salt Road was written by Tom Reed.",
            ),
            *_search(
                "Now I need the mother of Tom Reed.",
                "Tom Reed mother",
                "[3] Tom Reed married Jo Finch in 1950.\n"
                "[4] Tom Reed: He was born to Carl Reed and Ida Marsh.",
                "[4] says that Tom Reed's mother was Ida Marsh.",
            ),
            *_answer(
                "I know the author and his mother.",
                "Salt Road was written by Tom Reed [1]. His mother was Ida Marsh, a painter [4].",
                grounded="Salt Road was written by Tom Reed [1]. His mother was Ida Marsh [4].",
            ),
        ],
    ),
    (
        "In which town is Oak School?",
        [
            *_search(
                "I need the town of Oak School.",
                "Oak School town",
                "[1] Oak Mill stands in Dray.\n[2] Oak School is a primary school in Harby.",
                "[2] says that Oak School is in Harby.",
            ),
            *_answer("I know the town.", "Oak School is in Harby [2]."),
        ],
    ),
)
