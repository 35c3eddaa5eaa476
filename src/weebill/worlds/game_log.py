"""The shortest prompt for an environment: the whole game in one turn, with `>` before each command.

Turn markers and labels take half of the tokens of an ordinary prompt. A tuned model needs neither, nor any
instructions, so it trains and plays twice as fast without them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.episode import Step
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.policy import LONGEST_THOUGHT, wants_action_alone
from weebill.kernel.render import Transcript, as_plain_text
from weebill.kernel.run import Run
from weebill.kernel.toolset import ToolSpec
from weebill.worlds.commands import COMMAND
from weebill.worlds.prompts import PlayPolicy

INSTRUCTIONS = "Play."

_LOOKS_LIKE_A_COMMAND = re.compile(r"^(?=[ \t]*>)", re.MULTILINE)


@dataclass(frozen=True)
class GameLog(Transcript):
    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        whole = Transcript.conversation(replace(self, briefing=None), task, steps, upcoming)
        return replace(whole, turn_opening=_plain(self.briefing))

    def stated(self, task: str) -> str:
        return task

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        return Exchange(self.reply(step, number), "", _plain(step.observation), reminder)

    def reply(self, step: Step, number: int) -> str:
        lines = [f"> think: {step.thought}"] if step.thought else []
        lines += [f"> {step.action.arguments[COMMAND]}"] if step.action else []
        return "\n".join(lines) or ">"


class GameLogPolicy(PlayPolicy):
    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        command, thought = (
            Series((" ", self.action_rule(valid))),
            Series((" think: ", Text(LONGEST_THOUGHT))),
        )
        if wants_action_alone(run):
            return ">", command
        if run.settings.thoughts == "dense":
            return "", Series((">", thought, "\n>", command))
        return ">", Choice((thought, command))

    def stops(self, run: Run, number: int) -> tuple[str, ...]:
        return ("\n\n",) if run.settings.thoughts == "dense" else ("\n",)

    def _correction(self, run: Run, error: str, valid: Sequence[ToolSpec]) -> str:
        return error


def _plain(observation: str | None) -> str:
    return _LOOKS_LIKE_A_COMMAND.sub("| ", as_plain_text(observation or "").strip()) or "ok"
