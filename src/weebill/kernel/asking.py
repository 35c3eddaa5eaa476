"""One request to the model, within the episode's limits."""

from dataclasses import dataclass, replace

from weebill.io import well_formed
from weebill.kernel import stopping
from weebill.kernel.budget import Conversation, fit
from weebill.kernel.episode import Step
from weebill.kernel.errors import OutageError, WeebillError
from weebill.kernel.grammar import Rule
from weebill.kernel.model import Completion, Request, draw
from weebill.kernel.prompts import request_for, whole_prompt
from weebill.kernel.run import Run

_SEEDS_PER_EPISODE = 10_007


@dataclass(frozen=True)
class Form:
    """What the reply should be like."""

    prefill: str
    grammar: Rule | None
    stop: tuple[str, ...]
    tokens: int
    temperature: float
    is_explained: bool = False


def ask(run: Run, step: Step, conversation: Conversation, form: Form, count: int = 1) -> list[Completion]:
    """`count` replies for the upcoming step, which keeps its prompt."""
    run.check_limits()
    stopping.check()
    model, window = run.model, run.model.context_size
    try:
        request = _request(run, step, conversation, form)
        is_rated = run.spec.decline_above > 0 or (count > 1 and step.kind != "sample")
        completions = draw(model, replace(request, logprobs=is_rated), count)
    except OutageError:
        if model.context_size < window:  # A server told its real window by refusing the prompt.
            return ask(run, step, conversation, form, count)
        raise
    except WeebillError:
        raise
    except Exception as error:  # A user's own model may fail in any way.
        raise OutageError(f"The model failed: {type(error).__name__}: {error}") from error
    earlier_steps = request.prefill.removesuffix(form.prefill)
    return [replace(each, text=well_formed(each.text.removeprefix(earlier_steps))) for each in completions]


def note_reply(step: Step, completion: Completion) -> None:
    step.reply, step.constraint_held = completion.text, completion.constraint_held
    step.usage = completion.usage.model_copy()


def _request(run: Run, step: Step, conversation: Conversation, form: Form) -> Request:
    model, spec = run.model, run.spec
    tokens = min(form.tokens, model.context_size // 4)
    fitted = fit(conversation if spec.examples else replace(conversation, examples=()), model, tokens)
    step.prompt = whole_prompt(fitted.messages(), fitted.constant, form.prefill)
    # The answer is worth asking for even when the episode's tokens are spent.
    is_answer = step.kind in ("answer", "draft")
    drawn = sum(len(each.candidates) or 1 for each in run.episode.steps)
    return replace(
        request_for(step.prompt),
        grammar=form.grammar if spec.constrain else None,
        explains_grammar=form.is_explained,
        stop=form.stop,
        max_tokens=tokens if is_answer else min(tokens, max(run.tokens_left(), 1)),
        temperature=form.temperature,
        # Neighbouring seeds must not share samples, and nor must the candidates of two steps.
        seed=spec.seed * _SEEDS_PER_EPISODE + drawn,
        timeout=max(run.seconds_left(), 0.001),
    )
