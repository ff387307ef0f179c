"""Running user code, sync or async, under a deadline that it cannot ignore."""

import asyncio
import inspect
import time
from collections import defaultdict
from collections.abc import Coroutine, Hashable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sayso.core.events import Cutoff
from sayso.core.failures import Failure, FailureClass
from sayso.runtime.execution.conversion import classify
from sayso.runtime.execution.threads import in_thread

T = TypeVar("T")

FORCE_CANCEL = "at once"
"""The message of a cancellation that `run_shielded` does not delay."""
MAX_ABANDONED = 8
"""How many calls of one function may be left running before it is not called again."""
_GRACE_SECONDS = 0.5  # For a cancelled call to clean up, or a killed process to be reaped.
# The loop waits this long for a sync call, as it does for a commit. Most hooks answer sooner, and waking the
# loop from their thread would cost more.
_QUICK_SECONDS = 0.0002

_abandoned: defaultdict[Hashable, set[object]] = defaultdict(set)


@dataclass(frozen=True, slots=True)
class Outcome:
    value: Any = None
    failure: Failure | None = None
    cutoff: Cutoff | None = None
    error: Exception | None = None
    """What it raised, if that is how it failed."""


NOT_CALLED = Outcome(
    failure=Failure(FailureClass.UNAVAILABLE, f"{MAX_ABANDONED} earlier calls of it are stuck")
)


async def with_deadline(
    seconds: float, work: partial[Any], interrupt: asyncio.Future[None] | None = None
) -> Outcome:
    """Call `work`, and stop waiting when time is up or `interrupt` is done."""
    if _abandoned and len(_abandoned.get(_identity(work), ())) >= MAX_ABANDONED:
        return NOT_CALLED
    call = _Call(work)
    try:
        await asyncio.sleep(0)  # A call that answers at once needs no timer.
        if not call.task.done():
            waited_for = (call.task, interrupt) if interrupt else (call.task,)
            await asyncio.wait(waited_for, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    except BaseException:
        await call.stop()
        raise
    if call.task.done():
        return _outcome_of(call.task)
    if interrupt and interrupt.done():
        return Outcome(None, Failure(FailureClass.CANCELLED, "the run was cancelled"), await call.stop())
    return Outcome(None, Failure(FailureClass.TIMEOUT, f"no answer in {seconds:.3g} s"), await call.stop())


async def run_shielded(work: Coroutine[Any, Any, T]) -> T:
    """Await `work`. If the caller is cancelled meanwhile, that takes effect only once `work` has ended."""
    task, cancelled = _OwnedTask(work), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
            if error.args == (FORCE_CANCEL,):
                task.cancel()
    result = task.result()
    if cancelled:
        raise cancelled
    return result


class _OwnedTask(asyncio.Task[T]):
    """A task that only its awaiter cancels, and not `asyncio.run`, which cancels every task as it exits."""

    def cancel(self, msg: Any = None) -> bool:
        was_stopped = self.cancelling() > 0  # Then nobody awaits it any more.
        return (self.get_loop().is_running() or was_stopped) and super().cancel(msg)


class _Call:
    def __init__(self, work: partial[Any]) -> None:
        self._work = work
        self._thread: Future[Any] | None = None
        self.task = _OwnedTask(self._run())

    async def _run(self) -> Any:
        try:
            if inspect.iscoroutinefunction(self._work.func):
                return await self._work()
            self._thread = thread = in_thread(self._work)
            value = thread.result() if _returns_quickly(thread) else await asyncio.wrap_future(thread)
            return await value if inspect.isawaitable(value) else value
        except SystemExit as leaving:  # As argparse does on bad input. It must not end the caller.
            raise RuntimeError(f"it called exit({leaving.code!r})") from leaving

    async def stop(self) -> Cutoff:
        began = time.perf_counter()
        self.task.cancel()
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.wait([self.task], timeout=_GRACE_SECONDS)
        running = [part for part in (self.task, self._thread) if part and not part.done()]
        for part in running:
            stuck = _abandoned[_identity(self._work)]
            stuck.add(part)
            part.add_done_callback(stuck.discard)
        return Cutoff(round(time.perf_counter() - began, 6), reclaimed=not running)


def _returns_quickly(thread: Future[Any]) -> bool:
    """False if it raised: `result` takes an exception that is falsy for a result of None."""
    try:
        return thread.exception(_QUICK_SECONDS) is None
    except TimeoutError:
        return False


def _outcome_of(task: asyncio.Future[Any]) -> Outcome:
    if task.cancelled():
        return Outcome(failure=Failure(FailureClass.BUG, "it cancelled itself"))
    try:
        return Outcome(task.result())
    except Exception as error:
        return Outcome(failure=classify(error), error=error)


def _identity(work: partial[Any]) -> Hashable:
    with suppress(TypeError):
        hash(work.func)
        return work.func
    return id(work.func)
