"""Starting users' own agents, and listing, resuming, cancelling and reviewing any run."""

from typing import TYPE_CHECKING

from sayso.core.errors import ConflictError, ForbiddenError, SaysoError
from sayso.core.model import Call
from sayso.core.principal import ASKER, OPERATOR, Principal
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.core.values import Arguments, Json
from sayso.integrations.agent_names import GATED
from sayso.integrations.gated import in_key_order
from sayso.runtime.agent import Agent
from sayso.runtime.stored import access
from sayso.runtime.writes.decisions import writes_in_doubt
from sayso.server.config import choose, of_tenant
from sayso.server.roles import require
from sayso.server.sanitised_runs import outline
from sayso.server.service.base import Base, Page
from sayso.store import listings
from sayso.store.daily_totals import DAY

if TYPE_CHECKING:
    from sayso.integrations.mcp.gate.gate import Gate


class RunControl(Base):
    def start(
        self,
        who: Principal,
        agent: str,
        input: str | None = None,
        *,
        arguments: Arguments | None = None,
        conversation: str | None = None,
        run_id: str | None = None,
        repeat_writes: bool = False,
    ) -> Run:
        require(who, ASKER)
        own = self.agents.named(choose({name: name for name in self.agents.names}, agent, "agent"))
        assert own
        request = _request_for(own, input, arguments)
        queued = own.submit(
            request, run_id=run_id, principal=who, conversation=conversation, repeat_writes=repeat_writes
        )
        return outline(queued)

    def gate(self, who: Principal, name: str | None) -> "Gate":
        return choose(of_tenant(self.gates, require(who, ASKER).tenant), name, "gate")

    def page(
        self,
        who: Principal,
        status: RunStatus | None = None,
        agent: str | None = None,
        before: str | None = None,
        limit: int = 50,
        days: int | None = None,
    ) -> Page[Run]:
        """Outlines, the newest first. With `days`, of the runs that a summary of that many days counts."""
        if days is None:
            found = self.runs.recent(limit + 1, status=status, agent=agent, before=before, principal=who)
            return Page.of(map(outline, found), limit, lambda run: run.id)
        records = listings.ended_since(
            self.store.db,
            who.tenant,
            (self.host.clock.now() // DAY - days + 1) * DAY,
            self._cursor(who, before),
            owner=None if OPERATOR in who.roles else who.name,
            status=status and status.value,
            agent=agent,
        )
        runs = (outline(view.result(who)) for view in self.host.visible(records, who))
        return Page.of(runs, limit, lambda run: run.id)

    def resume(self, who: Principal, run_id: str) -> Run:
        root = self.host.root_of(run_id, who)
        run = root.result(who)
        if not access.may_control(who, start_event_of(run).principal):
            raise ForbiddenError(f"{who.name} may not resume run {run.id}; ask its requester or an operator")
        if not (run.status.is_final or root.record.lane or self._has_agent_of(run)):
            raise ConflictError(f"this server lacks the agent {run.agent!r}; resume the run where that is")
        return outline(self.runs.enqueue(run_id, principal=who))

    def cancel(self, who: Principal, run_id: str, reason: str = "") -> Run:
        run = self.runs.cancel(run_id, reason, principal=who)
        if run.status.is_final and run.status is not RunStatus.CANCELLED:
            raise ConflictError(f"run {run.id} has ended as {run.status}; there is nothing to cancel")
        return outline(run)

    def review(self, who: Principal, run_id: str, useful: bool, minutes: float = 0.0) -> None:
        self.runs.review(run_id, useful=useful, minutes=minutes, principal=who)

    def settle(
        self, who: Principal, run_id: str, *, applied: bool, receipt: Json, key: str | None = None
    ) -> Run:
        """Say what came of a write in doubt. With the `key` that was shown, no later write is settled."""
        if key is not None and key not in [
            write.key for write in writes_in_doubt(self.host.root_of(run_id, who))
        ]:
            raise ConflictError("that write is no longer in doubt; see its run for what came of it")
        return self._go_on(who, self.runs.settle(run_id, applied=applied, receipt=receipt, principal=who))

    def review_of(self, who: Principal, run: Run) -> bool | None:
        """Whether the caller marked this run as useful, if they marked it."""
        return listings.review_by(self.store.db, who.tenant, run.id, who.name)

    def is_cancelling(self, who: Principal, run: Run) -> bool:
        return not run.status.is_final and listings.is_cancelled(self.store.db, who.tenant, run.id)

    def reply(self, who: Principal, run_id: str, question_id: str, text: str) -> Run:
        """Answer the question that a run has put to its requester."""
        self.runs.answer(run_id, text, question_id=question_id, principal=who)
        return self._go_on(who, self.host.root_of(run_id, who).result(who))


def _request_for(agent: Agent, input: str | None, arguments: Arguments | None) -> str | Call:
    """A `Gated` tool has no model to read text, so it is started with its arguments."""
    if agent.name.startswith(GATED):
        if arguments is None or input is not None:
            raise SaysoError(f"{agent.name} is one tool; give its `arguments`, and no `input`")
        return Call(agent.name.removeprefix(GATED), in_key_order(arguments))
    if input is None or arguments is not None:
        raise SaysoError(f"the agent {agent.name} reads text; give it `input`, and no `arguments`")
    return input
