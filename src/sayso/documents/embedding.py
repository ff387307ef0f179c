"""Giving passages their vectors, in small saved steps, and only those that lack one."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sayso.core.progress import SILENT, Progress
from sayso.documents.index import Index, IndexBusyError
from sayso.documents.index.types import Summary
from sayso.documents.models import Models, is_multilingual
from sayso.encoders import Embedder

# What a question will wait for: about 100,000 words, or ten seconds on two cores.
_QUICK_CHARACTERS = 700_000
_QUICK_PASSAGES = 2000
_QUICK_SECONDS = 30
# A passage without a vector can only be found by its words, which is tolerable for a few.
_USABLE_SHARE = 0.9
_BATCH = 256
_WORTH_A_BAR = 64


def has_vectors(summary: Summary) -> bool:
    return 0 < summary.vectors >= _USABLE_SHARE * summary.passages


class Embedding:
    def __init__(
        self, index: Index, lenders: Callable[[], Sequence[Index]], models: Models, progress: Progress
    ) -> None:
        """Lenders are other indexes that may already hold vectors for the same text."""
        self._index, self._lenders, self._models, self._progress = index, lenders, models, progress

    def complete(self) -> None:
        if embedder := self._embedder():
            self._run(embedder, None, lambda: True)

    def complete_if_quick(self) -> bool:
        """False if the vectors are another model's, and too many to replace while a question waits."""
        summary = self._index.summary()
        if not (summary.vectors or self._is_quick() or self._lenders()):
            return True
        embedder = self._embedder()
        if not embedder or (summary.embedder == embedder.name and summary.vectors == summary.passages):
            return True
        if summary.vectors and summary.embedder != embedder.name and summary.passages > _QUICK_PASSAGES:
            return False
        with suppress(IndexBusyError):
            self._run(embedder, _QUICK_SECONDS if self._is_quick() else 0, self._is_quick)
        return True

    def _embedder(self) -> Embedder | None:
        summary = self._index.summary()
        return self._models.embedder(is_multilingual(summary)) if summary.passages else None

    def _run(self, embedder: Embedder, patience: float | None, is_affordable: Callable[[], bool]) -> None:
        with self._index.exclusively("vectors", patience):
            self._index.use_embedder(embedder.name)
            for lender in self._lenders() if self._missing() else ():
                self._index.borrow_vectors(lender)
            if self._missing() and is_affordable():
                self._embed(embedder)
            self._index.settle_vectors()

    def _embed(self, embedder: Embedder) -> None:
        missing, after = self._missing(), 0
        progress = self._progress if missing >= _WORTH_A_BAR else SILENT
        with progress.task("Embedding passages", missing) as advance:
            while batch := self._index.unembedded(after, _BATCH):
                after = max(batch)
                texts = dict(batch.values())
                vectors = embedder.embed(list(texts.values()))
                advance(self._index.add_vectors(dict(zip(texts, vectors, strict=True))))

    def _is_quick(self) -> bool:
        missing = self._missing()
        if missing > _QUICK_PASSAGES:
            return False
        return sum(len(text) for _, text in self._index.unembedded(0, missing).values()) <= _QUICK_CHARACTERS

    def _missing(self) -> int:
        summary = self._index.summary()
        return summary.passages - summary.vectors
