"""`Collection`: the public API to index, search and read files, with per-caller access checks."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from sayso import languages
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import DEFAULT_TENANT, Principal
from sayso.core.text import clip, storable
from sayso.documents import access
from sayso.documents.catalog import Catalog, Target
from sayso.documents.filters import Filters
from sayso.documents.index import View
from sayso.documents.index.types import StoredPassage
from sayso.documents.ingest.indexer import Embed, Indexer
from sayso.documents.models import Models
from sayso.documents.notes import Notes
from sayso.documents.results import Coverage, Hit, IndexReport, Mention, Source, Term
from sayso.documents.search.searcher import Search
from sayso.models.local import LocalModels
from sayso.progress import SILENT, Progress

if TYPE_CHECKING:
    from sayso.documents.purge.purge import Purged

LONGEST_QUERY = 4000
DEFAULT_RERANK = 10


class Collection:
    """Files, folders, repositories, sites and named collections, with one index. Safe between threads."""

    def __init__(
        self,
        paths: Target | Sequence[Target],
        *,
        tenant: str = DEFAULT_TENANT,
        models: LocalModels | None = None,
        progress: Progress = SILENT,
    ) -> None:
        catalog = Catalog(tenant)
        titles = catalog.resolve(_as_list(paths))
        catalog.prepare()
        for name in filter(lambda name: not Path(name).is_absolute() and Path(name).exists(), titles):
            progress.note(f"{name} is taken as the collection of that name; write ./{name} for the path")
        self.tenant = tenant
        self.title = ", ".join(titles.values())
        self.targets = tuple(titles)
        """Names, addresses and absolute paths, from which the same collection can be made again anywhere."""
        self._notes, self._progress = Notes(progress), progress
        self._models = Models(models or LocalModels(progress), self._notes)
        self._indexer = Indexer(catalog, self.targets, self._models, self._notes, progress)
        self._index = self._indexer.index

    @staticmethod
    def define(
        name: str,
        paths: Target | Sequence[Target],
        *,
        tenant: str = DEFAULT_TENANT,
        title: str | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        access: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """Create a named collection, or replace its whole definition."""
        catalog = Catalog(tenant)
        catalog.define(name, _as_list(paths), title=title, include=include, exclude=exclude, access=access)
        for warning in catalog.warnings(name):
            warnings.warn(warning, stacklevel=2)

    @property
    def language(self) -> str:
        """The code of the language that most passages are in."""
        return next(iter(self._index.summary().languages), languages.ENGLISH)

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about degraded search, each with its remedy."""
        return self._notes.all()

    def refresh(self, embed: Embed = "all", *, retry: bool = False) -> IndexReport:
        """Index changed files, and embed all passages, none, or only if that is quick.

        `all` waits for any other process that is indexing; the other two time out, use the index as
        it is, and add a note. With `retry`, files that could not be read are tried again.
        """
        return self._indexer.refresh(embed, retry=retry)

    def purge(self) -> "Purged":
        """Erase removed and edited text from every index and stored run. Raises if any cannot be erased.

        A shared index keeps the text of paths that this machine lacks; the result's `elsewhere` has them.
        """
        from sayso.documents.purge.purge import Purge

        return Purge(self.tenant, self.targets, self._progress).run()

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
        """The best passages for `query` and `also`. The first `rerank` are reranked against `query`."""
        queries = [checked_query(query), *(checked_query(further) for further in also if further.strip())]
        if top < 1 or rerank < 0:
            raise SaysoError(f"top is {top} and rerank is {rerank}; top starts at 1, and rerank at 0")
        found = self._fresh(
            principal, filters, lambda view: Search(view, self._models).run(queries, top, rerank)
        )
        return [stored.hit for stored in found]

    def read(self, source: str, principal: Principal) -> list[Hit]:
        """A document's passages, in order. A forbidden document is reported as not found."""
        found = self._fresh(principal, None, lambda view: view.document(storable(source)))
        if not found:
            raise NotFoundError(f"{clip(source, 80)}: no such document in {self.title}; use a hit's source")
        return [stored.hit for stored in found]

    def is_forbidden(self, source: str, principal: Principal) -> bool:
        """Whether `read` fails for lack of access. For the operator's policy event, never the caller."""
        with self._reading(principal) as view:
            return view.is_forbidden(storable(source))

    def mentions(self, phrase: str, principal: Principal, *, filters: Filters | None = None) -> list[Mention]:
        """Every document that holds a phrase, in any inflection, those with the most passages first."""
        phrase, counts = checked_query(phrase), Counter[int]()

        def best_of_each(view: View) -> list[StoredPassage]:
            matches = view.finder.passages_with(Search(view, self._models).vocabulary.phrases(phrase))
            counts.clear()
            counts.update(document for _, document in matches)
            best = {document: passage for passage, document in reversed(matches)}
            return list(view.load(best.values()).values())

        best = self._fresh(principal, filters, best_of_each)
        found = [Mention(stored.hit, counts[stored.document]) for stored in best]
        return sorted(found, key=lambda mention: (-mention.passages, mention.hit.path))

    def terms(self, text: str, principal: Principal) -> list[Term]:
        """How rare each content word of a text is, among the passages that the caller may read."""
        with self._reading(principal) as view:
            return Search(view, self._models).vocabulary.terms(storable(text))

    def correct(self, text: str, principal: Principal) -> str:
        """The text with its typos corrected, as `search` does."""
        with self._reading(principal) as view:
            return Search(view, self._models).vocabulary.correct(storable(text))

    def sources(self, principal: Principal, *, filters: Filters | None = None) -> list[Source]:
        return [source for source, _ in self.dated_sources(principal, filters)]

    def dated_sources(self, principal: Principal, filters: Filters | None = None) -> list[tuple[Source, str]]:
        """Each with when its file last changed."""
        with self._reading(principal, filters) as view:
            found = view.sources()
        return [(Source(name, path, title or Path(path).stem), at) for name, path, title, at in found]

    def coverage(self, principal: Principal, *, filters: Filters | None = None) -> Coverage:
        with self._reading(principal, filters) as view:
            skipped, partly_read = view.faults()
            refused = [
                skip for skip, to in self._indexer.refused.items() if access.admits(to, principal.groups)
            ]
            unread, old_copies = tuple(sorted([*skipped, *refused])), self._indexer.fetching.notes()
            return Coverage(*view.size(), unread, partly_read, self.notes, old_copies)

    def _reading(self, principal: Principal, filters: Filters | None = None) -> AbstractContextManager[View]:
        if principal.tenant != self.tenant:
            raise NotFoundError(f"the tenant {principal.tenant} has no such collection; open one of its own")
        return self._indexer.reading(tuple(principal.groups), filters or Filters())

    def _fresh(
        self, principal: Principal, filters: Filters | None, find: Callable[[View], list[StoredPassage]]
    ) -> list[StoredPassage]:
        """Run `find`, dropping passages whose file has changed. If any has, refresh and retry once.

        The retry accepts a file that has only grown, since a live log will have changed again.
        """
        for last_try in (False, True):
            with self._reading(principal, filters) as view:
                found = find(view)
            fresh = self._indexer.unchanged(found, or_grown=last_try)
            if last_try or len(fresh) == len(found):
                break
            self.refresh("if_quick")
        return [stored._replace(hit=self._indexer.fetching.linked(stored.hit)) for stored in fresh]


def _as_list(paths: Target | Sequence[Target]) -> Sequence[Target]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def checked_query(query: str) -> str:
    if not query.strip():
        raise SaysoError("the query is empty; type a question or a few words")
    if len(query) > LONGEST_QUERY:
        raise SaysoError(f"the query has {len(query):,} characters; shorten it to at most {LONGEST_QUERY:,}")
    return storable(query.strip())
