"""What waits for a person, deciding on it, and what came of each decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from sayso.core import events as e
from sayso.core.approvals import Preview
from sayso.core.errors import ConflictError, ForbiddenError, SaysoError
from sayso.core.principal import APPROVER, Principal
from sayso.core.result import Question, Run
from sayso.core.values import Arguments
from sayso.research.saving.agent import NAME as PUBLISHING
from sayso.runtime.stored.views import View
from sayso.runtime.writes.decisions import find_request
from sayso.server.roles import may_decide, waits_for
from sayso.server.sanitised_runs import outline, sanitised, sanitiser_for
from sayso.server.service.base import Base, Page
from sayso.server.service.outcomes import Outcome, outcome_of
from sayso.store import listings, outbox, run_queries


@dataclass(frozen=True)
class Waiting:
    preview: Preview
    agent: str


@dataclass(frozen=True)
class Approval:
    """A preview, with all that its reader needs to judge it or to see what came of it."""

    preview: Preview
    outcome: Outcome
    before: Run
    """Its run as it stood when it asked."""
    run: Run
    editors: tuple[str, ...]

    def may_approve(self, who: Principal) -> bool:
        is_own_edit = self.preview.policy.other_than_requester and who.name in self.editors
        return waits_for(who, self.preview) and not is_own_edit


@dataclass(frozen=True)
class Decided:
    decision: e.ApprovalDecided
    preview: Preview
    outcome: Outcome


class Approvals(Base):
    def approvals(
        self, who: Principal, after: str | None = None, limit: int | None = None, yours: bool | None = None
    ) -> Page[Waiting]:
        """The calls that wait, oldest first. `yours` keeps only, or leaves out, those that wait for `who`."""
        found = (it for it in self._waiting(who, after) if yours in (None, waits_for(who, it.preview)))
        return Page.of(found, limit, lambda it: it.preview.id) if limit else Page(list(found), None)

    def questions(self, who: Principal) -> list[Question]:
        """The questions that wait for the caller's answer, oldest first."""
        runs = (self.outline(who, asked.run_id) for asked in self.runs.questions(principal=who))
        return [run.question for run in runs if run.question]

    def approval(self, who: Principal, approval_id: str) -> Approval:
        preview = self.preview(who, approval_id)
        view, request = find_request(self.store, approval_id, who)
        root = view.root
        before = _as_it_stood(root, request.at).result(who)
        editors = tuple(edit.by.name for edit in view.state.call(request.call).edits if edit.by)
        run = root.result(who)
        outcome = outcome_of(view, request, self.host.clock.now(), sanitiser_for(run))
        return Approval(preview, outcome, sanitised(before), outline(run), editors)

    def decisions(self, who: Principal, before: str | None = None, limit: int = 30) -> Page[Decided]:
        """The caller's past decisions, from the newest `limit` runs that hold any."""
        records = listings.decided_by(self.store.db, who.tenant, who.name, self._cursor(who, before))
        page = Page.of(self.host.visible(records, who), limit, lambda view: view.record.id)
        return Page([each for view in page.items for each in self._decided_in(view, who)], page.next)

    def preview(self, who: Principal, approval_id: str) -> Preview:
        return self.runs.preview(approval_id, principal=who)

    def decide(
        self,
        who: Principal,
        approval_id: str,
        verdict: e.Verdict,
        fingerprint: str,
        reason: str = "",
        arguments: Arguments | None = None,
    ) -> Run:
        """Approve, reject or edit. An approval's call never changes, so the fingerprint check cannot race."""
        preview = self.preview(who, approval_id)
        if not may_decide(who, preview):
            deciders = preview.policy.deciders if preview.policy.roles else f"the role {APPROVER}"
            raise ForbiddenError(f"{who.name} may not decide on {preview.id}; it takes {deciders}")
        if fingerprint != preview.fingerprint:
            raise ConflictError(f"{preview.id} is not the call with that fingerprint; read its preview again")
        if arguments and verdict is not e.Verdict.EDITED:
            raise SaysoError("only an edit takes arguments; edit first, then decide on the new proposal")
        run = self.host.root_of(preview.run_id, who).result(who)
        match verdict:
            case e.Verdict.APPROVED:
                self.runs.approve(approval_id, reason=reason, fingerprint=fingerprint, principal=who)
            case e.Verdict.REJECTED:
                self._queue_redraft(who, run)
                self.runs.reject(approval_id, reason, principal=who)
            case e.Verdict.EDITED:
                _refuse_path_edit(run, arguments or {})
                self.runs.edit(approval_id, arguments or {}, principal=who)
        return self._go_on(who, run)

    def _waiting(self, who: Principal, after: str | None) -> Iterator[Waiting]:
        """In the order of runs and then of requests, so that a cursor holds even once it is decided."""
        records = run_queries.awaiting_a_decision(self.store.db, who.tenant)
        now, start = self.host.clock.now(), (0, 0)
        if after:
            view, request = find_request(self.store, after, who)
            start = view.record.no, view.events.index(request)
        for view in self.host.visible((record for record in records if record.no >= start[0]), who):
            waiting = {preview.id: preview for preview in view.result(who).interruptions}
            for at, event in enumerate(view.events):
                preview = waiting.get(event.approval_id) if isinstance(event, e.ApprovalRequested) else None
                if preview and now < preview.expires_at and (view.record.no, at) > start:
                    yield Waiting(preview, view.started.agent)

    def _decided_in(self, view: View, who: Principal) -> Iterator[Decided]:
        requests = {it.approval_id: it for it in view.events if isinstance(it, e.ApprovalRequested)}
        sanitise, now = sanitiser_for(view.result(who)), self.host.clock.now()
        for event in reversed(view.decisions()):
            request = requests[event.approval_id]
            if event.by and event.by.name == who.name and request.preview:
                yield Decided(event, request.preview, outcome_of(view, request, now, sanitise))

    def _queue_redraft(self, who: Principal, run: Run) -> None:
        """Call this before rejecting, so that a crash between the two cannot lose the redraft."""
        if run.agent == PUBLISHING:
            outbox.add(
                self.store.db, outbox.OutboxTask(outbox.Kind.REDRAFT.value, who.tenant, run.id), run.id
            )


def _as_it_stood(view: View, at: float) -> View:
    events = takewhile(lambda event: event.at <= at, view.events[1:])
    earlier = View(view.store, view.record, [view.started, *events])
    earlier.children = [_as_it_stood(child, at) for child in earlier.children]
    return earlier


def _refuse_path_edit(run: Run, arguments: Arguments) -> None:
    """A save proposed by a command has no destination folder that would confine an edited path."""
    if run.agent == PUBLISHING and "path" in arguments and not (run.settings or {}).get("destination"):
        raise ForbiddenError("this save names a file on the server, so only `sayso edit` may change its path")
