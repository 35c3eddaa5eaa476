"""Prompts for answering from what the searches found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.answer.search_tools import with_gaps
from weebill.kernel.answering import AnswerSheet
from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.episode import Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.format import Format, as_plain_text, in_version, steps_format
from weebill.kernel.model import Message
from weebill.kernel.run import Run
from weebill.kernel.task_types import CLAIM, QUESTION
from weebill.kernel.toolset import ToolSpec
from weebill.search.words import terms

_HEADING = "Documents:"
_GOALS = {
    QUESTION: f"Answer briefly from the documents. If they do not say, answer: {NOT_FOUND}",
    CLAIM: "Check the claim against the documents. Answer SUPPORTS, REFUTES or NOT ENOUGH INFO.",
}
# Each is the documents, the task and its answer.
_EXAMPLES = {
    QUESTION: (
        (
            "The sonata was first played by Ilse Marn.\nIlse Marn taught the viola.",
            "What did the first player of the sonata teach?",
            "the viola",
        ),
        ("A ewe weighs 70 kg. Lambs are born in spring.", "How much does a ram weigh?", NOT_FOUND),
        (
            "Dough is folded twice. That traps the air.",
            "What is the point of folding dough?",
            "It traps the air.",
        ),
        ("A sonnet has fourteen lines.", "How many lines make a sonnet?", "fourteen"),
        ("The riddle was set by a monk.", "Who solved the riddle?", NOT_FOUND),
        ("Moles hunt by touch alone.", "Do moles hunt by sight?", "no"),
        (
            "A quart is two pints.\nA gallon is eight pints.",
            "Which holds more, a quart or a gallon?",
            "a gallon",
        ),
    ),
    CLAIM: (
        ("Oak School opened in 1921.", "Oak School opened in 1950.", "REFUTES"),
        ("The Alder Bridge is a steel bridge in Leeds.", "The Alder Bridge is made of metal.", "SUPPORTS"),
        ("Norcross Works builds bridges.", "Norcross Works has won a prize.", "NOT ENOUGH INFO"),
    ),
}


@dataclass(frozen=True)
class ReadingSheet(AnswerSheet):
    """A reading test: what the strategy's searches found, then the task. Small models read best this way."""

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        return replace(super().conversation(task, steps, upcoming), opening=_HEADING)

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        if step.reply is not None:
            return super().exchange(step, number, reminder)
        return Exchange("", "", as_plain_text(step.observation or "") if step.evidence else "", reminder)

    def cues(self, step: Step) -> list[str]:
        return []

    def reading(self, documents: str, task: str, answer: str) -> tuple[Message, ...]:
        """An example."""
        asked, answered = self.worked(task, answer)
        return Message("user", f"{_HEADING}\n{documents}\n{asked.content}"), answered


def reading_sheet(run: Run, tools: Sequence[ToolSpec], names_gaps: bool) -> Format:
    sheet = ReadingSheet.of(run, _GOALS[run.task_type], tools, reiterate=True)
    examples = (
        sheet.reading(with_gaps(text, task, terms(text)) if names_gaps else text, task, answer)
        for text, task, answer in _EXAMPLES[run.task_type]
    )
    return sheet if run.spec.output_type else replace(sheet, examples=tuple(examples))


FORMATS = {1: reading_sheet}


def reading_format(run: Run, tools: Sequence[ToolSpec], names_gaps: bool = False) -> Format:
    """A reading test, unless there are tools to call or the options ask for the paper's layout."""
    if run.tools:
        from weebill.tools.strategy import calling_format

        return calling_format(run, tools)
    if run.spec.thoughts != "none" or run.spec.list_actions:
        return steps_format(run, tools)
    return in_version(run, FORMATS)(run, tools, names_gaps)
