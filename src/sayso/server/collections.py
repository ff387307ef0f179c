"""The served collections: choosing one by name, and using it without showing this machine's paths."""

import threading
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from sayso.core.errors import BusyError, ForbiddenError, NotFoundError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.text import clip
from sayso.documents.catalog import Catalog
from sayso.documents.index.types import Vectors
from sayso.documents.results import Hit
from sayso.documents.sources.versions import version_of
from sayso.languages import ENGLISH
from sayso.models.local import ModelUnavailableError
from sayso.progress import Progress
from sayso.research.path_aliases import Aliases, roots_of
from sayso.research.question import Question, Shape
from sayso.research.quoting.answer_scoring import rank
from sayso.research.quoting.judges import AnswerJudges
from sayso.research.quoting.overlap import Overlap
from sayso.research.quoting.windows import likeliest_first
from sayso.research.reports.report import Request
from sayso.research.retrieved import Retrieved
from sayso.research.review.reviewer import Reviewed
from sayso.runtime.runs import Runs
from sayso.server.config import Config, choose, of_tenant
from sayso.server.sanitised_runs import outline
from sayso.service.documents import Documents
from sayso.store.identities import Identities

_NEIGHBOURS = 2
# An edit that answers a question ranks among the first few for it.
_RECHECKED = 3
# Checks and searches run models outside the pool, so they get a small cap of their own.
_MOST_CONCURRENT, _WAIT_SECONDS = 4, 2.0

# How long `ask` waits for a worker to finish its run, and how often it looks.
_ASK_SECONDS, _POLL_SECONDS = 600.0, 0.1


@dataclass(frozen=True)
class ServedCollection:
    name: str
    title: str
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """A passage, between its neighbours if its document still holds it."""

    hit: Hit
    before: tuple[Hit, ...] = ()
    after: tuple[Hit, ...] = ()
    current: bool = False
    file: Path | None = None
    """The document's real path, if this machine has that version of it. Never show it to a caller."""


class ServedDocuments(Documents):
    """A collection as a server offers it: workers answer its questions, and no result shows a real path."""

    def __init__(
        self,
        targets: Sequence[str],
        tenant: str,
        progress: Progress,
        model: str | None,
        runs: Runs,
        slots: threading.Semaphore,
    ) -> None:
        super().__init__(targets, tenant, progress, model=model, runs=runs)
        self._runs, self._slots = runs, slots

    def ask(
        self, who: Principal, question: str, *, conversation: str | None = None, run_id: str | None = None
    ) -> Run:
        """Queue the question and wait for it. On a timeout, the run is returned unfinished."""
        return self._wait(who, self.submit(who, question, conversation=conversation, run_id=run_id).id)

    def report(self, who: Principal, request: Request, *, run_id: str | None = None) -> Run:
        """As `ask`. An unfinished report has the sections that have ended."""
        return self._wait(who, self.submit_report(who, request, run_id=run_id).id)

    def _wait(self, who: Principal, run_id: str) -> Run:
        store, deadline = self._runs.host.store, time.monotonic() + _ASK_SECONDS
        # Only the run's row is read, since reading its journal at every poll would slow the run.
        while (record := store.find(who.tenant, run_id)) and time.monotonic() < deadline:
            if RunStatus(record.status).is_final:
                break
            time.sleep(_POLL_SECONDS)
        if (still := Identities(store.db).refreshed(who)) is None:
            raise ForbiddenError(f"{who.name} no longer has access; ask an operator")
        return outline(self._runs.get(run_id, principal=still))

    def search(self, who: Principal, query: str, top: int = 10) -> list[Hit]:
        with self.slot():
            return self._aliased(super().search(who, query, top))

    def mentions(self, who: Principal, phrase: str) -> list[Hit]:
        with self.slot():
            return self._aliased(super().mentions(who, phrase))

    def read(self, who: Principal, source: str) -> list[Hit]:
        return self._aliased(super().read(who, source))

    def check(self, who: Principal, draft: str) -> list[Reviewed]:
        with self.slot():
            sentences, aliases = super().check(who, draft), self.aliases()
        return [
            replace(
                sentence,
                finding=replace(sentence.finding, problem=aliases.within(sentence.finding.problem)),
                citations=aliases.citations(sentence.citations),
                disputed_by=aliases.citations(sentence.disputed_by),
            )
            for sentence in sentences
        ]

    def passage(self, who: Principal, source: str, passage_id: str, stored: Hit | None = None) -> Reading:
        """A passage between its neighbours or, if its document has lost it, as a run `stored` it."""
        document = self.collection.read(source, who)
        at = next((at for at, hit in enumerate(document) if hit.id == passage_id), None)
        if at is None and stored:
            return Reading(self._aliased([stored])[0])
        if at is None:
            raise NotFoundError(f"{clip(source, 80)} no longer holds that passage; check or report again")
        start, now = max(0, at - _NEIGHBOURS), document[at]
        around = self._aliased(document[start : at + 1 + _NEIGHBOURS])
        file = Path(now.path) if version_of(now.path) == now.version else None
        at -= start
        return Reading(around[at], tuple(around[:at]), tuple(around[at + 1 :]), current=True, file=file)

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """None if the model is unavailable."""
        with suppress(ModelUnavailableError):
            return self._models.embedder(self.collection.language != ENGLISH).embed(texts, query=True)
        return None

    def new_answer(self, who: Principal, question: str, seen: Container[str], since: float) -> Hit | None:
        """A passage that answers the question, was written `since`, and is not among the `seen`."""
        found = self.collection.search(question, who, top=_RECHECKED, rerank=0)
        edited = (hit for hit in found if datetime.fromisoformat(hit.modified).timestamp() >= int(since))
        if not (fresh := [hit for hit in edited if hit.passage.text not in seen]):
            return None
        overlap = Overlap(question, self.collection.terms(question, who))
        windows = likeliest_first(fresh, overlap)
        ranking = rank(Question(question, Shape.OPEN), overlap, windows, AnswerJudges(self._models))
        return self._aliased([ranking.candidates[0].window.hit])[0] if ranking.answers else None

    @contextmanager
    def slot(self) -> Iterator[None]:
        if not self._slots.acquire(timeout=_WAIT_SECONDS):
            raise BusyError("other checks and searches are under way; try again shortly", _WAIT_SECONDS)
        try:
            self.refresh()
            yield
        finally:
            self._slots.release()

    def aliases(self) -> Aliases:
        return Aliases(roots_of(self.collection.tenant, self.collection.targets))

    def _aliased(self, hits: Iterable[Hit]) -> list[Hit]:
        aliases = self.aliases()
        return list(map(aliases.located, hits))


