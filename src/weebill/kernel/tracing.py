"""Agent, model and tool spans, by version 1.41.1 of OpenTelemetry's GenAI conventions."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast
from urllib.parse import urlsplit

from weebill.kernel import otel
from weebill.kernel.episode import Episode, Step, Usage
from weebill.kernel.model import Completion, Model, Request, draw
from weebill.kernel.stopping import StoppedError

_IN_PROCESS = "weebill"


class _Span:
    """Does nothing when tracing is off. Content is worked out, and sent, only on request."""

    def __init__(self, span: Any = None) -> None:
        self._span = span

    def note(self, attributes: Mapping[str, Any]) -> None:
        if self._span:
            self._span.set_attributes(_present(attributes))

    def note_content(self, key: str, content: Callable[[], object]) -> None:
        if self._span and otel.wants_content() and (value := content()) is not None:
            self.note({key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)})

    def fail(self, kind: str, message: str | None) -> None:
        if self._span:
            from opentelemetry.trace import StatusCode

            self.note({"error.type": kind})
            # A message may quote a document or an argument.
            self._span.set_status(StatusCode.ERROR, message if otel.wants_content() else None)


@contextmanager
def agent_span(episode: Episode) -> Iterator[None]:
    """Around the whole of an episode."""
    known = {"gen_ai.agent.name": episode.strategy, **_about_model(episode.model)}
    with _span("invoke_agent", episode.strategy, known) as span:
        yield
        span.note({"weebill.episode.id": episode.id, "weebill.episode.end": episode.end})
        span.note(_tokens(episode.usage))
        span.note_content("gen_ai.input.messages", lambda: [_message("user", episode.task)])
        if episode.answer is not None:
            span.note_content("gen_ai.output.messages", lambda: [_reply(episode.answer or "", "stop")])
        if episode.end == "error":
            span.fail("OutageError", episode.error)


@contextmanager
def tool_span(step: Step) -> Iterator[None]:
    """Around the carrying out of a step's action."""
    action = step.action
    assert action is not None
    with _span("execute_tool", action.tool, {"gen_ai.tool.name": action.tool}) as span:
        span.note_content("gen_ai.tool.call.arguments", lambda: action.model_dump(mode="json")["arguments"])
        yield
        span.note({"weebill.tool.approved": step.approved})
        span.note_content("gen_ai.tool.call.result", lambda: step.observation)
        if step.error:
            span.fail("refused" if step.approved is False else "tool_error", step.error)


def traced(model: Model) -> Model:
    """The model, with a span around each call if tracing is on."""
    return cast(Model, _TracedModel(model)) if otel.tracer() else model


@contextmanager
def continuing(headers: Mapping[str, str]) -> Iterator[None]:
    """Spans in here belong to the trace that a request's `traceparent` names."""
    if otel.tracer() is None:
        yield
        return
    from opentelemetry import context, propagate

    token = context.attach(propagate.extract(headers))
    try:
        yield
    finally:
        context.detach(token)


class _TracedModel:
    def __init__(self, model: Model) -> None:
        self._model = model
        if hasattr(model, "generate_many"):
            self.generate_many = self._draw

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def generate(self, request: Request) -> Completion:
        return self._draw(request, 1)[0]

    def _draw(self, request: Request, count: int) -> list[Completion]:
        known: dict[str, Any] = {
            **_about_model(self._model.name),
            "gen_ai.request.temperature": float(request.temperature),
            "gen_ai.request.max_tokens": request.max_tokens,
            "gen_ai.request.seed": request.seed,
            "gen_ai.request.stop_sequences": request.stop or None,
            "gen_ai.request.choice.count": count if count > 1 else None,
        }
        is_client = known["gen_ai.provider.name"] != _IN_PROCESS
        with _span("chat", known["gen_ai.request.model"], known, is_client) as span:
            span.note_content("gen_ai.input.messages", lambda: _prompt(request))
            completions = draw(self._model, request, count)
            reasons = ["length" if each.truncated else "stop" for each in completions]
            span.note({"gen_ai.response.finish_reasons": reasons})
            span.note(_tokens(sum((each.usage for each in completions), Usage())))
            texts = [each.text for each in completions]
            span.note_content("gen_ai.output.messages", lambda: list(map(_reply, texts, reasons)))
            return completions


@contextmanager
def _span(operation: str, subject: str, known: Mapping[str, Any], is_client: bool = False) -> Iterator[_Span]:
    if (tracer := otel.tracer()) is None:
        yield _Span()
        return
    from opentelemetry.trace import SpanKind

    with tracer.start_as_current_span(
        f"{operation} {subject}",
        kind=SpanKind.CLIENT if is_client else SpanKind.INTERNAL,
        attributes=_present({"gen_ai.operation.name": operation, **known}),
        record_exception=False,
        set_status_on_exception=False,
    ) as started:
        span = _Span(started)
        try:
            yield span
        except StoppedError:
            raise
        except Exception as error:
            span.fail(type(error).__name__, str(error))
            raise


def _present(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if value is not None}


def _about_model(name: str) -> dict[str, Any]:
    """Whose protocol reaches the model, and its name there: dashboards look prices up by that."""
    provider, server = _IN_PROCESS, {}
    if name.startswith(("openai:", "ollama:")):
        provider, name = name.split(":", 1)
    elif found := re.fullmatch(r"(.+?)@(https?://.*)", name, re.IGNORECASE):
        provider, name = "openai", found[1]
        with suppress(ValueError):  # A user's own model may have any name.
            url = urlsplit(found[2])
            port = url.port or (443 if url.scheme == "https" else 80)
            server = {"server.address": url.hostname, "server.port": port}
    return {"gen_ai.provider.name": provider, "gen_ai.request.model": name, **server}


def _tokens(usage: Usage) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.output_tokens": usage.completion_tokens,
    }


def _prompt(request: Request) -> list[dict[str, Any]]:
    begun = [_message("assistant", request.prefill)] if request.prefill else []
    return [*(_message(each.role, each.content) for each in request.messages), *begun]


def _message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def _reply(text: str, reason: str) -> dict[str, Any]:
    return _message("assistant", text) | {"finish_reason": reason}
