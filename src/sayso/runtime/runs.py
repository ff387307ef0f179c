"""The stored runs, and all that a person may do with them without holding their agent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from sayso.core import events as e
from sayso.core.approvals import Preview
from sayso.core.clock import Clock
from sayso.core.errors import IntegrityError, SaysoError
from sayso.core.principal import OPERATOR, Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.text import storable
from sayso.core.values import Arguments, Json
from sayso.runtime import decisions
from sayso.runtime.audit import Audit, audit
from sayso.runtime.clock import SystemClock
from sayso.runtime.costs import Costs, is_amount, tally
from sayso.runtime.decisions import WriteInDoubt
from sayso.runtime.host import Caller, Host
from sayso.runtime.session import Directory
from sayso.runtime.setup import NO_AGENT
from sayso.runtime.sync import wait_for
from sayso.runtime.values import jsonable
from sayso.runtime.views import View, checked_id
from sayso.store import catalog
from sayso.store.records import Record


class Runs:
    """Each method acts for a `principal`, by default the operating-system user."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        clock: Clock | None = None,
        directory: Directory | None = None,
    ) -> None:
        self._host = Host(home, clock or SystemClock(), directory)

    def get(self, run_id: str, *, principal: Principal | None = None) -> Run:
        viewer = self._host.who(principal)
        return View.find(self._host.store, run_id, viewer).result(viewer)

    def recent(
        self, limit: int = 20, *, status: RunStatus | None = None, principal: Principal | None = None
    ) -> list[Run]:
        """The newest first. An operator sees the whole tenant's; others see their own."""
        viewer = self._host.who(principal)
        records = self._listed(viewer)
        # A live run's stored status may be behind: its process may have died.
        likely = (r for r in records if status in (None, r.status) or not RunStatus(r.status).is_final)
        runs = (view.result(viewer) for view in self._views(likely, viewer))
        return list(islice((run for run in runs if status in (None, run.status)), limit))

    def approvals(self, *, principal: Principal | None = None) -> list[Preview]:
        """The calls that wait for a decision, oldest first."""
        viewer, now = self._host.who(principal), self._host.clock.now()
        views = self._views(catalog.awaiting_a_decision(self._host.store.db, viewer.tenant), viewer)
        previews = {preview.id: preview for view in views for preview in view.result(viewer).interruptions}
        return [preview for preview in previews.values() if now < preview.expires_at]

    def preview(self, approval_id: str, *, principal: Principal | None = None) -> Preview:
        """What was put to a person under this id, whether or not it still waits."""
        request = decisions.find_request(self._host.store, approval_id, self._host.who(principal))[1]
        if request.preview is None:
            raise SaysoError(
                f"approval {approval_id} was erased with its run; `sayso ops audit` has its record"
            )
        return request.preview

    def approve(
        self,
        approval_id: str,
        *,
        reason: str = "",
        fingerprint: str | None = None,
        principal: Principal | None = None,
    ) -> Preview:
        """Let this call run once, when its run is next resumed. Give the fingerprint that was shown."""
        return self._decide(
            approval_id, principal, e.Verdict.APPROVED, reason=reason, fingerprint=fingerprint
        )

    def reject(self, approval_id: str, reason: str, *, principal: Principal | None = None) -> Preview:
        if not (isinstance(reason, str) and reason.strip()):
            raise SaysoError("a rejection needs a reason, which the agent is told; give one")
        return self._decide(approval_id, principal, e.Verdict.REJECTED, reason=reason)

    def edit(self, approval_id: str, arguments: Arguments, *, principal: Principal | None = None) -> Preview:
        """Change some arguments. That approves nothing: the resumed run makes a new proposal."""
        if not arguments:
            raise SaysoError("an edit needs at least one argument to change; give one")
        return self._decide(approval_id, principal, e.Verdict.EDITED, arguments=jsonable(dict(arguments)))

    def in_doubt(self, *, principal: Principal | None = None) -> list[WriteInDoubt]:
        """The writes that were sent and never answered, and that nobody is now looking into."""
        viewer = self._host.who(principal)
        views = self._views(catalog.with_a_write_under_way(self._host.store.db, viewer.tenant), viewer)
        return [doubt for view in views for doubt in decisions.doubts(view.root)]

    def settle(
        self, run_id: str, *, applied: bool, receipt: Json = None, principal: Principal | None = None
    ) -> Run:
        """Say what came of the write that a run waits on in `outcome_unknown`. Nothing is sent again."""
        if not isinstance(applied, bool):
            raise SaysoError(f"applied is {applied!r}; give True or False")
        viewer = self._host.who(principal)
        root = self._host.root_of(run_id, viewer)
        decisions.settle(root, viewer, self._host.clock.now(), applied=applied, receipt=jsonable(receipt))
        return wait_for(self._host.resume(root.record, NO_AGENT, Caller(viewer)))

    def cancel(self, run_id: str, reason: str = "", *, principal: Principal | None = None) -> Run:
        """Stop new calls. A write under way settles first, and unused approvals are void."""
        by = self._host.who(principal)
        return wait_for(self._host.cancel(self._host.root_of(run_id, by), reason, NO_AGENT, by))

    def audit(self, *, principal: Principal | None = None) -> Audit:
        """Every decision in the tenant, each shown to be as it was made."""
        return audit(self._host.store, self._host.operator(principal, "read the audit"))

    def review(
        self, run_id: str, *, useful: bool, minutes: float = 0.0, principal: Principal | None = None
    ) -> None:
        """Mark an ended run as useful or not, with the time that it took to judge."""
        if not (isinstance(useful, bool) and is_amount(minutes)):
            raise SaysoError("a review is useful=True or False, with minutes of zero or more; correct it")
        reviewer = self._host.who(principal)
        record = self._host.root_of(run_id, reviewer).record
        if not RunStatus(record.status).is_final:
            raise SaysoError(f"run {run_id} has not ended; review it when it has")
        catalog.review(self._host.store.db, record, reviewer.name, useful, minutes)

    def costs(self, agent: str | None = None, *, principal: Principal | None = None) -> Costs:
        """What the ended runs that `recent` would list have cost, at the rates in `[costs]`."""
        viewer = self._host.who(principal)
        ended = (record for record in self._listed(viewer) if RunStatus(record.status).is_final)
        return tally(view for view in self._views(ended, viewer) if agent in (None, view.started.agent))

    def forget(self, conversation: str, *, principal: Principal | None = None) -> int:
        """Erase the text of the principal's runs in a conversation, and say how many there were."""
        who = self._host.who(principal)
        records = list(
            catalog.newest_first(self._host.store.db, who.tenant, who.name, checked_id(conversation))
        )
        for record in records:
            if not RunStatus(record.status).is_final:
                raise SaysoError(
                    f"run {record.id} of that conversation has not ended; finish or cancel it first"
                )
        catalog.erase(self._host.store.db, records)
        return len(records)

    def prune(self, older_than_days: float, *, principal: Principal | None = None) -> dict[str, int]:
        """Let go of runs that ended long ago. Those with approvals or writes lose only their text."""
        operator = self._host.operator(principal, "prune runs")
        if not older_than_days >= 0:
            raise SaysoError(f"the age is {older_than_days} days; give zero or more")
        counts = catalog.prune(
            self._host.store.db, operator.tenant, self._host.clock.now() - older_than_days * 86400
        )
        return {kept.value: count for kept, count in counts.items()}

    def switch(self, tool: str, *, on: bool, principal: Principal | None = None) -> None:
        """Turn a tool off or on for the whole tenant, from its next call."""
        operator = self._host.operator(principal, "switch tools")
        catalog.switch(self._host.store.db, operator.tenant, storable(tool), operator.name, on=on)

    def _listed(self, viewer: Principal) -> Iterator[Record]:
        owner = None if OPERATOR in viewer.roles else viewer.name
        return catalog.newest_first(self._host.store.db, viewer.tenant, owner)

    def _views(self, records: Iterable[Record], viewer: Principal) -> Iterator[View]:
        """One altered journal hides no other run. Asking for it by id, or the audit, names it."""
        for record in records:
            with suppress(IntegrityError):
                if (view := View.of(self._host.store, record)).is_open_to(viewer):
                    yield view

    def _decide(
        self, approval_id: str, principal: Principal | None, verdict: e.Verdict, **more: Any
    ) -> Preview:
        by = self._host.who(principal)
        view, request = decisions.find_request(self._host.store, approval_id, by)
        try:
            decisions.decide(view, request, by, self._host.clock.now(), verdict, **more)
        except decisions.ExpiredError:
            wait_for(self._host.resume(view.root.record, NO_AGENT, Caller(by)))
            raise
        assert request.preview
        return request.preview
