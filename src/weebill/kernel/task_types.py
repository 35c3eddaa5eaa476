"""What differs between answering a question and checking a claim."""

from dataclasses import dataclass

from weebill.kernel.answers import LABELS, NOT_ENOUGH_INFO
from weebill.kernel.finish import NOT_FOUND


@dataclass(frozen=True)
class TaskType:
    label: str
    goal: str
    unknown: str = NOT_FOUND
    answers: tuple[str, ...] = ()
    """All that may be answered, if that is a short list."""


QUESTION = TaskType("Question", "Answer the question.")
CLAIM = TaskType(
    "Claim",
    "Check the claim. Answer SUPPORTS if it is true, REFUTES if it is false, or NOT ENOUGH INFO.",
    NOT_ENOUGH_INFO,
    LABELS,
)
TASK_TYPES = {"question": QUESTION, "claim": CLAIM}
