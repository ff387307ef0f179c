"""Nearest-neighbour search over the record's vectors.

A small index is searched exactly. A large one keeps a sketch, one bit for each dimension, which Faiss
scans for candidates; their true vectors then decide. Vectors newer than the sketch are searched exactly.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from sayso.documents.index.database import Database, listed
from sayso.documents.index.types import Vectors

Mask = NDArray[np.bool_]
"""True at the id of each passage that a call may see."""

# This many vectors load in about the time that importing Faiss takes.
EXACT_UP_TO = 30_000
# Candidates taken from the sketch for each result that is wanted.
_OVERSAMPLING = 5
_BATCH = 20_000

MISSING = "NOT EXISTS (SELECT 1 FROM vectors WHERE passage = passages.id)"


def to_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def fetch(db: Database, passages: Iterable[int]) -> tuple[NDArray[np.int64], Vectors]:
    query = "SELECT passage, vector FROM vectors WHERE passage IN (SELECT value FROM json_each(?))"
    return _arrays(db.execute(query, (listed(passages),)).fetchall())


def _arrays(rows: Sequence[tuple[int, bytes]]) -> tuple[NDArray[np.int64], Vectors]:
    halves = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2")
    ids = np.array([passage for passage, _ in rows], np.int64)
    return ids, halves.astype(np.float32).reshape(len(rows), -1 if rows else 0)


def _batches(db: Database, after: int, before: int) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
    query = "SELECT passage, vector FROM vectors WHERE passage > ? AND passage < ? ORDER BY passage"
    rows = db.execute(query, (after, before))
    while batch := rows.fetchmany(_BATCH):
        yield _arrays(batch)


class Neighbours:
    """A snapshot to search."""

    def __init__(self, db: Database, folder: Path) -> None:
        self._sketch, until = _read_sketch(folder)
        self._exact = list(_batches(db, until, db.state("next_passage")))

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


def inherit(db: Database, first: int, last: int) -> None:
    """Give each passage in a range the vector of any passage that reads the same."""
    db.execute(
        """INSERT OR IGNORE INTO vectors SELECT * FROM (
            SELECT new.id, (
                SELECT vector FROM passages AS old CROSS JOIN vectors
                WHERE passage = old.id AND old.digest = new.digest
            ) AS vector FROM passages AS new WHERE new.id BETWEEN ? AND ?
        ) WHERE vector IS NOT NULL""",
        (first, last),
    )


def mask_of(db: Database, documents: Iterable[tuple[int, int]]) -> Mask:
    """From each document's first passage and its count of them."""
    mask = np.zeros(db.state("next_passage"), np.bool_)
    for first, count in documents:
        mask[first : first + count] = True
    return mask


def update_sketch(db: Database, folder: Path, *, afresh: bool = False) -> None:
    """Forget removed passages, and take in newer ones up to the first that lacks a vector."""
    if afresh or db.state("vectors") <= EXACT_UP_TO:
        drop_sketch(folder)
    if db.state("vectors") <= EXACT_UP_TO:
        return
    with FileLock(folder / "sketch.lock"):
        sketch, end = _read_sketch(folder)
        changed = _forget_removed(db, sketch) if sketch else 0
        gap = db.value(f"SELECT id FROM passages WHERE id > ? AND {MISSING} ORDER BY id", end)
        for ids, vectors in _batches(db, end, gap or db.state("next_passage")):
            sketch = sketch or _new_sketch(vectors)
            sketch.add_with_ids(vectors, ids)
            changed += len(ids)
        if changed:
            _write_sketch(folder, sketch)
            db.revise()
            db.commit()


def drop_sketch(folder: Path) -> None:
    for leftover in folder.glob("sketch.faiss*"):
        leftover.unlink(missing_ok=True)


def _new_sketch(sample: Vectors) -> Any:
    import faiss

    sketch = faiss.index_factory(sample.shape[1], "IDMap,RaBitQ", faiss.METRIC_INNER_PRODUCT)
    sketch.train(sample)  # Only finds the mean, so it does not matter how the collection grows.
    return sketch


def _forget_removed(db: Database, sketch: Any) -> int:
    import faiss

    live = np.packbits(mask_of(db, db.execute("SELECT first, passages FROM documents")), bitorder="little")
    selector = faiss.IDSelectorBitmap(len(live), faiss.swig_ptr(live))
    return int(sketch.remove_ids(faiss.IDSelectorNot(selector)))


def _read_sketch(folder: Path) -> tuple[Any, int]:
    """The sketch, and the last passage in it. One that is missing or damaged is None, and is made again."""
    try:
        content = np.fromfile(folder / "sketch.faiss", np.uint8)
        import faiss

        sketch: Any = faiss.deserialize_index(content)
        return sketch, int(sketch.id_map.at(sketch.ntotal - 1))
    except (FileNotFoundError, RuntimeError, OverflowError):
        return None, 0


def _write_sketch(folder: Path, sketch: Any) -> None:
    import faiss

    draft = folder / "sketch.faiss.draft"
    with draft.open("wb") as stream:
        stream.write(faiss.serialize_index(sketch).data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(folder / "sketch.faiss")
