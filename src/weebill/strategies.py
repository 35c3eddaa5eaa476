"""The ways to solve a task: one short file each, composed from the loop and the model."""

from weebill.answer.rag import RAG
from weebill.answer.strategy import GUIDED
from weebill.kernel.errors import InputError
from weebill.kernel.job import Strategy
from weebill.papers.cot import COT, STANDARD
from weebill.papers.cot_sc import COT_SC
from weebill.papers.focused import FOCUSED
from weebill.papers.hybrids import COT_SC_REACT, REACT_COT_SC
from weebill.papers.react import ACT, REACT
from weebill.papers.reflexion import REFLEXION
from weebill.research.strategy import RESEARCH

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
