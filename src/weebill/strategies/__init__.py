"""The ways to solve a task: one short file each, composed from the loop and the model."""

from weebill.core.errors import InputError
from weebill.strategies.cot import COT, STANDARD
from weebill.strategies.cot_sc import COT_SC
from weebill.strategies.focused import FOCUSED
from weebill.strategies.guided import GUIDED
from weebill.strategies.hybrids import COT_SC_REACT, REACT_COT_SC
from weebill.strategies.job import Strategy
from weebill.strategies.rag import RAG
from weebill.strategies.react import ACT, REACT
from weebill.strategies.reflexion import REFLEXION
from weebill.strategies.research import RESEARCH

STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        GUIDED,
        RAG,
        REACT,
        FOCUSED,
        ACT,
        STANDARD,
        COT,
        COT_SC,
        REACT_COT_SC,
        COT_SC_REACT,
        REFLEXION,
        RESEARCH,
    )
}


def find_strategy(name: str) -> Strategy:
    """The strategy that `--strategy` names."""
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
