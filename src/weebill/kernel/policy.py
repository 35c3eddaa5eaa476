"""Ask the model for the next step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.calls import call_form, calls_rule, example_of, usage_of
from weebill.kernel.episode import Step
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.model import Completion, Model
from weebill.kernel.parsing import Reading, parse_reply
from weebill.kernel.parsing.noise import said_aloud, tags_of
from weebill.kernel.render import Transcript
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec

LONGEST_THOUGHT = 300
_LESSON = "Lesson:"
# A model that starts on a label of the next step has ended this one.
_STOPS = ("\nObservation", "\nResult", "\nThought", "\nQuestion:")


@dataclass(frozen=True)
class ModelPolicy:
    """One model call a step: render the episode, generate, and read the reply."""

    model: Model
    transcript: Transcript
    tools: Sequence[ToolSpec]

    @property
    def tags(self) -> Sequence[tuple[str, str]]:
        return tags_of(self.model)

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        """The model's choice among the valid actions."""
        settings = run.settings
        step = Step(offered=self.listing(run, valid))
        prefill, grammar = self.reply_form(run, valid)
        reading = self._ask(run, step, prefill, grammar)
        if reading.only_thought and settings.thoughts == "sparse":
            step.kind, step.error, step.observation = "thought", None, "OK."
        elif step.error:
            step.observation = self._correction(run, step.error, valid)
        return step

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        """The model's answer from what it has seen."""
        step = Step(kind="answer")
        prefill, grammar = self.answer_form(run, finish)
        self._ask(run, step, prefill, grammar)
        if step.action and step.action.tool != FINISH:
            step.error = f"The reply calls {step.action.tool} instead of answering."
            step.action = None
        if step.error:
            step.observation = f"No answer was given. {step.error}"
        return step

    def samples(self, run: Run, valid: Sequence[ToolSpec], temperature: float, count: int) -> list[Step]:
        """Steps that are each drawn as if they were the first."""
        steps, blank = [], Step(kind="sample")
        for completion in self.draw(run, blank, *self.reply_form(run, valid), temperature, count):
            steps.append(step := blank.model_copy())
            note_reply(step, completion)
            self._note(run, step, self.read(run, completion))
        return steps

    def reflect(self, run: Run) -> Step:
        """A lesson from the attempt that has just failed, as the step's thought."""
        step = Step(kind="lesson", observation="Kept for the next attempt.")
        completion = self._generate(run, step, _LESSON, Series((" ", Text(LONGEST_THOUGHT))))
        lesson = said_aloud(completion.text.removeprefix(_LESSON), self.tags)
        step.thought = lesson.removeprefix(_LESSON).strip().partition("\n")[0]
        return step

    def stops(self, run: Run, number: int) -> tuple[str, ...]:
        return (*_STOPS, f"\nAction {number + 1}:")

    def listing(self, run: Run, valid: Sequence[ToolSpec]) -> list[str]:
        """The valid actions as the prompt lists them."""
        return [usage_of(tool) for tool in valid if run.settings.list_actions]

    def action_rule(self, valid: Sequence[ToolSpec]) -> Rule:
        return calls_rule(valid)

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        """How a reply begins, and what may follow."""
        thought, action = (self.transcript.label(name, len(run.steps) + 1) for name in ("Thought", "Action"))
        thinking, call = Series((" ", Text(LONGEST_THOUGHT))), Series((" ", self.action_rule(valid)))
        if wants_action_alone(run):
            return action, call
        if run.settings.thoughts == "dense":
            return thought, Series((thinking, f"\n{action}", call))
        return "", Choice((Series((thought, thinking)), Series((action, call))))

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        """The same, for a reply that can only be the answer."""
        label = self.transcript.label("Action", len(run.steps) + 1)
        opening, rest = call_form(finish)
        return f"{label} {opening}", rest

    def read(self, run: Run, completion: Completion) -> Reading:
        """What a reply means."""
        # A value such as finish[answer] is queried once. A model that sends it again means it.
        insists = any("placeholder" in (step.error or "") for step in run.steps[-1:])
        reading = parse_reply(
            completion.text, self.tools, reasoning_tags=self.tags, accept_placeholder=insists
        )
        if completion.truncated and not (reading.action and _is_closed(completion.text, reading)):
            error = "The reply was cut off before its action was complete. Keep it shorter."
            return replace(reading, action=None, error=error, only_thought=False)
        return reading

    def _ask(self, run: Run, step: Step, prefill: str, grammar: Rule) -> Reading:
        reading = self.read(run, self._generate(run, step, prefill, grammar))
        self._note(run, step, reading)
        return reading

    def _note(self, run: Run, step: Step, reading: Reading) -> None:
        note_reading(step, reading)
        if step.prompt and (reading.action or reading.only_thought):
            # Where the prompt asks for the action alone, a thought has no place.
            alone = step.prompt.prefill and not step.prompt.prefill.startswith("Thought") and reading.action
            bare = Step(kind=step.kind, thought=None if alone else step.thought, action=step.action)
            tidied = self.as_taught(bare, len(run.steps) + 1)
            step.tidied = None if tidied == (step.reply or "").strip() else tidied

    def as_taught(self, step: Step, number: int) -> str:
        """A thought and an action in the form that this policy asks for."""
        return self.transcript.reply(step, number)

    def _generate(self, run: Run, step: Step, prefill: str, grammar: Rule) -> Completion:
        (completion,) = self.draw(run, step, prefill, grammar, None)
        note_reply(step, completion)
        return completion

    def draw(
        self, run: Run, step: Step, prefill: str, grammar: Rule, temperature: float | None, count: int = 1
    ) -> list[Completion]:
        """Replies for the upcoming step."""
        settings, earlier = run.settings, [each for each in run.steps if each.kind != "sample"]
        temperature = settings.temperature if temperature is None else temperature
        form = Form(prefill, grammar, self.stops(run, len(earlier) + 1), settings.reply_tokens, temperature)
        conversation = self.transcript.conversation(run.episode.task, earlier, step)
        return ask(self.model, run, step, conversation, form, count)

    def _correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        label = self.transcript.label("Action", len(run.steps) + 2)
        named = [tool for tool in valid if tool.name in error.split()]
        # Only the names: shown `finish[answer]` here, a small model writes just that.
        return (
            f"{error} The actions are {', '.join(tool.name for tool in self.tools)}. For example:"
            f" {label} {example_of((named or valid)[0], run.episode.task)}"
        )


def wants_action_alone(run: Run) -> bool:
    """After a thought with no action, the action is asked for by itself."""
    return run.settings.thoughts == "none" or any(step.thought and not step.action for step in run.steps[-1:])


def note_reading(step: Step, reading: Reading) -> None:
    step.thought, step.action, step.error = reading.thought, reading.action, reading.error
    step.repairs = list(reading.repairs)


def _is_closed(reply: str, reading: Reading) -> bool:
    """Whether an action was whole before the reply was cut off. `Action Input: Tar` may be half a word."""
    return "text after the action" in reading.repairs or reply.rstrip().endswith(("]", ")", "}"))
