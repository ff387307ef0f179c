"""The embedded database: one SQLite file that any number of processes share."""

import json
import re
import secrets
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from sayso.core.errors import SaysoError
from sayso.store.db import database
from sayso.store.db.database import DatabaseError, Parameters

FILE_NAME = "runs.sqlite"
_PAGE_BYTES = 1024  # Of a new store. Every table and index takes a page, and a commit logs whole pages.
_BUSY_SECONDS = 30.0
_SCRUB_SECONDS = 5.0  # Every writer waits meanwhile, and Sayso's own reads take milliseconds.
_REMEDIES = {
    "FULL": "free some disk space",
    "BUSY": "another process holds its lock, so end that process or try again",
    "CORRUPT": "restore it from a backup",
    "CONSTRAINT_TRIGGER": "set SAYSO_DATABASE_URL, and start this process again",
    "NOTADB": "restore it from a backup",
}
_OTHER_REMEDY = "make that folder writable, free some disk space, or set SAYSO_HOME to another"
# SQLite needs no row locks, has `octet_length` only from 3.43, and takes a list as JSON.
_DIALECT = {
    r" FOR UPDATE( SKIP LOCKED)?": "",
    r"octet_length\((\w+)\)": r"length(CAST(\1 AS BLOB))",
    r"IN (:\w+)": r"IN (SELECT value FROM json_each(\1))",
}

DriverError, OperationalError = sqlite3.Error, sqlite3.OperationalError


class Connection(database.Connection):
    def __init__(
        self,
        path: Path,
        mode: Literal["ro", "rw", "rwc"] = "rwc",
        busy_seconds: float = _BUSY_SECONDS,
        *,
        writes_begin: bool = False,
    ) -> None:
        """With `writes_begin`, a write outside a transaction begins one."""
        self.driver = sqlite3.connect(
            path if mode == "rwc" else f"{path.absolute().as_uri()}?mode={mode}",
            timeout=busy_seconds,
            isolation_level="IMMEDIATE" if writes_begin else None,
            check_same_thread=False,
            uri=mode != "rwc",
        )
        self.close = self.driver.close

    @property
    def in_transaction(self) -> bool:
        return self.driver.in_transaction

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        if isinstance(parameters, Mapping):
            parameters = {
                name: json.dumps(value) if isinstance(value, list) else value
                for name, value in parameters.items()
            }
        return self.driver.execute(_in_dialect(sql), parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        return max(self.driver.executemany(_in_dialect(sql), rows).rowcount, 0)


class Database(database.Database):
    """One connection shared by all threads, and a locked file that shows that this process is alive."""

    is_shared = False

    def __init__(self, home: Path) -> None:
        self.path = home / FILE_NAME
        self.name = str(self.path)
        self.holder = secrets.token_hex(8)
        self._lock = threading.RLock()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / "holders").mkdir(exist_ok=True)
            if not self.path.exists():  # Opening and closing the file would drop this process's locks.
                self.path.touch(mode=0o600)
            self._connection = _connect(self.path)
            alive = _lock_file(self._holder_file(self.holder), "rwc")
        except (OSError, sqlite3.Error) as error:
            raise _explain(self.path, error) from error
        weakref.finalize(self, _close, self._lock, self._connection, alive, self._holder_file(self.holder))

    def now(self) -> float:
        return time.time()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with self._lock:
            try:
                yield self._connection
            except sqlite3.Error as error:
                raise _explain(self.path, error) from error

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Skips `connection`, whose context manager is much of what a short statement costs."""
        with self._lock:
            try:
                return self._connection.driver.execute(_in_dialect(sql), values).fetchall()
            except sqlite3.Error as error:
                raise _explain(self.path, error) from error

    @contextmanager
    def transaction(self, *, flush: bool = False, write: bool = True) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                if flush:
                    self.rows("PRAGMA synchronous=FULL")
                self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self.rows("COMMIT")
            finally:
                self._connection.driver.rollback()
                if flush:
                    self.rows("PRAGMA synchronous=NORMAL")

    def lock(self, name: str, *, shared: bool = False) -> None:
        """A transaction that writes already has the whole database."""

    def tables(self) -> list[str]:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name"
        return [name for (name,) in self.rows(sql)]

    def define(self, statement: str) -> None:
        self.rows(statement)

    def exists(self) -> bool:
        return self.path.exists()

    def scrub(self) -> None:
        """Empty the write-ahead log. Until then, erased text lingers in it and in the database's file."""
        deadline = time.monotonic() + _SCRUB_SECONDS
        with self._lock:
            self.rows(f"PRAGMA busy_timeout = {_SCRUB_SECONDS * 1000:.0f}")
            try:
                # SQLite waits for readers, but not for another process's checkpoint.
                while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                    if time.monotonic() > deadline:
                        raise SaysoError(
                            f"the text is left in {self.path} and its write-ahead log, because another "
                            "process is reading that database; close it, and run this again"
                        )
                    time.sleep(0.01)
            finally:
                self.rows(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000:.0f}")

    def is_alive(self, holder: str) -> bool:
        """The system frees a dead process's file lock, so its leases need not be waited out."""
        if holder == self.holder:
            return True
        path = self._holder_file(holder)
        try:
            with closing(_lock_file(path, "rw")):
                pass
        except sqlite3.Error:
            return path.exists()
        with suppress(OSError):
            path.unlink()
        return False

    def _holder_file(self, holder: str) -> Path:
        return self.path.parent / "holders" / holder.encode().hex()


@contextmanager
def opened(path: Path, mode: Literal["ro", "rw"]) -> Iterator[Connection]:
    """A connection of its own to an existing file, so that the store's is not kept waiting."""
    try:
        with closing(Connection(path, mode)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise _explain(path, error) from error


def error_code(error: Exception) -> str:
    """Such as `BUSY` or `CORRUPT_INDEX`."""
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")


def _explain(path: Path, error: Exception) -> SaysoError:
    code = error_code(error)
    remedy = _REMEDIES.get(code) or _REMEDIES.get(code.split("_")[0], _OTHER_REMEDY)
    kind = DatabaseError if isinstance(error, sqlite3.Error) else SaysoError
    return kind(f"{path}: cannot be used ({error}); {remedy}")


@lru_cache(maxsize=1024)
def _in_dialect(sql: str) -> str:
    for pattern, replacement in _DIALECT.items():
        sql = re.sub(pattern, replacement, sql)
    return sql


def _connect(path: Path) -> Connection:
    connection = Connection(path)
    connection.execute(f"PRAGMA page_size={_PAGE_BYTES}")
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:  # SQLite's busy timeout does not cover this.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.driver.executescript("PRAGMA synchronous=NORMAL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON")
    return connection


def _lock_file(path: Path, mode: Literal["rw", "rwc"]) -> Connection:
    """Lock a file, through SQLite because it does so on every platform."""
    connection = Connection(path, mode, busy_seconds=0)
    try:
        connection.driver.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _close(lock: "threading.RLock", connection: Connection, alive: Connection, holder_file: Path) -> None:
    """At exit a daemon thread may be in the middle of a statement, and closing under it would crash."""
    if not lock.acquire(timeout=1):
        return
    connection.close()
    lock.release()
    alive.close()
    with suppress(OSError):
        holder_file.unlink()
