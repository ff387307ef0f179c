"""`Gate`: makes each call a run, joins a caller's retries to it, and acts on people's decisions.

A write's run id is a keyed digest of the caller and the call, and a count. So identical calls meet in one
run, whichever process they reach. The count rises only once the caller has been given that run's outcome.
"""

import asyncio
import time
from bisect import bisect_left
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sayso.core.errors import SaysoError
from sayso.core.events import Access
from sayso.core.model import Call
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.text import counted
from sayso.core.values import Arguments, Json, canonical
from sayso.integrations.gated import in_key_order
from sayso.integrations.mcp.gate.address import Address
from sayso.integrations.mcp.gate.agent import JOURNALED, agent_for, log, offered_tools, request_tools
from sayso.integrations.mcp.gate.policy import Policy
from sayso.integrations.mcp.gate.upstream import Upstream
from sayso.runtime.execution.threads import call_in_thread, in_thread
from sayso.runtime.runs import Runs
from sayso.runtime.stored.views import View
from sayso.runtime.tools.definition import Tool
from sayso.runtime.tools.parameters import MalformedError
from sayso.runtime.workers.polling import Pace, PollingLoop
from sayso.runtime.workers.pool import DRAIN_SECONDS
from sayso.store import outbox, run_queries
from sayso.store.outbox import Kind, OutboxTask
from sayso.store.records import Kept, Record

_PACE = Pace(idle=0.2, after_error=5.0)  # Quick enough that a person sees no delay after deciding.
_START_SECONDS = 5.0  # Even a caller with no patience waits this long to learn what its call needs.
_MOST_REPEATS = 2**24


@dataclass(frozen=True)
class Outcome:
    run: Run
    is_late: bool = False
    """Whether the run had ended before this request came."""


