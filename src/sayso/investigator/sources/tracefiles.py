"""Read traces from the JSON that an OpenTelemetry collector, Tempo or Jaeger exports."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import counted, storable
from sayso.investigator.analysis.spans import Requests, Span
from sayso.investigator.observations import Reading, reading
from sayso.investigator.sources.export import UNREADABLE, File
from sayso.investigator.sources.fields import WRONG_SHAPE
from sayso.investigator.sources.records import json_values
from sayso.investigator.timestamps import Window

# About 500 MB.
MOST_SPANS = 500_000
_PEERS = ("peer.service", "db.system.name", "db.system", "messaging.system")
_STATUSES = ("http.response.status_code", "http.status_code")


def read_traces(files: Sequence[File], window: Window) -> Reading:
    spans: list[Span] = []
    usual: list[Span] = []
    cuts: list[str] = []
    outside = 0
    for file in sorted(files, key=lambda file: file.in_baseline):
        try:
            for span in _spans(file, cuts):
                if len(spans) + len(usual) >= MOST_SPANS:
                    cuts.append(f"{file.name} was cut at {MOST_SPANS:,} spans; export a sample")
                    break
                if file.in_baseline or span.start in window:
                    (usual if file.in_baseline else spans).append(span)
                else:
                    outside += 1
        except UNREADABLE as error:
            cuts.append(file.cut_by(error))
    if cuts and not spans:
        raise ToolError("; ".join(cuts), FailureClass.BUG)
    requests = Requests(spans)
    found, gaps = requests.changed(Requests(usual), window)
    summary = f"{counted(len(spans), 'span')}, and a graph of {counted(len(requests.calls), 'call')}"
    notes = [f"{counted(outside, 'span')} fell outside the window"] * bool(outside)
    return reading(
        summary, found, empty=not spans, cuts=cuts, gaps=gaps, notes=notes, calls=[*requests.calls]
    )


def _spans(file: File, cuts: list[str]) -> Iterator[Span]:
    """A malformed trace or batch costs only itself, and is named in `cuts`."""
    malformed = 0
    with file.open() as text:
        for _, value in json_values(text):
            for part in _groups_in(value):
                try:
                    yield from (_jaeger if "processes" in part else _otlp)(part, file.name)
                except WRONG_SHAPE:
                    malformed += 1
    cuts += [f"{file.name}: {counted(malformed, 'malformed group')} of spans skipped"] * bool(malformed)


def _groups_in(value: Any) -> list[Any]:
    match value:
        case {"resourceSpans": list(groups)} | {"batches": list(groups)} | {"data": list(groups)}:
            return groups
        case {"trace": {"resourceSpans": list(groups)}}:  # Tempo's second API. Its first gives `batches`.
            return groups
    return [value]


def _otlp(batch: dict[str, Any], source: str) -> Iterator[Span]:
    service = _name(_attributes(batch["resource"]).get("service.name"))
    for scope in batch.get("scopeSpans") or batch["instrumentationLibrarySpans"]:
        for span in scope.get("spans", ()):
            tags = _attributes(span)
            yield Span(
                str(span["traceId"]),
                str(span["spanId"]),
                str(span.get("parentSpanId", "")),
                service,
                int(span["startTimeUnixNano"]) / 1e9,
                int(span["endTimeUnixNano"]) / 1e9,
                span.get("status", {}).get("code") in (2, "STATUS_CODE_ERROR") or _is_5xx(tags),
                span.get("kind") in (3, "SPAN_KIND_CLIENT"),
                _peer(tags),
                source,
            )


def _jaeger(trace: dict[str, Any], source: str) -> Iterator[Span]:
    for span in trace["spans"]:
        tags = {tag["key"]: tag.get("value") for tag in span.get("tags") or ()}
        start = int(span["startTime"])
        yield Span(
            str(span["traceID"]),
            str(span["spanID"]),
            next((str(parent["spanID"]) for parent in span.get("references") or ()), ""),
            _name(trace["processes"][span["processID"]]["serviceName"]),
            start / 1e6,
            (start + int(span["duration"])) / 1e6,
            tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR" or _is_5xx(tags),
            tags.get("span.kind") == "client",
            _peer(tags),
            source,
        )


def _attributes(owner: Mapping[str, Any]) -> dict[str, Any]:
    pairs = owner.get("attributes") or ()
    return {pair["key"]: next(iter(pair.get("value", {}).values()), None) for pair in pairs}


def _is_5xx(tags: Mapping[str, Any]) -> bool:
    return any(str(tags.get(name)).startswith("5") for name in _STATUSES)


def _peer(tags: Mapping[str, Any]) -> str:
    return next((_name(tags[name]) for name in _PEERS if tags.get(name)), "")


def _name(given: object) -> str:
    return storable(str(given or "unlabelled"))[:200]
