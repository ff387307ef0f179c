"""The steps of a write, in order: deduplicate, revalidate its approval, reserve its key and send it."""

from sayso.core import events as e
from sayso.core.decide import Stop
from sayso.core.failures import Failure, FailureClass
from sayso.core.state import CallState, Phase
from sayso.core.statuses import RunStatus
from sayso.runtime import gate
from sayso.runtime.calls import approvals
from sayso.runtime.calls.duplicate_calls import Duplicates
from sayso.runtime.calls.pending import PendingCall
from sayso.runtime.calls.results import record_failure
from sayso.runtime.execution.deadlines import run_shielded
from sayso.runtime.session import Session
from sayso.runtime.tools.guardrails import UNDECIDED
from sayso.runtime.writes import restored_runs, sending
from sayso.store.conversations import ConversationChangedError

RECHECK_AFTER = 60.0  # For workers, who try again until the approval expires.


async def write(run: Session, call: CallState) -> Stop | None:
    """Perform one write. Writes go one at a time, each revalidated just before it is sent."""
    pending = gate.rebuild_pending(run, call)
    if isinstance(pending, Failure):
        return _handle_objection(run, call, pending)
    duplicates = Duplicates(pending)
    if duplicates.share_outcome():
        return None
    if unfinished := duplicates.find_unfinished():
        return await duplicates.wait_for(unfinished)
    objection = await _revalidate(pending)
    # A write since may have changed whether it needs approval. And a call that lost its approval while it
    # waited for a duplicate has not been asked about again.
    if not (objection or call.decision):
        objection = await approvals.ask_if_needed(pending, duplicates.repeated)
    if objection:
        return _handle_objection(run, call, objection)
    if call.phase is Phase.AWAITING_APPROVAL:
        return None
    held = restored_runs.must_hold(pending)
    try:
        if refusal := sending.reserve(pending, held=held, snapshot=duplicates.snapshot):
            return _handle_objection(run, call, refusal)
    except ConversationChangedError:
        return None
    if held:
        restored_runs.hold(pending)
    else:
        await run_shielded(sending.send(pending))
    return None


async def refresh_previews(run: Session) -> None:
    """Request approval again for each waiting call whose preview is out of date."""
    for call in run.state.open:
        if call.phase is Phase.AWAITING_APPROVAL:
            pending = gate.rebuild_pending(run, call)
            objection = pending if isinstance(pending, Failure) else await _revalidate(pending)
            if objection and not _check_could_not_run(objection):
                _handle_objection(run, call, objection)


async def _revalidate(pending: PendingCall) -> Failure | None:
    return (
        approvals.authenticate_the_approver(pending)
        or approvals.match_the_fingerprint(pending)
        or await gate.reauthorise(pending)
        or await approvals.recheck_the_preconditions(pending)
    )


def _handle_objection(run: Session, call: CallState, failure: Failure) -> Stop | None:
    """Hold a write back. A refusal voids its approval; a check that could not run leaves it valid."""
    run.read_inbox()
    if run.state.ending:
        return None
    if call.request is None:
        record_failure(run, call, failure)
        return None
    if _check_could_not_run(failure):
        reason = f"{call.call} could not be rechecked ({failure.message})"
        until = run.now() + RECHECK_AFTER
        return Stop(RunStatus.INTERRUPTED, f"{reason}; its approval stands, so resume again", until=until)
    approval_id, changes = call.request.approval_id, tuple(failure.message.split("\n"))
    if failure.kind is FailureClass.EXPIRED:
        run.record(e.ApprovalExpired(call=call.number, approval_id=approval_id))
        return None
    run.record(e.ApprovalVoided(call=call.number, approval_id=approval_id, changes=changes))
    if failure.code != approvals.ASK_AGAIN:
        record_failure(run, call, failure)
    return None


def _check_could_not_run(failure: Failure) -> bool:
    return failure.code == UNDECIDED or failure.is_outage
