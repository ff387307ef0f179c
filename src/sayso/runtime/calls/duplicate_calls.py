"""Deduplicating writes: an identical one is not sent or asked about twice in a family or conversation."""

from dataclasses import replace

from sayso.core import events as e
from sayso.core.decide import Stop
from sayso.core.failures import Failure, FailureClass
from sayso.core.fold import canonical_call
from sayso.core.state import CallState
from sayso.core.statuses import RunStatus
from sayso.runtime.calls.pending import PendingCall
from sayso.runtime.calls.results import record_failure
from sayso.runtime.stored import conversations
from sayso.runtime.stored.conversations import Write
from sayso.store.conversations import Snapshot

_POLL_SECONDS = 0.1  # While another turn is sending the same write.
_SHARED_FAILURES = (FailureClass.REJECTED, FailureClass.EXPIRED)


class Duplicates:
    """What is known, at one moment, of the calls that are identical to this one."""

    def __init__(self, pending: PendingCall) -> None:
        self._pending, self._run, self._call = pending, pending.run, pending.state
        self._root = root = pending.run.lineage[0].state.started
        self.snapshot: Snapshot | None = None
        """The other turns as they were read. The write may start only if they have not changed."""
        self._others: list[Write] = []
        if root.conversation and pending.tool.writes and not pending.tool.repeatable:
            store = pending.run.journal.store
            self.snapshot, writes = conversations.writes(
                store, root.principal, root.conversation, root.run_id
            )
            self._others = list(filter(self._is_the_same, writes))

    @property
    def repeated(self) -> Write | None:
        """The earlier turn's write that this one would make again, if a person has ordered a repeat."""
        return self._made if self._root.repeat_writes else None

    def find_unfinished(self) -> Write | None:
        """Record and return another turn's identical write that this one must wait for; sent ones first."""
        asked = self._call.request is not None
        now = self._run.now()
        waiting = [it for it in self._others if it.call.is_sent or (not asked and it.awaits_a_person(now))]
        write = max(waiting, key=lambda it: it.call.is_sent, default=None)
        if write and self._call.cleared and self._call.cleared.same_as != write.name:
            self._run.record(replace(self._call.cleared, same_as=write.name))
        return write

    def share_outcome(self) -> bool:
        """Give the call the outcome of its duplicate, if that has one."""
        first = _duplicate_in_family(self._pending)
        if first and first.landed and not self._pending.tool.repeatable:
            self._complete(first, first.result.value if first.result else None)
        elif (made := self._made) and not self._root.repeat_writes:
            self._complete(made.call, made.receipt_for(self._pending.context.principal))
        elif (failure := _refusal(first) or self._shared_refusal()) and not self._call.decision:
            record_failure(self._run, self._call, failure)  # This call's own approval overrides it.
        return self._call.result is not None

    async def wait_for(self, write: Write) -> Stop | None:
        """Pause on the other turn's approval or unknown outcome, unless that turn is being advanced."""
        if write.turn.store.leases.is_held(write.turn.record):
            await self._run.sleep_until(self._run.now() + _POLL_SECONDS)
            return None
        status = RunStatus.OUTCOME_UNKNOWN if write.call.is_sent else RunStatus.AWAITING_APPROVAL
        reason = f"waiting for the identical {self._call.call} of run {write.turn.record.id}"
        return Stop(status, reason, until=self._run.now())

    @property
    def _made(self) -> Write | None:
        return next((it for it in reversed(self._others) if it.call.landed and not it.was_undone), None)

    def _is_the_same(self, write: Write) -> bool:
        """A call that this one waited for stays its duplicate through a person's edits."""
        if write.name == self._call.same_as:
            return True
        assert write.call.cleared
        same_agent = write.member.started.agent == self._run.state.started.agent
        same_tool = same_agent or write.call.cleared.definition == self._pending.tool.digest
        return same_tool and canonical_call(write.call.call) == canonical_call(self._pending.call)

    def _shared_refusal(self) -> Failure | None:
        """The rejection or expiry of the approval that this call waited for. A later turn may ask again."""
        for write in (it for it in self._others if it.name == self._call.same_as):
            if write.has_expired(self._run.now()):
                return Failure(FailureClass.EXPIRED, "the approval expired, and the call did not run")
            return _refusal(write.call)
        return None

    def _complete(self, first: CallState, receipt: object) -> None:
        number, tool = self._call.number, self._pending.tool.name
        edited = first.call if canonical_call(first.call) != canonical_call(self._pending.call) else None
        self._run.record(
            e.ToolCompleted(call=number, tool=tool, receipt_of=first.key, edited_to=edited, value=receipt)
        )


def _refusal(call: CallState | None) -> Failure | None:
    failure = call.result.failure if call and call.result else None
    return failure if failure and failure.kind in _SHARED_FAILURES else None


def _duplicate_in_family(pending: PendingCall) -> CallState | None:
    if pending.access is not e.Access.WRITE:
        return None
    text = canonical_call(pending.call)
    if own := pending.run.state.settled.get(text):
        return own
    # Another agent's tool may share this one's name and be another thing.
    theirs = (view.state.settled.get(text) for view in pending.stored_family())
    same = [
        call for call in theirs if call and call.cleared and call.cleared.definition == pending.tool.digest
    ]
    return max(same, key=lambda call: call.landed, default=None)
