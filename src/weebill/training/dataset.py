"""What an episode teaches: the prompts that the model saw, each with the reply to learn."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from weebill.kernel.answers import normalise
from weebill.kernel.episode import Episode, Prompt, Step
from weebill.kernel.model import Request
from weebill.kernel.prompts import prompts_of, request_for
from weebill.models.tuned import Manner


@dataclass(frozen=True)
class Target:
    request: Request
    text: str
    """What follows the request's prefill, up to the end of the turn."""


@dataclass(frozen=True)
class TrainingExample:
    """One episode's targets, in order."""

    task_set: str
    task_id: str
    question: str | None
    """None in an environment, where different tasks have the same goal."""
    targets: tuple[Target, ...]


@dataclass
class Dataset:
    """The examples of one source, and a count of all that was left out of them."""

    name: str
    task_set: str
    manner: Manner
    examples: list[TrainingExample] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def add(
        self, episode: Episode, *, skipped: Collection[int] = (), swapped: Mapping[int, str] | None = None
    ) -> None:
        """Steps are named by their index. A `swapped` reply is learnt instead, while the history stays."""
        targets = []
        for index, (step, prompt) in enumerate(zip(episode.steps, prompts_of(episode), strict=True)):
            if step.reply is None:
                continue
            other = (swapped or {}).get(index)
            reply = other or step.tidied or step.reply.strip()
            if index in skipped:
                self.left_out["steps marked bad"] += 1
            elif step.supported is False and not other:
                self.left_out["notes, drafts and checks that their results don't back"] += 1
            elif fault := _fault(episode, step, prompt, reply):
                self.left_out[fault] += 1
            elif prompt:
                targets.append(Target(_without_examples(prompt), reply.removeprefix(prompt.prefill)))
        if not targets:
            self.left_out["episodes with no step to learn"] += 1
            return
        question = None if self.manner.in_environment else episode.task
        self.examples.append(TrainingExample(self.task_set, episode.id, question, tuple(targets)))


def _fault(episode: Episode, step: Step, prompt: Prompt | None, reply: str) -> str | None:
    if step.error or step.approved is False:
        return "invalid or refused steps"
    if step.attempt != episode.steps[-1].attempt or step.kind == "lesson":
        return "steps of failed attempts"
    if prompt is None:
        return "steps stored without their prompt"
    if not reply.startswith(prompt.prefill) or reply == prompt.prefill:
        return "steps that are not in the prompt's form"
    if step.kind == "sample" and step.action:
        answer = str(next(iter(step.action.arguments.values())))
        return None if normalise(answer) == normalise(episode.answer or "") else "samples that were outvoted"
    return None


def _without_examples(prompt: Prompt) -> Request:
    """A tuned model needs no worked examples, and they would take most of the time."""
    request = request_for(prompt)
    instructions = tuple(each for each in request.messages[: request.constant] if each.role == "system")
    return replace(
        request, messages=(*instructions, *request.messages[request.constant :]), constant=len(instructions)
    )