class Library:
    """Every tenant's served collections. Each is opened once, and its models stay loaded."""

    def __init__(self, config: Config, runs: Runs, progress: Progress) -> None:
        self._config, self._runs, self._progress = config, runs, progress
        self._open: dict[tuple[str, tuple[str, ...]], ServedDocuments] = {}
        self._asked_for: set[tuple[str, tuple[str, ...]]] = set()  # Also those that failed to open.
        self._slots = threading.Semaphore(_MOST_CONCURRENT)

    def served(self, tenant: str) -> dict[str, ServedCollection]:
        """The tenant's collections by name. Not cached, so a new one is served without a restart."""
        given = of_tenant(self._config.collections, tenant)
        served = {name: ServedCollection(name, name, targets) for name, targets in given.items()}
        named = {
            one.name: ServedCollection(one.name, one.title or one.name, (one.name,))
            for one in Catalog(tenant).named()
        }
        return served | named

    def open(self, tenant: str, name: str | None) -> ServedDocuments:
        return self._at(tenant, choose(self.served(tenant), name, "collection").targets)

    def name_of(self, run: Run, tenant: str) -> str | None:
        targets = tuple((run.settings or {}).get("paths", ()))
        return next((entry.name for entry in self.served(tenant).values() if entry.targets == targets), None)

    @property
    def roots(self) -> list[str]:
        """The root paths of every collection that was asked for so far."""
        return [root for tenant, targets in self._asked_for.copy() for root in roots_of(tenant, targets)]

    def passage_of(self, who: Principal, run: Run, passage_id: str) -> Reading:
        """A passage that the run retrieved, if the viewer may still read its document."""
        retrieved = (hit for hit in Retrieved.of(run.results).passages if hit.id == passage_id)
        hit, targets = next(retrieved, None), (run.settings or {}).get("paths")
        if hit and targets:
            documents = self._at(who.tenant, tuple(targets))
            with suppress(NotFoundError):
                return documents.passage(who, hit.source, hit.id, stored=hit)
        raise NotFoundError(f"run {run.id} has no such passage, or its document is gone; ask again")

    def _at(self, tenant: str, targets: tuple[str, ...]) -> ServedDocuments:
        self._asked_for.add(key := (tenant, targets))
        if key not in self._open:
            made = ServedDocuments(
                targets, tenant, self._progress, self._config.model, self._runs, self._slots
            )
            self._open.setdefault(key, made)
        return self._open[key]
