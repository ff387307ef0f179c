"""The local models as the planner uses them: remembered by content, and optional."""

from collections.abc import Sequence
from functools import lru_cache

from sayso.encoders import LocalModels, ModelUnavailableError, Span

# A planner keeps no state, so each step of a run asks again what the step before it asked.
_REMEMBERED = 64


class Judges:
    """Each method gives None where its model cannot be had."""

    def __init__(self, models: LocalModels) -> None:
        self._models = models
        self.relevance = lru_cache(_REMEMBERED)(self._relevance)
        self.spans = lru_cache(_REMEMBERED)(self._spans)
        self.closeness = lru_cache(_REMEMBERED)(self._closeness)

    def _relevance(self, question: str, texts: tuple[str, ...], english: bool) -> Sequence[float] | None:
        try:
            return self._models.reranker(multilingual=not english).score(question, texts)
        except ModelUnavailableError:
            return None

    def _spans(self, question: str, texts: tuple[str, ...]) -> Sequence[Sequence[Span]] | None:
        try:
            return self._models.reader().read(question, texts)
        except ModelUnavailableError:
            return None

    def _closeness(self, question: str, words: tuple[str, ...], text: str) -> Sequence[float] | None:
        try:
            return self._models.embedder().closeness(question, words, text)
        except ModelUnavailableError:
            return None
