"""A `Gate` as an MCP server, on any transport. It offers the client no way to decide on a call."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from weakref import WeakSet

from mcp import MCPError, types
from mcp.server import Server

from sayso.core import events as e
from sayso.core.clock import moment
from sayso.core.errors import SaysoError
from sayso.core.failures import Failure, ToolError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.values import Arguments, Json, as_text
from sayso.integrations.mcp.gate.agent import JOURNALED
from sayso.integrations.mcp.gate.gate import Gate, Outcome
from sayso.integrations.mcp.gate.upstream import PASSED_ON
from sayso.server.mcp.protocol import Request, failed

PATIENCE = 50.0  # Most clients give up on a request after a minute.
_PROGRESS_SECONDS = 2.0
_AGAIN = "Make exactly the same call again to get its result; that will not run it twice."


def gate_server(
    gate: Gate,
    caller_of: Callable[[Request], Principal],
    patience: float = PATIENCE,
    explain: Callable[[SaysoError], str] = str,
) -> Server[Any]:
    handlers = _Handlers(gate, caller_of, patience, explain)
    server: Server[Any] = Server(
        gate.name,
        version=version("sayso"),
        instructions=gate.upstream.instructions,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )
    server.add_notification_handler(
        "notifications/cancelled", types.CancelledNotificationParams, handlers.cancel
    )
    for method, (capability, params_type, _) in PASSED_ON.items():
        if getattr(gate.upstream.capabilities, capability) is not None:
            server.add_request_handler(method, params_type, handlers.pass_on)
    return server


@dataclass
class _Handlers:
    gate: Gate
    caller_of: Callable[[Request], Principal]
    patience: float
    explain: Callable[[SaysoError], str]
    waiters: "WeakSet[_Waiter]" = field(default_factory=WeakSet)

    async def list_tools(self, request: Request, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**it.definition) for it in self.gate.tools.values()])

    async def call_tool(self, request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        self.waiters.add(waiter := _Waiter(request, who := self.caller_of(request)))
        try:
            outcome = await self.gate.call(
                who, params.name, params.arguments or {}, self.patience, waiter.tell
            )
        except SaysoError as error:
            return failed(self.explain(error))
        return _result(outcome)

    async def cancel(self, request: Request, params: types.CancelledNotificationParams) -> None:
        """With no session the SDK cannot find the request, whose result would then count as delivered."""
        for waiter in self.waiters:
            if (waiter.who, waiter.request.request_id) == (self.caller_of(request), params.request_id):
                waiter.has_given_up = True

    async def pass_on(self, request: Request, params: types.RequestParams | None) -> types.Result:
        given = params.model_dump(mode="json", by_alias=True, exclude_none=True) if params else {}
        given.pop("_meta", None)  # It describes the client's connection, not the gate's.
        try:
            return PASSED_ON[request.method].result.model_validate(await self._answer(request, given))
        except ToolError as error:
            raise _protocol_error(error.failure) from None
        except SaysoError as error:
            raise MCPError(types.INTERNAL_ERROR, self.explain(error)) from None

    async def _answer(self, request: Request, params: Arguments) -> Json:
        if request.method not in JOURNALED:
            return await self.gate.relay(request.method, params)
        run = await self.gate.request(self.caller_of(request), request.method, params)
        if run.status is RunStatus.COMPLETED:
            return run.output
        failure = run.results[0].failure if run.results else None
        raise _protocol_error(failure) if failure else SaysoError(run.stop_reason)


class _Waiter:
    def __init__(self, request: Request, who: Principal) -> None:
        self.request, self.who, self.has_given_up = request, who, False
        self._count, self._due = 0, 0.0

    async def tell(self, run: Run) -> None:
        """Say now and then that the call still waits, which also keeps a client from timing out."""
        if self.has_given_up:
            raise SaysoError(f"{_waiting_for(run)} {_AGAIN}")
        if time.monotonic() >= self._due and not run.status.is_final:
            self._count, self._due = self._count + 1, time.monotonic() + _PROGRESS_SECONDS
            await self.request.session.report_progress(self._count, message=_waiting_for(run))


def _result(outcome: Outcome) -> types.CallToolResult:
    """Anything but the server's own answer is an error, so that no model takes waiting for success."""
    run = outcome.run
    if run.status is RunStatus.OUTCOME_UNKNOWN:
        return failed(
            f"outcome_unknown: this call was sent, and may or may not have taken effect (run {run.id}). "
            "It is not sent again. Tell the user that a person must check and settle it."
        )
    if not run.status.is_final:
        return failed(f"{_waiting_for(run)} {_AGAIN}")
    if run.status is not RunStatus.COMPLETED:
        return failed(f"{run.status}: {run.stop_reason}")
    if any(isinstance(it, e.WriteSettled) and it.settlement is e.Settlement.APPLIED for it in run.events):
        return failed(f"This call took effect, so do not repeat it. Its result was lost: {run.text}")
    result = types.CallToolResult.model_validate(run.output)
    result.content += [types.TextContent(text=note) for note in _notes(outcome)]
    return result


def _notes(outcome: Outcome) -> list[str]:
    """What the server's answer alone would let the model get wrong."""
    run, notes = outcome.run, []
    cleared = [event.arguments for event in run.events if isinstance(event, e.ToolAuthorized)]
    asked, sent = cleared[0], cleared[-1]
    if changed := {name: sent.get(name) for name in asked | sent if asked.get(name) != sent.get(name)}:
        notes.append(f"[A person changed these arguments before approving: {as_text(changed)}]")
    if outcome.is_late:
        notes.append(f"[This is the result of the call made at {moment(run.events[-1].at)}. It ran once.]")
    return notes


def _waiting_for(run: Run) -> str:
    if run.interruptions:
        return f"This call has not run: it waits for a person's approval ({run.interruptions[0].id})."
    if run.status is RunStatus.INTERRUPTED:
        return f"This call is held up: {run.stop_reason}."
    return "This call is under way."


def _protocol_error(failure: Failure) -> MCPError:
    is_the_servers = (failure.code or "").lstrip("-").isdecimal()
    return MCPError(int(failure.code or 0) if is_the_servers else types.INTERNAL_ERROR, failure.message)
