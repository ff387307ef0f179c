"""`Indexer`: decides when to refresh or repair an index, alongside other processes."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Literal

from sayso.core.errors import SaysoError
from sayso.documents import access
from sayso.documents.catalog import Catalog
from sayso.documents.filters import Filters
from sayso.documents.index import Index, IndexBusyError, IndexDamagedError, View
from sayso.documents.index.types import Scope, StoredPassage
from sayso.documents.ingest import changes
from sayso.documents.ingest.embedding import Embedding
from sayso.documents.ingest.fetching import Fetching
from sayso.documents.ingest.refresh import Refresh, read_shares
from sayso.documents.layout import Layout
from sayso.documents.models import Models
from sayso.documents.notes import Notes
from sayso.documents.results import IndexReport, Skip
from sayso.documents.sources import scanning
from sayso.documents.sources.roots import Root, Selection, under
from sayso.documents.sources.versions import has_only_grown
from sayso.progress import Progress

Embed = Literal["all", "if_quick", "none"]

# Long enough for another process to read a thousand files, so that two first questions agree.
_PATIENCE_SECONDS = 15.0
# An index of this size is checked for damage in about 20 ms, so even a question does it.
_QUICKLY_CHECKED_BYTES = 4_000_000


class Indexer:
    def __init__(
        self, catalog: Catalog, targets: Sequence[str], models: Models, notes: Notes, progress: Progress
    ) -> None:
        self._catalog, self._targets, self._notes, self._progress = catalog, targets, notes, progress
        self.index = catalog.index(targets)
        self.refused: dict[Skip, access.Audience] = {}
        """Paths that the last scan refused, such as a link out of the folder."""
        self.fetching = Fetching(notes, progress)
        self._elsewhere: list[Selection] = []
        self._embedding = Embedding(self.index, self._overlapping, models, progress)
        self._has_refreshed = False
        self._warnings: list[str] = []

    def layout(self) -> Layout:
        return self._catalog.layout(self._targets)

    def refresh(self, embed: Embed, *, retry: bool = False) -> IndexReport:
        """Update the index. A damaged one is rebuilt, and the report says so."""
        storage = self.index.storage
        layout = self._fetch(always=retry or embed == "all")
        is_first_use = not (self._has_refreshed or storage.is_shared)
        thorough = retry or (is_first_use and storage.size() <= _QUICKLY_CHECKED_BYTES)
        repaired = self._repair() if thorough else ()
        try:
            report = self._refresh(layout, embed, retry)
        except IndexDamagedError:
            repaired = self._repair()
            report = self._refresh(layout, embed, retry)
        return replace(report, notes=(*repaired, *report.notes, *self._warnings))

    def _fetch(self, *, always: bool = False) -> Layout:
        """Fetch any remote sources, and return the layout as it is after that, which may have taken long."""
        layout = self.layout()
        self.fetching.update(layout, always=always, is_shared=self.index.storage.is_shared)
        return self.layout() if any(each.root.is_copy for each in layout.selections) else layout

    def _repair(self) -> tuple[str, ...]:
        if not (cause := self.index.storage.discard_damage()):
            return ()
        self._progress.note(
            message := f"{self.index.storage.place}: the index was damaged ({cause}); rebuilding it"
        )
        return (message,)

    def _refresh(self, layout: Layout, embed: Embed, retry: bool) -> IndexReport:
        again = changes.worth_retrying(self.index) if retry else ()
        timeout = None if embed == "all" else _PATIENCE_SECONDS
        counts = self._read_files(layout, timeout, again, share=embed != "if_quick")
        self._note_patterns()
        if embed == "all":
            self._embedding.complete()
        if embed != "none":
            self._note_vectors(usable=embed == "all" or self._embedding.complete_if_quick())
        summary, (skipped, partly_read) = self.index.summary(), self.index.faults()
        return IndexReport(
            added=counts["added"],
            changed=counts["changed"],
            moved=counts["moved"],
            removed=counts["removed"],
            skipped=tuple(sorted([*skipped, *self.refused])),
            partly_read=partly_read,
            documents=summary.documents,
            restricted=summary.restricted,
            passages=summary.passages,
            embedded=summary.vectors,
            notes=self._notes.all() + (self._report_missing_roots() if embed != "if_quick" else ()),
        )

    def do_pending_work(self) -> bool:
        """Do any pending indexing, without waiting for locks. False if there is none."""
        counts = self._read_files(self._fetch(), 0, share=True)
        embedded = self.index.is_published(self.layout().fingerprint) and self._embedding.do_pending_work()
        return embedded or counts.total() > 0

    def unchanged(self, found: Sequence[StoredPassage], *, or_grown: bool) -> list[StoredPassage]:
        """The passages whose files are unchanged and not ignored, or are on another machine."""
        selections = self.layout().selections if found else []

        @cache
        def is_fresh(path: str, stamp: str, version: str) -> bool:
            if (now := scanning.current_stamp(path)) is None:
                return under(self._elsewhere, path)
            is_wanted = any(root.holds(path) and not scanning.is_ignored(root, path) for root in selections)
            return is_wanted and (now == stamp or (or_grown and has_only_grown(path, stamp, version)))

        kept = [one for one in found if is_fresh(one.hit.path, one.stamp, one.hit.version)]
        if len(kept) == len(found):
            self._notes.clear("changing")
        elif or_grown:
            self._notes.add("changing", "a file was left out because it is being rewritten; ask again")
        return kept

    @contextmanager
    def reading(self, groups: tuple[str, ...], filters: Filters) -> Iterator[View]:
        """Open a view, first applying any changed access rules, however long that takes."""
        if not self._has_refreshed:
            self.refresh("if_quick")
        while True:
            layout = self.layout()
            with self.index.reading(Scope(groups, layout.locate(filters))) as view:
                if view.summary.definition == layout.fingerprint:
                    yield view
                    return
            self._fetch()  # A new definition may name a new source.
            with suppress(IndexBusyError):
                self._write(timeout=1)

    def _read_files(
        self, layout: Layout, timeout: float | None, retry: Collection[str] = (), *, share: bool = False
    ) -> Counter[str]:
        """Index changed files. If there are none, it takes no lock and writes nothing."""
        work = self._plan(layout, retry)
        counts = Counter[str]()
        if share:
            counts = read_shares(layout, self.index, self._targets, work, self._progress)
        try:
            if work.stale or work.gone or not self.index.is_published(layout.fingerprint):
                # After one timeout, do not wait again.
                counts += self._write(0 if timeout and "busy" in self._notes else timeout, retry)
            self._notes.clear("busy")
        except IndexBusyError:
            if timeout:
                self._notes.add(
                    "busy", "another process is indexing, so new and changed files may be missing"
                )
        self._has_refreshed = True
        return counts

    def _write(self, timeout: float | None, retry: Collection[str] = ()) -> Counter[str]:
        with self.index.writing(self._targets, timeout) as writer:
            layout = self.layout()  # Planned again, since the wait may have been long.
            return Refresh(layout, self.index, writer, self._plan(layout, retry)).run(self._progress)

    def _plan(self, layout: Layout, retry: Collection[str]) -> changes.Plan:
        work = changes.plan(layout, self.index, retry)
        self.refused, self._elsewhere = work.refused | self.fetching.skipped(layout), work.elsewhere
        # Only for the owner: `Notes` reach every caller, who must not learn other folders' paths.
        previous = self._warnings
        self._warnings = [f"WARNING: {text}" for one in layout.restrictions for text in one.warnings()]
        self._warnings += [_patterns_note(replace(root, include=())) for root in layout.remembered]
        for text in self._warnings:
            if text not in previous:
                self._progress.note(text)
        return work

    def _report_missing_roots(self) -> tuple[str, ...]:
        """Report roots that are on other machines. Only for explicit indexing: a question ignores them."""
        messages = tuple(
            f"{root.path} is missing or empty on this machine, so its files are kept as they were indexed; "
            "run `sayso index` where it is, or `sayso collections remove` to drop them"
            for root in self._elsewhere
        )
        for text in messages:
            self._progress.note(text)
        return messages

    def _note_patterns(self) -> None:
        """Note any include or exclude patterns saved for a bare path, which looks like the whole folder."""
        for definition in map(self._catalog.definition, self._targets):
            root = definition.roots[0]
            if not definition.is_named and (root.include or root.exclude):
                self._notes.add(root.path, _patterns_note(root))
            else:
                self._notes.clear(root.path)

    def _note_vectors(self, *, usable: bool) -> None:
        summary = self.index.summary()
        remedy = f"run `sayso index {shlex.join(self._targets)}` to search by meaning too"
        if not usable:
            self._notes.add("vectors", f"searching by words alone: the embedding model has changed; {remedy}")
        elif summary.vectors == summary.passages or "embedder" in self._notes:
            self._notes.clear("vectors")
        elif summary.has_vectors:
            self._notes.add("vectors", f"some passages have no vector yet; {remedy}")
        else:
            self._notes.add("vectors", f"searching by words alone: the vectors are not made yet; {remedy}")

    def _overlapping(self) -> list[Index]:
        """The tenant's other indexes that may hold some of the same files."""
        layout, found = self.layout(), []
        for other in self._catalog.indexes():
            with suppress(SaysoError):  # An error in another collection must not fail this one.
                is_own = other.storage.key == self.index.storage.key
                if not is_own and layout.overlaps(self._catalog.layout(other.targets())):
                    found.append(other)
        return found


def _patterns_note(root: Root) -> str:
    given = {"--include": root.include, "--exclude": root.exclude}
    kept = [flag for flag, patterns in given.items() if patterns]
    shown = shlex.join(word for flag in kept for one in given[flag] for word in (flag, one))
    path = root.address or root.path
    forget = shlex.join([path, *(word for flag in kept for word in (flag, ""))])
    return f"searching only part of {path} ({shown}); `sayso index {forget}` undoes that"
