"""A set of files and folders that can be searched and read, each caller within their own rights."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import DEFAULT_TENANT, Principal
from sayso.core.progress import SILENT, Progress
from sayso.core.text import clip, storable
from sayso.documents import access, embedding, languages, refreshing, scanning
from sayso.documents.catalog import Catalog, Target, existing
from sayso.documents.filters import Filters
from sayso.documents.index import Index, IndexBusyError, View
from sayso.documents.index.types import Scope, Stored
from sayso.documents.refreshing import Layout
from sayso.documents.results import Coverage, Hit, IndexReport, Mention, Skip, Source, Term
from sayso.documents.searching import Models, Search

if TYPE_CHECKING:
    from sayso.encoders import LocalModels

LONGEST_QUERY = 4000
DEFAULT_RERANK = 10
# Long enough for another process to read a few thousand files, so that two first questions agree.
_PATIENCE_SECONDS = 20.0


class Collection:
    """Files, folders and named collections, with one index. Safe to share between threads."""

    def __init__(
        self,
        paths: Target | Sequence[Target],
        *,
        tenant: str = DEFAULT_TENANT,
        models: "LocalModels | None" = None,
        progress: Progress = SILENT,
    ) -> None:
        from sayso.encoders import LocalModels

        self.tenant, self._progress, self._catalog = tenant, progress, Catalog(tenant)
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not given:
            raise SaysoError("there is nothing to search; name a file, a folder or a collection")
        shown = {self._catalog.identify(target): os.fspath(target) for target in given}
        self.targets = tuple(shown)
        """Names and absolute paths, from which the same collection can be made again anywhere."""
        self.title = ", ".join(self._catalog.definition(name).title or shown[name] for name in shown)
        for selection in self._layout().selections:
            existing(selection.path)
        self._catalog.prepare()
        self._index = Index(self._catalog.index_folder(self.targets))
        self._models = Models(models or LocalModels(progress), self._note)
        self._notes: dict[str, str] = {}
        self._refused: dict[str, str] = {}

    @property
    def language(self) -> str:
        """The code of the language that most passages are in."""
        return next(iter(self._index.summary().languages), languages.ENGLISH)

    @property
    def notes(self) -> tuple[str, ...]:
        """Each way in which searches now fall short, with its remedy."""
        return tuple(self._notes.values())

    def refresh(
        self, embed: Literal["all", "if_quick", "none"] = "all", *, retry: bool = False
    ) -> IndexReport:
        """Follow the files.

        `all` waits its turn behind another process that is indexing; the other two soon go on with
        what there is, and say so. With `retry`, files that could not be read get another try.
        """
        patience = None if embed == "all" else _PATIENCE_SECONDS
        counts = self._follow_files(patience, retry=retry)
        if embed != "none":
            with suppress(IndexBusyError):
                self._embed(everything=embed == "all")
        return self._report(counts)

    def search(
        self,
        query: str,
        principal: Principal,
        *,
        also: Sequence[str] = (),
        top: int = 10,
        rerank: int = DEFAULT_RERANK,
        filters: Filters | None = None,
    ) -> list[Hit]:
        """The best passages for a query and any further ones. `rerank` of them are judged against the first."""
        queries = [checked_query(query), *(checked_query(further) for further in also if further.strip())]
        if top < 1 or rerank < 0:
            raise SaysoError(
                f"top is {top} and rerank is {rerank}; top must be at least 1, and rerank at least 0"
            )
        found = self._current(
            principal, filters, lambda view: Search(view, self._models).run(queries, top, rerank)
        )
        return [stored.hit for stored in found]

    def read(self, source: str, principal: Principal) -> list[Hit]:
        """A document's passages, in order. One that the caller may not read is missing."""
        found = self._current(principal, None, lambda view: view.document(storable(source)))
        if not found:
            raise NotFoundError(
                f"{clip(source, 80)}: no such document in {self.title}; search for its source"
            )
        return [stored.hit for stored in found]

    def is_forbidden(self, source: str, principal: Principal) -> bool:
        """Whether `read` fails for want of a right. For the operator's policy event, never for the caller."""
        with self._reading(principal) as view:
            return not view.document(storable(source)) and self._index.holds(storable(source))

    def mentions(self, phrase: str, principal: Principal, *, filters: Filters | None = None) -> list[Mention]:
        """Every document that holds a phrase, in any inflection, those with the most passages first."""
        phrase = checked_query(phrase)
        counts: Counter[int] = Counter()

        def best_of_each(view: View) -> list[Stored]:
            vocabulary = Search(view, self._models).vocabulary
            holders = view.holders(vocabulary.phrases(phrase))
            counts.clear()
            counts.update(document for _, document in holders)
            return list(
                view.load({document: passage for passage, document in reversed(holders)}.values()).values()
            )

        found = [
            Mention(stored.hit, counts[stored.document])
            for stored in self._current(principal, filters, best_of_each)
        ]
        return sorted(found, key=lambda mention: (-mention.passages, mention.hit.path))

    def terms(self, text: str, principal: Principal) -> list[Term]:
        """How rare each content word of a text is, among the passages that the caller may read."""
        with self._reading(principal) as view:
            return Search(view, self._models).vocabulary.terms(storable(text))

    def correct(self, text: str, principal: Principal) -> str:
        """The text with its typos mended, as `search` mends them."""
        with self._reading(principal) as view:
            return Search(view, self._models).vocabulary.correct(storable(text))

    def sources(self, principal: Principal, *, filters: Filters | None = None) -> list[Source]:
        with self._reading(principal, filters) as view:
            return [Source(source, path, title or Path(path).stem) for source, path, title in view.sources()]

    def coverage(self, principal: Principal, *, filters: Filters | None = None) -> Coverage:
        with self._reading(principal, filters) as view:
            layout = self._layout()
            refused = {
                path: reason
                for path, reason in self._refused.items()
                if access.admits(layout.audience(path), principal.groups)
            }
            return Coverage(*view.size(), *_sorted_faults(view.faults(), refused), self.notes)

    def purge(self) -> None:
        """Erase every trace of removed and edited files from this index and those that overlap it."""
        self._follow_files(None, retry=False)
        for index in (self._index, *self._overlapping()):
            with index.writing(index.targets(), None) as writer:
                for path, stamp in index.stamps().items():
                    if scanning.current_stamp(path) != stamp:
                        writer.remove(path)
                writer.purge()

    def _layout(self, targets: Sequence[str] = ()) -> Layout:
        return Layout(
            [root for name in targets or self.targets for root in self._catalog.definition(name).roots]
        )

    def _follow_files(self, patience: float | None, *, retry: bool) -> Counter[str]:
        layout = self._layout()
        work = refreshing.plan(layout, self._index, retry=retry)
        self._refused = work.refused
        self._note("busy", None)
        if not work.stale and not work.gone and self._index.is_published(layout.fingerprint):
            return Counter()
        try:
            with self._index.writing(self.targets, patience) as writer:
                layout = self._layout()  # The wait may have been long.
                work = refreshing.plan(layout, self._index, retry=retry)
                return refreshing.Refresh(layout, self._index, writer, work).run(self._progress)
        except IndexBusyError:
            self._note("busy", "another process is still indexing, so new and changed files may be missing")
            return Counter()

    def _embed(self, *, everything: bool) -> None:
        index, summary = self._index, self._index.summary()
        if not summary.passages:
            return
        lenders = [] if summary.vectors == summary.passages else self._overlapping()
        if not (everything or summary.vectors or lenders or embedding.is_quick(index)):
            return
        embedder = self._models.embedder(embedding.is_multilingual(summary))
        if not embedder:
            return
        replaced = bool(summary.vectors) and summary.embedder != embedder.name
        if replaced and not (everything or embedding.is_small(summary)):
            self._note(
                "embedder", f"the embedding model has changed, so searching by words alone; {self._remedy()}"
            )
        elif everything or replaced or summary.vectors < summary.passages:
            with index.exclusively(
                "vectors", None if everything else _PATIENCE_SECONDS * embedding.is_quick(index)
            ):
                index.use_embedder(embedder.name)
                embedding.borrow(index, lenders)
                if everything or embedding.is_quick(index):
                    embedding.fill(index, embedder, self._progress)
                index.finish_vectors()

    def _overlapping(self) -> list[Index]:
        """The tenant's other indexes that may hold some of the same files."""
        layout, found = self._layout(), []
        for folder in self._catalog.index_folders():
            with suppress(SaysoError):
                targets = Index(folder).targets() if folder != self._index.folder else []
                if targets and layout.overlaps(self._layout(targets)):
                    found.append(Index(folder))
        return found

    def _report(self, counts: Counter[str]) -> IndexReport:
        summary = self._index.summary()
        lacking = summary.vectors < summary.passages and "embedder" not in self._notes
        how = (
            "some passages have no vector yet"
            if embedding.has_vectors(summary)
            else "searching by words alone"
        )
        self._note("vectors", f"{how}; {self._remedy()}" if lacking else None)
        skipped, partly_read = _sorted_faults(self._index.faults(), self._refused)
        return IndexReport(
            *(
                counts["added"],
                counts["changed"],
                counts["removed"],
                skipped,
                summary.documents,
                summary.passages,
            ),
            notes=self.notes,
            moved=counts["moved"],
            embedded=summary.vectors,
            partly_read=partly_read,
            restricted=summary.restricted,
        )

    def _remedy(self) -> str:
        return f"run `sayso index {shlex.join(self.targets)}` to search by meaning too"

    def _note(self, topic: str, text: str | None) -> None:
        """Say a thing once, and keep it for reports for as long as it holds."""
        if text and self._notes.get(topic) != text:
            self._progress.note(text)
        self._notes = {key: value for key, value in (self._notes | {topic: text or ""}).items() if value}

    @contextmanager
    def _reading(self, principal: Principal, filters: Filters | None = None) -> Iterator[View]:
        if principal.tenant != self.tenant:
            raise NotFoundError(f"no such collection for the tenant {principal.tenant}")
        layout = self._layout()
        indexed_as = self._index.summary().definition
        if indexed_as != layout.fingerprint and (indexed_as or "busy" not in self._notes):
            # Changed rules must be in force before anything is read, however long that takes.
            self._follow_files(None if indexed_as else _PATIENCE_SECONDS, retry=False)
        with self._index.reading(
            Scope(tuple(principal.groups), _located(filters or Filters(), layout))
        ) as view:
            yield view

    def _current(
        self, principal: Principal, filters: Filters | None, find: Callable[[View], list[Stored]]
    ) -> list[Stored]:
        """Only text that is still in its file. On meeting any other, catch up and look once more."""
        for last_try in (False, True):
            with self._reading(principal, filters) as view:
                found = find(view)
            layout = self._layout()
            stamps = {
                path: scanning.current_stamp(path)
                for path in {stored.hit.path for stored in found}
                if access.admits(layout.audience(path), principal.groups)
            }
            fresh = [stored for stored in found if stamps.get(stored.hit.path) == stored.stamp]
            if last_try or len(fresh) == len(found):
                break
            self.refresh("if_quick")
        return fresh


def checked_query(query: str) -> str:
    if not query.strip():
        raise SaysoError("the query is empty; type a question or a few words")
    if len(query) > LONGEST_QUERY:
        raise SaysoError(f"the query has {len(query):,} characters; shorten it to {LONGEST_QUERY:,} or fewer")
    return storable(query.strip())


def _located(filters: Filters, layout: Layout) -> Filters:
    """The filters, with each folder as every absolute path that it can mean."""
    bases = ["", *(selection.base for selection in layout.selections)]
    folders = {storable(os.path.realpath(Path(base, folder))) for base in bases for folder in filters.folders}
    return replace(filters, folders=sorted(folders))


def _sorted_faults(
    faults: list[tuple[Skip, bool]], refused: dict[str, str]
) -> tuple[tuple[Skip, ...], tuple[Skip, ...]]:
    """The files that were skipped, and those that were read in part."""
    skipped = [*(skip for skip, whole in faults if whole), *map(Skip._make, refused.items())]
    return tuple(sorted(skipped)), tuple(skip for skip, whole in faults if not whole)
