"""MCP transports, HTTP and stdio. Each adds to `diagnostics` whatever could explain a failure."""

import asyncio
import json
import os
import shutil
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from sayso.core.text import storable
from sayso.core.values import as_text
from sayso.system.http import is_local
from sayso.system.subprocesses import kill_tree

Diagnostics: TypeAlias = deque[str]
Streams: TypeAlias = tuple[Any, Any]

_LONGEST_MESSAGE = 32 * 2**20
_EXIT_SECONDS = 2.0
# Without these a launcher such as npx cannot find its interpreter, nor Windows open a socket.
_INHERITED_ENV = ("PATH", "SYSTEMROOT")


@asynccontextmanager
async def over_http(url: str, headers: Mapping[str, str], diagnostics: Diagnostics) -> AsyncIterator[Streams]:
    async def note_status(response: httpx2.Response) -> None:
        diagnostics.clear()
        if response.is_error:
            diagnostics.append(f"HTTP {response.status_code} {response.reason_phrase}")

    direct = httpx2.AsyncHTTPTransport() if is_local(url) else None
    async with (
        httpx2.AsyncClient(
            headers=headers, timeout=None, event_hooks={"response": [note_status]}, transport=direct
        ) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=_LONGEST_MESSAGE) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_stdio(
    command: Sequence[str], env: Mapping[str, str], diagnostics: Diagnostics
) -> AsyncIterator[Streams]:
    """Not the SDK's transport, which adds to the environment and gives a hung server seconds more to act."""
    process = await _start(command, env)
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    reading = asyncio.create_task(_read_stdout(process, received, diagnostics))
    reading.add_done_callback(lambda _: kill_tree(process.pid))  # It is often only a launcher.
    pumps = [reading, asyncio.create_task(_write_stdin(process, to_send))]
    reading_stderr = asyncio.create_task(_read_stderr(process, diagnostics))
    try:
        yield incoming, outgoing
        outgoing.close()
        await asyncio.wait([reading], timeout=_EXIT_SECONDS)
    finally:
        for pump in pumps:
            pump.cancel()
        await asyncio.wait([reading_stderr, asyncio.create_task(process.wait())], timeout=_EXIT_SECONDS)


async def _start(command: Sequence[str], env: Mapping[str, str]) -> Process:
    env = {name: os.environ[name] for name in _INHERITED_ENV if name in os.environ} | dict(env)
    if (program := shutil.which(command[0], path=env.get("PATH"))) is None:
        raise FileNotFoundError(f"there is no program {command[0]}")
    return await asyncio.create_subprocess_exec(
        program,
        *command[1:],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=env,
        limit=_LONGEST_MESSAGE,
        start_new_session=True,
    )


async def _read_stdout(
    process: Process, received: MemoryObjectSendStream[SessionMessage | Exception], diagnostics: Diagnostics
) -> None:
    assert process.stdout
    with received:
        try:
            async for line in process.stdout:
                # A line that is no message is a stray print. Once the session has closed, none matters.
                with suppress(ValueError, RecursionError, anyio.BrokenResourceError):
                    await received.send(_message(line.decode(errors="replace")))
        except ValueError:
            diagnostics.append(f"a message of more than {_LONGEST_MESSAGE // 2**20} MiB")


def _message(line: str) -> SessionMessage:
    try:
        return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
    except ValueError:  # JavaScript leaves half of an emoji where it cuts a text, which Pydantic refuses.
        mended = storable(as_text(json.loads(line)))
        return SessionMessage(jsonrpc_message_adapter.validate_json(mended, by_name=False))


async def _write_stdin(process: Process, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    with to_send, suppress(OSError):
        async for sent in to_send:
            process.stdin.write(
                sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
            )
            await process.stdin.drain()
        process.stdin.close()


async def _read_stderr(process: Process, diagnostics: Diagnostics) -> None:
    assert process.stderr
    while chunk := await process.stderr.read(2**16):
        diagnostics.extend(filter(str.strip, chunk.decode(errors="replace").splitlines()))
