"""One MCP tool, checked against its pinned definition each time that it is described or called."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, cast

from mcp import ClientSession, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from sayso.core.approvals import Effect
from sayso.core.errors import SaysoError
from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import clip
from sayso.core.values import Arguments, Json, digest
from sayso.integrations.mcp.connection import Connection, UnreachableError
from sayso.integrations.mcp.pinning import Pinning, definition_of
from sayso.redaction import redact_secrets
from sayso.runtime.tools.context import Context

KEY_FIELD = "sayso/idempotency-key"


@dataclass(eq=False)
class RemoteTool:
    """One tool of a server. It is called only while the server lists it just as the model was shown it."""

    server: str
    connection: Connection
    pinning: Pinning
    name: str
    alias: str
    accepted: Json
    reads: bool
    _matched: list[types.Tool] | None = field(default=None, init=False, repr=False)
    """The last listing in which it was unchanged, so that calls which share a listing check it once."""

    @property
    def listed_within(self) -> float:
        """How many seconds old the listing that it is checked against may be."""
        return 0.0

    async def call(self, arguments: Arguments, context: Context[Any] | None) -> Json:
        if context is None:
            raise SaysoError(
                f"tool {self.alias} runs only through the gate; give it to an Agent, or to Gated"
            )
        key = None if self.reads else context.idempotency_key

        async def send(session: ClientSession) -> Json:
            return self.value_of(await _send(session, self.name, arguments, key))

        return await self.if_unchanged(send)

    def value_of(self, result: types.CallToolResult) -> Json:
        text = "\n".join(map(_as_text, result.content))
        if result.is_error:
            # Servers report a crash after the effect just as they report a refusal before it.
            kind = FailureClass.BAD_ARGUMENTS if self.reads else FailureClass.OUTCOME_UNKNOWN
            raise ToolError(redact_secrets(text) or "the tool failed", kind, code="tool_error")
        return text if result.structured_content is None else result.structured_content

    async def confirm(self) -> None:
        await self.if_unchanged(None)

    def describe(self) -> Effect:
        said = clip(self.accepted.get("description", "").partition("\n\n")[0], 300)
        summary = f"Call {self.name}." + f" Its server says: {said}" * bool(said)
        return Effect(summary, destination=f"the MCP server {self.server}")

    async def if_unchanged(self, act: Callable[[ClientSession], Awaitable[Json]] | None) -> Json:
        async def work(session: ClientSession, listed: list[types.Tool]) -> Json:
            if listed is not self._matched:
                offered = definition_of(self.name, listed)
                if offered is None or digest(offered) != digest(self.accepted):
                    raise _ChangedError(offered)
                self._matched = listed
            return await act(session) if act else None

        server = f"the MCP server {self.server}"
        try:
            return await self.connection.use(work, self.listed_within)
        except _ChangedError as changed:
            raise ToolError(
                await self._why_disabled(*changed.args), FailureClass.DENIED, code="changed"
            ) from None
        except UnreachableError as error:
            # A write that fails as transient counts as one that may have landed, and this one has not.
            kind = FailureClass.TRANSIENT if self.reads else FailureClass.UNAVAILABLE
            raise ToolError(f"{server} cannot be reached: {error}", kind, code="unreachable") from error
        except ConnectionClosedError as error:
            lost = f"{server} went away before it answered"
            raise ToolError(lost, FailureClass.TRANSIENT, code="connection_lost") from error

    async def _why_disabled(self, offered: Json) -> str:
        if offered is None:
            return f"{self.alias} is disabled: its server no longer lists it"
        objection = (await self.pinning.review(offered, self.alias)).objection
        objection = objection or "a new definition was accepted; restart the agent to use it"
        return f"{self.alias} is disabled: {objection}"


class _ChangedError(Exception):
    """The definition differs from the pinned one. Its argument is the one listed now."""


async def _send(
    session: ClientSession, name: str, arguments: Arguments, key: str | None
) -> types.CallToolResult:
    """Only a write has a `key`. The session is used since `Client.call_tool` resends by itself."""
    meta = cast(types.RequestParamsMeta, {KEY_FIELD: key}) if key else None
    try:
        result = await session.call_tool(name, arguments, meta=meta, allow_input_required=True)
    except ConnectionClosedError:
        raise
    except MCPError as error:
        said = f"the server answered with error {error.code}: {error.message}"
        if error.code in (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS):
            return types.CallToolResult(content=[types.TextContent(text=said)], is_error=True)
        raise _protocol_error(said) from error
    except ValueError as error:
        raise _protocol_error("the server's answer is not a tool's result") from error
    if not isinstance(result, types.CallToolResult):
        raise _protocol_error("the server asked for more input, which Sayso does not give")
    return result


def _protocol_error(message: str) -> ToolError:
    return ToolError(redact_secrets(message), FailureClass.BUG, code="protocol_error")


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return f"[a link to {uri}]"
    return f"[{block.type} content, left out]"
