"""What came of an approval, read from the fold of its run's journal. Pages and the API say nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from sayso.core import events as e
from sayso.core.failures import FailureClass
from sayso.core.state import CallState, Phase
from sayso.core.values import Json
from sayso.runtime.stored.views import View


class Fate(StrEnum):
    WAITING = auto()
    DECIDED = auto()
    """The run has yet to act on the decision."""
    SENT = auto()
    UNKNOWN = auto()
    RAN = auto()
    FAILED = auto()
    REJECTED = auto()
    EDITED = auto()
    EDIT_REFUSED = auto()
    VOID = auto()
    EXPIRED = auto()
    NOT_RUN = auto()
    """It was denied, or its run was cancelled or ended first."""


@dataclass(frozen=True)
class Outcome:
    state: Fate
    verdict: e.Verdict | None = None
    decided_by: tuple[str, ...] = ()
    reason: str = ""
    """The one that was given with the decision."""
    detail: str = ""
    receipt: Any = None


def outcome_of(
    view: View, request: e.ApprovalRequested, now: float, sanitise: Callable[[Any], Any]
) -> Outcome:
    decisions = [each for each in view.decisions() if each.approval_id == request.approval_id]
    final = next((each for each in decisions if not isinstance(each, e.ApprovalSigned)), None)
    fate, detail, receipt = _fate(view, request, final, now)
    if final is None:
        return Outcome(fate, detail=sanitise(detail))
    names = tuple(each.by.name for each in decisions if each.by and each.verdict is final.verdict)
    return Outcome(fate, final.verdict, names, final.reason, sanitise(detail), sanitise(receipt))


def _fate(
    view: View, request: e.ApprovalRequested, decision: e.ApprovalDecided | None, now: float
) -> tuple[Fate, str, Json]:
    call, state = view.state.call(request.call), view.state
    if decision and decision.verdict is e.Verdict.REJECTED:
        return Fate.REJECTED, "", None
    if ended := _replacement(view, request):
        return *ended, None
    if decision and decision.verdict is e.Verdict.EDITED:
        return Fate.EDITED if call.result or state.final else Fate.DECIDED, "", None
    if call.result or call.is_sent:
        return _of_the_call(call, view)
    if state.final or state.ending:
        return Fate.NOT_RUN, state.ending.reason if state.ending else "", None
    if now >= request.expires_at:
        return Fate.EXPIRED, "", None
    return Fate.DECIDED if decision else Fate.WAITING, "", None


def _replacement(view: View, request: e.ApprovalRequested) -> tuple[Fate, str] | None:
    """Why the call was put to a person anew. The fold keeps only a call's latest request."""
    for event in view.events[view.events.index(request) + 1 :]:
        match event:
            case e.ApprovalVoided(call=request.call):
                return Fate.VOID, "\n".join(event.changes)
            case e.EditRefused(call=request.call):
                return Fate.EDIT_REFUSED, event.message
            case e.ApprovalRequested(call=request.call):
                return Fate.EDITED, ""
    return None


def _of_the_call(call: CallState, view: View) -> tuple[Fate, str, Json]:
    if call.result is None:
        is_under_way = call.phase is Phase.STARTED and view.store.leases.is_held(view.record)
        return (Fate.SENT, "", None) if is_under_way else (Fate.UNKNOWN, call.doubt, None)
    if (failure := call.result.failure) is None:
        repeated = "It was not sent again: this is the receipt of the same write, made earlier."
        return Fate.RAN, repeated if call.not_repeated else "", call.result.value
    if failure.kind is FailureClass.EXPIRED:
        return Fate.EXPIRED, "", None
    return Fate.FAILED if call.tries.count else Fate.NOT_RUN, failure.message, None
