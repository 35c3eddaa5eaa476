"""What every kind of work on one task shares: the model, the project, and the steps on record."""

from dataclasses import dataclass
from functools import cached_property

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.episode import Action, Step
from weebill.kernel.parsing import parse_reply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.policy import note_reading
from weebill.kernel.run import Run
from weebill.kernel.toolset import Outcome
from weebill.workspace import prompts
from weebill.workspace.locating import Locator
from weebill.workspace.mentions import Mentions
from weebill.workspace.merging import DraftError
from weebill.workspace.project import Project
from weebill.workspace.tools import READ, WorkspaceTools

_RETRY_TEMPERATURE = 0.6


class PlanAbandonedError(Exception):
    """The user has refused something that the work needs, or the model calls the tools itself."""


@dataclass(frozen=True)
class CoderReply:
    step: Step
    text: str
    """Without the model's reasoning and its template's tokens."""
    is_cut: bool


class Coder:
    def __init__(self, run: Run, workspace: WorkspaceTools, topic: str) -> None:
        """`topic` is the task, with whatever it points back to."""
        self.run, self.workspace, self.task = run, workspace, run.task
        self.project = Project(workspace.root)
        self.said = Mentions(self.project, topic)
        self.locator = Locator(self.project, self.said)
        earlier = [
            f"Earlier request: {turn.question}\nResult: {prompts.shortened(turn.answer or 'none')}"
            for turn in run.history
        ]
        self.context = prompts.Context(run.task, run.spec.instructions, earlier)
        self.calls_tools = False

    @cached_property
    def baseline(self) -> Outcome | None:
        """What the check says of the folder as it was found, if that can be tried."""
        return self.workspace.try_check({})

    def text(self, name: str) -> str:
        """As it was found."""
        return self.project.text(name) or ""

    def act(self, step: Step) -> Step:
        """It returns only if the work can go on."""
        self.run.act(step, self.workspace)
        if self.calls_tools or step.effect == "refused":
            raise PlanAbandonedError
        return step

    def note(self, step: Step, kind: str, observation: str) -> None:
        step.kind, step.observation = kind, observation
        self.act(step)

    def may_show(self, name: str, row: int = 0) -> bool:
        """Read a file with the tool, which asks the user first if it holds secrets."""
        if name not in self.workspace.seen:
            arguments = {"path": name} | ({"line": row + 1} if row else {})
            self.run.act(Step(action=Action(tool=READ.name, arguments=arguments)), self.workspace)
        return name in self.workspace.seen

    def open(self, name: str, row: int = 0) -> None:
        """The same, for a file without which the work can't go on."""
        if not self.may_show(name, row):
            raise PlanAbandonedError

    def ask(self, prompt: prompts.CodePrompt, sampled: bool = False) -> CoderReply:
        spec, step = self.run.spec, Step()
        temperature = max(spec.temperature, _RETRY_TEMPERATURE * sampled)
        tokens = max(prompt.tokens, spec.reply_tokens)
        form = Form(prompt.prefill, prompt.grammar, prompt.stop, tokens, temperature)
        (completion,) = ask(self.run, step, prompt.conversation, form)
        note_reply(step, completion)
        text = prompts.without_reasoning(completion.text, tags_of(self.run.model))
        shown = "\n".join(message for _, message in step.prompt.messages) if step.prompt else ""
        return CoderReply(step, prompts.without_turn_end(text, shown), completion.truncated)

    def code_in(self, reply: CoderReply, shown: str = "") -> str:
        """Raises DraftError if there is none."""
        if reply.is_cut:
            raise DraftError("It was cut off.")
        if (code := prompts.read_code(reply.text, shown)) is None:
            self.act_on_call(reply.step)
            raise DraftError("It holds no code block.")
        return code

    def act_on_call(self, step: Step) -> None:
        """A model that has called a tool instead, as a large one may, is left to call them from then on."""
        reading = parse_reply(step.reply or "", self.workspace.tools, reasoning_tags=tags_of(self.run.model))
        if reading.action:
            note_reading(step, reading)
            self.calls_tools = True
            self.act(step)
