"""A run's row in the store, and the lease on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sayso.core.errors import SaysoError
from sayso.core.failures import Failure, FailureClass
from sayso.core.statuses import RunStatus
from sayso.store.db.database import Database
from sayso.store.keys import Key


class Kept(StrEnum):
    WHOLE = "whole"
    ERASED = "erased"
    PRUNED = "pruned"


class Record(NamedTuple):
    no: int
    tenant: str
    id: str
    root: int | None
    key_id: str
    status: str
    length: int
    kept: str
    holder: str | None
    lease_until: float | None
    fence: int
    lane: str | None
    due_at: float | None

    @property
    def family(self) -> int:
        return self.root or self.no


PAGE = 50
COLUMNS = ", ".join(Record._fields)
FINAL = ", ".join(f"'{status}'" for status in RunStatus if status.is_final)
PENDING_APPROVAL = "state IN ('pending', 'decided') AND state = 'pending'"
"""The first test lets the partial index on open approvals serve."""


def select(db: Database, where: str, *values: object) -> list[Record]:
    return [Record(*row) for row in db.rows(f"SELECT {COLUMNS} FROM runs WHERE {where}", *values)]


def paged(db: Database, where: str, before: Record | None, *values: object) -> Iterator[Record]:
    """Like `select`, but the newest first, and read a page at a time."""
    bound = before.no if before else 2**63 - 1
    while True:
        yield from (page := select(db, f"{where} AND no < ? ORDER BY no DESC LIMIT {PAGE}", *values, bound))
        if len(page) < PAGE:
            return
        bound = page[-1].no


def lock_family(db: Database, run: Record) -> None:
    """Lock the root run's row. Every change to a live run does, so those to a run's family take turns."""
    db.rows("SELECT 1 FROM runs WHERE no = ? FOR UPDATE", run.family)


@dataclass(eq=False)
class Lease:
    """The right to append to one run, and where its journal ends."""

    record: Record
    key: Key
    link: bytes
    length: int
    status: str
    """The status stored in the run's row."""
    on_message: Callable[[], object] = lambda: None
    """Called from another thread while the run's inbox holds something."""


class LeaseLostError(SaysoError):
    """Another process has taken the run over, so this one may append nothing more."""

    def __init__(self, run_id: str) -> None:
        super().__init__(f"run {run_id} was taken over by another process; this one has stopped")


class WriteRefusedError(Exception):
    """The store would not let a write start. Nothing was recorded, so nothing may be sent."""

    def __init__(self, kind: FailureClass, message: str, code: str | None = None) -> None:
        self.failure = Failure(kind, message, code)
