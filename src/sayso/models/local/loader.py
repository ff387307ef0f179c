"""`LocalModels`: loads and shares the embedder, reranker, entailer and judges."""

import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.models.local import cache, catalog
from sayso.models.local.answer_judge import AnswerJudge
from sayso.models.local.catalog import Job, ModelUnavailableError, Source
from sayso.models.local.converted import ConvertedModel, PublishedManifest
from sayso.models.local.embedder import Embedder
from sayso.models.local.entailer import Entailer
from sayso.models.local.network import Network, PublishedNetwork
from sayso.models.local.remote import Server, ServerEmbedder, ServerReranker
from sayso.models.local.reranker import Reranker
from sayso.progress import SILENT, Progress

# A batch with no network waits for the hub once, not once a line; a service still recovers.
_RETRY_SECONDS = 300


_networks: dict[tuple[Job, Source, Path], Network] = {}
_loading: dict[tuple[Job, Source, Path], threading.Lock] = {}


class LocalModels:
    """Each model is fetched when first asked for and loaded once a process, whichever thread asks.

    Asking raises ModelUnavailableError if the model is not in the cache and cannot be fetched.
    A model on a server may raise it whenever it is used.
    """

    def __init__(self, progress: Progress = SILENT) -> None:
        self._progress = progress
        self._failures: dict[Job, tuple[float, str]] = {}
        self._servers: dict[Source, Server] = {}

    def embedder(self, multilingual: bool = False) -> Embedder | ServerEmbedder:
        job = catalog.MULTILINGUAL_EMBEDDER if multilingual else catalog.EMBEDDER
        if not (server := self.server(job)):
            return Embedder(self._network(job))
        if not isinstance(model := server.model, ServerEmbedder):
            model = server.model = ServerEmbedder(server, partial(self._reranker_knows, multilingual))
        return model

    def reranker(self, multilingual: bool = False) -> Reranker | ServerReranker:
        job = catalog.MULTILINGUAL_RERANKER if multilingual else catalog.RERANKER
        if not (server := self.server(job)):
            return Reranker(self._network(job))
        if not isinstance(model := server.model, ServerReranker):
            model = server.model = ServerReranker(server)
        return model

    def entailer(self) -> Entailer:
        return Entailer(self._network(catalog.ENTAILER))

    def support_judge(self) -> Entailer:
        """The entailer with our trained update, or without it if the user chose another model."""
        update = "support" if catalog.ENTAILER.source().updated_layers else None
        return Entailer(self._network(catalog.ENTAILER), update)

    def quick_judge(self) -> AnswerJudge | None:
        """The reranker with our trained update. None if the user chose another, which it would not fit."""
        return self._judge(catalog.RERANKER, "quick", as_claim=False)

    def careful_judge(self) -> AnswerJudge | None:
        """The entailer with our update for judging answers. None if the user chose another model."""
        return self._judge(catalog.ENTAILER, "careful", as_claim=True)

    def load_ahead(self) -> None:
        """Start loading those English models that are in the cache. Nothing is fetched, and nothing said.

        Loading is nearly all compiled code, so it runs beside whatever the caller does next.
        """
        for job in reversed(catalog.FOR_ENGLISH):  # The slowest first.
            threading.Thread(target=self._load_if_cached, args=(job,), name=f"loading the {job.name}").start()

    def server(self, job: Job) -> Server | None:
        """The server that does the job, if one does. It is not contacted."""
        if (source := job.source()).served_as and source not in self._servers:
            self._servers[source] = Server(source)
        return self._servers.get(source)

    def server_fault(self, job: Job) -> str | None:
        """Try the job's server on a known text, and say what is wrong, if anything."""
        load = self.embedder if job.head is catalog.Head.STATES else self.reranker
        try:
            load(job not in catalog.FOR_ENGLISH)
        except ModelUnavailableError as error:
            return str(error)
        return None

    def _reranker_knows(self, multilingual: bool, word: str) -> bool:
        """Whether it is a real word and no typo, by a local reranker's vocabulary. A server exposes none."""
        job = catalog.MULTILINGUAL_RERANKER if multilingual else catalog.RERANKER
        with suppress(ModelUnavailableError):
            return not job.source().served_as and self._network(job).vocabulary.knows(word)
        return False

    def _load_if_cached(self, job: Job) -> None:
        with suppress(SaysoError, OSError):  # Whoever needs the model meets the same error.
            if not job.source().served_as and cache.is_ready(job):
                self._network(job)

    def _judge(self, job: Job, update: str, *, as_claim: bool) -> AnswerJudge | None:
        return (
            AnswerJudge(self._network(job), update, as_claim=as_claim)
            if job.source().updated_layers
            else None
        )

    def _network(self, job: Job) -> Network:
        key = job, job.source(), settings.cache()
        with _loading.setdefault(key, threading.Lock()):
            if key not in _networks:
                is_published = isinstance((model := self._obtain(job)).manifest, PublishedManifest)
                _networks[key] = PublishedNetwork(model) if is_published else Network(model)
            return _networks[key]

    def _obtain(self, job: Job) -> ConvertedModel:
        if (failure := self._failures.get(job)) and time.monotonic() < failure[0] and not cache.is_ready(job):
            raise ModelUnavailableError(failure[1])
        try:
            return cache.obtain(job, self._progress)
        except ModelUnavailableError as error:
            self._failures[job] = (time.monotonic() + _RETRY_SECONDS, str(error))
            raise
