"""Copying embedded collections to PostgreSQL, without parsing or embedding again."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

from sayso.core.errors import SaysoError
from sayso.documents.index import view
from sayso.documents.index.backend import CatalogStore, Storage
from sayso.documents.index.connection import IndexConnection
from sayso.documents.index.embedded.catalog_store import catalog_stores
from sayso.documents.index.postgres.catalog_store import PostgresCatalogStore
from sayso.documents.index.postgres.session import without_nul
from sayso.documents.restrictions.rules import SUFFIX
from sayso.documents.uploads import Uploads
from sayso.progress import SILENT, Progress

# Table -> its ordering column. The rest of an index is derived from these and the vectors.
_TABLES = {"files": "id", "documents": "first", "passages": "id"}
_STATE = ("targets", "definition", "embedder", "ever_restricted", "next_passage")
_ROWS_AT_ONCE = 2000


def copy_collections(url: str, progress: Progress = SILENT) -> int:
    """Copy and verify every tenant's indexes, and return how many. Safe to repeat; deletes nothing."""
    pairs = [(source, PostgresCatalogStore(url, source.key)) for source in catalog_stores()]
    for source, target in pairs:
        _refuse_conflicts(source, target)
    copied = 0
    for source, target in pairs:
        for key in {*source.read_all(), *(storage.key for storage in source.storages())}:
            Uploads(source, key).copy_to(target)
        for key, definition in source.read_all().items():
            if (record := source.read(key + SUFFIX)) and not target.read(key + SUFFIX):
                target.write(key + SUFFIX, record)
            target.write(key, definition)
        for storage in source.storages():
            copied += _copy_index(storage, target.storage(storage.key), progress)
    return copied


def _refuse_conflicts(source: CatalogStore, target: CatalogStore) -> None:
    for key, definition in source.read_all().items():
        if target.read(key) not in (None, definition):
            raise SaysoError(
                f"{source.place(key)}: the database defines that collection differently; "
                "remove one of the two with `sayso collections remove`"
            )


def _copy_index(source: Storage[Any], target: Storage[Any], progress: Progress) -> bool:
    """In one transaction. An index that already has files in the database is left as it is."""
    with source.snapshot() as old, target.exclusively("files", None) as new:
        new.begin()
        if copying := not new.value("SELECT 1 FROM files LIMIT 1"):
            with progress.task("Copying passages", view.summary(old).passages) as advance:
                _copy_tables(old, new, advance)
            if not _are_equal(old, new):
                raise SaysoError(f"{source.place}: its copy differs, and was undone; run this again")
        new.save()
        target.update_words(new)
        target.update_vector_index(new)
    return copying


def _copy_tables(old: IndexConnection, new: IndexConnection, advance: Callable[[int], None]) -> None:
    for table in _TABLES:
        for rows in _batches(old, table):
            new.insert(table, rows)
            if table == "passages":
                new.insert(
                    "vectors", [(id_, new.stored_form(one)) for id_, one in _vectors(old, rows).items()]
                )
                advance(len(rows))
    new.set_state(**{key: old.state(key) for key in _STATE})
    new.execute("SELECT setval(pg_get_serial_sequence('files', 'id'), max(id)) FROM files")


def _are_equal(old: IndexConnection, new: IndexConnection) -> bool:
    return view.summary(old) == view.summary(new) and all(
        ours == theirs for ours, theirs in zip_longest(_contents(old), _contents(new))
    )


def _contents(db: IndexConnection) -> Iterator[object]:
    for table in _TABLES:
        for rows in _batches(db, table):
            yield list(map(without_nul, rows))
            if table == "passages":
                yield {passage: vector.tobytes() for passage, vector in _vectors(db, rows).items()}


def _batches(db: IndexConnection, table: str) -> Iterator[list[Any]]:
    query = (
        f"SELECT * FROM {table} WHERE {_TABLES[table]} > ? ORDER BY {_TABLES[table]} LIMIT {_ROWS_AT_ONCE}"
    )
    after = 0
    while rows := db.execute(query, (after,)).fetchall():
        yield rows
        after = rows[-1][0]


def _vectors(db: IndexConnection, passages: list[Any]) -> dict[int, Any]:
    return db.vectors(row[0] for row in passages)
