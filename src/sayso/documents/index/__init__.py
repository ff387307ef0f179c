"""The embedded index: a SQLite record, with a word index and a vector sketch derived from it.

`Index`, and the `View` and `Writer` that it lends, are all that the rest of Sayso knows of storage.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sayso.core.errors import SaysoError
from sayso.documents import contents
from sayso.documents.index import database, vectors, view, words
from sayso.documents.index.types import Faults, Scope, Summary, Vectors
from sayso.documents.index.view import View
from sayso.documents.index.writer import Writer

__all__ = ["Index", "IndexBusyError", "View", "Writer"]


class IndexBusyError(SaysoError):
    """Another process is doing that work now."""


class Index:
    """Safe to share between threads: each piece of work has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._snapshot: view.Snapshot | None = None

    @contextmanager
    def reading(self, scope: Scope) -> Iterator[View]:
        """One consistent state of the index. It waits for no writer."""
        with database.connect(self.folder) as db:
            db.execute("BEGIN")
            snapshot = self._snapshot
            if not snapshot or snapshot.revision != db.state("revision"):
                snapshot = self._snapshot = view.Snapshot(db, self.folder)
            yield View(db, snapshot, scope)

    @contextmanager
    def writing(self, targets: Sequence[str], patience: float | None) -> Iterator[Writer]:
        with database.connect(self.folder) as db, self.exclusively("files", patience):
            db.set_state(targets=json.dumps(list(targets)))
            db.commit()
            yield Writer(db, self.folder)

    @contextmanager
    def exclusively(self, work: str, patience: float | None) -> Iterator[None]:
        """A lock that the operating system frees when its holder dies. No patience means no limit."""
        try:
            held = FileLock(self.folder / f"{work}.lock").acquire(-1 if patience is None else patience)
        except Timeout:
            raise IndexBusyError(
                f"{self.folder}: another process is indexing; try again when it is done"
            ) from None
        except OSError as error:
            raise database.unusable(self.folder, error.strerror) from error
        with held:
            yield

    def signatures(self) -> dict[str, str]:
        with database.connect(self.folder) as db:
            return dict(db.execute("SELECT path, signature FROM files"))

    def stamps(self) -> dict[str, str]:
        with database.connect(self.folder) as db:
            return dict(db.execute("SELECT path, stamp FROM files"))

    def targets(self) -> list[str]:
        """The names and paths that this index was made for."""
        with database.connect(self.folder) as db:
            return list(json.loads(db.state("targets") or "[]"))

    def is_published(self, definition: str) -> bool:
        with database.connect(self.folder) as db:
            return db.state("definition") == definition and not words.is_behind(db, self.folder)

    def size(self) -> int:
        """Bytes on disk."""
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):  # A writer may be tidying up.
                total += path.stat().st_size
        return total

    def summary(self) -> Summary:
        with database.connect(self.folder) as db:
            return view.summary(db)

    def faults(self) -> Faults:
        with database.connect(self.folder) as db:
            return view.faults(db.execute(f"SELECT path, problem, warning FROM files WHERE {view.FAULTY}"))

    def use_embedder(self, name: str) -> None:
        """Two models' vectors cannot be compared, so those of any other model are dropped."""
        with database.connect(self.folder) as db:
            if db.state("embedder") != name:
                db.execute("DELETE FROM vectors")
                db.set_state(embedder=name)
                vectors.drop_sketch(self.folder)
                db.revise()
                db.commit()

    def unembedded(self, after: int, limit: int) -> dict[int, tuple[bytes, str]]:
        """Passage -> its digest and the text to embed, for the next passages that lack a vector."""
        with database.connect(self.folder) as db:
            rows = db.execute(
                f"""SELECT id, digest, title, body FROM passages CROSS JOIN documents ON first = document
                WHERE id > ? AND {vectors.MISSING} ORDER BY id LIMIT ?""",
                (after, limit),
            )
            return {
                number: (digest, contents.in_context(title, contents.unpack(body)))
                for number, digest, title, body in rows
            }

    def add_vectors(self, by_digest: Mapping[bytes, Vectors]) -> int:
        """Give each vector to every passage that reads so. Returns how many that is."""
        with database.connect(self.folder) as db:
            rows = ((vectors.to_bytes(vector), digest) for digest, vector in by_digest.items())
            insert = "INSERT OR IGNORE INTO vectors SELECT id, ? FROM passages WHERE digest = ?"
            added = db.executemany(insert, rows).rowcount
            db.revise()
            db.commit()
            if db.state("vectors") % vectors.EXACT_UP_TO < added:  # So that a kill leaves few outside it.
                vectors.update_sketch(db, self.folder)
            return added

    def borrow_vectors(self, lender: "Index") -> None:
        """Copy the vectors that another index holds for the same texts and model."""
        with suppress(SaysoError), database.connect(self.folder) as db:
            if lender.summary().embedder != db.state("embedder"):
                return
            db.execute("ATTACH ? AS lender", (str(lender.folder / "record.sqlite"),))
            db.execute("BEGIN")  # Deferred, so that the lender is not locked.
            db.execute(
                f"""INSERT OR IGNORE INTO main.vectors SELECT * FROM (
                    SELECT id, (
                        SELECT vector FROM lender.passages AS old CROSS JOIN lender.vectors
                        WHERE passage = old.id AND old.digest = passages.digest
                    ) AS vector FROM main.passages WHERE {vectors.MISSING}
                ) WHERE vector IS NOT NULL"""
            )
            db.revise()
            db.commit()

    def settle_vectors(self) -> None:
        with database.connect(self.folder) as db:
            vectors.update_sketch(db, self.folder)
