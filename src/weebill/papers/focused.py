"""Focused ReAct (Li, Xu and Chen 2024): ReAct that restates the question and stops at a repeated action."""

from weebill.kernel.job import Strategy
from weebill.papers.react import REACT

FOCUSED = Strategy(
    "focused",
    REACT.settings.changed(reiterate=True, early_stop=True),
    REACT.solve,
    in_a_world=REACT.in_a_world,
)
