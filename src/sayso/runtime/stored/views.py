"""Reading a stored run, with its children, for one viewer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from sayso.core import events as e
from sayso.core.approvals import Preview
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.fold import fold
from sayso.core.principal import Principal
from sayso.core.result import Run, erased_result, result_of
from sayso.core.state import State
from sayso.core.statuses import RunStatus
from sayso.core.text import storable
from sayso.runtime.stored import access
from sayso.store.journals import Store
from sayso.store.records import Kept, Record, lock_family


def checked_id(given: object) -> str:
    if not isinstance(given, str):
        raise SaysoError(f"an id is text, and this is a {type(given).__name__}; give the id itself")
    return storable(given)


@dataclass
class View:
    store: Store
    record: Record
    events: list[e.Event]

    @classmethod
    def of(cls, store: Store, record: Record) -> "View":
        return cls(store, *store.read(record))

    @classmethod
    def find(cls, store: Store, run_id: str, viewer: Principal) -> "View":
        """Find a run by id. One that the viewer may not see raises `NotFoundError`, like a missing one."""
        record = store.find(viewer.tenant, checked_id(run_id))
        if record and (view := cls.of(store, record)).is_visible_to(viewer):
            return view
        raise NotFoundError(
            f"{viewer.name} has no run {run_id!r} in tenant {viewer.tenant}; `sayso runs` lists them"
        )

    @property
    def started(self) -> e.RunStarted:
        assert isinstance(self.events[0], e.RunStarted)
        return self.events[0]

    @cached_property
    def state(self) -> State:
        return fold(self.events)

    @cached_property
    def children(self) -> list["View"]:
        names = dict.fromkeys(event.child for event in self.events if isinstance(event, e.ChildCharged))
        records = (self.store.find(self.record.tenant, name) for name in names)
        return [View.of(self.store, record) for record in records if record]

    @property
    def family(self) -> list["View"]:
        return [self, *(view for child in self.children for view in child.family)]

    @property
    def root(self) -> "View":
        return View.of(self.store, self.store.record(self.record.root)) if self.record.root else self

    @property
    def has_inbox_messages(self) -> bool:
        return any(self.store.inbox.read(view.record) for view in self.family)

    @property
    def awaited_calls(self) -> list[tuple[str, int]]:
        """The calls of other turns that this run and its children wait for."""
        live = (view.state for view in self.family if not view.state.final)
        return [name for state in live for name in state.awaited_calls]

    def is_visible_to(self, viewer: Principal) -> bool:
        events = (event for view in self.family for event in view.events)
        return access.may_view(viewer, self.started.principal, events)

    def result(self, viewer: Principal) -> Run:
        events = [event for event in self.events if access.shown_to(viewer, event)]
        children = [child.result(viewer) for child in self.children]
        if self.record.kept == Kept.ERASED:
            return erased_result(events, children)
        run = result_of(self.state, events, self.store.leases.is_held(self.record), children)
        if run.status is RunStatus.AWAITING_APPROVAL:
            run = replace(run, interruptions=(*run.interruptions, *self._shared_previews(viewer)))
        if not (run.interruptions or run.question):
            return run
        decided = {subject for subject, message in self.store.inbox.read(self.record).items() if message}
        waiting = tuple(self.with_signatures(p) for p in run.interruptions if p.id not in decided)
        question = None if run.question and run.question.id in decided else run.question
        return replace(run, interruptions=waiting, question=question)

    def decisions(self) -> list[e.ApprovalDecided]:
        """Signatures too, and those that wait in the inbox."""
        events = (*self.events, *self.store.inbox.read(self.record).values())
        return [event for event in events if isinstance(event, e.ApprovalDecided)]

    def with_signatures(self, preview: Preview) -> Preview:
        """The preview with those who have approved it, whether or not the run has resumed since."""
        approvals = [
            it for it in self.decisions() if (it.approval_id, it.verdict) == (preview.id, e.Verdict.APPROVED)
        ]
        names = (it.by.name for it in sorted(approvals, key=lambda it: it.decided_at) if it.by)
        return replace(preview, signed_by=tuple(dict.fromkeys([*preview.signed_by, *names])))

    @contextmanager
    def locked(self) -> Iterator["View"]:
        """The run as it is now, in a flushed transaction during which nobody else can change it."""
        with self.store.db.transaction(flush=True):
            lock_family(self.store.db, self.record)
            yield View.of(self.store, self.record)
        self.store.queue.notify_watchers()

    def _shared_previews(self, viewer: Principal) -> Iterator[Preview]:
        for run_id, number in self.state.awaited_calls:
            record = self.store.find(self.record.tenant, run_id)
            if (
                record
                and record.kept == Kept.WHOLE
                and (other := View.of(self.store, record)).is_visible_to(viewer)
            ):
                undecided = (
                    it for it in other.state.waiting if not self.store.inbox.read(record).get(it.approval_id)
                )
                yield from (
                    other.with_signatures(it.preview) for it in undecided if it.call == number and it.preview
                )
