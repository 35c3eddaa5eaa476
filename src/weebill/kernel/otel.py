"""Where spans go: to the application's own provider, or else where the standard OTEL variables say."""

import logging
import os
import sys
import threading
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer

_SCHEMA = "https://opentelemetry.io/schemas/1.41.1"
_EXPORTERS = {"http/protobuf": "http", "grpc": "grpc"}

log = logging.getLogger("weebill")
_setting_up = threading.Lock()


def tracer() -> "Tracer | None":
    """None when nobody wants spans. OpenTelemetry is then not even imported."""
    if "opentelemetry.trace" in sys.modules:
        api = import_module("opentelemetry.trace")  # This waits, if another thread is halfway through it.
        provider = api.get_tracer_provider()
        if not isinstance(provider, api.ProxyTracerProvider | api.NoOpTracerProvider):
            found: Tracer = provider.get_tracer("weebill", _version(), _SCHEMA)
            return found
    with _setting_up:
        own = _own_provider()
    return own.get_tracer("weebill", _version(), _SCHEMA) if own else None


def wants_content() -> bool:
    return _setting("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") in (
        "true",
        "span_only",
        "span_and_event",
    )


def load_propagators() -> None:
    """Call it before FastAPI is imported, which fails if OTEL_PROPAGATORS names one that is missing."""
    try:
        import_module("opentelemetry.propagate")
    except ImportError:
        pass
    except ValueError as error:
        log.warning("OTEL_PROPAGATORS is ignored: %s", error)
        named = os.environ.pop("OTEL_PROPAGATORS")
        try:
            import_module("opentelemetry.propagate")
        finally:
            os.environ["OTEL_PROPAGATORS"] = named


@cache
def _own_provider() -> "TracerProvider | None":
    """It is not made the global one: that is the application's choice. It flushes at exit."""
    has_endpoint = _setting("EXPORTER_OTLP_ENDPOINT") or _setting("EXPORTER_OTLP_TRACES_ENDPOINT")
    named = _setting("TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    if named == "none" or _setting("SDK_DISABLED") == "true":
        return None
    # The variables may be meant for another program, so a fault in them is no reason to fail.
    try:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        exporters = [_exporter(name.strip()) for name in named.split(",")]
        resource = Resource.create({"service.name": "weebill"}).merge(OTELResourceDetector().detect())
        provider = TracerProvider(resource=resource)
        for exporter in exporters:
            provider.add_span_processor(BatchSpanProcessor(exporter))
    except ImportError as error:
        wanted = "opentelemetry-exporter-otlp-proto-grpc" if "grpc" in str(error) else "'weebill[otel]'"
        log.warning("Tracing is off, because a package is missing: pip install %s", wanted)
        return None
    except ValueError as error:
        log.warning("Tracing is off: %s", error)
        return None
    return provider


def _exporter(name: str) -> "SpanExporter":
    if name == "console":
        from opentelemetry.sdk.trace.export import ConsoleSpanExporter

        return ConsoleSpanExporter(out=sys.stderr)
    if name != "otlp":
        raise ValueError(f"OTEL_TRACES_EXPORTER is otlp, console or none, not {name!r}.")
    protocol = _setting("EXPORTER_OTLP_TRACES_PROTOCOL") or _setting("EXPORTER_OTLP_PROTOCOL")
    if (package := _EXPORTERS.get(protocol or "http/protobuf")) is None:
        raise ValueError(f"the OTLP protocol is {' or '.join(_EXPORTERS)}, not {protocol!r}.")
    module = import_module(f"opentelemetry.exporter.otlp.proto.{package}.trace_exporter")
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


@cache
def _version() -> str:
    from importlib.metadata import version  # It is slow to import.

    return version("weebill")
