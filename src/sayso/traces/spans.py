"""A run as a tree of spans, named by OpenTelemetry's conventions for generative AI.

Spans hold metadata only. No prompt, argument, result or message goes into one.
"""

from dataclasses import dataclass, field, fields

from sayso.core import events as e
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.redaction import redact

Attributes = dict[str, str | int | float | bool]

_MODEL, _TOOL, _APPROVAL = "chat", "execute_tool", "approval"
_OPENS = {e.ModelRequested: _MODEL, e.ToolStarted: _TOOL, e.ApprovalRequested: _APPROVAL}
_CLOSES = {
    **dict.fromkeys((e.ModelReplied, e.ModelFailed), _MODEL),
    **dict.fromkeys((e.ToolCompleted, e.ToolFailed, e.ToolDenied, e.OutcomeUnknown), _TOOL),
    **dict.fromkeys((e.ApprovalDecided, e.ApprovalExpired, e.ApprovalVoided), _APPROVAL),
}
_OTEL_NAMES = {
    "agent": "gen_ai.agent.name",
    "conversation": "gen_ai.conversation.id",
    "model": "gen_ai.request.model",
    "tool": "gen_ai.tool.name",
    "failure_class": "error.type",
}


@dataclass
class Span:
    name: str
    start: float
    attributes: Attributes
    end: float | None = None
    is_client: bool = False
    marks: list[tuple[str, float, Attributes]] = field(default_factory=list)
    """The events that neither open nor close a span."""
    children: list["Span"] = field(default_factory=list)


def span_of(run: Run) -> Span:
    started = run.events[0]
    root = _open("invoke_agent", started)
    root.end, root.attributes = run.events[-1].at, root.attributes | _outcome(run)
    children = {child.id: child for child in run.children}
    unfinished: dict[tuple[str | None, int | None], Span] = {}
    for before, event in zip(run.events, run.events[1:], strict=False):
        call = getattr(event, "call", None)
        if operation := _OPENS.get(type(event)):
            unfinished[operation, call] = _open(operation, event)
            root.children.append(unfinished[operation, call])
        elif span := unfinished.pop((_CLOSES.get(type(event)), call), None):
            span.end, span.attributes = event.at, span.attributes | _attributes(event)
        elif not isinstance(event, e.ChildCharged):
            root.marks.append((event.kind, event.at, _attributes(event)))
        elif event.child in children:
            unfinished[_TOOL, call].children.append(span_of(children.pop(event.child)))
        if isinstance(event, e.RunResumed):
            _end_interrupted(unfinished, before.at)
    return root


def _open(operation: str, event: e.Event) -> Span:
    subject = next(getattr(event, name) for name in ("agent", "model", "tool") if hasattr(event, name))
    named: Attributes = {} if operation == _APPROVAL else {"gen_ai.operation.name": operation}
    return Span(
        redact(f"{operation} {subject}"), event.at, named | _attributes(event), is_client=operation == _MODEL
    )


def _end_interrupted(unfinished: dict[tuple[str | None, int | None], Span], last_seen: float) -> None:
    """End the spans of attempts that died with their process. Approvals and child runs outlive it."""
    for key, span in list(unfinished.items()):
        if key[0] != _APPROVAL and not span.children:
            span.end, span.attributes["error.type"] = last_seen, RunStatus.INTERRUPTED.value
            del unfinished[key]


def _outcome(run: Run) -> Attributes:
    started = start_event_of(run)
    outcome: Attributes = {"sayso.status": run.status.value, "sayso.tenant": started.principal.tenant}
    outcome |= {f"sayso.spent.{item.name}": getattr(run.spent, item.name) for item in fields(run.spent)}
    if run.status.is_final and run.status is not RunStatus.COMPLETED:
        outcome["error.type"] = run.status.value
    return outcome


def _attributes(event: e.Event) -> Attributes:
    public = {
        item.name: getattr(event, item.name) for item in fields(event) if not item.metadata.get("private")
    }
    if cutoff := public.get("cutoff"):
        public |= vars(cutoff)
    found: Attributes = {
        _OTEL_NAMES.get(name, f"sayso.{name}"): redact(str(value)) if isinstance(value, str) else value
        for name, value in public.items()
        if isinstance(value, str | int | float) and value != "" and name != "at"
    }
    if usage := public.get("usage"):
        found["gen_ai.usage.input_tokens"] = usage.input_tokens
        found["gen_ai.usage.output_tokens"] = usage.output_tokens
    return found
