"""`Worker`: advances one queued run, given its id. A pool decides which run, and when."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sayso.core import events as e
from sayso.core.errors import SaysoError
from sayso.core.principal import OPERATOR, Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.text import storable
from sayso.redaction import redact
from sayso.runtime.agent import Agent
from sayso.runtime.execution.sync import wait_for
from sayso.runtime.host import Caller, Host
from sayso.runtime.journal import Journal
from sayso.runtime.runs import Runs
from sayso.runtime.session import Directory
from sayso.runtime.setup import NO_AGENT, Setup
from sayso.runtime.stored import conversations
from sayso.runtime.stored.views import View
from sayso.store import switches
from sayso.store.db.database import DatabaseError
from sayso.store.records import Record

# How long to postpone a run that this worker cannot advance, in case another worker or a deploy can.
POSTPONE_SECONDS = 5.0

AgentFinder = Callable[[Run], Agent | None]
Observer = Callable[[e.RunStarted, e.Event], object]
"""Called with a run's first event and each event of that run or its children."""
log = logging.getLogger("sayso.worker")


class Worker:
    def __init__(self, runs: Runs, agents: AgentFinder, on_event: Observer | None = None) -> None:
        self.host, self._agents, self._on_event = runs.host, agents, on_event
        self.draining = threading.Event()
        """Once set, each run goes back to the queue when its call in flight has answered."""
        self.closed: Future[None] = Future()
        """Done once nobody waits for its runs any more."""

    def drain(self) -> None:
        self.draining.set()

    def close(self) -> None:
        self.closed.set_result(None)

    def advance(self, tenant: str, run_id: str) -> None:
        """Take a run as far as it can go without waiting. Delivering an id twice does no harm.

        It blocks, and raises nothing: a run that could not be advanced stays due.
        """
        if self.draining.is_set():
            return
        record = None
        try:
            record = self.host.store.find(tenant, run_id)
            if record and self._is_due(record) and not self._advance(record):
                self._postpone(record)
        except Exception as error:
            cause = redact(str(error)) if isinstance(error, SaysoError) else type(error).__name__
            log.error("run %s could not be advanced: %s", run_id, cause)
            with suppress(SaysoError):
                if record:
                    self._postpone(self.host.store.record(record.no))

    def _is_due(self, record: Record) -> bool:
        return record.due_at is not None and record.due_at <= self.host.clock.now()

    def _advance(self, record: Record) -> bool:
        view = View.of(self.host.store, record)
        if not view.has_inbox_messages and conversations.awaited_writes(view, self.host.clock.now()):
            return False
        who = Principal("worker", record.tenant, roles=[OPERATOR])
        caller = Caller(who, partial(self._notify, view.started), self.draining.is_set)
        try:
            host, setup = self._host_and_setup(view, caller)
        except DatabaseError:
            raise
        except SaysoError as error:
            self._pause_for_a_person(record, caller, f"its agent could not be set up: {error}")
            return True
        # With no agent a run can still expire or be cancelled, and nothing else.
        if setup is NO_AGENT and record.status != RunStatus.AWAITING_APPROVAL and not view.has_inbox_messages:
            return False
        wait_for(host.resume(record, setup, caller))
        return True

    def _host_and_setup(self, view: View, caller: Caller) -> tuple[Host, Setup]:
        agent = self._agents(view.result(caller.principal))
        if agent is None:
            return self.host, NO_AGENT
        setup = agent.setup_for(view.started)
        if setup.why_switched_off(switches.off(self.host.store.db, view.record.tenant)):
            return self.host, NO_AGENT
        theirs = agent.runs.host.directory
        if theirs is None or theirs == self.host.directory:
            return self.host, setup
        return replace(self.host, directory=_chain_directories(self.host.directory, theirs)), setup

    def _pause_for_a_person(self, record: Record, caller: Caller, reason: str) -> None:
        """Pause the run with a reason until a person resumes it, since a retry would not help."""
        if journal := Journal.resume(self.host.store, self.host.clock, record, caller.notify):
            try:
                journal.record(e.RunPaused(status=RunStatus.INTERRUPTED, reason=storable(reason)))
                journal.commit()
            finally:
                journal.release()

    def _postpone(self, record: Record) -> None:
        self.host.store.queue.postpone(record, self.host.clock.now() + POSTPONE_SECONDS)

    def _notify(self, started: e.RunStarted, event: e.Event) -> None:
        try:
            if self._on_event:
                self._on_event(started, event)
        except Exception as error:  # A listener's error must not stop the run.
            log.error("a listener failed on %s: %s", event.kind, type(error).__name__)


def _chain_directories(first: Directory | None, second: Directory) -> Directory:
    """Chain two directories: the service's first, and then the agent's own."""
    return lambda principal: (now := first(principal) if first else principal) and second(now)
