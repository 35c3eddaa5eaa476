"""The format in which all that the model does is answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.episode import Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.format import Format
from weebill.kernel.grammar import Json, Rule, Series, Text
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import ParsedReply
from weebill.kernel.run import Run
from weebill.kernel.schemas import is_plain_text
from weebill.kernel.toolset import FINISH, ToolSpec

ANSWER_LABEL = "Answer:"
LONGEST_ANSWER = 800
_ANSWER_LINE = ("argument outside brackets", "loose label")


@dataclass(frozen=True)
class AnswerSheet(Format):
    """A task and its answer, with one thought between them if thoughts are dense."""

    def answer(self, text: str | None) -> str:
        return f"{ANSWER_LABEL} {text or NOT_FOUND}"

    def worked(self, task: str, answer: str, thought: str | None = None) -> tuple[Message, ...]:
        """An example."""
        reasoning = f"Thought: {thought}\n" if thought else ""
        return Message("user", self.stated(task)), Message("assistant", reasoning + self.answer(answer))

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        label, answer = self.answer_form(run, next(tool for tool in valid if tool.name == FINISH))
        if run.spec.thoughts == "dense":
            return "Thought:", Series((" ", Text(LONGEST_ANSWER), f"\n{label}", answer))
        return label, answer

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        return ANSWER_LABEL, answer_rule(finish)

    def read(self, run: Run, completion: Completion) -> ParsedReply:
        reading = super().read(run, completion)
        # Here a plain answer line is the form that was taught, so reading it took no repair.
        as_taught = reading.action and completion.text.rpartition("\n")[2].startswith(ANSWER_LABEL)
        return replace(reading, repairs=()) if as_taught and reading.repairs == _ANSWER_LINE else reading

    def as_taught(self, step: Step, number: int) -> str:
        if step.action is None or step.action.tool != FINISH:
            return super().as_taught(step, number)
        answer = step.action.arguments["answer"]
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        return f"Thought: {step.thought}\n" * bool(step.thought) + f"{ANSWER_LABEL} {text}"


def answer_rule(finish: ToolSpec) -> Rule:
    """What may follow the answer's label."""
    answer = finish.parameters[0]
    anything = Text(LONGEST_ANSWER) if is_plain_text(answer.schema) else Json(answer.schema)
    return Series((" ", answer.rule or anything))
