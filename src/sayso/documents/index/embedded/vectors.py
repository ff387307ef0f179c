"""Nearest-neighbour search for the local backend, with NumPy and Faiss.

A small index is searched exactly. A large one keeps a sketch, product-quantised to one bit for each
dimension, which Faiss scans whole for candidates; their true vectors then decide. A scan needs no graph
to build and loses nothing to a filter. Vectors newer than the sketch are searched exactly.
"""

import math
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from sayso import settings
from sayso.documents.index.embedded.database import Batch, IndexFile, arrays
from sayso.documents.index.types import Nearest, Vectors
from sayso.documents.index.vector_writer import MISSING
from sayso.system.files import write_atomically

Mask = NDArray[np.bool_]
"""True at the id of each passage that a call may see."""

# This many vectors load in about the time that importing Faiss takes.
EXACT_UP_TO = 30_000
# Candidates taken from the sketch for each result that is wanted. Each costs a SQLite read. At a million
# passages, two give a recall of 0.97, and three 0.98 for a millisecond more.
_OVERSAMPLING = 3
# The sketch's code books are trained on a sample, and again whenever the index has grown this much.
_TRAINING_SAMPLE = 4000
_RETRAIN_GROWTH = 10
_BATCH = 20_000


def _batches(db: IndexFile, after: int, before: int) -> Iterator[Batch]:
    query = "SELECT passage, vector FROM vectors WHERE passage > ? AND passage < ? ORDER BY passage"
    rows = db.execute(query, (after, before))
    while batch := rows.fetchmany(_BATCH):
        yield arrays(batch)


class Neighbours:
    """A searchable snapshot of the vectors."""

    def __init__(self, db: IndexFile, folder: Path) -> None:
        self._sketch, until = _read_sketch(folder)
        self._exact = list(_batches(db, until, db.state("next_passage")))

    def start(self, db: IndexFile, query: Vectors, mask: Mask, limit: int) -> Nearest:
        """Start scanning the sketch on another thread, which never touches the connection."""
        if not self._sketch:
            return lambda: _nearest(self._exact, query, mask, limit)
        scanner = ThreadPoolExecutor(1, "scanning vectors")
        scan = scanner.submit(self._candidates, query, mask, limit)
        scanner.shutdown(wait=settings.threads() == 1)
        return lambda: _nearest([*self._exact, db.matrix(scan.result())], query, mask, limit)

    def _candidates(self, query: Vectors, mask: Mask, limit: int) -> list[int]:
        import faiss

        parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(np.packbits(mask, bitorder="little")))
        _, found = self._sketch.search(query[None], limit * _OVERSAMPLING, params=parameters)
        return [passage for passage in found[0].tolist() if passage >= 0]


def _nearest(batches: Iterable[Batch], query: Vectors, mask: Mask, limit: int) -> dict[int, Vectors]:
    found: list[tuple[float, int, Vectors]] = []
    for ids, vectors in batches:
        if len(rows := np.flatnonzero(mask[ids])):
            distances = -(vectors @ query)
            best = rows[np.argsort(distances[rows], kind="stable")[:limit]]
            found += zip(distances[best].tolist(), ids[best].tolist(), vectors[best], strict=True)
    return {passage: vector for _, passage, vector in sorted(found)[:limit]}


def mask_of(db: IndexFile, documents: Iterable[tuple[int, int]]) -> Mask:
    """From each document's first passage and its count of them."""
    mask = np.zeros(db.state("next_passage"), np.bool_)
    for first, count in documents:
        mask[first : first + count] = True
    return mask


def update_sketch(db: IndexFile, folder: Path, *, afresh: bool = False) -> None:
    """Drop removed passages from the sketch, and add new ones up to the first without a vector."""
    count = db.state("vectors")
    if afresh or not EXACT_UP_TO < count <= _RETRAIN_GROWTH * (db.state("sketch_trained_at") or 0):
        _drop_sketch(folder)
        if db.state("sketch_crc") is not None:
            db.set_state(sketch_crc=None)
            db.save()
    if count <= EXACT_UP_TO or not _faiss_can_filter():
        return
    with FileLock(folder / "sketch.lock"):
        live = mask_of(db, db.execute("SELECT first, passages FROM documents"))
        sketch, end = _read_sketch(folder)
        trained_at = db.state("sketch_trained_at") if sketch else count
        sketch = sketch or _new_sketch(db)
        if _remove_deleted(sketch, live[: end + 1]) + _add_new(db, sketch, end):
            db.set_state(sketch_crc=_write_sketch(folder, sketch), sketch_trained_at=trained_at)
            db.save()


def _faiss_can_filter() -> bool:
    """Faiss before 1.16, all that macOS 14 can install, cannot filter. Then every search is exact."""
    import faiss

    return tuple(map(int, faiss.__version__.split(".")[:2])) >= (1, 16)


def _drop_sketch(folder: Path) -> None:
    for leftover in folder.glob("sketch.faiss*"):
        leftover.unlink(missing_ok=True)


def _new_sketch(db: IndexFile) -> Any:
    import faiss

    step = db.state("vectors") // _TRAINING_SAMPLE | 1
    _, sample = arrays(
        db.execute("SELECT passage, vector FROM vectors WHERE passage % ? = 0", (step,)).fetchall()
    )
    pieces = sample.shape[1] // math.gcd(sample.shape[1], 4)
    sketch = faiss.index_factory(sample.shape[1], f"IDMap,PQ{pieces}x4fs", faiss.METRIC_INNER_PRODUCT)
    sketch.train(sample)
    return sketch


def _remove_deleted(sketch: Any, live: Mask) -> int:
    import faiss

    if sketch.ntotal == live.sum():
        return 0
    return int(
        sketch.remove_ids(faiss.IDSelectorNot(faiss.IDSelectorBitmap(np.packbits(live, bitorder="little"))))
    )


def _add_new(db: IndexFile, sketch: Any, after: int) -> int:
    gap = db.value(f"SELECT id FROM passages WHERE id > ? AND {MISSING} ORDER BY id", after)
    before = sketch.ntotal
    for ids, vectors in _batches(db, after, gap or db.state("next_passage")):
        sketch.add_with_ids(vectors, ids)
    return int(sketch.ntotal - before)


def _read_sketch(folder: Path) -> tuple[Any, int]:
    """The sketch and its last passage id. None if it is missing or damaged, so that it is rebuilt."""
    try:
        content = np.fromfile(folder / "sketch.faiss", np.uint8)
        if not _faiss_can_filter():
            return None, 0
        import faiss

        sketch: Any = faiss.deserialize_index(content)
        return sketch, int(sketch.id_map.at(sketch.ntotal - 1))
    except (FileNotFoundError, RuntimeError, OverflowError):
        return None, 0


def _write_sketch(folder: Path, sketch: Any) -> int:
    """Returns the file's CRC-32."""
    import faiss

    write_atomically(folder / "sketch.faiss", content := faiss.serialize_index(sketch).data)
    return zlib.crc32(content)
