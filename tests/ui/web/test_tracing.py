"""Spans as a real OTLP receiver on loopback gets them."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from ui.web.served import chat, serving

from weebill import Agent
from weebill.kernel import otel


@pytest.fixture
def spans(monkeypatch):
    """Gives those that have arrived, in the order in which they began."""
    batches = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            batches.extend(ExportTraceServiceRequest.FromString(body).resource_spans)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def arrived():
        otel._own_provider().force_flush()
        assert {attributes(batch.resource)["service.name"] for batch in batches} == {"weebill"}
        found = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
        return sorted(found, key=lambda span: span.start_time_unix_nano)

    for name in [name for name in os.environ if name.startswith("OTEL_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{receiver.server_port}")
        otel._own_provider.cache_clear()
        yield arrived
        if provider := otel._own_provider():
            provider.shutdown()
        otel._own_provider.cache_clear()
        receiver.shutdown()


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def run(model, task, **options):
    return Agent(model, tools=model.tools, strategy="react", **options).run(task)


def test_an_episode_is_one_trace_without_its_content(spans, model):
    run(model, "order secret-parts")
    root, *children = found = spans()
    names = ["invoke_agent react", "chat echo", "execute_tool order", "chat echo", "execute_tool finish"]
    assert [span.name for span in found] == names
    assert {(span.trace_id, span.parent_span_id) for span in children} == {(root.trace_id, root.span_id)}
    agent, call, tool = map(attributes, found[:3])
    assert (agent["gen_ai.usage.input_tokens"], agent["weebill.episode.end"]) == (60, "finished")
    assert (call["gen_ai.operation.name"], call["gen_ai.request.model"]) == ("chat", "echo")
    assert call["gen_ai.usage.output_tokens"] == 7
    assert (tool["gen_ai.tool.name"], tool["error.type"]) == ("order", "refused")
    assert "secret" not in str(found) and "did not approve" not in str(found)


@pytest.mark.parametrize(
    ("name", "provider", "server"),
    [
        ("ollama:qwen:4b", "ollama", [None, None]),
        ("qwen:4b@https://gpu.example/v1", "openai", ["gpu.example", 443]),
    ],
)
def test_a_model_on_a_server_has_the_name_that_it_has_there(spans, model, name, provider, server):
    model.name = name
    run(model, "say hello")
    found = attributes(call := spans()[1])
    assert (call.name, call.kind) == ("chat qwen:4b", call.SPAN_KIND_CLIENT)
    assert (found["gen_ai.provider.name"], found["gen_ai.request.model"]) == (provider, "qwen:4b")
    assert [found.get("server.address"), found.get("server.port")] == server


def test_an_episode_may_begin_while_another_is_still_importing_opentelemetry():
    script = (
        "import sys, concurrent.futures as futures\n"
        "from weebill.kernel import otel\n"
        "pool, begun = futures.ThreadPoolExecutor(), []\n"
        "def halfway(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'opentelemetry.trace.span':\n"
        "        begun.append(pool.submit(otel.tracer))\n"
        "        futures.wait(begun, 0.1)\n"
        "sys.addaudithook(halfway)\n"
        "assert otel.tracer() and begun[0].result()\n"
    )
    variables = os.environ | {"OTEL_TRACES_EXPORTER": "console", "OTEL_SDK_DISABLED": "false"}
    subprocess.run([sys.executable, "-c", script], env=variables, check=True, timeout=120)


def test_content_is_sent_on_request(spans, model, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    run(model, "order nuts", approve=lambda action: True)
    agent, call, tool = map(attributes, spans()[:3])
    assert json.loads(agent["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "nuts"}]
    assert "order nuts" in call["gen_ai.input.messages"]
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"item": "nuts"}
    assert tool["gen_ai.tool.call.result"] == "Ordered."


def test_a_served_outage_is_an_error_in_the_callers_trace(spans, model):
    with serving(model) as client:
        parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
        client.post("/v1/chat/completions", json=chat("break"), headers=parent)
    found = [(span.trace_id.hex(), span.status.code, attributes(span)["error.type"]) for span in spans()]
    assert found == [("ab" * 16, 2, "OutageError")] * 2


def test_an_applications_own_provider_is_used(model, monkeypatch):
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    with provider.get_tracer("shop").start_as_current_span("checkout"):
        run(model, "say hello")
    *_, agent, theirs = exporter.get_finished_spans()
    assert (agent.name, agent.parent) == ("invoke_agent react", theirs.context)


@pytest.mark.parametrize(("name", "value"), [("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")])
def test_the_standard_switches_turn_it_off(spans, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert otel.tracer() is None


def test_without_the_extra_the_agent_works_and_says_so_once(spans, model, monkeypatch):
    warnings = []
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    monkeypatch.setattr(otel.log, "warning", lambda text, *values: warnings.append(text % values))
    assert run(model, "say hello").answer == "hello"
    assert len(warnings) == 1 and "pip install 'weebill[otel]'" in warnings[0]
