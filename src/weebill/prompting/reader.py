"""A reading test: the documents, then the question, then the answer. Small models do best in this layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.core.environment import ToolSpec
from weebill.core.episode import Step
from weebill.core.grammar import Rule, Series, Text
from weebill.core.model import Message
from weebill.core.run import Run
from weebill.prompting.budget import Conversation, Exchange
from weebill.prompting.policy import ModelPolicy
from weebill.prompting.render import Transcript, as_plain_text

INSTRUCTIONS = "Answer briefly from the documents. If they do not say, answer: not found"

_LABEL = "Answer:"
_LONGEST_ANSWER = 400
# One each of: two hops, no answer, a reason, and a comparison.
_WORKED = (
    (
        "The Alder Bridge was designed by Norcross Works.\n"
        "Norcross Works, founded in 1902, is based in Leeds.",
        "In which city is the designer of the Alder Bridge based?",
        "Leeds",
    ),
    ("The gym opens at 6 am. Lockers cost $2 a day.", "How much does parking at the gym cost?", "not found"),
    (
        "The pump is drained each autumn. Otherwise ice would crack it.",
        "Why is the pump drained?",
        "It is drained because ice would otherwise crack it.",
    ),
    (
        "Oak School opened in 1921.\nElm School opened in 1887.",
        "Which opened first, Oak School or Elm School?",
        "Elm School",
    ),
)
EXAMPLES = tuple(
    (Message("user", f"Documents:\n{text}\nQuestion: {question}"), Message("assistant", f"{_LABEL} {answer}"))
    for text, question, answer in _WORKED
)


@dataclass(frozen=True)
class ReadingSheet(Transcript):
    """Leaves out the searches that the strategy made, and shows only what they found."""

    reiterate: bool = True

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        return replace(super().conversation(task, steps, upcoming), opening="Documents:")

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        if step.reply is not None:
            return super().exchange(step, number, reminder)
        return Exchange("", "", as_plain_text(step.observation or "") if step.evidence else "", reminder)

    def cues(self, step: Step) -> list[str]:
        return []

    def answer(self, text: str | None) -> str:
        return f"{_LABEL} {text or 'not found'}"


class ReaderPolicy(ModelPolicy):
    """Asks only for the answer, in the form that the valid `finish` allows."""

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        return self.answer_form(run, valid[-1])

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        return _LABEL, Series((" ", finish.parameters[0].rule or Text(_LONGEST_ANSWER)))
