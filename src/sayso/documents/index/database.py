"""The SQLite file that is an index's record: opening it, its version, and its faults in plain words."""

import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from sayso.core.errors import SaysoError

FORMAT = 1
_BUSY_SECONDS = 60
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database(sqlite3.Connection):
    def value(self, query: str, *parameters: object) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row and row[0]

    def state(self, key: str) -> Any:
        return self.value("SELECT value FROM state WHERE key = ?", key)

    def set_state(self, **values: object) -> None:
        self.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())

    def revise(self) -> None:
        """Tell readers in every process that what they have cached is out of date."""
        self.set_state(revision=uuid.uuid4().hex)


def listed(values: Iterable[object]) -> str:
    """Any number of values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


@contextmanager
def connect(folder: Path) -> Iterator[Database]:
    """A connection for one piece of work. What it has not committed at the end is rolled back."""
    try:
        path = folder / "record.sqlite"
        if not path.exists():
            _create(path)
        with closing(
            sqlite3.connect(path, _BUSY_SECONDS, isolation_level="IMMEDIATE", factory=Database)
        ) as db:
            _check_format(db, folder)
            db.executescript(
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
