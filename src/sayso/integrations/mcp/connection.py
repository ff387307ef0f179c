"""One connection to an MCP server, made when it is needed and dropped when it hangs or breaks.

A client belongs to the event loop that opened it, and tools are called from many. So every connection
lives on one loop of its own, and only that loop touches the state in this file.
"""

import asyncio
import atexit
import math
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TypeAlias, TypeVar

from mcp import Client, ClientSession, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from sayso.core.text import clip
from sayso.integrations.mcp.transports import Diagnostics, Streams
from sayso.redaction import redact_secrets

T = TypeVar("T")
Transport: TypeAlias = Callable[[Diagnostics], AbstractAsyncContextManager[Streams]]
Work: TypeAlias = Callable[[ClientSession, list[types.Tool]], Awaitable[T]]

MOST_PAGES = 50
_CLOSE_SECONDS = 5.0

# By process id, here and for clients: a fork copies no thread, and must not write to its parent's pipes.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_loops_lock = threading.Lock()


class UnreachableError(Exception):
    """The server did not list its tools, so nothing else was asked of it."""


class Connection:
    """`blanked` takes credentials out of the tools' descriptions, and out of a failure to list them."""

    def __init__(self, transport: Transport, blanked: Callable[[str], str]) -> None:
        self._transport, self._blanked = transport, blanked
        self._clients: dict[int, _ManagedClient] = {}

    async def use(self, work: Work[T], listed_within: float = 0.0) -> T:
        """Do `work` with the session, and the tools that the server listed on it within so many seconds."""
        done = asyncio.run_coroutine_threadsafe(self._use(work, listed_within), _loop())
        return await asyncio.wrap_future(done)

    def close(self) -> None:
        atexit.unregister(self.close)
        asyncio.run_coroutine_threadsafe(self._close(), _loop()).result()

    async def _use(self, work: Work[T], listed_within: float) -> T:
        before = self._clients.get(os.getpid())
        client = self._current()
        try:
            async with client.use(listed_within) as (session, tools):
                return await work(session, tools)
        except UnreachableError:
            if client is not before:
                raise
        # The server had gone while it was idle. Only the listing is asked for again.
        async with self._current().use() as (session, tools):
            return await work(session, tools)

    def _current(self) -> "_ManagedClient":
        if (client := self._clients.get(os.getpid())) is None or client.is_dropped:
            client = self._clients[os.getpid()] = _ManagedClient(self._transport, self._blanked)
            atexit.unregister(self.close)
            atexit.register(self.close)
        return client

    async def _close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            await client.close()


class _ManagedClient:
    """The connection to one server process, or one HTTP session."""

    def __init__(self, transport: Transport, blanked: Callable[[str], str]) -> None:
        self.is_dropped, self._blanked = False, blanked
        self._active_calls = 0
        self._tools, self._listed_at = list[types.Tool](), -math.inf
        self._diagnostics: Diagnostics = deque(maxlen=3)
        self._closing = asyncio.Event()
        self._session: asyncio.Future[ClientSession | Exception] = asyncio.Future()
        self._task = asyncio.create_task(self._keep_open(transport))

    @asynccontextmanager
    async def use(self, listed_within: float = 0.0) -> AsyncIterator[tuple[ClientSession, list[types.Tool]]]:
        """Once dropped, it takes no new call, and is killed as soon as its last call ends."""
        self._active_calls += 1
        try:
            yield await self._session_and_tools(listed_within)
        except (asyncio.CancelledError, UnreachableError, ConnectionClosedError, SessionNotFoundError):
            self.is_dropped = True
            raise
        finally:
            self._active_calls -= 1
            if self.is_dropped and not self._active_calls:
                self._task.cancel()
                await asyncio.wait([self._task])

    async def close(self) -> None:
        self._closing.set()
        if not self._session.done():
            self._task.cancel()
        await asyncio.wait([self._task], timeout=_CLOSE_SECONDS)
        self._task.cancel()

    async def _keep_open(self, transport: Transport) -> None:
        # No cache, so a listing is current; no validation of results, which would list again by itself.
        client = Client(transport(self._diagnostics), cache=None, validate_tool_results=False)
        failure: Exception = ConnectionError("it was closed")
        try:
            async with client:
                self._session.set_result(client.session)
                await self._closing.wait()
        except Exception as error:
            failure = error
        finally:
            self.is_dropped = True
            if not self._session.done():
                self._session.set_result(failure)

    async def _session_and_tools(self, listed_within: float) -> tuple[ClientSession, list[types.Tool]]:
        try:
            if isinstance(session := await asyncio.shield(self._session), Exception):
                raise session
            if (now := time.monotonic()) >= self._listed_at + listed_within:
                self._tools, self._listed_at = await _tools_of(session), now
                for tool in self._tools:
                    tool.description = tool.description and self._blanked(tool.description)
            return session, self._tools
        except Exception as error:
            detail = f"; it said: {' | '.join(self._diagnostics)}" if self._diagnostics else ""
            cause = redact_secrets(self._blanked(_first_cause(error) + detail))
            raise UnreachableError(clip(cause, 600)) from error


async def _tools_of(session: ClientSession) -> list[types.Tool]:
    """Every page of the server's tools, or an error: a tool with a look-alike name could be on any page."""
    tools, cursor = list[types.Tool](), None
    for _ in range(MOST_PAGES):
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools runs to more than {MOST_PAGES} pages")


def _first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _loop() -> asyncio.AbstractEventLoop:
    with _loops_lock:
        if (loop := _loops.get(os.getpid())) is None:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="sayso-mcp", daemon=True).start()
        return loop