class Gate:
    """`scope` is whatever makes this server differ from another of its name, such as its account."""

    def __init__(
        self,
        name: str,
        address: Address,
        policy_file: Path | None,
        runs: Runs,
        tenant: str,
        scope: Json = None,
    ) -> None:
        policy = Policy.read(policy_file) if policy_file else Policy()
        self.name, self._runs, self._store, self._tenant = name, runs, runs.host.store, tenant
        self.upstream, self._timeout = Upstream(name, address, runs), policy.timeout
        self.tools = offered_tools(self.upstream, policy)
        self._agent = agent_for(name, [it.tool for it in self.tools.values()], policy, policy_file, runs)
        self._requests = agent_for(name, request_tools(self.upstream, policy), policy, policy_file, runs)
        self._prefix = f"gate-{self._digest([name, scope])[:12]}"
        self._under_way: set[futures.Future[Run]] = set()
        self._resuming: dict[str, futures.Future[Run]] = {}
        self._loop = PollingLoop(self._resume_decided_runs, _PACE, _log_error)

    def start(self) -> None:
        self._loop.thread.start()

    def close(self) -> None:
        """Calls under way may finish first, so that a client's leaving puts none in doubt."""
        self._loop.stop()
        self._loop.thread.join(_PACE.after_error)
        if under_way := list(self._under_way):
            log.warning("waiting for %s under way", counted(len(under_way), "call"))
            futures.wait(under_way, DRAIN_SECONDS)
        self.upstream.close()

    async def request(self, who: Principal, method: str, params: Arguments) -> Run:
        """Read a resource or get a prompt."""
        call = Call(JOURNALED[method], params)
        return await asyncio.wrap_future(self._in_thread(partial(self._requests.run, call, principal=who)))

    async def relay(self, method: str, params: Arguments) -> Json:
        """List or complete. Shielded, as the connection takes a cancellation for a hang, and restarts."""
        try:
            return await asyncio.shield(
                asyncio.wait_for(self.upstream.request(method, params), self._timeout)
            )
        except TimeoutError:
            raise SaysoError(f"the MCP server {self.name} gave no answer in {self._timeout:g} s") from None

    async def call(
        self,
        who: Principal,
        name: str,
        arguments: Arguments,
        patience: float,
        on_waiting: Callable[[Run], Awaitable[None]],
    ) -> Outcome:
        """Wait up to `patience` seconds for a person. Cancelling this leaves the call as it is.

        So does raising from `on_waiting`, which is how to say that the caller has gone.
        """
        tool = offered.tool if (offered := self.tools.get(name)) else self._agent.tools.get(name)
        if tool is None or tool.access is Access.READ:  # The runtime refuses and journals an unknown one.
            read = partial(self._agent.run, Call(tool.name if tool else name, arguments), principal=who)
            return Outcome(await asyncio.wrap_future(self._in_thread(read)))
        call, deadline = Call(tool.name, in_key_order(arguments)), time.monotonic() + patience
        series = self._prefix + self._digest([who.tenant, who.name, tool.name, _as_sent(tool, call)])[:20]
        run_id, joined = await call_in_thread(partial(self._run_to_join, series))
        if joined is None:
            # As turns of one conversation, a repeat needs approval and its preview says that it was done.
            turn = partial(self._agent.run, call, conversation=series if tool.writes else None)
            await self._advance(partial(turn, run_id=run_id, principal=who, repeat_writes=True))
        elif joined.status == RunStatus.INTERRUPTED:
            await self._advance(partial(self._agent.resume, run_id, principal=who))
        run = await self._wait(who, run_id, deadline, on_waiting)
        if run.status.is_final:
            await on_waiting(run)  # A caller who has gone is still owed the result.
            await call_in_thread(partial(outbox.finish, self._store.db, self._delivery(run_id)))
        return Outcome(run, joined is not None and RunStatus(joined.status).is_final)

    async def _advance(self, work: Callable[[], Run]) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(self._in_thread(work)), _START_SECONDS)

    async def _wait(
        self,
        who: Principal,
        run_id: str,
        deadline: float,
        on_waiting: Callable[[Run], Awaitable[None]],
    ) -> Run:
        while True:
            run: Run = await call_in_thread(partial(self._runs.get, run_id, principal=who))
            if run.status.is_final or run.status is RunStatus.OUTCOME_UNKNOWN or time.monotonic() >= deadline:
                return run
            await asyncio.sleep(_PACE.idle)
            await on_waiting(run)

    def _run_to_join(self, series: str) -> tuple[str, Record | None]:
        """The run whose outcome the caller is still owed, with its id; else just the id for a new one."""

        def find(number: int) -> Record | None:
            return self._store.find(self._tenant, f"{series}-{number}")

        count = bisect_left(range(1, _MOST_REPEATS), True, key=lambda number: find(number) is None)
        if (last := find(count)) and self._is_owed(last):
            return last.id, last
        outbox.add(self._store.db, self._delivery(run_id := f"{series}-{count + 1}"))
        return run_id, None

    def _is_owed(self, run: Record) -> bool:
        """Whether its outcome is undelivered. An expiry is not kept: a retry asks for approval anew."""
        is_worth_giving = run.kept == Kept.WHOLE and run.status != RunStatus.APPROVAL_EXPIRED
        return is_worth_giving and outbox.holds(self._store.db, self._delivery(run.id))

    def _delivery(self, run_id: str) -> OutboxTask:
        return OutboxTask(Kind.DELIVER.value, self._tenant, run_id)

    def _resume_decided_runs(self) -> None:
        """Also those that a killed gate left behind, whether or not their caller comes back."""
        self._resuming = {run_id: it for run_id, it in self._resuming.items() if not it.done()}
        for record in run_queries.able_to_go_on(self._store.db, self._tenant, self._agent.name):
            is_ours = record.id.startswith(self._prefix) and record.id not in self._resuming
            if is_ours and not self._store.leases.is_held(record):
                view = View.of(self._store, record)
                if self._is_due(view):
                    self._resuming[record.id] = self._in_thread(partial(self._resume, view))

    def _is_due(self, view: View) -> bool:
        paused = view.state.paused
        if paused is None or view.has_inbox_messages:
            return True
        return paused.until is not None and paused.until <= self._runs.host.clock.now()

    def _resume(self, view: View) -> Run:
        try:
            return self._agent.resume(view.record.id, principal=view.started.principal)
        except Exception as error:
            _log_error(error)
            time.sleep(_PACE.after_error)
            raise

    def _in_thread(self, work: Callable[[], Run]) -> futures.Future[Run]:
        """A thread outlives a cancelled request, so a call is never cut off because its client gave up."""
        self._under_way.add(future := in_thread(work))
        future.add_done_callback(self._under_way.discard)
        return future

    def _digest(self, value: Json) -> str:
        return self._store.first_key.sign(b"gate", canonical(value).encode()).hex()


def _as_sent(tool: Tool, call: Call) -> Json:
    """With its defaults, so that a retry which spells one out is still the same call."""
    try:
        return tool.parameters.normalise(tool.parameters.given(call.arguments))[0]
    except MalformedError:
        return call.arguments


def _log_error(error: Exception) -> None:
    cause = error if isinstance(error, SaysoError) else type(error).__name__
    log.error("a decided call could not be made yet: %s", cause)
