"""A pool of parser subprocesses, so that a hang, crash or memory blow-up loses only one file."""

import queue
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import msgspec

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.documents.contents import Content
from sayso.system.subprocesses import Child, read_frame, write_frame

DEFAULT_SECONDS = 600
DEFAULT_MEGABYTES = 4096
_MOST_WORKERS = 8
# A worker takes about as long to start as this many small files take to parse.
_FILES_PER_WORKER = 50
_WAIT_SECONDS = 0.1
_SPOOL_BYTES = 4_000_000
_WORKER = "sayso.documents.parsing.worker"
_CONTENT = msgspec.msgpack.Decoder(Content)


@dataclass(frozen=True)
class Parsed:
    path: str
    problem: str | None
    spool: IO[bytes]

    def documents(self) -> Iterator[Content]:
        """One at a time, since a file of records may be larger than memory."""
        self.spool.seek(0)
        while not self.problem and (frame := read_frame(self.spool)):
            yield _CONTENT.decode(frame)


class Parsers:
    def __init__(self, scratch: Path | None, files: int) -> None:
        count = min(_MOST_WORKERS, settings.threads(), 1 + files // _FILES_PER_WORKER)
        seconds, megabytes = (
            settings.number("parse_seconds", DEFAULT_SECONDS, least=0.01),
            settings.number("parse_megabytes", DEFAULT_MEGABYTES, least=0.01),
        )
        self._workers = [_Worker(seconds, megabytes, scratch) for _ in range(count)]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()

    def parse(self, paths: Iterable[str]) -> Iterator[Parsed | None]:
        """Each file's result in order, and None now and then while a slow file is awaited."""
        ahead: deque[Future[Parsed]] = deque()
        for path in paths:
            ahead.append(self._threads.submit(self._parse, path))
            if len(ahead) > 4 * len(self._workers):
                yield from self._await(ahead.popleft())
        while ahead:
            yield from self._await(ahead.popleft())

    def _parse(self, path: str) -> Parsed:
        worker = self._idle.get()
        try:
            return worker.parse(path)
        finally:
            self._idle.put(worker)

    def _await(self, future: Future[Parsed]) -> Iterator[Parsed | None]:
        while wait([future], _WAIT_SECONDS).not_done:
            yield None
        with (parsed := future.result()).spool:
            yield parsed


class _Worker:
    """One process, started when first needed and again after each death."""

    def __init__(self, seconds: float, megabytes: float, scratch: Path | None) -> None:
        self._seconds, self._megabytes = seconds, megabytes
        self._scratch = str(scratch) if scratch else None
        self._child: Child | None = None
        self._closed = False

    def parse(self, path: str) -> Parsed:
        child = self._child = self._child or self._start()
        spool = tempfile.SpooledTemporaryFile(_SPOOL_BYTES, dir=self._scratch)  # noqa: SIM115
        started = time.monotonic()
        try:
            if self._closed:  # While it was starting.
                raise EOFError
            child.send(path.encode())
            while frame := child.receive():
                write_frame(spool, frame)
                started = time.monotonic()
            write_frame(spool, b"")
            return Parsed(path, child.receive().decode() or None, spool)
        except EOFError:
            self._child = None
            child.close()
            return Parsed(path, self._failure_reason(child, time.monotonic() - started), spool)

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child.close()

    def _start(self) -> Child:
        child = Child(_WORKER, megabytes=self._megabytes, quiet=True)
        try:
            child.send(str(self._seconds).encode())
            child.receive()
        except EOFError:
            child.close()
            if not child.used_too_much_memory:
                remedy = f"to see why, run {sys.executable} -c 'import {_WORKER}'"
                raise SaysoError(f"the process that reads files did not start; {remedy}") from None
        return child

    def _failure_reason(self, child: Child, seconds: float) -> str:
        if child.used_too_much_memory:
            return f"reading it took over {self._megabytes:g} MB; split it, or raise SAYSO_PARSE_MEGABYTES"
        if seconds >= 0.9 * self._seconds:  # The two clocks start a moment apart.
            return f"reading it took over {self._seconds:g} seconds; split it, or raise SAYSO_PARSE_SECONDS"
        return "it crashed the parser; open it and save a fresh copy"
