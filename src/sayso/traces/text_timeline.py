"""A run's timeline as text: one short line for each event."""

from collections.abc import Iterator
from typing import NamedTuple

from sayso.core import events as e
from sayso.core.budgets import Spent, Usage
from sayso.core.clock import moment
from sayso.core.model import Call
from sayso.core.result import Run, all_events
from sayso.core.text import clip, printable
from sayso.core.values import Json, as_text
from sayso.redaction import redact, redact_secrets

_MAX_QUOTED = 100  # Characters of any one text. `records` has all of it.
_Failed = e.ModelFailed | e.ToolFailed | e.ToolDenied | e.OutcomeUnknown


class Entry(NamedTuple):
    event: e.Event
    elapsed: str
    depth: int
    """0 for the run itself, 1 for a child run, and so on."""
    text: str


def timeline(run: Run) -> list[str]:
    """Lines that start with the time since the run began. A child's are indented."""
    return [f"{entry.elapsed:>8}  {'  ' * entry.depth}{entry.text}" for entry in entries(run)]


def entries(run: Run) -> Iterator[Entry]:
    began: dict[tuple[str, int | None], float] = {}
    for event in all_events(run):
        attempt = (event.run_id, getattr(event, "call", None))
        if isinstance(event, e.ModelRequested | e.ToolStarted):
            began[attempt] = event.at
        took = f" in {_duration(event.at - began[attempt])}" if attempt in began else ""
        if line := _run_text(event) or _model_text(event, took) or _call_text(event, took):
            depth = event.run_id.count("#") - run.id.count("#")
            text = printable(redact_secrets(line)).replace("\n", " ")
            yield Entry(event, _duration(event.at - run.events[0].at), depth, text)


def _run_text(event: e.Event) -> str | None:
    match event:
        case e.RunStarted():
            who = f"{event.agent} started for {event.principal.name} at {moment(event.at)}"
            return who + _quoted(_call(event.proposal) if event.proposal else event.input)
        case e.RunAdmitted():
            return "input admitted"
        case e.GuardrailTripped():
            return f"{event.stage} blocked{_quoted(event.message)}"
        case e.PolicyNoted():
            return f"policy note{_quoted(event.message)}"
        case e.CancelRequested():
            return f"cancellation asked for{_by(event)}{_quoted(event.reason)}"
        case e.RunPaused():
            return f"paused as {event.status}{_quoted(event.reason)}"
        case e.RunResumed():
            return f"resumed at {moment(event.at)}"
        case e.RunCompleted():
            return f"ended as {event.status}{_quoted(event.reason)} ({_spent(event.spent)})"
    return None


def _model_text(event: e.Event, took: str) -> str | None:
    match event:
        case e.ModelRequested():
            purpose = " to reflect" if event.reflecting else ""
            return f"asked {event.model}{purpose} (prompt {event.prompt_revision}){_attempt(event.attempt)}"
        case e.ModelReplied():
            proposed = ", ".join(call.tool for call in event.reply.calls)
            verb = "proposed" if proposed else "replied"
            return (
                f"model {verb}{took}{_usage(event.usage, event.cost)}{_quoted(proposed or event.reply.text)}"
            )
        case e.ModelFailed():
            fallback = f"; falls back to {event.falls_back_to}" if event.falls_back_to else ""
            return f"model failed{took}{_failure(event)}{fallback}"
        case e.CheckCharged():
            return f"a check used a model{_usage(event.usage, event.cost)}"
        case e.AnswerRefused():
            return f"answer refused ({event.failure_class}){_quoted(' '.join(event.problems))}"
        case e.AnswerAccepted():
            return "answer accepted"
    return None


def _call_text(event: e.Event, took: str) -> str | None:
    line = _tool_text(event, took) or _approval_text(event)
    return line and f"call {getattr(event, 'call', '')} {line}"


