"""Record a run's model replies and tool results, to replay them through the current gate and checks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from sayso.core import events as e
from sayso.core.budgets import Price
from sayso.core.failures import Failure, FailureClass, ToolError
from sayso.core.model import Call, Reply, ToolResult
from sayso.core.result import Run
from sayso.core.values import Json, canonical
from sayso.evals.file_reader import read_json
from sayso.evals.stubs import scripted, stub_tool
from sayso.redaction import redact_secrets
from sayso.runtime.setup import Setup
from sayso.runtime.tools.definition import ToolRegistry

FORMAT = 1


@dataclass(frozen=True)
class Turn:
    reply: Reply | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class Recording:
    format: int
    turns: tuple[Turn, ...]
    results: tuple[ToolResult, ...]
    """One for each attempt that reached a tool. Denials are left out, as the gate must repeat them."""

    @classmethod
    def of(cls, run: Run) -> "Recording":
        return cls(FORMAT, tuple(_turns(run)), tuple(_results(run)))

    @classmethod
    def read(cls, path: Path) -> "Recording":
        return read_json(path, cls, FORMAT, "a recording; make one with `sayso eval add RUN`")

    def as_bytes(self) -> bytes:
        plain = redact_secrets(msgspec.json.decode(msgspec.json.encode(self)))
        return msgspec.json.format(msgspec.json.encode(plain), indent=1) + b"\n"

    def replayed_by(self, setup: Setup) -> Setup:
        """A setup that replays this. No model or tool is called, not even to describe a call."""
        left = list(self.results)

        def answer(call: Call) -> Json:
            found = next((result for result in left if _same(result.call, call)), None)
            if found is None:
                raise ToolError(f"the recording has no result for {call}", FailureClass.UNAVAILABLE)
            left.remove(found)
            if found.failure:
                raise ToolError(found.failure.message, found.failure.kind, code=found.failure.code)
            return found.value

        tools = ToolRegistry(replace(stub_tool(tool, answer), describe=None) for tool in setup.tools)
        script: list[Any] = [turn.reply or turn.failure for turn in self.turns]
        replaying = scripted(replace(setup, tools=tools), script)
        assert replaying.model
        replaying.model.name = "recording"
        replaying.model.price = (setup.model and setup.model.price) or Price(0, 0)
        return replaying


def _turns(run: Run) -> Iterator[Turn]:
    for event in run.events:
        if isinstance(event, e.ModelReplied):
            yield Turn(reply=replace(event.reply, usage=event.usage))
        elif isinstance(event, e.ModelFailed):
            yield Turn(failure=replace(event.failure, usage=event.usage))


def _results(run: Run) -> Iterator[ToolResult]:
    calls: dict[int, Call] = {}
    sent: set[int] = set()
    for event in run.events:
        match event:
            case e.ToolAuthorized():
                calls[event.call] = Call(event.tool, event.arguments)
            case e.ToolStarted() | e.QuestionAsked():
                sent.add(event.call)
            case e.ToolCompleted() if event.call in sent:
                yield ToolResult(calls[event.call], event.value)
            case e.WriteSettled(settlement=e.Settlement.APPLIED):
                yield ToolResult(calls[event.call], event.receipt)
            case e.ToolFailed() | e.ToolDenied() if event.call in sent:
                yield ToolResult(calls[event.call], failure=event.failure)


def _same(recorded: Call, call: Call) -> bool:
    return recorded.tool == call.tool and canonical(recorded.arguments) == canonical(call.arguments)
