"""A format renders a prompt, gives the grammar of its reply, and reads that reply.

The prompt is a view of the episode. Each extends the one before, so the model's cache holds.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.calls import call_form, calls_rule, example_of, purpose_of, usage_of, write_call
from weebill.kernel.episode import Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.history import Turn
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import ParsedReply, parse_reply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.run import Run
from weebill.kernel.schemas import is_plain_text, type_name
from weebill.kernel.spec import Thoughts
from weebill.kernel.toolset import ToolSpec

LONGEST_THOUGHT = 300
TURNS: dict[Thoughts, str] = {
    "dense": "In each step write one short Thought, then one Action.",
    "sparse": "In each step write one Action, or a Thought when you need to plan.",
    "none": "In each step write one Action.",
}

# A model that starts on a label of the next step has ended this one.
_STOPS = ("\nObservation", "\nResult", "\nThought", "\nQuestion:")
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

Versioned = TypeVar("Versioned")


def insists(run: Run) -> bool:
    """A value such as finish[answer] is queried once. A model that sends it again means it."""
    return any("placeholder" in (step.error or "") for step in run.steps[-1:])


def in_version(run: Run, versions: Mapping[int, Versioned]) -> Versioned:
    """The run's own of several. Each is listed under the `prompt_format` that brought it in."""
    return versions[max(number for number in versions if number <= run.spec.prompt_format)]


def steps_format(run: Run, tools: Sequence[ToolSpec], **more: Any) -> "Format":
    """The paper's layout, opened by how to take a step and by the actions."""
    how = f"{run.task_type.goal} {TURNS[run.spec.thoughts]} Its result comes back as an Observation."
    actions = (f"{usage_of(tool)} - {purpose_of(tool)}".removesuffix(" - ") for tool in tools)
    return Format.of(run, "\n".join([how, "Actions:", *actions]), tools, **more)


@dataclass(frozen=True)
class Format:
    """The paper's layout: the question, then a thought, an action and an observation for each step."""

    instructions: str = ""
    tools: Sequence[ToolSpec] = ()
    examples: tuple[tuple[Message, ...], ...] = ()
    history: Sequence[Turn] = ()
    lessons: Sequence[str] = ()
    """What earlier attempts at this task taught."""
    briefing: str | None = None
    task_label: str = "Question"
    numbered: bool = False
    reiterate: bool = False

    @classmethod
    def of(cls, run: Run, instructions: str, tools: Sequence[ToolSpec], **more: Any) -> Self:
        """For a run. The strategy's instructions come first, then the answer's shape, then the user's."""
        schema = run.finish.spec.parameters[0].schema
        shape = "" if is_plain_text(schema) else f"Give the final answer as JSON: {type_name(schema)}"
        whole = "\n".join(filter(None, (instructions, shape, run.spec.instructions)))
        usual: dict[str, Any] = {"task_label": run.task_type.label, "reiterate": run.spec.reiterate}
        return cls(whole, tools, history=run.history, briefing=run.episode.briefing, **usual | more)

    # The prompt.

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
        call = write_call(finish_with(text or NOT_FOUND))
        return f"{self.label('Action', 1)} {call}"

    def example(self, task: str, steps: Sequence[Step]) -> tuple[Message, ...]:
        """A worked episode, laid out as a real one is. Its last step is the answer."""
        *earlier, last = steps
        bare = Format(task_label=self.task_label, numbered=self.numbered).conversation(task, earlier, last)
        return (*bare.messages(), Message("assistant", self.reply(last, len(steps))))

    def listing(self, run: Run, valid: Sequence[ToolSpec]) -> list[str]:
        """The valid actions as the prompt lists them."""
        return [usage_of(tool) for tool in valid if run.spec.list_actions]

    def correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        """The observation that follows a reply which could not be read."""
        named = [tool for tool in valid if tool.name in error.split()]
        # Only the names: shown `finish[answer]` here, a small model writes just that.
        return (
            f"{error} The actions are {', '.join(tool.name for tool in self.tools)}. For example:"
            f" {self.label('Action', len(run.steps) + 2)} {example_of((named or valid)[0], run.task)}"
        )

    # The grammar.

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        """How a reply begins, and what may follow."""
        thought, action = (self.label(name, len(run.steps) + 1) for name in ("Thought", "Action"))
        thinking, call = Series((" ", Text(LONGEST_THOUGHT))), Series((" ", self.action_rule(valid)))
        if wants_action_alone(run):
            return action, call
        if run.spec.thoughts == "dense":
            return thought, Series((thinking, f"\n{action}", call))
        return "", Choice((Series((thought, thinking)), Series((action, call))))

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        """The same, for a reply that can only be the answer."""
        opening, rest = call_form(finish)
        return f"{self.label('Action', len(run.steps) + 1)} {opening}", rest

    def action_rule(self, valid: Sequence[ToolSpec]) -> Rule:
        return calls_rule(valid)

    def stops(self, run: Run, number: int) -> tuple[str, ...]:
        return (*_STOPS, f"\nAction {number + 1}:")

    # The reply.

    def read(self, run: Run, completion: Completion) -> ParsedReply:
        """What a reply means."""
        reading = parse_reply(
            completion.text, self.tools, reasoning_tags=tags_of(run.model), accept_placeholder=insists(run)
        )
        if completion.truncated and not (reading.action and _is_closed(completion.text, reading)):
            error = "The reply was cut off before its action was complete. Keep it shorter."
            return replace(reading, action=None, error=error, only_thought=False)
        return reading

    def as_taught(self, step: Step, number: int) -> str:
        """A thought and an action in the form that this format asks for."""
        return self.reply(step, number)


def wants_action_alone(run: Run) -> bool:
    """After a thought with no action, the action is asked for by itself."""
    return run.spec.thoughts == "none" or any(step.thought and not step.action for step in run.steps[-1:])


def as_plain_text(text: str) -> str:
    """Mark the lines of an observation that could pass for part of the transcript."""
    return _LOOKS_LIKE_STRUCTURE.sub("| ", _LINE_BREAK.sub("\n", text))


def _is_closed(reply: str, reading: ParsedReply) -> bool:
    """Whether an action was whole before the reply was cut off. `Action Input: Tar` may be half a word."""
    return "text after the action" in reading.repairs or reply.rstrip().endswith(("]", ")", "}"))
