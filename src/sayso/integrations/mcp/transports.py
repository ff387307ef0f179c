"""The two ways to an MCP server. Each notes, in `remarks`, whatever could explain a failure."""

import asyncio
import os
import shutil
import signal
import sys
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

Remarks: TypeAlias = deque[str]
Streams: TypeAlias = tuple[Any, Any]

_LONGEST_MESSAGE = 32 * 2**20
_SECONDS_TO_LEAVE = 2.0
# Without these a launcher such as npx cannot find its interpreter, nor Windows open a socket.
_INHERITED = ("PATH", "SYSTEMROOT")


@asynccontextmanager
async def over_http(url: str, headers: Mapping[str, str], remarks: Remarks) -> AsyncIterator[Streams]:
    async def note_status(response: httpx2.Response) -> None:
        remarks.clear()
        if response.is_error:
            remarks.append(f"HTTP {response.status_code} {response.reason_phrase}")

    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note_status]}) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=_LONGEST_MESSAGE) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_stdio(
    command: Sequence[str], env: Mapping[str, str], remarks: Remarks
) -> AsyncIterator[Streams]:
    """Not the SDK's transport, which adds to the environment and gives a hung server seconds more to act."""
    process = await _start(command, env)
    heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()
    listening = asyncio.create_task(_listen(process, heard, remarks))
    listening.add_done_callback(lambda _: _kill(process))
    pumps = [listening, asyncio.create_task(_speak(process, to_say))]
    overhearing = asyncio.create_task(_overhear(process, remarks))
    try:
        yield incoming, outgoing
        outgoing.close()
        await asyncio.wait([listening], timeout=_SECONDS_TO_LEAVE)
    finally:
        for pump in pumps:
            pump.cancel()
        await asyncio.wait([overhearing, asyncio.create_task(process.wait())], timeout=_SECONDS_TO_LEAVE)


async def _start(command: Sequence[str], env: Mapping[str, str]) -> Process:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(env)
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


async def _listen(
    process: Process, heard: MemoryObjectSendStream[SessionMessage | Exception], remarks: Remarks
) -> None:
    assert process.stdout
    with heard:
        try:
            async for line in process.stdout:
                # A line that is no message is a stray print. Once the session has closed, none matters.
                with suppress(ValueError, anyio.BrokenResourceError):
                    text = line.decode(errors="replace")
                    await heard.send(
                        SessionMessage(jsonrpc_message_adapter.validate_json(text, by_name=False))
                    )
        except ValueError:
            remarks.append(f"a message of more than {_LONGEST_MESSAGE // 2**20} MiB")


async def _speak(process: Process, to_say: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    with to_say, suppress(OSError):
        async for said in to_say:
            process.stdin.write(
                said.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
            )
            await process.stdin.drain()
        process.stdin.close()


async def _overhear(process: Process, remarks: Remarks) -> None:
    assert process.stderr
    while chunk := await process.stderr.read(2**16):
        remarks.extend(filter(str.strip, chunk.decode(errors="replace").splitlines()))


def _kill(process: Process) -> None:
    """Its descendants too, since the process is often only a launcher."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for member in [*parent.children(recursive=True), parent]:
                member.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
