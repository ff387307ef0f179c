"""The server that a gate stands in front of. Its answers are kept whole, less its own credentials."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mcp import ClientSession, MCPError, types
from mcp.client.stdio import get_default_environment
from mcp.shared.exceptions import ConnectionClosedError

from sayso.core.failures import FailureClass, ToolError
from sayso.core.values import Json
from sayso.integrations.mcp.connection import UnreachableError
from sayso.integrations.mcp.gate.address import Address
from sayso.integrations.mcp.remote_tool import RemoteTool
from sayso.integrations.mcp.servers import ToolServer
from sayso.runtime.runs import Runs
from sayso.runtime.tools.definition import Tool, ToolOptions

# A listing can take longer than the read that it guards, and the client sees only pinned definitions anyway.
_LISTING_SECONDS = 10.0


class Method(NamedTuple):
    capability: str
    params: type[types.RequestParams]
    result: type[types.Result]


PASSED_ON = {
    "resources/list": Method("resources", types.PaginatedRequestParams, types.ListResourcesResult),
    "resources/templates/list": Method(
        "resources", types.PaginatedRequestParams, types.ListResourceTemplatesResult
    ),
    "resources/read": Method("resources", types.ReadResourceRequestParams, types.ReadResourceResult),
    "prompts/list": Method("prompts", types.PaginatedRequestParams, types.ListPromptsResult),
    "prompts/get": Method("prompts", types.GetPromptRequestParams, types.GetPromptResult),
    "completion/complete": Method("completions", types.CompleteRequestParams, types.CompleteResult),
}
"""The requests besides tool calls that a gate passes on, if its server has their capability."""


@dataclass(eq=False)
class RelayedTool(RemoteTool):
    """Its value is the server's whole result. An error is an answer too, for the client's model to read."""

    address: Address

    @property
    def listed_within(self) -> float:
        return _LISTING_SECONDS if self.reads else 0.0

    def value_of(self, result: types.CallToolResult) -> Json:
        return _as_json(result)

    async def if_unchanged(self, act: Callable[[ClientSession], Awaitable[Json]] | None) -> Json:
        return await _without_credentials(self.address, super().if_unchanged(act))


@dataclass(frozen=True)
class OfferedTool:
    definition: Json
    """As it was pinned."""
    tool: Tool


class Upstream(ToolServer):
    _keeps_nulls = True  # A client's `assignee: null` may mean "nobody".

    def __init__(self, name: str, address: Address, runs: Runs) -> None:
        env = get_default_environment() | dict(address.env) if address.command else None
        super().__init__(name, address.command, env=env, url=address.url, headers=address.headers, runs=runs)
        self.address = address
        if address.url:  # The SDK logs where a redirect leads, with its path.
            logging.getLogger("mcp.client.streamable_http").addFilter(address.blank_record)
        self.tools, self.capabilities, instructions = self._ask_at_start(_introduction)
        self.instructions = instructions and self._blanked(instructions)

    def _blanked(self, text: str) -> str:
        return str(self.address.without_credentials(text))

    def relayed(self, name: str, options: ToolOptions) -> OfferedTool | None:
        """None if no definition of it has been accepted."""
        alias = f"{self.name}/{name}"  # A client keeps its servers apart, so none shadows another's tool.
        if (accepted := self._accepted(name, self.tools, alias)) is None:
            return None
        reads = options.get("read_only") is True
        remote = RelayedTool(
            self.name, self._connection, self._pinning, name, alias, accepted, reads, self.address
        )
        return OfferedTool(accepted, replace(self._as_tool(remote, options), relayed=True))

    async def request(self, method: str, params: dict[str, Json]) -> Json:
        """Send a request that is no tool call. The server's error is raised with its number as the code."""

        async def work(session: ClientSession, listed: list[types.Tool]) -> Json:
            request = types.Request[dict[str, Any], str](method=method, params=params)
            return _as_json(await session.send_request(request, PASSED_ON[method].result))

        async def answer() -> Json:
            try:
                return await self._connection.use(work, _LISTING_SECONDS)
            except (UnreachableError, ConnectionClosedError) as error:
                lost = f"the MCP server {self.name} cannot be reached: {error}"
                raise ToolError(lost, FailureClass.TRANSIENT) from error
            except MCPError as error:
                raise ToolError(error.message, code=str(error.code)) from error

        return await _without_credentials(self.address, answer())


async def _introduction(
    session: ClientSession, listed: list[types.Tool]
) -> tuple[list[types.Tool], types.ServerCapabilities, str | None]:
    return listed, session.server_capabilities or types.ServerCapabilities(), session.instructions


async def _without_credentials(address: Address, answer: Awaitable[Json]) -> Json:
    try:
        return address.without_credentials(await answer)
    except ToolError as error:
        failure = error.failure
        raise ToolError(
            address.without_credentials(failure.message), failure.kind, code=failure.code
        ) from None


def _as_json(result: types.Result) -> Json:
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)
