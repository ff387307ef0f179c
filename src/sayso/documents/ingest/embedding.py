"""Embedding the passages that lack a vector, committing in small batches."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from sayso.core.errors import SaysoError
from sayso.documents.index import Index, IndexBusyError, VectorWriter
from sayso.documents.models import AnyEmbedder, Models
from sayso.progress import SILENT, Progress

# What a question will wait for: about 100,000 words, or ten seconds on two cores.
_QUICK_CHARACTERS = 700_000
_QUICK_PASSAGES = 2000
_QUICK_SECONDS = 30
_FEWEST_FOR_PROGRESS_BAR = 64
# When processes start together, the others wait this long for the first to set up.
_SETUP_WAIT_SECONDS = 1.0


class Embedding:
    def __init__(
        self, index: Index, overlapping: Callable[[], Sequence[Index]], models: Models, progress: Progress
    ) -> None:
        """`overlapping` gives other indexes whose vectors can be reused for the same text."""
        self._index, self._overlapping, self._models, self._progress = index, overlapping, models, progress

    def complete(self) -> None:
        if embedder := self._embedder():
            self._embed_all(embedder, None)

    def do_pending_work(self) -> bool:
        """Embed without waiting for locks or replacing another model's vectors. False if there is no work."""
        embedder = self._embedder() if self._missing() else None
        if not embedder or self._index.summary().embedder not in (None, embedder.name):
            return False
        with suppress(IndexBusyError):
            self._embed_all(embedder, 0)
        return True

    def complete_if_quick(self) -> bool:
        """False if the vectors are another model's, and too many to replace while a question waits."""
        summary = self._index.summary()
        if not (summary.vectors or self._is_quick() or self._overlapping()):
            return True
        embedder = self._embedder()
        if not embedder or (summary.embedder == embedder.name and summary.vectors == summary.passages):
            return True
        if summary.vectors and summary.embedder != embedder.name and summary.passages > _QUICK_PASSAGES:
            return False
        with suppress(IndexBusyError):
            self._embed_exclusively(embedder, _QUICK_SECONDS if self._is_quick() else 0, self._is_quick)
        return True

    def _embedder(self) -> AnyEmbedder | None:
        summary = self._index.summary()
        return self._models.embedder(summary) if summary.passages else None

    def _embed_all(self, embedder: AnyEmbedder, timeout: float | None) -> None:
        """Embed the unclaimed shares, then take the exclusive lock and finish what others left."""
        if self._index.storage.is_shared and self._missing():
            with suppress(IndexBusyError):  # The first process sets the model and reuses vectors.
                self._embed_exclusively(embedder, _SETUP_WAIT_SECONDS, lambda: False)
            with self._index.sharing_vectors() as shares:
                self._embed(embedder, (share for share in shares if share.embedder == embedder.name))
        self._embed_exclusively(embedder, timeout, lambda: True)

    def _embed_exclusively(
        self, embedder: AnyEmbedder, timeout: float | None, is_affordable: Callable[[], bool]
    ) -> None:
        with self._index.embedding(timeout) as writer:
            writer.use_embedder(embedder.name)
            for other in self._overlapping() if self._missing() else ():
                with suppress(SaysoError):  # An error in another index must not fail this one.
                    for texts in writer.unembedded_batches():
                        writer.add(other.vectors_by_digest(embedder.name, texts))
            if self._missing() and is_affordable():
                self._embed(embedder, [writer])
            writer.update_index()

    def _embed(self, embedder: AnyEmbedder, writers: Iterable[VectorWriter]) -> None:
        missing = self._missing()
        progress = self._progress if missing >= _FEWEST_FOR_PROGRESS_BAR else SILENT
        with self._models.optional("embedder"), progress.task("Embedding passages", missing) as advance:
            for writer in writers:
                for texts in writer.unembedded_batches():
                    vectors = embedder.embed(list(texts.values()))
                    advance(writer.add(dict(zip(texts, vectors, strict=True))))

    def _is_quick(self) -> bool:
        missing = self._missing()
        if missing > _QUICK_PASSAGES:
            return False
        return sum(map(len, self._index.unembedded(missing))) <= _QUICK_CHARACTERS

    def _missing(self) -> int:
        summary = self._index.summary()
        return summary.passages - summary.vectors
