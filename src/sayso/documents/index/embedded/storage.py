"""The local `Storage`: one index's folder, its file locks, and scoped search."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from filelock import FileLock, Timeout

from sayso.core.errors import SaysoError
from sayso.documents.index.backend import Finder, IndexBusyError, Lexicon, Storage, Work
from sayso.documents.index.embedded import damage, database, vectors, words
from sayso.documents.index.embedded.damage import Damage
from sayso.documents.index.embedded.database import IndexFile
from sayso.documents.index.scope import JOINED, ScopeSql
from sayso.documents.index.types import Clauses, Nearest, Phrase, Scope, Vectors

_MASKS_KEPT = 16
_REPAIR_TIMEOUT_SECONDS = 5.0
# Below this many passages a restricted search is quick as it is.
_LARGE = 30_000
# An unrestricted search fetches extra hits for filtering: the factor, the addition, and the cap.
_FETCH_FACTOR, _FETCH_EXTRA, _MOST_FETCHED = 1.4, 10, 2000


class Folder(Storage[IndexFile]):
    is_shared = False

    def __init__(self, path: Path) -> None:
        self._path = self.scratch = path
        self.key, self.place = path.name, str(path)
        self._snapshots = database.Snapshots(path)
        self._cache: _Cache | None = None

    def exists(self) -> bool:
        return self._path.is_dir()

    def size(self) -> int:
        total = 0
        for path in self._path.rglob("*"):
            with suppress(FileNotFoundError):  # A writer may be tidying up.
                total += path.stat().st_size
        return total

    def remove(self) -> None:
        shutil.rmtree(self._path)

    def damage(self) -> str | None:
        with self._confirmed_damage(timeout=0) as found:
            return found and found.cause

    def discard_damage(self) -> str | None:
        with self._confirmed_damage(timeout=_REPAIR_TIMEOUT_SECONDS) as found:
            if found:
                damage.discard(self._path, found)
                self._cache = None
            return found and found.cause

    @contextmanager
    def _confirmed_damage(self, timeout: float) -> Iterator[Damage | None]:
        """Find damage, and confirm it under the write locks, since a write in progress can look like it."""
        with ExitStack() as locks:
            found = damage.find(self._path)
            try:
                for work in get_args(Work) if found else ():
                    locks.enter_context(self._lock(work, timeout))
            except IndexBusyError:
                found = None
            yield found and damage.find(self._path)

    def _lock(self, work: Work, timeout: float | None) -> AbstractContextManager[object]:
        try:
            return FileLock(self._path / f"{work}.lock").acquire(-1 if timeout is None else timeout)
        except Timeout:
            raise IndexBusyError(self._path) from None
        except OSError as error:
            raise database.unusable(self._path, error.strerror) from error

    def connect(self) -> AbstractContextManager[IndexFile]:
        return database.connect(self._path)

    def snapshot(self) -> AbstractContextManager[IndexFile]:
        return self._snapshots.snapshot()

    @contextmanager
    def exclusively(self, work: Work, timeout: float | None) -> Iterator[IndexFile]:
        with self.connect() as db, self._lock(work, timeout):
            yield db

    def finder(self, db: IndexFile, scope_sql: ScopeSql) -> Finder:
        cache = self._cache
        if not cache or cache.revision != db.state("revision"):
            cache = self._cache = _Cache(db, self._path)
        return _Finder(db, cache, scope_sql)

    def words_are_behind(self, db: IndexFile) -> bool:
        return words.is_behind(db, self._path)

    def update_words(self, db: IndexFile) -> None:
        words.catch_up(db, self._path)

    def update_vector_index(self, db: IndexFile, *, afresh: bool = False) -> None:
        vectors.update_sketch(db, self._path, afresh=afresh)

    def scrub(self, db: IndexFile) -> None:
        words.catch_up(db, self._path, afresh=True)
        self.update_vector_index(db, afresh=True)
        db.execute("VACUUM")
        if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise SaysoError(
                f"{self._path}: removed text is left in record.sqlite and its write-ahead log, because "
                "another process is reading the index; purge again when it is done"
            )


class _Cache:
    """Searchers and scope masks, kept between calls until the index's revision changes."""

    def __init__(self, db: IndexFile, folder: Path) -> None:
        self.folder, self.revision = folder, db.state("revision")
        self.words = words.WordIndex(folder, expected=bool(db.state("words_until")))
        self.neighbours: vectors.Neighbours | None = None
        self.masks: dict[Scope, vectors.Mask] = {}


class _Finder:
    def __init__(self, db: IndexFile, cache: _Cache, scope_sql: ScopeSql) -> None:
        self._db, self._cache, self._scope_sql = db, cache, scope_sql
        # Only an index that never held a restricted passage may skip the check: the word index can lag.
        restricted = scope_sql.audiences if db.state("ever_restricted") else None
        self._within = words.restriction(restricted, scope_sql.scope.filters)

    def best(self, clauses: Clauses, limit: int) -> dict[int, float]:
        return self._post_filtered(clauses, limit) or self._cache.words.best(clauses, self._within, limit)

    def passages_with(self, phrases: Collection[Phrase]) -> list[tuple[int, int]]:
        return self._cache.words.passages_with(phrases, self._within)

    def count(self, phrases: Iterable[Phrase]) -> int:
        return self._cache.words.count(phrases, self._within)

    def holds(self, phrases: Collection[Phrase]) -> bool:
        return bool(self._post_filtered(dict.fromkeys(filter(None, phrases), 1.0), 1) or self.count(phrases))

    def with_prefix(self, lexicon: Lexicon, prefix: str) -> dict[str, int]:
        return self._cache.words.with_prefix(lexicon, prefix, self._within)

    def start_nearest(self, query: Vectors, limit: int) -> Nearest:
        cache = self._cache
        cache.neighbours = cache.neighbours or vectors.Neighbours(self._db, cache.folder)
        return cache.neighbours.start(self._db, query, self._mask(), limit)

    def _post_filtered(self, clauses: Clauses, limit: int) -> dict[int, float] | None:
        """A fast path: search unrestricted, then filter by scope. None if too few hits remain.

        Unrestricted, tantivy skips most matches unread; restricted, it scores every one.
        """
        total = self._db.state("next_passage")
        if total < _LARGE:
            return None
        if not self._within:
            return self._cache.words.best(clauses, None, limit)
        mask = self._mask()
        depth = round(_FETCH_FACTOR * limit * total / (self._passages + 1)) + _FETCH_EXTRA
        found = self._cache.words.best(clauses, None, depth) if depth <= _MOST_FETCHED else {}
        kept = [(number, score) for number, score in found.items() if number < total and mask[number]]
        return dict(kept[:limit]) if len(kept) >= limit or 0 < len(found) < depth else None

    @cached_property
    def _passages(self) -> int:
        return int(np.count_nonzero(self._mask()))

    def _mask(self) -> vectors.Mask:
        masks, scope_sql = self._cache.masks, self._scope_sql
        if (mask := masks.get(scope_sql.scope)) is None:
            in_scope = scope_sql.rows(f"SELECT first, passages FROM {JOINED} WHERE {scope_sql.in_scope}")
            mask = vectors.mask_of(self._db, in_scope)
            if len(masks) >= _MASKS_KEPT:
                masks.clear()
            masks[scope_sql.scope] = mask
        return mask
