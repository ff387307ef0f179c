"""Running read-only calls: in parallel if they were proposed together, and with retries."""

import asyncio

from sayso.core import events as e
from sayso.core.state import CallState
from sayso.runtime import gate
from sayso.runtime.calls.pending import PendingCall
from sayso.runtime.calls.results import check_failure, reclassify, record_failure, record_result
from sayso.runtime.session import Session


async def read(run: Session, calls: list[CallState], screened: dict[int, PendingCall]) -> None:
    passed = [await _pass_gate(run, call, screened.pop(call.number, None)) for call in calls]
    pending_reads = list(filter(None, passed))
    if run.state.ending:
        return
    for pending in pending_reads:
        call = pending.state
        tool, attempt = pending.tool, call.tries.count + 1
        run.record(e.ToolStarted(call=call.number, tool=tool.name, attempt=attempt, group=tool.group))
    if len(pending_reads) == 1:
        await _attempt(pending_reads[0])
    elif pending_reads:
        await _attempt_together(run, pending_reads)


async def _pass_gate(run: Session, call: CallState, screened: PendingCall | None) -> PendingCall | None:
    verdict = screened or await gate.recheck(run, call)
    if isinstance(verdict, PendingCall):
        verdict = run.setup.breaker.refusal(_breaker_key(verdict), run.now()) or verdict
    if isinstance(verdict, PendingCall):
        return verdict
    record_failure(run, call, verdict)
    return None


async def _attempt(pending: PendingCall) -> None:
    run, call = pending.run, pending.state
    outcome = await run.attempt(pending.tool.timeout, pending.work())
    pending.record_notes()
    failure = outcome.failure and reclassify(pending, outcome.failure)
    run.setup.breaker.note(_breaker_key(pending), failure, run.now())
    if failure is None:
        await record_result(pending, outcome.value)
        return
    if outcome.error is not None:
        failure = await check_failure(pending, failure)
    record_failure(run, call, failure, run.retry_at(failure, call.tries), outcome.cutoff)


async def _attempt_together(run: Session, pending_reads: list[PendingCall]) -> None:
    tasks = [asyncio.ensure_future(_attempt(pending)) for pending in pending_reads]
    try:
        for finished in asyncio.as_completed(tasks):
            await finished
            run.journal.commit()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _breaker_key(pending: PendingCall) -> tuple[str, str]:
    """The circuit breaker's key. It has the tenant, so one tenant's outage does not stop another's calls."""
    return pending.run.state.started.principal.tenant, pending.tool.name
