"""Completion checks: code, outside the model, that says whether a draft may be the answer."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sayso.core.budgets import Usage
from sayso.core.model import ToolResult
from sayso.core.statuses import RunStatus
from sayso.core.values import Json

_ACCEPTABLE = (RunStatus.COMPLETED, RunStatus.NO_EVIDENCE, RunStatus.UNVERIFIED)


@dataclass(frozen=True)
class Draft:
    """What the model offers as its answer, with the evidence that the run holds."""

    text: str
    output: Json = None
    input: str = ""
    results: tuple[ToolResult, ...] = ()
    """Every call that has an outcome, failed ones included, with its arguments as they ran."""
    revisions: int = 0
    """How many drafts were sent back before this one."""
    last_chance: bool = False
    """No revision can follow, so a check that can salvage the draft should do it now."""


@dataclass(frozen=True, kw_only=True)
class _Outcome:
    usage: Usage | None = None
    cost: float = 0.0
    """What the check spent on a model of its own. The run is charged."""


@dataclass(frozen=True)
class Revise(_Outcome):
    """Send the draft back with these problems."""

    problems: Sequence[str]


@dataclass(frozen=True)
class Accept(_Outcome):
    """Accept the draft. A `text` or `output` given here replaces the draft's."""

    text: str | None = None
    output: Json = None
    status: RunStatus = RunStatus.COMPLETED
    unanswered: Sequence[str] = ()
    reason: str = ""

    def __post_init__(self) -> None:
        if self.status not in _ACCEPTABLE:
            raise ValueError(f"a check cannot end a run as {self.status}; use {', '.join(_ACCEPTABLE)}")


Check: TypeAlias = Callable[[Draft], Accept | Revise | Awaitable[Accept | Revise | None] | None]


def require_evidence(*tools: str) -> Check:
    """A check that refuses an answer until each named tool (by default, any tool) has given a result."""

    async def evidence_was_read(draft: Draft) -> Revise | None:
        read = {result.call.tool for result in draft.results if result.failure is None}
        missing = [name for name in tools if name not in read] if tools or read else ["a tool"]
        return (
            Revise([f"Get a result from {name} before you answer." for name in missing]) if missing else None
        )

    return evidence_was_read
