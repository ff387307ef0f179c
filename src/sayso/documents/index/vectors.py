"""Nearest-neighbour search over the record's vectors.

A small index is searched exactly. A large one keeps a sketch, one bit for each dimension, which Faiss
scans for candidates; their true vectors then decide. Vectors newer than the sketch are searched exactly.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.documents.index.database import Database, listed
from sayso.documents.index.types import Vectors

Mask = NDArray[np.bool_]
"""True at the id of each passage that a call may see."""

# This many vectors load in about the time that importing Faiss takes.
EXACT_UP_TO = 30_000
# Candidates taken from the sketch for each result that is wanted.
_OVERSAMPLING = 10
_BATCH = 20_000


def to_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def fetch(db: Database, passages: Iterable[int]) -> tuple[NDArray[np.int64], Vectors]:
    query = "SELECT passage, vector FROM vectors WHERE passage IN (SELECT value FROM json_each(?))"
    return _arrays(db.execute(query, (listed(passages),)).fetchall())


def _arrays(rows: Sequence[tuple[int, bytes]]) -> tuple[NDArray[np.int64], Vectors]:
    halves = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2")
    ids = np.array([passage for passage, _ in rows], np.int64)
    return ids, halves.astype(np.float32).reshape(len(rows), -1 if rows else 0)


def _batches(db: Database, after: int) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
    rows = db.execute("SELECT passage, vector FROM vectors WHERE passage > ? ORDER BY passage", (after,))
    while batch := rows.fetchmany(_BATCH):
        yield _arrays(batch)


class Neighbours:
    """A snapshot to search."""

    def __init__(self, db: Database, folder: Path) -> None:
        self._sketch, until = _read_sketch(db, folder)
        self._exact = list(_batches(db, until))

    def nearest(self, db: Database, query: Vectors, mask: Mask, limit: int) -> dict[int, float]:
        """Passage -> cosine, for the nearest of those that the mask lets through."""
        pools = [*self._exact, *([fetch(db, self._candidates(query, mask, limit))] if self._sketch else [])]
        found: dict[int, float] = {}
        for ids, vectors in pools:
            if len(ids):
                cosines = np.where(mask[ids], vectors @ query, -np.inf)
                best = np.argsort(-cosines, kind="stable")[: min(limit, int(mask[ids].sum()))]
                found.update(zip(ids[best].tolist(), cosines[best].tolist(), strict=True))
        return dict(sorted(found.items(), key=lambda pair: -pair[1])[:limit])

    def _candidates(self, query: Vectors, mask: Mask, limit: int) -> list[int]:
        import faiss

        bits = np.packbits(mask, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        parameters = faiss.RaBitQSearchParameters(sel=selector, qb=4)
        _, found = self._sketch.search(query[None], limit * _OVERSAMPLING, params=parameters)
        return [passage for passage in found[0].tolist() if passage >= 0]


def update_sketch(db: Database, folder: Path, *, afresh: bool = False) -> None:
    """Call only when every passage has its vector, for the sketch must have no gaps below its end."""


def _read_sketch(db: Database, folder: Path) -> tuple[Any, int]:
    return None, 0


def inherit(db: Database, first: int, last: int) -> None:
    """Give each passage in a range the vector of any passage that reads the same."""
    db.execute(
        """INSERT OR IGNORE INTO vectors SELECT * FROM (
            SELECT new.id, (
                SELECT vector FROM passages AS old CROSS JOIN vectors ON passage = old.id WHERE old.digest = new.digest
            ) AS vector FROM passages AS new WHERE new.id BETWEEN ? AND ?
        ) WHERE vector IS NOT NULL""",
        (first, last),
    )


def drop_sketch(db: Database, folder: Path) -> None:
    pass
