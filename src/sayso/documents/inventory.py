"""What a tenant has defined and indexed, as of each index's last refresh, and removing it."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sayso.core.errors import NotFoundError, SaysoError
from sayso.documents.catalog import Catalog
from sayso.documents.index import Index
from sayso.documents.layout import Root
from sayso.documents.results import Skip


@dataclass(frozen=True)
class Entry:
    targets: tuple[str, ...]
    folder: str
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
    problem: str | None = None
    """Why there are no figures."""


def entries(catalog: Catalog) -> list[Entry]:
    found = {catalog.index_folder([one.name]): _entry(catalog, [one.name]) for one in catalog.named()}
    for folder in set(catalog.index_folders()) - found.keys():
        try:
            if targets := Index(folder).targets():
                found[folder] = _entry(catalog, targets)
        except SaysoError as error:
            found[folder] = Entry((folder.name,), str(folder), problem=str(error))
    return sorted(found.values(), key=lambda one: one.targets)


def inspect(catalog: Catalog, targets: Sequence[str]) -> Entry:
    if not catalog.index_folder(targets).is_dir() and not all(map(catalog.is_defined, targets)):
        raise _unknown(", ".join(targets))
    return _entry(catalog, targets)


def _entry(catalog: Catalog, targets: Sequence[str]) -> Entry:
    folder, definitions = catalog.index_folder(targets), [catalog.definition(name) for name in targets]
    title = ", ".join(one.title for one in definitions if one.title) or None
    defined = Entry(
        tuple(targets), str(folder), title, tuple(root for one in definitions for root in one.roots)
    )
    if not folder.is_dir():
        return replace(defined, problem="not indexed yet")
    try:
        return _measured(defined, Index(folder))
    except SaysoError as error:
        return replace(defined, problem=str(error))


def remove(catalog: Catalog, targets: Sequence[str]) -> None:
    """With every index that was made for one of the targets among others, since it holds their text too."""
    doomed = {name: {catalog.index_folder([name])} for name in targets}
    for folder in catalog.index_folders():
        with suppress(SaysoError):
            for name in doomed.keys() & Index(folder).targets():
                doomed[name].add(folder)
    for name, folders in doomed.items():
        if not catalog.is_defined(name) and not any(folder.is_dir() for folder in folders):
            raise _unknown(name)
    for name, folders in doomed.items():
        for folder in folders:
            if folder.is_dir():
                shutil.rmtree(folder)
        catalog.forget(name)


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(f"{name}: no such collection or index; `sayso collections` lists them")


def _measured(defined: Entry, index: Index) -> Entry:
    summary, faults = index.summary(), index.faults()
    return replace(
        defined,
        documents=summary.documents,
        passages=summary.passages,
        embedded=summary.vectors,
        size=index.size(),
        languages=tuple(summary.languages),
        embedder=summary.embedder,
        skipped=faults.skipped,
        partly_read=faults.partly_read,
    )
