"""What differs between answering a question and checking a claim."""

from dataclasses import dataclass

from weebill.kernel.answers import LABELS, NOT_ENOUGH_INFO
from weebill.kernel.errors import InputError
from weebill.kernel.finish import NOT_FOUND
from weebill.papers.exemplars import CLAIM_EXEMPLARS, QUESTION_EXEMPLARS, Exemplar


@dataclass(frozen=True)
class TaskType:
    label: str
    goal: str
    reading_goal: str
    """The same, where the evidence has already been retrieved."""
    exemplars: tuple[Exemplar, ...]
    readings: tuple[tuple[str, str, str], ...]
    """Worked reading tests: the documents, the task and its answer."""
    most_steps: int | None = None
    unknown: str = NOT_FOUND
    answers: tuple[str, ...] = ()
    """All that may be answered, if that is a short list."""


QUESTION = TaskType(
    label="Question",
    goal="Answer the question.",
    reading_goal=f"Answer briefly from the documents. If they do not say, answer: {NOT_FOUND}",
    exemplars=QUESTION_EXEMPLARS,
    # "How much" is also shown answered, or its form alone would make the model say "not found".
    readings=(
        (
            "The Alder Bridge was designed by Norcross Works.\n"
            "Norcross Works, founded in 1902, is based in Leeds.",
            "In which city is the designer of the Alder Bridge based?",
            "Leeds",
        ),
        ("Adult tickets cost $9. The pool opens at 6 am.", "How much does a child's ticket cost?", NOT_FOUND),
        (
            "The pump is drained each autumn. Otherwise ice would crack it.",
            "Why is the pump drained?",
            "It is drained because ice would otherwise crack it.",
        ),
        ("Members may borrow up to eight books at a time.", "How many books can I take out?", "eight"),
        ("Complaints go to the harbour master.", "Who is the harbour master?", NOT_FOUND),
        ("The ferry sails in the morning.", "Does the ferry sail at night?", "no"),
        (
            "Oak School opened in 1921.\nElm School opened in 1887.",
            "Which opened first, Oak School or Elm School?",
            "Elm School",
        ),
    ),
)

CLAIM = TaskType(
    label="Claim",
    goal="Check the claim. Answer SUPPORTS if it is true, REFUTES if it is false, or NOT ENOUGH INFO.",
    reading_goal="Check the claim against the documents. Answer SUPPORTS, REFUTES or NOT ENOUGH INFO.",
    exemplars=CLAIM_EXEMPLARS,
    readings=(
        ("Oak School opened in 1921.", "Oak School opened in 1950.", "REFUTES"),
        ("The Alder Bridge is a steel bridge in Leeds.", "The Alder Bridge is made of metal.", "SUPPORTS"),
        ("Norcross Works builds bridges.", "Norcross Works has won a prize.", "NOT ENOUGH INFO"),
    ),
    most_steps=5,
    unknown=NOT_ENOUGH_INFO,
    answers=LABELS,
)


def find_task_type(name: str) -> TaskType:
    types = {"question": QUESTION, "claim": CLAIM}
    if name not in types:
        raise InputError(f"task_type must be {' or '.join(types)}, not {name!r}.")
    return types[name]
