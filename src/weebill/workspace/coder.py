"""Put the prompts of a workspace task to the model, within the episode's limits."""

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.episode import Step
from weebill.kernel.parsing import parse_reply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.policy import note_reading
from weebill.kernel.run import Run
from weebill.workspace import WorkspaceTools
from weebill.workspace import prompts as coding

_RETRY_TEMPERATURE = 0.7
_CODE_TOKENS = 2048


class Coder:
    """The model, asked one self-contained prompt at a time."""

    def __init__(self, run: Run, workspace: WorkspaceTools) -> None:
        self._run, self._tools = run, workspace.tools
        earlier = [
            f"Earlier request: {turn.question}\nResult: {turn.answer or 'none'}" for turn in run.history
        ]
        self.brief = coding.Brief(run.task, workspace.briefing, run.spec.instructions, earlier)
        self.makes_own_calls = False

    def ask(self, prompt: coding.Prompt, varies: bool = False, is_code: bool = False) -> tuple[Step, bool]:
        """A step that holds the reply, and whether the reply was cut off."""
        spec, step = self._run.spec, Step()
        tokens = max(spec.reply_tokens, _CODE_TOKENS * is_code)
        temperature = max(spec.temperature, _RETRY_TEMPERATURE * varies)
        form = Form(prompt.prefill, prompt.grammar, prompt.stop, tokens, temperature)
        (completion,) = ask(self._run, step, prompt.conversation, form)
        note_reply(step, completion)
        return step, completion.truncated

    def write(self, prompt: coding.Prompt, retries: int, thinks: bool) -> tuple[Step, bool]:
        """The same for code. Each retry departs further: a thought, a sampled one, then sampled code too."""
        if not (thinks and getattr(self._run.model, "follows_prefill", True)):
            return self.ask(prompt, retries > 0, is_code=True)
        first, is_cut = self.ask(thinking := coding.thinking(prompt), retries > 1)
        if not (first.reply or "").startswith(thinking.prefill):
            return first, is_cut
        step, is_cut = self.ask(coding.after_thought(prompt, first.reply or ""), retries > 2, is_code=True)
        step.thought, step.usage = first.reply, step.usage + first.usage
        return step, is_cut

    def said(self, step: Step) -> str:
        """The step's reply, without what the model only considered, and what only its template needs."""
        aloud = coding.without_reasoning(step.reply or "", tags_of(self._run.model))
        messages = step.prompt.messages if step.prompt else []
        return coding.without_turn_end(aloud, "\n".join(text for _, text in messages))

    def accept_call(self, step: Step) -> bool:
        """A model that calls a tool instead, as a large one may, is left to call them from then on."""
        reading = parse_reply(step.reply or "", self._tools, reasoning_tags=tags_of(self._run.model))
        if reading.action:
            note_reading(step, reading)
            self.makes_own_calls = True
        return self.makes_own_calls

    def note(self, text: str) -> None:
        self.brief.notes.append(text)
