"""Writes: one at a time, each revalidated, and never repeated blindly."""

from dataclasses import replace

from sayso.core import events as e
from sayso.core.decide import Reconcile, Stop, Write
from sayso.core.failures import Failure, FailureClass, ToolError
from sayso.core.state import CallState, Phase
from sayso.core.statuses import RunStatus
from sayso.core.values import Json
from sayso.runtime import approvals, gate
from sayso.runtime.deadlines import Outcome
from sayso.runtime.guardrails import UNDECIDED
from sayso.runtime.isolation import UndeclaredError
from sayso.runtime.precedents import answered_before
from sayso.runtime.results import WITHHELD, by_its_card, record_failure, vet, vet_failure
from sayso.runtime.session import OvertakenError, Session
from sayso.runtime.tickets import Ticket
from sayso.runtime.tools import Applied, KeyClosed
from sayso.store.records import WriteRefusedError


async def write(run: Session, command: Write) -> Stop | None:
    """The steps from a decision to a receipt. The driver has loaded the paused state."""
    call = command.call
    # Recheck authorisation, and the approver, fingerprint and preconditions.
    ticket = await _revalidate(run, call)
    if isinstance(ticket, Failure):
        return _hold_back(run, call, ticket)
    # If material facts changed, the approval is void by now, and the person is asked again.
    if ticket is None or answered_before(ticket):
        return None
    # Consume the approval and reserve the key; execute once; verify and record the receipt.
    if refusal := _reserve(ticket):
        return _hold_back(run, call, refusal)
    await _send(ticket)
    return None


async def refresh_previews(run: Session) -> None:
    """A call that still waits is put to the person anew if the facts have moved."""
    for call in run.state.open:
        if call.phase is Phase.AWAITING_APPROVAL:
            ticket = await _revalidate(run, call)
            if isinstance(ticket, Failure) and not _is_no_answer(ticket):
                _hold_back(run, call, ticket)


async def reconcile(run: Session, command: Reconcile) -> None:
    """Find out what came of a write. A missing receipt proves nothing: it may still be on its way."""
    call = command.call
    ticket = gate.reissue(run, call)
    why = ticket.message if isinstance(ticket, Failure) else await _look_up(ticket)
    if why and not (isinstance(ticket, Ticket) and await _send_again(ticket)):
        remedy = f"resume to look again, or look for key {call.key} and use `sayso ops reconcile`"
        run.record(e.ReconcileFailed(call=call.number, message=f"{why}; {remedy}"))


async def _revalidate(run: Session, call: CallState) -> Ticket | Failure | None:
    """None if it must go to a person first, or again."""
    ticket = await gate.recheck(run, call)
    if call.request is None and isinstance(
        ticket, Ticket
    ):  # An earlier write may have changed its rule's answer.
        return await approvals.ask_if_needed(ticket) or (None if call.request else ticket)
    if call.request is None or (isinstance(ticket, Failure) and ticket.kind is not FailureClass.STALE):
        return ticket
    changes = [ticket.message] if isinstance(ticket, Failure) else await approvals.what_changed(ticket)
    if isinstance(changes, Failure):
        return changes
    if not changes:
        return ticket
    _void(run, call, changes)
    return None


def _hold_back(run: Session, call: CallState, failure: Failure) -> Stop | None:
    """A refusal voids the approval. A check that could not be made leaves it to be used later."""
    run.take_mail()
    if run.state.ending:
        return None
    if call.request and failure.kind is FailureClass.EXPIRED:
        run.record(e.ApprovalExpired(call=call.number, approval_id=call.request.approval_id))
        return None
    if call.request and _is_no_answer(failure):
        reason = (
            f"{call.call} could not be rechecked ({failure.message}); its approval stands, so resume again"
        )
        return Stop(RunStatus.INTERRUPTED, reason)
    _void(run, call, [failure.message])
    record_failure(run, call, failure)
    return None


def _is_no_answer(failure: Failure) -> bool:
    return failure.code == UNDECIDED or failure.is_outage


def _void(run: Session, call: CallState, changes: list[str]) -> None:
    if call.request:
        run.record(
            e.ApprovalVoided(call=call.number, approval_id=call.request.approval_id, changes=tuple(changes))
        )


def _reserve(ticket: Ticket) -> Failure | None:
    """One flushed transaction checks the lease, expiry, cancellation and the tool's switch."""
    call, decision = ticket.state, ticket.state.decision
    started = e.ToolStarted(
        call=call.number,
        tool=ticket.tool.name,
        attempt=call.tries.count + 1,
        key=ticket.key,
        approval_id=decision.approval_id if decision else None,
        deduplicated=ticket.tool.deduplicates,
        closable=ticket.tool.reconcile is not None,
    )
    try:
        ticket.run.journal.record_if_allowed(started)
    except WriteRefusedError as refused:
        return refused.failure
    return None


