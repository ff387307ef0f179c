"""Exporting a run's spans to OpenTelemetry, only to a collector that the user names."""

import os
import random
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sayso.core.errors import SaysoError
from sayso.core.result import Run
from sayso.extras import needs_extra
from sayso.redaction import redact_secrets
from sayso.traces.spans import Span, span_of

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.trace import Tracer, TracerProvider

_BATCH = 512  # Spans per request, as in the SDK's own batches.


def export(run: Run, to: "str | TracerProvider | None" = None) -> str:
    """Send the run as one trace, and return the trace's id.

    `to` is the address of an OTLP/HTTP collector, or your own tracer provider. Without it the
    standard OTEL_EXPORTER_OTLP_* variables name the collector; there is no default.
    """
    with needs_extra("otel"):
        if to is not None and not isinstance(to, str):
            return _emit(to.get_tracer("sayso"), span_of(run), run.events[-1].at)
        return _send(run, _address(to))


def _address(given: str | None) -> str:
    base = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT", "").rstrip("/")
    address = given or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or (base and f"{base}/v1/traces")
    if not address:
        raise SaysoError("no collector is named; give its address, or set OTEL_EXPORTER_OTLP_ENDPOINT")
    try:
        parts = urlsplit(address)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise SaysoError(f"{redact_secrets(address)!r} is no collector's address; write http://HOST:4318")
    return address if parts.path.strip("/") or not given else parts._replace(path="/v1/traces").geturl()


def _send(run: Run, address: str) -> str:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

    trace_id, spans = _collect(run)
    exporter: SpanExporter = OTLPSpanExporter(address)
    try:
        for first in range(0, len(spans), _BATCH):
            if exporter.export(spans[first : first + _BATCH]) is not SpanExportResult.SUCCESS:
                shown = redact_secrets(address)
                raise SaysoError(f"{shown} did not take the trace; check that it receives OTLP over HTTP")
    finally:
        exporter.shutdown()
    return trace_id


def _collect(run: Run) -> "tuple[str, tuple[ReadableSpan, ...]]":
    """Build the spans in memory. Ids are seeded by the run, so exporting it again gives the same trace."""
    from opentelemetry.sdk import resources, trace
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from opentelemetry.sdk.trace.id_generator import IdGenerator
    from opentelemetry.sdk.trace.sampling import ALWAYS_ON

    root = span_of(run)
    rng = random.Random(repr([root.attributes["sayso.tenant"], run.id, root.start]))

    class SeededIds(IdGenerator):
        def generate_trace_id(self) -> int:
            return rng.randrange(1, 2**128)

        def generate_span_id(self) -> int:
            return rng.randrange(1, 2**64)

    service = resources.Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "sayso"})
    provider = trace.TracerProvider(
        ALWAYS_ON,
        service,
        shutdown_on_exit=False,
        id_generator=SeededIds(),
        span_limits=trace.SpanLimits(max_events=trace.SpanLimits.UNSET),
    )
    provider.add_span_processor(SimpleSpanProcessor(collected := InMemorySpanExporter()))
    return _emit(provider.get_tracer("sayso"), root, run.events[-1].at), collected.get_finished_spans()


def _emit(tracer: "Tracer", span: Span, latest: float, parent: "Context | None" = None) -> str:
    """A span that is still open is cut off at the `latest` time that its parent knows of."""
    from opentelemetry import context, trace

    kind = trace.SpanKind.CLIENT if span.is_client else trace.SpanKind.INTERNAL
    within = context.Context() if parent is None else parent
    sent = tracer.start_span(span.name, within, kind, span.attributes, start_time=_nanoseconds(span.start))
    end = max(span.start, latest if span.end is None else span.end)
    for name, at, attributes in span.marks:
        sent.add_event(name, attributes, _nanoseconds(at))
    for child in span.children:
        _emit(tracer, child, end, trace.set_span_in_context(sent))
    if "error.type" in span.attributes:
        sent.set_status(trace.StatusCode.ERROR, str(span.attributes["error.type"]))
    sent.end(_nanoseconds(end))
    return trace.format_trace_id(sent.get_span_context().trace_id)


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e6) * 1000
