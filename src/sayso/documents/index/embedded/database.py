"""The SQLite file that is an index's record: opening it, its version, and its faults in plain words."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from sayso.core.errors import SaysoError
from sayso.documents.index.ports import Parameters, Record
from sayso.documents.index.types import Vectors

FORMAT = 1
_BUSY_SECONDS = 60
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database(Record):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def begin(self) -> None:
        if not self.in_transaction:
            self.execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self._connection.commit()

    def execute(self, query: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        if isinstance(parameters, Mapping):
            parameters = {
                name: json.dumps(value) if isinstance(value, list) else value
                for name, value in parameters.items()
            }
        return self._connection.execute(_with_lists(query), parameters)

    def execute_many(self, query: str, rows: Iterable[Sequence[object]]) -> int:
        return max(self._connection.executemany(query, rows).rowcount, 0)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        self.execute_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def set_state(self, **values: object) -> None:
        self.execute_many("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())

    def stored_form(self, vector: Vectors) -> bytes:
        return vector.astype("<f2").tobytes()

    def vectors(self, passages: Iterable[int]) -> dict[int, Vectors]:
        ids, found = self.matrix(passages)
        return dict(zip(ids.tolist(), found, strict=True))

    def matrix(self, passages: Iterable[int]) -> tuple[NDArray[np.int64], Vectors]:
        query = "SELECT passage, vector FROM vectors WHERE passage IN :ids"
        return arrays(self.execute(query, {"ids": list(passages)}).fetchall())


def arrays(rows: Sequence[tuple[int, bytes]]) -> tuple[NDArray[np.int64], Vectors]:
    halves = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2")
    ids = np.array([passage for passage, _ in rows], np.int64)
    return ids, halves.astype(np.float32).reshape(len(rows), -1 if rows else 0)


@lru_cache(maxsize=256)
def _with_lists(query: str) -> str:
    return re.sub(r"IN (:\w+)", r"IN (SELECT value FROM json_each(\1))", query)


@contextmanager
def connect(folder: Path) -> Iterator[Database]:
    """A connection for one piece of work. What it has not committed at the end is rolled back."""
    try:
        path = folder / "record.sqlite"
        if not path.exists():
            _create(path)
        with closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level="IMMEDIATE")) as connection:
            db = Database(connection)
            _check_format(db, folder)
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST"
            )
            yield db
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
            raise damaged(folder, error) from error
        if isinstance(error, sqlite3.OperationalError):
            raise unusable(folder, error) from error
        raise


def unusable(folder: Path, cause: object) -> SaysoError:
    return SaysoError(
        f"{folder}: the index cannot be used ({cause}); if that disk is full or read-only, "
        "free some space or set SAYSO_HOME to a folder you can write to"
    )


def damaged(folder: Path, cause: object) -> SaysoError:
    return SaysoError(f"{folder}: the index is damaged ({cause}); delete that folder, and it is built again")


def _check_format(db: Database, folder: Path) -> None:
    found = db.value("PRAGMA user_version")
    if found > FORMAT:
        raise SaysoError(
            f"{folder}: this index was written by a newer release (format {found}); upgrade Sayso"
        )
    if not found:
        raise damaged(folder, "it has no version")


def _create(path: Path) -> None:
    """Whole or not at all, and once, however many processes arrive together."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("create.lock")):
            if path.exists():
                return
            draft = path.with_suffix(".draft")
            for leftover in path.parent.glob("record.*"):
                leftover.unlink()
            schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
            with closing(sqlite3.connect(draft)) as db:
                db.executescript(
                    f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL"
                )
            draft.replace(path)
    except OSError as error:
        raise unusable(path.parent, error.strerror) from error