async def _send(ticket: Ticket, *, again: bool = False) -> None:
    """When it is sent `again`, a refusal says nothing of the attempt before."""
    run, call = ticket.run, ticket.state
    outcome = await run.finish(ticket.tool.timeout, ticket.work())
    ticket.record_notes()
    failure = by_its_card(ticket, outcome.failure) if outcome.failure else await _doubt(ticket, outcome.value)
    if failure is None:
        value, truncated = await _receipt(ticket, outcome.value)
        run.record(
            e.ToolCompleted(
                call=call.number, tool=ticket.tool.name, key=ticket.key, value=value, truncated=truncated
            )
        )
    elif _surely_not_applied(outcome, failure) and not again:
        record_failure(run, call, await vet_failure(ticket, failure))
    else:
        _record_unknown(ticket, failure, outcome)
    run.journal.commit()


def _surely_not_applied(outcome: Outcome, failure: Failure) -> bool:
    """Only the tool can say so, with a `ToolError`. Any other exception may follow the effect."""
    never_called = outcome.failure is not None and outcome.error is None and outcome.cutoff is None
    declared = isinstance(outcome.error, ToolError) and not isinstance(outcome.error, UndeclaredError)
    return (never_called or declared) and not failure.rule.may_have_landed


def _record_unknown(ticket: Ticket, failure: Failure, outcome: Outcome) -> None:
    run, call, tool = ticket.run, ticket.state, ticket.tool
    can_look = tool.reconcile is not None or tool.deduplicates
    retry_at = (
        run.retry_at(replace(failure, kind=FailureClass.OUTCOME_UNKNOWN), call.tries) if can_look else None
    )
    run.record(
        e.OutcomeUnknown(
            call=call.number,
            tool=tool.name,
            key=ticket.key,
            failure_class=failure.kind,
            code=failure.code,
            message=failure.message,
            retry_at=retry_at,
            cutoff=outcome.cutoff,
        )
    )


async def _doubt(ticket: Ticket, receipt: object) -> Failure | None:
    """Why the receipt does not show that this call took effect."""
    if ticket.tool.verify is None:
        return None
    outcome = await ticket.run.finish(ticket.tool.timeout, ticket.hook(ticket.tool.verify, receipt=receipt))
    return (
        None
        if outcome.value is True
        else Failure(FailureClass.OUTCOME_UNKNOWN, "its receipt failed verification")
    )


async def _receipt(ticket: Ticket, value: object) -> tuple[Json, bool]:
    """A guardrail can stop the run and withhold a receipt. It cannot undo the write."""
    vetted = await vet(ticket, value)
    if isinstance(vetted, Failure):
        ticket.run.record(e.GuardrailTripped(stage="result", message=vetted.message))
        return WITHHELD, False
    return vetted


async def _look_up(ticket: Ticket) -> str | None:
    """Settle the write through the tool's `reconcile`, or say why it stays unknown."""
    run, call, tool = ticket.run, ticket.state, ticket.tool
    if tool.reconcile is None:
        return f"{call.doubt}, and the tool has no way to look up a receipt"
    outcome = await run.finish(tool.timeout, ticket.hook(tool.reconcile))
    receipt = None
    match outcome.value:
        case Applied(receipt=found):
            if doubt := await _doubt(ticket, found):
                return doubt.message
            settlement, (receipt, _) = e.Settlement.APPLIED, await _receipt(ticket, found)
        case KeyClosed() if call.first_sent and call.first_sent.closable:
            settlement = e.Settlement.SEND_AGAIN if call.tries.retry_at else e.Settlement.NOT_APPLIED
        case _:
            return f"{call.doubt}, and reconcile " + (
                f"failed ({outcome.failure.message})" if outcome.failure else "could not tell"
            )
    run.record(e.WriteSettled(call=call.number, key=ticket.key, settlement=settlement, receipt=receipt))
    run.journal.commit()
    return None


async def _send_again(ticket: Ticket) -> bool:
    """Only to a destination that deduplicates by our key, and only while the call is still allowed."""
    run, call = ticket.run, ticket.state
    allowed = not run.state.ending and not run.state.started.limits.forbid_an_attempt(run.state.spent)
    deduplicated = ticket.tool.deduplicates and call.first_sent and call.first_sent.deduplicated
    if not (deduplicated and call.tries.retry_at and allowed):
        return False
    try:
        refused = isinstance(await gate.recheck(run, call), Failure) or not approvals.still_stands(ticket)
    except OvertakenError:  # No budget or cancellation may end the run while this is in doubt.
        return False
    if refused or _reserve(ticket):
        return False
    await _send(ticket, again=True)
    return True
