"""Listing, checking and removing a tenant's collections. Figures are as of the last refresh."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.text import counted
from sayso.documents.catalog import Catalog
from sayso.documents.index import Index, IndexDamagedError
from sayso.documents.ingest import changes
from sayso.documents.results import Skip
from sayso.documents.sources.remote.copies import copies_of
from sayso.documents.sources.roots import Root, under
from sayso.documents.sources.versions import version_of


@dataclass(frozen=True)
class Entry:
    targets: tuple[str, ...]
    place: str
    """The index's folder, or its schema."""
    title: str | None = None
    roots: tuple[Root, ...] = ()
    documents: int = 0
    passages: int = 0
    embedded: int = 0
    size: int = 0
    """The index's bytes on disk."""
    languages: tuple[str, ...] = ()
    embedder: str | None = None
    skipped: tuple[Skip, ...] = ()
    partly_read: tuple[Skip, ...] = ()
    moved: dict[str, list[str]] = field(default_factory=dict)
    """Each file that keeps a restriction from where it was before, with the patterns of those rules."""
    problem: str | None = None
    """Why there are no figures."""


def entries(catalog: Catalog) -> list[Entry]:
    found = []
    for targets in known_targets(catalog):
        try:
            found.append(_entry(catalog, targets))
        except NotFoundError as error:  # Its definition was deleted.
            found.append(Entry(targets, catalog.index(targets).storage.place, problem=str(error)))
    listed = {entry.place for entry in found}
    for index in catalog.indexes():
        try:
            index.targets()
        except SaysoError as error:
            if index.storage.place not in listed:
                found.append(Entry((index.storage.key,), index.storage.place, problem=str(error)))
    return sorted(found, key=lambda one: one.targets)


def known_targets(catalog: Catalog) -> list[tuple[str, ...]]:
    """Each named collection, and the names and paths of each other index that can be opened."""
    found = {(definition.name,) for definition in catalog.named()}
    return sorted(found | {tuple(targets) for _, targets in _readable_indexes(catalog) if targets})


def inspect(catalog: Catalog, targets: Sequence[str]) -> Entry:
    if not catalog.index(targets).storage.exists() and not all(map(catalog.is_defined, targets)):
        raise _unknown(", ".join(targets))
    moved: dict[str, list[str]] = {}
    for restrictions in catalog.layout(targets).restrictions:
        restrictions.track_moves()
        moved |= restrictions.moved()
    return replace(_entry(catalog, targets), moved=moved)


def problems(catalog: Catalog) -> list[str]:
    """A message for each damaged index and each access rule that matches no file. Repairs nothing."""
    found = []
    for index in catalog.indexes():
        if cause := index.storage.damage():
            found.append(str(IndexDamagedError(index.storage.place, cause)))
    for definition in catalog.named():
        if definition.has_rules:
            (restrictions := catalog.restrictions(definition)).track_moves()
            found += restrictions.unmatched_rules()
    return found


def current_version(catalog: Catalog, path: str) -> str | None:
    """What `Hit.version` would be now. For a file on another machine, the shared index is asked."""
    if version := version_of(path):
        return version
    for index, targets in _readable_indexes(catalog):
        if index.storage.is_shared and (version := index.version(path)):
            with suppress(NotFoundError):
                if under(changes.elsewhere(catalog.layout(targets), index), path):
                    return version
    return None


def remove(catalog: Catalog, targets: Sequence[str], *, with_uploads: bool = False) -> None:
    """Remove the targets, and every combined index that includes one, since it holds their text."""
    to_remove = {name: [catalog.index([name]).storage] for name in targets}
    for index, made_for in _readable_indexes(catalog):
        for name in to_remove.keys() & made_for:
            to_remove[name].append(index.storage)
    for name, storages in to_remove.items():
        if not catalog.is_defined(name) and not any(storage.exists() for storage in storages):
            raise _unknown(name)
    covering = {(name,) for name in targets} | {it for it in known_targets(catalog) if set(it) & set(targets)}
    uploads = [catalog.uploads(each) for each in covering]
    if (count := sum(len(each.files()) for each in uploads)) and not with_uploads:
        raise SaysoError(
            f"{', '.join(targets)}: Sayso holds the only copy of {counted(count, 'upload')}; "
            "add --with-uploads to delete them too"
        )
    for each in uploads:
        each.forget()
    roots = catalog.roots(targets)
    for name, storages in to_remove.items():
        catalog.forget(name)  # First, or a worker would index it again.
        for storage in storages:
            if storage.exists():
                storage.remove()
    in_use = {root.address for others in known_targets(catalog) for root in catalog.roots(others)}
    for copy in copies_of(root for root in roots if root.address not in in_use):
        copy.remove()


def _readable_indexes(catalog: Catalog) -> Iterator[tuple[Index, list[str]]]:
    for index in catalog.indexes():
        with suppress(SaysoError):
            yield index, index.targets()


def _entry(catalog: Catalog, targets: Sequence[str]) -> Entry:
    index, definitions = catalog.index(targets), [catalog.definition(name) for name in targets]
    title = ", ".join(one.title for one in definitions if one.title) or None
    roots = tuple(root for one in definitions for root in one.roots)
    defined = Entry(tuple(targets), index.storage.place, title, roots)
    if not index.storage.exists():
        return replace(defined, problem="not indexed yet")
    try:
        return _with_figures(defined, index)
    except SaysoError as error:
        return replace(defined, problem=str(error))


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(f"{name}: no such collection or index; `sayso collections` lists them")


def _with_figures(defined: Entry, index: Index) -> Entry:
    summary, faults = index.summary(), index.faults()
    return replace(
        defined,
        documents=summary.documents,
        passages=summary.passages,
        embedded=summary.vectors,
        size=index.storage.size(),
        languages=tuple(summary.languages),
        embedder=summary.embedder,
        skipped=faults.skipped,
        partly_read=faults.partly_read,
    )
