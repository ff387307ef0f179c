"""The database interface. Queries are written once, in SQL that both databases accept.

Placeholders are `?` or `:name`. `IN :name` takes a list, and `= other COLLATE NOCASE` ignores ASCII case.

SQLite lets one transaction write at a time, and PostgreSQL does not. So a transaction that reads and
then writes first takes a lock: on a row, with `FOR UPDATE`, or on a name, with `lock`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

from sayso.core.errors import SaysoError

P = ParamSpec("P")
T = TypeVar("T")
Parameters = Sequence[object] | Mapping[str, object]


class DatabaseError(SaysoError):
    """The driver raised it. It may be temporary, and its message names the database."""


class ConnectionLostError(DatabaseError):
    """The connection broke, so a change may or may not have been stored."""


class Statement(NamedTuple):
    sql: str
    values: Sequence[object]


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Connection(ABC):
    """One connection, which translates the shared SQL. It raises its driver's own errors."""

    @property
    @abstractmethod
    def in_transaction(self) -> bool: ...

    @abstractmethod
    def execute(self, sql: str, parameters: Parameters = ()) -> Rows: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Returns how many rows changed."""

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Insert whole rows, in bulk."""
        self.execute_many(f"INSERT INTO {table} VALUES ({placeholders(rows[0])})", rows)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, values).fetchone()
        return row and row[0]

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")

    def rollback(self) -> None:
        if self.in_transaction:
            self.execute("ROLLBACK")


class Database(ABC):
    """Every fault is a `DatabaseError`. Any thread may call any method."""

    is_shared: bool
    """Whether other machines may use it."""

    name: str
    """Its path or URL, without credentials."""
    holder: str
    """This process's id in the leases that it holds."""

    @abstractmethod
    def now(self) -> float:
        """The time, on a clock that all processes using the database share."""

    @abstractmethod
    def connection(self) -> AbstractContextManager[Connection]:
        """The connection of this thread's transaction, else a free one."""

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(sql, values).fetchall()

    def change(self, sql: str, *values: object) -> int:
        """Run a statement, and say how many rows it changed."""
        with self.connection() as connection:
            return connection.execute(sql, values).rowcount

    def change_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        with self.connection() as connection:
            return connection.execute_many(sql, rows)

    def insert_if(self, guard: Statement, table: str, rows: Sequence[Sequence[object]]) -> bool:
        """Run `guard`, and if it changed a row, insert `rows`: both or neither."""
        with self.transaction(), self.connection() as connection:
            if passed := bool(connection.execute(*guard).rowcount):
                connection.execute_many(f"INSERT INTO {table} VALUES ({placeholders(rows[0])})", rows)
        return passed

    @abstractmethod
    def transaction(self, *, flush: bool = False, write: bool = True) -> AbstractContextManager[None]:
        """Any commit survives a killed process; a flushed one survives a power cut too.

        A read-only transaction sees one snapshot. A nested one is part of the outer one.
        """

    @abstractmethod
    def lock(self, name: str, *, shared: bool = False) -> None:
        """Wait for the other transactions that took this name, and hold it until this one ends."""

    @abstractmethod
    def tables(self) -> list[str]: ...

    @abstractmethod
    def define(self, statement: str) -> None:
        """Run a statement of the schema, which is written in SQLite's dialect."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove what remains of erased text in Sayso's own files, or raise and say what is left."""

    @abstractmethod
    def is_alive(self, holder: str) -> bool:
        """False only if that process is known to be gone, so that its leases need not be waited out."""

    @abstractmethod
    def exists(self) -> bool:
        """False if the database was removed while it was open."""


def placeholders(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def retry_on_disconnect(function: Callable[P, T]) -> Callable[P, T]:
    """Retry once after a lost connection. Only for work that does no harm if it is done twice."""

    @wraps(function)
    def retrying(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except ConnectionLostError:
            return function(*arguments, **options)

    return retrying
