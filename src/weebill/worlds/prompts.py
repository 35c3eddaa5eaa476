"""Prompts for an environment, where an action is a line of text and no answer is asked for."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.environment import Example
from weebill.kernel.episode import Step
from weebill.kernel.format import LONGEST_THOUGHT, TURNS, Format, as_plain_text, wants_action_alone
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import ParsedReply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.run import Run
from weebill.kernel.spec import Thoughts
from weebill.kernel.toolset import ToolSpec
from weebill.worlds.commands import COMMAND, do, read_command
from weebill.worlds.world import World

# A longer list costs more time than it helps, when a grammar holds the model to it anyway.
MOST_LISTED_UNDER_GRAMMAR = 12
_LONGEST_COMMAND = 200
_LOOKS_LIKE_A_COMMAND = re.compile(r"^(?=[ \t]*>)", re.MULTILINE)


def playing_format(run: Run, world: World, lessons: Sequence[str]) -> Format:
    shared = {"lessons": lessons, "valid_now": lambda: world.commands}
    if run.spec.terse:
        return GameLog.of(run, "Play.", world.tools, **shared)
    instructions = f"{world.instructions or 'Carry out the task.'} {TURNS[run.spec.thoughts]}"
    layout = Playthrough.of(run, instructions, world.tools, task_label="Task", **shared)
    examples = (layout.worked(each, run.spec.thoughts) for each in world.start.examples if each.moves)
    return replace(layout, examples=tuple(examples))


@dataclass(frozen=True)
class Playthrough(Format):
    """What the agent sees and its task, then a command and an observation for each step."""

    valid_now: Callable[[], Collection[str]] = tuple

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
            briefing=example.observation, task_label=self.task_label, reiterate=self.reiterate
        )
        return (
            *layout.conversation(example.goal, earlier, last).messages(),
            Message("assistant", self.reply(last, 0)),
        )

    def listing(self, run: Run, valid: Sequence[ToolSpec]) -> list[str]:
        commands = valid[0].parameters[0].options
        # A step that went wrong shows that this model is not held to the grammar.
        has_strayed = run.spec.constrain and not run.spec.terse and any(step.error for step in run.steps)
        is_too_long = run.spec.constrain and len(commands) > MOST_LISTED_UNDER_GRAMMAR
        return list(commands) if has_strayed or (run.spec.list_actions and not is_too_long) else []

    def action_rule(self, valid: Sequence[ToolSpec]) -> Rule:
        return valid[0].parameters[0].rule or Text(_LONGEST_COMMAND)

    def read(self, run: Run, completion: Completion) -> ParsedReply:
        """Whether a command is possible is for the environment to say, so any line can be read as one."""
        reading = read_command(completion.text, tags_of(run.model), self.valid_now())
        last_line = completion.text.rpartition("\n")[2].strip()
        # `take apple 1` may be the start of `take apple 12`.
        is_whole = reading.action and not last_line.endswith(reading.action.arguments[COMMAND])
        if completion.truncated and not (is_whole or reading.only_thought):
            return replace(reading, action=None, error="The reply was cut off. Keep it shorter.")
        return reading

    def correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        # Naming a valid command would be help that a run without valid actions must not have.
        return f"{error} Write Action: and then one command."


@dataclass(frozen=True)
class GameLog(Playthrough):
    """The shortest prompt: the whole game in one turn, with `>` before each command.

    Turn markers and labels take half of the tokens of an ordinary prompt. A tuned model needs neither, nor
    any instructions, so it trains and plays twice as fast without them.
    """

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        whole = Format.conversation(replace(self, briefing=None), task, steps, upcoming)
        return replace(whole, turn_opening=_plain(self.briefing))

    def stated(self, task: str) -> str:
        return task

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        return Exchange(self.reply(step, number), "", _plain(step.observation), reminder)

    def reply(self, step: Step, number: int) -> str:
        lines = [f"> think: {step.thought}"] if step.thought else []
        lines += [f"> {step.action.arguments[COMMAND]}"] if step.action else []
        return "\n".join(lines) or ">"

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        command, thought = (
            Series((" ", self.action_rule(valid))),
            Series((" think: ", Text(LONGEST_THOUGHT))),
        )
        if wants_action_alone(run):
            return ">", command
        if run.spec.thoughts == "dense":
            return "", Series((">", thought, "\n>", command))
        return ">", Choice((thought, command))

    def stops(self, run: Run, number: int) -> tuple[str, ...]:
        return ("\n\n",) if run.spec.thoughts == "dense" else ("\n",)

    def correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        return error


def _plain(observation: str | None) -> str:
    return _LOOKS_LIKE_A_COMMAND.sub("| ", as_plain_text(observation or "").strip()) or "ok"
