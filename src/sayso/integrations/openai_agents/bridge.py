"""`Bridge`: runs an SDK agent, with its interruptions as Sayso approvals and its state in Sayso's store."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import agents
from agents import RunConfig, TResponseInputItem

from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.integrations.openai_agents.checkpoints import Checkpoint, Outcome, calls_of, result_of
from sayso.integrations.openai_agents.runner import CheckpointRunner
from sayso.integrations.openai_agents.tools import with_gated_tools
from sayso.runtime.execution.conversion import jsonable
from sayso.runtime.execution.sync import wait_for
from sayso.runtime.requests import run_id_for
from sayso.runtime.runs import Runs
from sayso.runtime.stored import access
from sayso.runtime.stored.views import checked_id
from sayso.store.checkpoints import CheckpointRow
from sayso.store.records import LeaseLostError

Input = str | list[TResponseInputItem]

_LONGEST_ID = 180  # Leaves room for the suffix that names each call's run.
_RUNNING_ELSEWHERE = Outcome(RunStatus.RUNNING, "another caller is advancing this run")


class Bridge:
    """Holds no state of any run. The `options` of a run or a resume go to `Runner.run`."""

    def __init__(self, agent: agents.Agent[Any], *, tracing: bool = False, runs: Runs | None = None) -> None:
        if not isinstance(agent, agents.Agent):
            raise SaysoError(
                f"a Bridge cannot take a {type(agent).__name__} of this kind; give it an agents.Agent"
            )
        self._agent, self._tracing = with_gated_tools(agent, {}), tracing is True
        self.runs = runs or Runs()

    def run(
        self, input: Input, *, run_id: str | None = None, principal: Principal | None = None, **options: Any
    ) -> Run:
        """Run until the end or a pause. A known `run_id` returns or continues that run."""
        return wait_for(self.arun(input, run_id=run_id, principal=principal, **options))

    def resume(self, run_id: str, *, principal: Principal | None = None, **options: Any) -> Run:
        """Go on with a stored run, named by its own id or by that of a preview's run."""
        return wait_for(self.aresume(run_id, principal=principal, **options))

    async def arun(
        self, input: Input, *, run_id: str | None = None, principal: Principal | None = None, **options: Any
    ) -> Run:
        who, run_id = self.runs.host.who(principal), run_id_for(run_id)
        if len(run_id) > _LONGEST_ID:
            raise SaysoError(f"the run's id has {len(run_id)} characters; give at most {_LONGEST_ID}")
        row, now = CheckpointRow(self.runs.host.store, who.tenant, run_id), self.runs.host.clock.now()
        needs_context = not isinstance(options.get("context"), Mapping | None)
        opening = Checkpoint(self._agent.name, who, jsonable(input), now, needs_context=needs_context)
        row.create(who.name, opening.encoded())
        stored = self._load(row, who)
        if stored is None or (stored.principal.name, stored.input) != (who.name, opening.input):
            raise SaysoError(f"run id {run_id} is taken by another request; choose a new id")
        return await self._resume(row, stored, who, options)

    async def aresume(self, run_id: str, *, principal: Principal | None = None, **options: Any) -> Run:
        who = self.runs.host.who(principal)
        for name in (checked_id(run_id), run_id.rpartition(":")[0]):
            if stored := self._load(row := CheckpointRow(self.runs.host.store, who.tenant, name), who):
                return await self._resume(row, stored, who, options)
        raise NotFoundError(f"{who.name} has no SDK run {run_id!r} in tenant {who.tenant}; check the id")

    async def _resume(
        self, row: CheckpointRow, stored: Checkpoint, who: Principal, options: dict[str, Any]
    ) -> Run:
        if stored.agent != self._agent.name:
            raise SaysoError(f"run {row.id} belongs to agent {stored.agent!r}; resume it with that one")
        if stored.needs_context and not stored.end and options.get("context") is None:
            raise SaysoError(f"run {row.id} was started with context=, which is not stored; pass it again")
        outcome = stored.end or _RUNNING_ELSEWHERE
        if not stored.end and (fence := row.take()):
            with row.holding(fence), suppress(LeaseLostError):
                outcome = await CheckpointRunner(
                    self._agent, self.runs, row, fence, self._untraced(options)
                ).advance()
        stored = self._load(row, who) or stored
        calls = [call.result(who) for call in calls_of(self.runs, stored) if call.is_visible_to(who)]
        return result_of(row.id, stored, stored.end or outcome, calls)

    def _untraced(self, options: dict[str, Any]) -> dict[str, Any]:
        given = options.get("run_config") or RunConfig()
        config = RunConfig(**given) if isinstance(given, dict) else given
        return options | {"run_config": config if self._tracing else replace(config, tracing_disabled=True)}

    def _load(self, row: CheckpointRow, viewer: Principal) -> Checkpoint | None:
        """The checkpoint, if the viewer is its requester, an operator, or was asked for a decision."""
        if (content := row.read()) is None:
            return None
        stored = Checkpoint.decoded(row.id, content)
        calls = calls_of(self.runs, stored)
        # A call may have been made with a group that the requester gained after the start.
        in_scope = all(access.in_scope(viewer, call.started.principal) for call in calls)
        is_involved = access.may_control(viewer, stored.principal) or any(
            c.is_visible_to(viewer) for c in calls
        )
        return stored if in_scope and is_involved else None
