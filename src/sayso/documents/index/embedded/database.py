"""An index's SQLite file (its "record"): creating it, connecting, and translating its errors."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.documents.index.backend import IndexDamagedError
from sayso.documents.index.connection import IndexConnection
from sayso.documents.index.types import Vectors
from sayso.store.db import sqlite
from sayso.store.db.database import DatabaseError

FORMAT = 1
_BUSY_SECONDS = 60
# About 40 MB. A smaller database gains too little from a warm cache to keep its file open.
_PAGES_WORTH_KEEPING = 10_000
_CACHE_KILOBYTES = 32_000
_DAMAGED = ("CORRUPT", "NOTADB")

Batch = tuple[NDArray[np.int64], Vectors]
"""Passages' ids, and a row of the matrix for each."""


class IndexFile(sqlite.Connection, IndexConnection):
    def begin(self) -> None:
        if not self.in_transaction:
            self.execute("BEGIN IMMEDIATE")

    def set_state(self, **values: object) -> None:
        self.execute_many("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())

    def stored_form(self, vector: Vectors) -> bytes:
        return vector.astype("<f2").tobytes()

    def vectors(self, passages: Iterable[int]) -> dict[int, Vectors]:
        ids, found = self.matrix(passages)
        return dict(zip(ids.tolist(), found, strict=True))

    def matrix(self, passages: Iterable[int]) -> Batch:
        query = "SELECT passage, vector FROM vectors WHERE passage IN :ids"
        return arrays(self.execute(query, {"ids": list(passages)}).fetchall())


def arrays(rows: Sequence[tuple[int, bytes]]) -> Batch:
    halves = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2")
    ids = np.array([passage for passage, _ in rows], np.int64)
    return ids, halves.astype(np.float32).reshape(len(rows), -1 if rows else 0)


@contextmanager
def connect(folder: Path) -> Iterator[IndexFile]:
    """A connection for one piece of work. What it has not committed at the end is rolled back."""
    with _translating_errors(folder), closing(_open(folder)) as db:
        yield _checked(db, folder)


class Snapshots:
    """Opens read snapshots, reusing one connection between searches to keep its page cache warm."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spare: list[tuple[int, IndexFile]] = []
        """Each with its file's inode, since an index may be removed and created again."""
        weakref.finalize(self, _close_all, self._spare)

    @contextmanager
    def snapshot(self) -> Iterator[IndexFile]:
        with _translating_errors(self._folder), ExitStack() as unless_kept:
            inode, db = self._take()
            unless_kept.callback(db.close)
            _checked(db, self._folder).execute("BEGIN")
            yield db
            db.rollback()
            if not self._spare and db.value("PRAGMA page_count") > _PAGES_WORTH_KEEPING:
                unless_kept.pop_all()
                self._spare.append((inode, db))

    def _take(self) -> tuple[int, IndexFile]:
        inode = 0
        with suppress(OSError):
            inode = (self._folder / "record.sqlite").stat().st_ino
        with suppress(IndexError):
            opened, connection = self._spare.pop()
            if opened == inode != 0:
                return inode, connection
            connection.close()
        connection = _open(self._folder)
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        return inode, connection


def _close_all(spare: list[tuple[int, IndexFile]]) -> None:
    for _, connection in spare:
        connection.close()


def _open(folder: Path) -> IndexFile:
    path = folder / "record.sqlite"
    if not path.exists():
        if (folder / "words").exists():
            raise IndexDamagedError(folder, "record.sqlite is missing")
        _create(path)
    return IndexFile(path, busy_seconds=_BUSY_SECONDS, writes_begin=True)


def _checked(db: IndexFile, folder: Path) -> IndexFile:
    refuse_newer_format(folder, found := db.value("PRAGMA user_version"), FORMAT)
    if not found:
        raise IndexDamagedError(folder, "record.sqlite has no version")
    db.driver.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST"
    )
    return db


@contextmanager
def _translating_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise IndexDamagedError(folder, "record.sqlite: a passage cannot be read") from error
    except sqlite.DriverError as error:
        if sqlite.error_code(error).startswith(_DAMAGED):
            raise IndexDamagedError(folder, f"record.sqlite: {error}") from error
        if isinstance(error, sqlite.OperationalError):
            raise unusable(folder, error) from error
        raise


def unusable(folder: Path, cause: object) -> SaysoError:
    kind = DatabaseError if isinstance(cause, sqlite.DriverError) else SaysoError
    return kind(
        f"{folder}: the index cannot be used ({cause}); if that disk is full or read-only, "
        "free some space or set SAYSO_HOME to a folder you can write to"
    )


def _create(path: Path) -> None:
    """Create the database atomically, and only once if processes race."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("create.lock")):
            if path.exists():
                return
            draft = path.with_suffix(".draft")
            for leftover in path.parent.glob("record.*"):
                leftover.unlink()
            schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
            with closing(sqlite.Connection(draft)) as db:
                db.driver.executescript(
                    f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL"
                )
            draft.replace(path)
    except OSError as error:
        raise unusable(path.parent, error.strerror) from error
