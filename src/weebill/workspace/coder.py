"""Ask the model about a workspace task, one whole prompt at a time, and take the steps that follow."""

from dataclasses import dataclass

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.episode import Step
from weebill.kernel.parsing import parse_reply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.policy import note_reading
from weebill.kernel.run import Run
from weebill.workspace import WorkspaceTools, prompts

_RETRY_TEMPERATURE = 0.7
_CODE_TOKENS = 2048


class PlanAbandonedError(Exception):
    """The user has refused something that the plan needs, or the model calls the tools itself."""


@dataclass(frozen=True)
class CoderReply:
    step: Step
    text: str
    """Without the model's reasoning and its template's tokens."""
    is_cut: bool


class Coder:
    def __init__(self, run: Run, workspace: WorkspaceTools) -> None:
        self._run, self.workspace = run, workspace
        earlier = [
            f"Earlier request: {turn.question}\nResult: {turn.answer or 'none'}" for turn in run.history
        ]
        self.context = prompts.Context(run.task, workspace.briefing, run.spec.instructions, earlier)
        self.calls_tools = False

    def act(self, step: Step) -> Step:
        """It returns only if the plan can go on."""
        self._run.act(step, self.workspace)
        self._run.check_limits()
        if self.calls_tools or step.effect == "refused":
            raise PlanAbandonedError
        return step

    def ask(self, prompt: prompts.CodePrompt, sampled: bool = False, is_code: bool = False) -> CoderReply:
        spec, step = self._run.spec, Step()
        tokens = max(spec.reply_tokens, _CODE_TOKENS * is_code)
        temperature = max(spec.temperature, _RETRY_TEMPERATURE * sampled)
        form = Form(prompt.prefill, prompt.grammar, prompt.stop, tokens, temperature)
        (completion,) = ask(self._run, step, prompt.conversation, form)
        note_reply(step, completion)
        text = prompts.without_reasoning(completion.text, tags_of(self._run.model))
        shown = "\n".join(message for _, message in step.prompt.messages) if step.prompt else ""
        return CoderReply(step, prompts.without_turn_end(text, shown), completion.truncated)

    def ask_for_code(self, prompt: prompts.CodePrompt, retries: int, thinks: bool) -> CoderReply:
        """Each retry departs further: a thought, a sampled one, then sampled code too."""
        if not (thinks and getattr(self._run.model, "follows_prefill", True)):
            return self.ask(prompt, retries > 0, is_code=True)
        first = self.ask(thinking := prompts.thinking(prompt), retries > 1)
        if not (thought := first.step.reply or "").startswith(thinking.prefill):
            return first
        reply = self.ask(prompts.after_thought(prompt, thought), retries > 2, is_code=True)
        reply.step.thought, reply.step.usage = thought, reply.step.usage + first.step.usage
        return reply

    def act_on_call(self, step: Step) -> None:
        """A model that has called a tool instead, as a large one may, is left to call them from then on."""
        reading = parse_reply(step.reply or "", self.workspace.tools, reasoning_tags=tags_of(self._run.model))
        if reading.action:
            note_reading(step, reading)
            self.calls_tools = True
            self.act(step)
