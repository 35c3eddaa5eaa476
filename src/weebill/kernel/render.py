"""The prompt as a view of the episode. Each prompt extends the one before, so the model's cache holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.calls import write_call
from weebill.kernel.episode import Action, Step
from weebill.kernel.model import Message
from weebill.kernel.toolset import FINISH

_CUES = {
    "answer": "No more actions are possible. Give the answer from what you have seen.",
    "lesson": "That attempt failed. Say in one or two sentences what went wrong and what to do instead.",
}
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_LOOKS_LIKE_STRUCTURE = re.compile(
    r"^(?=(?:[^\S\n]|[*#\u200b-\u200f\ufeff])*"
    r"(?:(?:thought|action|observation|question|claim|task|(?:final )?answer|valid actions)[ \d*]*:"
    r"|>>>|```))",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Turn:
    """An earlier question in a conversation, and how it was answered."""

    question: str
    answer: str | None


@dataclass(frozen=True)
class Transcript:
    """The paper's layout: the question, then a thought, an action and an observation for each step."""

    instructions: str
    examples: tuple[tuple[Message, ...], ...] = ()
    history: Sequence[Turn] = ()
    lessons: Sequence[str] = ()
    """What earlier attempts at this task taught."""
    briefing: str | None = None
    task_label: str = "Question"
    numbered: bool = False
    reiterate: bool = False

    def label(self, name: str, number: int) -> str:
        return f"{name} {number}:" if self.numbered else f"{name}:"

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        """The prompt for `upcoming`, of which only `kind` and `offered` are known yet."""
        following = [*steps, upcoming]
        exchanges = (
            self.exchange(step, number, self.reminder(task, following[number], following[number] is upcoming))
            for number, step in enumerate(steps, 1)
        )
        return Conversation(
            instructions=self.instructions,
            opening=self.opening(task, following[0]),
            exchanges=tuple(exchanges),
            examples=self.examples,
            history=tuple(
                (
                    Message("user", self.stated(turn.question)),
                    Message("assistant", self.answer(turn.answer)),
                )
                for turn in self.history
            ),
        )

    def opening(self, task: str, first: Step) -> str:
        lessons = (f"Lesson from an earlier attempt: {lesson}" for lesson in self.lessons)
        briefing = [as_plain_text(self.briefing)] if self.briefing else []
        return "\n".join([*lessons, *briefing, self.stated(task), *self.cues(first)])

    def stated(self, task: str) -> str:
        return f"{self.task_label}: {task}"

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        label = self.label("Observation", number) + " "
        return Exchange(self.reply(step, number), label, as_plain_text(step.observation or ""), reminder)

    def reply(self, step: Step, number: int) -> str:
        """What was read from the reply, without whatever else the model wrote or made up."""
        if step.reply and step.action and not step.repairs:
            return step.reply.strip()
        lines = [f"{self.label('Thought', number)} {step.thought}"] if step.thought else []
        if step.action:
            lines.append(f"{self.label('Action', number)} {write_call(step.action)}")
        return "\n".join(lines) or "(no action)"

    def reminder(self, task: str, step: Step, is_upcoming: bool) -> str:
        """What the model is told just before it writes `step`."""
        if step.reply is None and not is_upcoming:
            return ""
        restate = self.reiterate or step.kind == "answer"
        return "\n".join([*([self.stated(task)] if restate else []), *self.cues(step)])

    def cues(self, step: Step) -> list[str]:
        if step.kind in _CUES:
            return [_CUES[step.kind]]
        return [f"Valid actions: {', '.join(step.offered)}"] if step.offered else []

    def answer(self, text: str | None) -> str:
        call = write_call(Action(tool=FINISH, arguments={"answer": text or "not found"}))
        return f"{self.label('Action', 1)} {call}"

    def example(self, task: str, steps: Sequence[Step]) -> tuple[Message, ...]:
        """A worked episode, laid out as a real one is. Its last step is the answer."""
        *earlier, last = steps
        bare = Transcript("", task_label=self.task_label, numbered=self.numbered).conversation(
            task, earlier, last
        )
        return (*bare.messages(), Message("assistant", self.reply(last, len(steps))))


def as_plain_text(text: str) -> str:
    """Mark the lines of an observation that could pass for part of the transcript."""
    return _LOOKS_LIKE_STRUCTURE.sub("| ", _LINE_BREAK.sub("\n", text))
