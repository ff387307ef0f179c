"""`Host`: the store, clock and directory, and the entry to the driver for every start, resume and cancel."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from sayso import settings
from sayso.core import events as e
from sayso.core.clock import Clock
from sayso.core.errors import ForbiddenError, IntegrityError, SaysoError
from sayso.core.principal import OPERATOR, Principal
from sayso.core.result import Run, without_reasoning
from sayso.core.statuses import RunStatus
from sayso.core.text import storable
from sayso.runtime import driver
from sayso.runtime.journal import Journal, Listener
from sayso.runtime.outbox.announcements import announce_in_background
from sayso.runtime.session import Directory, Session
from sayso.runtime.setup import Setup
from sayso.runtime.stored import access
from sayso.runtime.stored.views import View
from sayso.store.journals import Store, open_store
from sayso.store.queue import Lane
from sayso.store.records import LeaseLostError, Record

WAITING_FOR_A_PERSON = (RunStatus.AWAITING_APPROVAL, RunStatus.AWAITING_ANSWER, RunStatus.OUTCOME_UNKNOWN)


@dataclass(frozen=True)
class Caller:
    """Whoever waits for the run. Its events and result are filtered to what they may see."""

    principal: Principal
    on_event: Listener | None = None
    worker_is_stopping: Callable[[], bool] | None = None
    """Only a worker gives this; see `Session`."""

    def notify(self, event: e.Event) -> None:
        if self.on_event and access.shown_to(self.principal, event):
            self.on_event(without_reasoning(event))


class StoreClock:
    """The store's clock, so that machines whose own clocks differ agree on what has expired."""

    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self._home = home

    def now(self) -> float:
        return self._store.db.now()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    @cached_property
    def _store(self) -> Store:
        return open_store(self._home)


@dataclass
class Host:
    home: str | os.PathLike[str] | None
    clock: Clock
    directory: Directory | None
    announces: bool = True
    """Whether to tell the webhook of a run that starts to wait. A scratch store's runs never are."""

    @cached_property
    def store(self) -> Store:
        return open_store(self.home)

    def who(self, principal: Principal | None) -> Principal:
        """The principal as the directory has them now; by default, the operating-system user."""
        if not isinstance(principal, Principal | None):
            raise SaysoError(f"principal is {principal!r}; pass a Principal, as in Principal('ada')")
        given = principal or settings.local_principal()
        if (now := self.directory(given) if self.directory else given) is None:
            raise ForbiddenError(f"{given.name} no longer has access; ask an operator")
        return now

    def operator(self, principal: Principal | None, action: str) -> Principal:
        if OPERATOR not in (who := self.who(principal)).roles:
            raise ForbiddenError(f"{who.name} may not {action}; ask someone with the role {OPERATOR}")
        return who

    def root_of(self, run_id: str, viewer: Principal) -> View:
        """The root of the run's family. A child run is only ever acted on through its root."""
        return View.find(self.store, run_id, viewer).root

    def visible(self, records: Iterable[Record], viewer: Principal) -> Iterator[View]:
        """The runs that the viewer may see. An altered journal is skipped; `get` and `audit` report it."""
        for record in records:
            with suppress(IntegrityError):
                if (view := View.of(self.store, record)).is_visible_to(viewer):
                    yield view

    async def start(self, start_event: e.RunStarted, setup: Setup, caller: Caller) -> Run | None:
        """None if the run's id is taken."""
        journal = Journal.start(self.store, self.clock, start_event, caller.notify)
        return await self._advance(journal, setup, caller) if journal else None

    def submit(self, start_event: e.RunStarted, lane: Lane) -> Run | None:
        """None if the run's id is taken."""
        now = self.clock.now()
        reason = "it is waiting for a worker: `sayso serve` or `sayso worker`"
        started = replace(start_event, at=now)
        queued = e.RunPaused(run_id=started.run_id, at=now, status=RunStatus.QUEUED, until=now, reason=reason)
        record = self.store.submit(started, queued, lane)
        return record and View(self.store, record, [started, queued]).result(started.principal)

    async def resume(self, record: Record, setup: Setup, caller: Caller) -> Run:
        while not (journal := Journal.resume(self.store, self.clock, record, caller.notify)):
            run = View.of(self.store, record).result(caller.principal)
            if run.status.is_final or run.status is RunStatus.RUNNING:  # Else its holder left just now.
                return run
        return await self._advance(journal, setup, caller)

    async def cancel(self, root: View, reason: str, setup: Setup, by: Principal) -> Run:
        run_id = root.record.id
        if not access.may_control(by, root.started.principal):
            raise ForbiddenError(f"{by.name} may not cancel run {run_id}; ask its requester or an operator")
        self.store.inbox.post(root.record, e.CancelRequested(run_id=run_id, by=by, reason=storable(reason)))
        return await self.resume(root.record, setup, Caller(by))

    async def _advance(self, journal: Journal, setup: Setup, caller: Caller) -> Run:
        record, state = journal.lease.record, journal.state
        stopping = caller.worker_is_stopping
        streaming = caller.on_event is not None and stopping is None
        try:
            await driver.advance(Session(journal, setup, self.directory, stopping, streaming))
        except LeaseLostError:
            return View.of(self.store, record).result(caller.principal)
        view = View(self.store, journal.lease.record, journal.events)
        view.state = state
        # A decision that arrived just as the run paused could not take its lease, so resume it here.
        if state.paused and state.paused.status in WAITING_FOR_A_PERSON and view.has_inbox_messages:
            return await self.resume(record, setup, caller)
        if state.paused and state.paused.status is RunStatus.AWAITING_APPROVAL:
            self._announce()
        return view.result(caller.principal)

    def _announce(self) -> None:
        if self.announces and self.home is None:
            announce_in_background(self.store)
