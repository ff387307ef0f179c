"""What differs between an index's record and the files, found from `stat` alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sayso.documents import access, formats, scanning, whereabouts
from sayso.documents.index import Index
from sayso.documents.layout import Layout, Selection
from sayso.documents.results import Skip

# Signatures that no file has.
RETRY, UNSETTLED, REASSIGNED = "retry", "unsettled", "reassigned"


@dataclass(frozen=True)
class Plan:
    known: dict[str, str]
    stale: list[str]
    gone: set[str]
    refused: list[Skip]
    elsewhere: list[Selection]


def plan(layout: Layout, index: Index, retry: Collection[str] = ()) -> Plan:
    """The files in `retry` are read again even if they have not changed."""
    known = index.signatures()
    found, elsewhere = _survey(layout, index, known)
    wanted, refused = signatures(layout, found.files), [*map(Skip._make, found.refused.items())]
    if elsewhere:
        wanted = dict(_kept(layout, elsewhere, known)) | wanted
    known |= dict.fromkeys(found.files.keys() & retry & known.keys() if retry else (), RETRY)
    if wanted == known:
        return Plan(known, [], set(), refused, elsewhere)
    stale = sorted(path for path, signature in wanted.items() if known.get(path) != signature)
    return Plan(known, stale, known.keys() - wanted.keys(), refused, elsewhere)


def elsewhere(layout: Layout, index: Index) -> list[Selection]:
    """The roots of a shared index that this machine lacks."""
    known = index.signatures() if index.storage.is_shared else {}
    return _survey(layout, index, known)[1] if known else []


def worth_retrying(index: Index) -> set[str]:
    """The files that could not be read in full, though their format is known."""
    return {path for path, _ in chain(*index.faults()) if formats.can_read(path)}


def _survey(layout: Layout, index: Index, known: Collection[str]) -> tuple[scanning.Scan, list[Selection]]:
    if not index.storage.is_shared:
        return scanning.scan(layout.selections), []
    missing = [selection for selection in layout.selections if not whereabouts.is_here(selection.path)]
    if missing and not known:
        raise whereabouts.never_indexed(missing[0].path)
    present = [selection for selection in layout.selections if selection not in missing]
    found = scanning.scan(present)
    unmounted = whereabouts.unmounted(present, found.files, index)
    return found, missing + [selection for selection in unmounted if any(map(selection.holds, known))]


def _kept(layout: Layout, elsewhere: Sequence[Selection], known: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Files that cannot be seen from here stay as they are, but changed patterns and rules hold for them."""
    for path, signature in known.items():
        if any(root.holds(path) and (path == root.path or root.wants(path)) for root in elsewhere):
            ending = f" {layout.audience(path)}"
            yield path, signature if signature.endswith(ending) else REASSIGNED + ending


def signatures(layout: Layout, stamps: dict[str, str]) -> dict[str, str]:
    """All that decides how each file is indexed, short of its bytes."""
    if layout.has_rules:
        return {path: f"{stamp} {formats.VERSION} {layout.audience(path)}" for path, stamp in stamps.items()}
    ending = f" {formats.VERSION} {access.EVERYONE}"
    return {path: stamp + ending for path, stamp in stamps.items()}
