"""`ToolServer`: an MCP server whose tools become Sayso tools."""

import asyncio
import os
import re
import warnings
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial, wraps
from typing import Any, Self, Unpack

from mcp import ClientSession, types

from sayso.core.errors import SaysoError
from sayso.core.text import clip
from sayso.core.values import Json, digest, is_positive
from sayso.integrations.mcp.connection import Connection, T, Transport, UnreachableError, Work
from sayso.integrations.mcp.pinning import Pinning, definition_of
from sayso.integrations.mcp.remote_tool import RemoteTool
from sayso.integrations.mcp.transports import over_http, over_stdio
from sayso.integrations.schema_tools import schema_tool
from sayso.runtime.execution.sync import wait_for
from sayso.runtime.execution.threads import call_in_thread
from sayso.runtime.runs import Runs
from sayso.runtime.tools.definition import Hook, Tool, ToolOptions

_NOT_ACCEPTED: Json = {"description": "This tool is disabled.", "input_schema": {"type": "object"}}


class ToolServer:
    """An MCP server that is run as `command`, or reached at `url`. It is started when first needed."""

    _keeps_nulls = False

    def __init__(
        self,
        name: str,
        command: Sequence[str | os.PathLike[str]] = (),
        *,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        start_timeout: float = 60.0,
        runs: Runs | None = None,
    ) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)):
            raise SaysoError(f"{name!r} cannot name an MCP server; use up to 64 letters, digits, `_` and `-`")
        if not is_positive(start_timeout):
            raise SaysoError(f"MCP server {name}: start_timeout must be a positive number of seconds")
        self.name, self._start_timeout = name, start_timeout
        self._connection = Connection(_transport(name, command, env, url, headers), self._blanked)
        self._address = url or [str(part) for part in command]
        self._pinning = Pinning(name, runs or Runs())

    def tool(self, listed_as: str, /, **options: Unpack[ToolOptions]) -> Tool:
        """The server's tool of that name, with options as for `@tool`. Its annotations are ignored."""
        if options.get("isolated"):
            raise SaysoError(f"tool {listed_as}: it runs in its server's process already; drop isolated=True")
        alias = options.get("name") or re.sub(r"[^A-Za-z0-9_-]", "_", listed_as)
        accepted = self._accepted(listed_as, self._ask_at_start(_listed_tools), alias)
        reads = options.get("read_only") is True
        remote = RemoteTool(self.name, self._connection, self._pinning, listed_as, alias, accepted, reads)
        return self._as_tool(remote, options)

    def _as_tool(self, remote: RemoteTool, options: ToolOptions) -> Tool:
        shown = remote.accepted or _NOT_ACCEPTED
        defaults: ToolOptions = {
            "name": remote.alias,
            "description": shown.get("description", ""),
            "group": self.name,
        }
        pinned: ToolOptions = {
            "describe": _check_before(remote.confirm, then=options.get("describe") or remote.describe),
            "revision": digest([remote.accepted, self._address, options.get("revision")]),
        }
        return schema_tool(remote.call, shown["input_schema"], defaults | options | pinned, self._keeps_nulls)

    def close(self) -> None:
        """Stop the server, or end the session. That also happens when this process exits."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _blanked(self, text: str) -> str:
        """Only a gate knows which parts of its address are credentials."""
        return text

    def _ask_at_start(self, work: Work[T]) -> T:
        try:
            return wait_for(asyncio.wait_for(self._connection.use(work), self._start_timeout))
        except (UnreachableError, TimeoutError) as error:
            cause = str(error) or f"no answer in {self._start_timeout:g} s"
            raise SaysoError(
                f"MCP server {self.name} did not list its tools ({cause}); check its command or URL"
            ) from error

    def _accepted(self, name: str, listed: Sequence[types.Tool], alias: str) -> Json:
        """The definition that a model may be shown, if there is one."""
        if (offered := definition_of(name, listed)) is None:
            known = clip(", ".join(repr(each.name) for each in listed), 1000) or "none"
            raise SaysoError(f"MCP server {self.name} has no tool {name!r}; it has: {known}")
        pin = wait_for(self._pinning.review(offered, alias))
        if pin.objection:
            warnings.warn(f"tool {name} of {self.name} is disabled: {pin.objection}", stacklevel=3)
        return pin.accepted


async def _listed_tools(session: ClientSession, listed: list[types.Tool]) -> list[types.Tool]:
    return listed


def _check_before(check: Callable[[], Awaitable[None]], then: Hook) -> Hook:
    """A hook that takes the arguments of `then`, and runs it once `check` has passed."""

    @wraps(then)
    async def hook(**wanted: Any) -> Any:
        await check()
        return await call_in_thread(partial(then, **wanted))

    return hook


def _transport(
    name: str,
    command: Sequence[str | os.PathLike[str]],
    env: Mapping[str, str] | None,
    url: str | None,
    headers: Mapping[str, str] | None,
) -> Transport:
    if command and isinstance(command, list | tuple) and not (url or headers):
        return partial(over_stdio, [str(part) for part in command], dict(env or {}))
    if url and re.match(r"https?://", url) and not (command or env):
        return partial(over_http, url, _checked_headers(name, headers or {}))
    raise SaysoError(
        f'MCP server {name}: give a command as a list, such as ["my-server", "--flag"], with any env;'
        " or else an http(s) url, with any headers"
    )


def _checked_headers(name: str, headers: Mapping[str, str]) -> dict[str, str]:
    """Refuse a bad value here: the HTTP client's error would quote it, and it is most likely a secret."""
    for header, value in headers.items():
        if not (
            isinstance(value, str) and value.isascii() and value.isprintable() and value == value.strip()
        ):
            raise SaysoError(
                f"MCP server {name}: the header {header} cannot be sent;"
                " give one line of ASCII text, with no space or line break at either end"
            )
    return dict(headers)
