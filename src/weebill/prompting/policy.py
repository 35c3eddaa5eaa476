"""Ask the model for the next step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.core.environment import FINISH, ToolSpec
from weebill.core.episode import Step
from weebill.core.errors import OutageError, WeebillError
from weebill.core.grammar import Choice, Rule, Series, Text
from weebill.core.model import Completion, Model, Request
from weebill.core.run import Run
from weebill.prompting.budget import fit
from weebill.prompting.calls import arguments_rule, calls_rule, example_of, opening_of, usage_of
from weebill.prompting.parsing import DEFAULT_REASONING_TAGS, Reading, parse_reply
from weebill.prompting.render import Transcript

_LONGEST_THOUGHT = 300
# A model that starts on a label of the next step has ended this one.
_STOPS = ("\nObservation", "\nQuestion:")


@dataclass(frozen=True)
class ModelPolicy:
    """One model call a step: render the episode, generate, and read the reply."""

    model: Model
    transcript: Transcript
    tools: Sequence[ToolSpec]

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        """The model's choice among the valid actions."""
        settings = run.settings
        step = Step(offered=[usage_of(tool) for tool in valid] if settings.list_actions else [])
        prefill, grammar = self.reply_form(run, valid)
        reading = self.ask(run, step, prefill, grammar if settings.constrain else None)
        if reading.only_thought and settings.thoughts == "sparse":
            step.kind, step.error, step.observation = "thought", None, "OK."
        elif step.error:
            step.observation = self._correction(run, step.error, valid)
        return step

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        """The model's answer from what it has seen."""
        step = Step(kind="answer")
        prefill, grammar = self.answer_form(run, finish)
        self.ask(run, step, prefill, grammar if run.settings.constrain else None)
        if step.action and step.action.tool != FINISH:
            step.error = f"The reply calls {step.action.tool} instead of answering."
            step.action = None
        if step.error:
            step.observation = f"No answer was given. {step.error}"
        return step

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        """How a reply begins, and what may follow."""
        thought, action = (self.transcript.label(name, len(run.steps) + 1) for name in ("Thought", "Action"))
        thinking, call = Series((" ", Text(_LONGEST_THOUGHT))), Series((" ", calls_rule(valid)))
        if run.settings.thoughts == "dense":
            return thought, Series((thinking, f"\n{action}", call))
        if run.settings.thoughts == "none" or (run.steps and run.steps[-1].kind == "thought"):
            return action, call
        return "", Choice((Series((thought, thinking)), Series((action, call))))

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        """The same, for a reply that can only be the answer."""
        label = self.transcript.label("Action", len(run.steps) + 1)
        return f"{label} {opening_of(finish)}", arguments_rule(finish)

    def ask(self, run: Run, step: Step, prefill: str, grammar: Rule | None) -> Reading:
        """Fill in the step from the model's reply."""
        completion = self.generate(run, step, prefill, grammar)
        reading = self._read(run, completion)
        step.reply, step.usage = completion.text, completion.usage
        step.thought, step.action, step.error = reading.thought, reading.action, reading.error
        step.repairs = list(reading.repairs)
        return reading

    def generate(self, run: Run, step: Step, prefill: str, grammar: Rule | None) -> Completion:
        """The model's text for a step."""
        settings = run.settings
        reply_tokens = min(settings.reply_tokens, self.model.context_size // 4)
        conversation = self.transcript.conversation(run.episode.task, run.steps, step)
        request = Request(
            messages=fit(conversation, self.model, reply_tokens),
            prefill=prefill,
            grammar=grammar,
            stop=_STOPS,
            # The answer is worth asking for even when the episode's tokens are spent.
            max_tokens=reply_tokens if step.kind == "answer" else min(reply_tokens, run.tokens_left()),
            temperature=settings.temperature,
            seed=settings.seed + len(run.episode.steps),
            timeout=max(run.seconds_left(), 0.001),
        )
        try:
            return self.model.generate(request)
        except WeebillError:
            raise
        except Exception as error:  # A user's own model may fail in any way.
            raise OutageError(f"The model failed: {type(error).__name__}: {error}") from error

    def _read(self, run: Run, completion: Completion) -> Reading:
        # A value such as finish[answer] is queried once. A model that sends it again means it.
        insists = bool(run.steps) and run.steps[-1].reply == completion.text
        tags = getattr(self.model, "reasoning_tags", DEFAULT_REASONING_TAGS)
        reading = parse_reply(completion.text, self.tools, reasoning_tags=tags, accept_placeholder=insists)
        if completion.truncated and not (reading.action and _is_closed(completion.text, reading)):
            error = "The reply was cut off before its action was complete. Keep it shorter."
            return replace(reading, action=None, error=error, only_thought=False)
        return reading

    def _correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        label = self.transcript.label("Action", len(run.steps) + 2)
        named = [tool for tool in valid if tool.name in error.split()]
        return (
            f"{error} The actions are {', '.join(map(usage_of, self.tools))}. For example:"
            f" {label} {example_of((named or valid)[0])}"
        )


def _is_closed(reply: str, reading: Reading) -> bool:
    """Whether an action was whole before the reply was cut off. `Action Input: Tar` may be half a word."""
    return "text after the action" in reading.repairs or reply.rstrip().endswith(("]", ")", "}"))
