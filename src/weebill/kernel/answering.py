"""Prompts in which all that the model does is answer: from memory, or from documents found for it."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.episode import Step
from weebill.kernel.grammar import Choice, Json, Rule, Series, Text
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import Reading
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.render import Transcript, as_plain_text
from weebill.kernel.run import Run
from weebill.kernel.schemas import is_plain_text
from weebill.kernel.toolset import FINISH, ToolSpec

ANSWER_LABEL = "Answer:"
LONGEST_ANSWER = 800
_ANSWER_LINE = ("argument outside brackets", "loose label")
_HEADING = "Documents:"
_DECLINING = "not found"


@dataclass(frozen=True)
class AnswerSheet(Transcript):
    """A task and its answer, with or without a thought between them."""

    def answer(self, text: str | None) -> str:
        return f"{ANSWER_LABEL} {text or _DECLINING}"

    def worked(self, task: str, answer: str, thought: str | None = None) -> tuple[Message, ...]:
        """An example."""
        reasoning = f"Thought: {thought}\n" if thought else ""
        return Message("user", self.stated(task)), Message("assistant", reasoning + self.answer(answer))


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


class AnswerPolicy(ModelPolicy):
    """Asks only for the answer, after one thought if thoughts are dense."""

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        label, answer = self.answer_form(run, next(tool for tool in valid if tool.name == FINISH))
        if run.settings.thoughts == "dense":
            return "Thought:", Series((" ", Text(LONGEST_ANSWER), f"\n{label}", answer))
        return label, answer

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        return ANSWER_LABEL, answer_rule(finish)

    def _generate(self, run: Run, step: Step, prefill: str, grammar: Rule) -> Completion:
        """A refusal has one opening and an answer has many, so the likeliest token refuses too often."""
        first = super()._generate(run, step, prefill, grammar)
        declines = run.settings.constrain and first.text.split() == f"{prefill} {_DECLINING}".split()
        if not (declines and first.logprobs and math.exp(first.logprobs[0]) < run.settings.decline_above):
            return first
        second = super()._generate(run, step, prefill, without_declining(grammar))
        step.usage += first.usage
        return second

    def as_taught(self, step: Step, number: int) -> str:
        if step.action is None or step.action.tool != FINISH:
            return super().as_taught(step, number)
        answer = step.action.arguments["answer"]
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        return f"Thought: {step.thought}\n" * bool(step.thought) + f"{ANSWER_LABEL} {text}"

    def read(self, run: Run, completion: Completion) -> Reading:
        reading = super().read(run, completion)
        # Here a plain answer line is the form that was taught, so reading it took no repair.
        as_taught = reading.action and completion.text.rpartition("\n")[2].startswith(ANSWER_LABEL)
        return replace(reading, repairs=()) if as_taught and reading.repairs == _ANSWER_LINE else reading


def without_declining(rule: Rule) -> Rule:
    match rule:
        case Series():
            return Series(tuple(map(without_declining, rule.parts)))
        case Choice():
            return Choice(tuple(each for each in rule.options if each != _DECLINING))
        case Text():  # "not" itself is barred: once a model has written it, it has no good way to go on.
            return replace(rule, barred_openings=("not", "Not "))
    return rule


def answer_rule(finish: ToolSpec) -> Rule:
    """What may follow the answer's label."""
    answer = finish.parameters[0]
    anything = Text(LONGEST_ANSWER) if is_plain_text(answer.schema) else Json(answer.schema)
    return Series((" ", answer.rule or anything))