def _tool_text(event: e.Event, took: str) -> str | None:
    match event:
        case e.ToolAuthorized():
            return f"allowed as a {event.access}{_quoted(_call(Call(event.tool, event.arguments or {})))}"
        case e.ToolDenied():
            return f"refused{_failure(event)}"
        case e.ToolStarted() if event.attempt > 1 or event.key:  # A read's first start adds nothing.
            return f"sent{f' under key {event.key[:12]}' if event.key else ''}{_attempt(event.attempt)}"
        case e.ToolCompleted() if event.receipt_of:
            return f"not sent again; it has the receipt of key {event.receipt_of[:12]}"
        case e.ToolCompleted():
            return f"returned{took}{', cut to its cap' if event.truncated else ''}{_value(event.value)}"
        case e.ToolFailed():
            return f"failed{took}{_failure(event)}"
        case e.OutcomeUnknown():
            return f"may or may not have landed{_failure(event)}"
        case e.ReconcileFailed():
            return f"is still in doubt{_quoted(event.message)}"
        case e.WriteSettled():
            return f"settled as {event.settlement}{_by(event)}{_value(event.receipt)}"
        case e.QuestionAsked():
            return f"asked the user{_quoted(event.text)}"
        case e.QuestionAnswered():
            return f"answered{_by(event)}{_quoted(event.text)}"
        case e.ChildPaused():
            return f"waits for {event.child} ({event.status})"
    return None


def _approval_text(event: e.Event) -> str | None:
    match event:
        case e.ApprovalRequested():
            return f"needs approval {event.approval_id}, until {moment(event.expires_at)}"
        case e.ApprovalSigned():
            return f"signed{_by(event)} ({event.role}) at {moment(event.decided_at)}{_quoted(event.reason)}"
        case e.ApprovalDecided():
            return f"{event.verdict}{_by(event)} ({event.role}) at {moment(event.decided_at)}" + _quoted(
                event.reason or ", ".join(event.arguments or ())
            )
        case e.ApprovalVoided():
            return f"lost approval {event.approval_id}{_quoted('; '.join(event.changes))}"
        case e.EditRefused():
            return f"was not edited{_quoted(event.message)}"
        case e.ApprovalExpired():
            return f"did not run, as approval {event.approval_id} expired"
    return None


def _failure(event: _Failed) -> str:
    line = f" ({', '.join(filter(None, [event.failure_class, event.code]))}){_quoted(event.message)}"
    if event.cutoff and event.cutoff.reclaimed:
        line += f"; stopped in {_duration(event.cutoff.seconds_to_cancel)}"
    elif event.cutoff:
        line += "; it could not be stopped, and may go on"
    return line if event.retry_at is None else f"{line}; next try in {_duration(event.retry_at - event.at)}"


def _quoted(text: str) -> str:
    """Redacted before it is cut, since half a secret is no longer recognised."""
    return f": {clip(redact(text), _MAX_QUOTED)}" if text else ""


def _call(call: Call) -> str:
    return str(Call(call.tool, redact(call.arguments)))


def _value(value: Json) -> str:
    if (length := len(as_text(value))) > _MAX_QUOTED:
        return f": {length:,} characters"
    return "" if value is None else _quoted(as_text(redact(value)))


def _by(event: e.Signed) -> str:
    return f" by {event.by.name}" if event.by else ""


def _attempt(number: int) -> str:
    return f", attempt {number}" if number > 1 else ""


def _usage(usage: Usage, cost: float) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f" ({tokens}{_cost(cost)})" if usage.tokens else ""


def _spent(spent: Spent) -> str:
    counts = f"steps {spent.steps}, calls {spent.tool_calls}, attempts {spent.tool_attempts}"
    return f"{counts}, tokens {spent.tokens:,}{_cost(spent.cost)}"


def _cost(cost: float) -> str:
    return f", cost {cost:.4f}" if cost else ""


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(0, int(seconds * 1000))}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"
