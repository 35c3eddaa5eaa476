"""Tool use laid out as a Python console session, all inside one turn of the assistant.

Small models have read many such sessions and few agent transcripts. In a chat of actions and observations
they pick the wrong tool and repeat it. Here they call what they need, close the session, and answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.answering import ANSWER_LABEL, AnswerSheet, answer_rule
from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.calls import calls_rule, purpose_of, usage_of, write_call
from weebill.kernel.episode import Step
from weebill.kernel.format import Format, as_plain_text
from weebill.kernel.grammar import Choice, Rule, Series
from weebill.kernel.model import Completion
from weebill.kernel.parsing import ParsedReply
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec

_OPEN, _PROMPT, _CLOSE = "```python", ">>>", "```"
_ANSWERING = f"{_CLOSE}\n{ANSWER_LABEL}"
_LINE_START = re.compile(r"^(?=.)", re.MULTILINE)


def console(run: Run, tools: Sequence[ToolSpec]) -> Format:
    """It opens with the tools as Python definitions."""
    lines = ["Answer the user by calling these Python functions."]
    for tool in tools:
        if tool.name != FINISH:
            body = f'"""{purpose}"""' if (purpose := purpose_of(tool)) else "..."
            lines.append(f"def {usage_of(tool, keywords=True)}:\n    {body}")
    return Console.of(run, "\n".join(lines), tools)


@dataclass(frozen=True)
class Console(AnswerSheet):
    """The model types another call, or closes the session and answers. Thoughts become comments."""

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        return replace(super().conversation(task, steps, upcoming), turn_opening=_OPEN)

    def stated(self, task: str) -> str:
        return task

    def exchange(self, step: Step, number: int, reminder: str) -> Exchange:
        lines = [_commented(step.thought)] if step.thought else []
        if step.action:
            lines.append(f"{_PROMPT} {write_call(step.action, keywords=True)}")
        return Exchange("\n".join(lines), "", as_plain_text(step.observation or ""), _commented(reminder))

    def reminder(self, task: str, step: Step, is_upcoming: bool) -> str:
        # Closing the session is all the cue that an answer needs.
        return "" if step.kind == "answer" else super().reminder(task, step, is_upcoming)

    def answer(self, text: str | None) -> str:
        return text or "Not found."

    def reply_form(self, run: Run, valid: Sequence[ToolSpec]) -> tuple[str, Rule]:
        call = Series((" ", calls_rule([tool for tool in valid if tool.name != FINISH], keywords=True)))
        if not any(step.action for step in run.steps):
            return _PROMPT, call
        answers = [Series(self.answer_form(run, tool)) for tool in valid if tool.name == FINISH]
        return "", Choice((Series((_PROMPT, call)), *answers))

    def answer_form(self, run: Run, finish: ToolSpec) -> tuple[str, Rule]:
        return _ANSWERING, answer_rule(finish)

    def as_taught(self, step: Step, number: int) -> str:
        if step.action and step.action.tool != FINISH:
            return f"{_PROMPT} {write_call(step.action, keywords=True)}"
        return f"{_CLOSE}\n{super().as_taught(Step(action=step.action), number)}"

    def read(self, run: Run, completion: Completion) -> ParsedReply:
        text = completion.text
        # Before a call, a fence opens a block and doesn't close the session.
        if (call := text.removeprefix(f"{_CLOSE}\n")).startswith(_PROMPT):
            text = "Action:" + call.removeprefix(_PROMPT)
        elif text.startswith(f"{_CLOSE}\n") and text.count(_CLOSE) == 1:
            text = f"{ANSWER_LABEL} {text.removeprefix(_CLOSE).strip().removeprefix(ANSWER_LABEL).strip()}"
        return super().read(run, replace(completion, text=text))


def _commented(text: str) -> str:
    return _LINE_START.sub("# ", text)
