"""Prompts for an environment, where an action is a line of text and no answer is asked for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from weebill.kernel.environment import Example
from weebill.kernel.episode import Step
from weebill.kernel.grammar import Rule, Text
from weebill.kernel.instructions import TURNS
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import Reading
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.render import Transcript
from weebill.kernel.run import Run
from weebill.kernel.settings import Thoughts
from weebill.kernel.toolset import ToolSpec
from weebill.worlds.commands import COMMAND, do, read_command

# A longer list costs more time than it helps, when a grammar holds the model to it anyway.
MOST_LISTED_UNDER_GRAMMAR = 12
_LONGEST_COMMAND = 200


def describe_play(instructions: str, thoughts: Thoughts) -> str:
    return f"{instructions or 'Carry out the task.'} {TURNS[thoughts]}"


@dataclass(frozen=True)
class Playthrough(Transcript):
    """What the agent sees and its task, then a command and an observation for each step."""

    def reply(self, step: Step, number: int) -> str:
        lines = [f"Thought: {step.thought}"] if step.thought else []
        lines += [f"Action: {step.action.arguments[COMMAND]}"] if step.action else []
        return "\n".join(lines) or "(no action)"

    def worked(self, example: Example, thoughts: Thoughts) -> tuple[Message, ...]:
        """An example, with its thoughts as steps of their own, beside its actions, or left out."""
        steps = []
        for thought, command, observation in example.moves:
            if thought and thoughts == "sparse":
                steps.append(Step(kind="thought", thought=thought, observation="OK.", reply=""))
            beside = thought if thoughts == "dense" else None
            steps.append(Step(thought=beside, action=do(command), observation=observation, reply=""))
        *earlier, last = steps
        # With the task restated only in the real episode, a small model would start again at each step.
        layout = Playthrough(
            "", briefing=example.observation, task_label=self.task_label, reiterate=self.reiterate
        )
        return (
            *layout.conversation(example.goal, earlier, last).messages(),
            Message("assistant", self.reply(last, 0)),
        )


@dataclass(frozen=True)
class PlayPolicy(ModelPolicy):
    """Whether a command is possible is for the environment to say, so any line can be read as one."""

    valid_now: Callable[[], Collection[str]]

    def listing(self, run: Run, valid: Sequence[ToolSpec]) -> list[str]:
        commands = valid[0].parameters[0].options
        settings = run.settings
        # A step that went wrong shows that this model is not held to the grammar.
        has_strayed = settings.constrain and not settings.terse and any(step.error for step in run.steps)
        is_too_long = settings.constrain and len(commands) > MOST_LISTED_UNDER_GRAMMAR
        return list(commands) if has_strayed or (settings.list_actions and not is_too_long) else []

    def action_rule(self, valid: Sequence[ToolSpec]) -> Rule:
        return valid[0].parameters[0].rule or Text(_LONGEST_COMMAND)

    def read(self, run: Run, completion: Completion) -> Reading:
        reading = read_command(completion.text, self.tags, self.valid_now())
        last_line = completion.text.rpartition("\n")[2].strip()
        # `take apple 1` may be the start of `take apple 12`.
        is_whole = reading.action and not last_line.endswith(reading.action.arguments[COMMAND])
        if completion.truncated and not (is_whole or reading.only_thought):
            return replace(reading, action=None, error="The reply was cut off. Keep it shorter.")
        return reading

    def _correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        # Naming a valid command would be help that a run without valid actions must not have.
        return f"{error} Write Action: and then one command."
