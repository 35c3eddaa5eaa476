"""Ask the model for the next step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.episode import Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.format import Format
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.model import Completion
from weebill.kernel.parsing import ParsedReply
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec


@dataclass(frozen=True)
class ModelPolicy:
    """One model call a step: the format renders the episode, the model writes, and the format reads that."""

    format: Format

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        """The model's choice among the valid actions."""
        step = Step(offered=self.format.listing(run, valid))
        reading = self.read(run, step, self.generate(run, step, *self.format.reply_form(run, valid)))
        if reading.only_thought and run.spec.thoughts == "sparse":
            step.kind, step.error, step.observation = "thought", None, "OK."
        elif step.error:
            step.observation = self.format.correction(run, step.error, valid)
        return step

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        """The model's answer from what it has seen."""
        step = Step(kind="answer")
        self.read(run, step, self.generate(run, step, *self.format.answer_form(run, finish)))
        if step.action and step.action.tool != FINISH:
            step.error = f"The reply calls {step.action.tool} instead of answering."
            step.action = None
        if step.error:
            step.observation = f"No answer was given. {step.error}"
        return step

    def generate(self, run: Run, step: Step, prefill: str, grammar: Rule) -> Completion:
        """One reply, which the step keeps."""
        (completion,) = self.draw(run, step, prefill, grammar, run.spec.temperature)
        note_reply(step, completion)
        if _declines_in_doubt(run, prefill, completion):
            spent = completion.usage
            with run.past_limits():
                (completion,) = self.draw(
                    run, step, prefill, without_declining(grammar), run.spec.temperature
                )
            note_reply(step, completion)
            step.usage += spent
        return completion

    def draw(
        self, run: Run, step: Step, prefill: str, grammar: Rule, temperature: float, count: int = 1
    ) -> list[Completion]:
        """Replies for the upcoming step."""
        earlier = [each for each in run.steps if each.kind != "sample"]
        form = Form(
            prefill, grammar, self.format.stops(run, len(earlier) + 1), run.spec.reply_tokens, temperature
        )
        return ask(run, step, self.format.conversation(run.task, earlier, step), form, count)

    def read(self, run: Run, step: Step, completion: Completion) -> ParsedReply:
        """Fill in the step with what the reply means, and with its proper form."""
        reading = self.format.read(run, completion)
        note_reading(step, reading)
        if step.prompt and (reading.action or reading.only_thought):
            # Where the prompt asks for the action alone, a thought has no place.
            alone = step.prompt.prefill and not step.prompt.prefill.startswith("Thought") and reading.action
            bare = Step(kind=step.kind, thought=None if alone else step.thought, action=step.action)
            tidied = self.format.as_taught(bare, len(run.steps) + 1)
            step.tidied = None if tidied == (step.reply or "").strip() else tidied
        return reading


def note_reading(step: Step, reading: ParsedReply) -> None:
    step.thought, step.action, step.error = reading.thought, reading.action, reading.error
    step.repairs = list(reading.repairs)


def without_declining(rule: Rule) -> Rule:
    match rule:
        case Series():
            return Series(tuple(map(without_declining, rule.parts)))
        case Choice():
            return Choice(tuple(each for each in rule.options if each != NOT_FOUND))
        case Text():  # "not" itself is barred: once a model has written it, it has no good way to go on.
            return replace(rule, barred_openings=("not", "Not "))
    return rule


def _declines_in_doubt(run: Run, prefill: str, reply: Completion) -> bool:
    """A refusal has one opening and an answer has many, so the likeliest token refuses too often."""
    declines = run.spec.constrain and reply.text.split() == f"{prefill} {NOT_FOUND}".split()
    return bool(declines and reply.logprobs and math.exp(reply.logprobs[0]) < run.spec.decline_above)
