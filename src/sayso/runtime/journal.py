"""Recording and committing one run's events, and reading its inbox, while this process holds its lease."""

from collections.abc import Callable
from dataclasses import replace

from sayso.core import events as e
from sayso.core.clock import Clock
from sayso.core.fold import apply, fold
from sayso.core.state import Phase, State
from sayso.store import switches
from sayso.store.conversations import Snapshot
from sayso.store.journals import Store
from sayso.store.records import Lease, Record

Listener = Callable[[e.Event], object]


class Journal:
    """Events change the state at once, and are stored together before anything is sent or awaited."""

    def __init__(
        self, store: Store, lease: Lease, clock: Clock, events: list[e.Event], listener: Listener
    ) -> None:
        self.store, self.lease, self.clock, self.listener = store, lease, clock, listener
        self.events = events
        self.state: State = fold(events)
        self.before_commit: Callable[[], None] = lambda: None
        self._pending: list[e.Event] = []
        self._handled_subjects: list[str] = []
        self._switched_off: switches.Off = frozenset()
        self._inbox_is_stale = True

    @classmethod
    def start(
        cls, store: Store, clock: Clock, started: e.RunStarted, listener: Listener, root: int | None = None
    ) -> "Journal | None":
        """None if the run's id is taken."""
        started = replace(started, at=clock.now())
        lease = store.start(started, root)
        return cls(store, lease, clock, [started], listener) if lease else None

    @classmethod
    def resume(cls, store: Store, clock: Clock, run: Record, listener: Listener) -> "Journal | None":
        """None if the run has ended, or another holds it."""
        if not (taken := store.take(run)):
            return None
        journal = cls(store, taken[0], clock, taken[1], listener)
        journal.record(e.RunResumed())
        return journal

    @property
    def is_new(self) -> bool:
        return len(self.events) == 1 and not self._pending

    @property
    def switched_off(self) -> switches.Off:
        """The tenant's switches. Those read with the inbox are reused until the next commit."""
        if self._inbox_is_stale:
            return switches.off(self.store.db, self.lease.record.tenant)
        return self._switched_off

    def record(self, event: e.Event) -> None:
        self._pending.append(self._stamp(event))
        apply(self.state, event)

    def commit(self) -> None:
        self._inbox_is_stale = True  # Anything slow commits first, so messages may arrive.
        if self._pending:
            self.before_commit()
            events, self._pending = self._pending, []
            self.store.append(self.lease, events, self._handled_subjects)
            self._handled_subjects = []
            self._publish(events)

    def record_if_allowed(self, event: e.ToolStarted, snapshot: Snapshot | None) -> None:
        """Store a write's start before the state learns of it, since the store may refuse it."""
        self.commit()  # Apart, so that a listener which fails on an earlier event leaves no write in doubt.
        self.store.append(self.lease, [self._stamp(event)], snapshot=snapshot)
        apply(self.state, event)
        self.before_commit()
        self._publish([event])

    def read_inbox(self) -> None:
        """Journal the inbox's messages. One that is forged or no longer applies is only noted."""
        if not self._inbox_is_stale:
            return
        self._inbox_is_stale = False
        messages, self._switched_off = self.store.inbox.read_with_switches(self.lease.record)
        # Signatures come before the decision that completes or ends them.
        for subject, message in sorted(
            messages.items(), key=lambda it: not isinstance(it[1], e.ApprovalSigned)
        ):
            self._handled_subjects.append(subject)
            if message and self._still_applies(message):
                self.record(message)
            else:
                flaw = "no longer applied" if message else "was not signed by this store's key"
                self.record(e.PolicyNoted(message=f"a message on {subject!r} {flaw}, and was ignored"))
            self.commit()
            if message is None and subject in self._waiting_approvals():
                self.store.inbox.reopen(subject)

    def release(self) -> None:
        self.store.leases.release(self.lease)

    def _still_applies(self, message: e.Event) -> bool:
        match message:
            case e.ApprovalDecided():
                return message.approval_id in self._waiting_approvals()
            case e.QuestionAnswered():
                return (asked := self.state.question) is not None and asked.question_id == message.question_id
            case e.WriteSettled():
                return any(
                    call.phase is Phase.UNKNOWN and call.key == message.key for call in self.state.turn
                )
        return isinstance(message, e.CancelRequested)

    def _waiting_approvals(self) -> list[str]:
        return [request.approval_id for request in self.state.waiting]

    def _stamp(self, event: e.Event) -> e.Event:
        """Set the run id and time in place. Nothing else holds the event yet, so no copy is needed."""
        vars(event).update(run_id=self.lease.record.id, at=self.clock.now())
        return event

    def _publish(self, events: list[e.Event]) -> None:
        self.events += events
        for event in events:
            self.listener(event)
