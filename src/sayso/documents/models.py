"""Which local models a collection uses, and doing without those that cannot be had."""

from collections.abc import Callable
from typing import TypeVar

from sayso.documents.index.types import Summary
from sayso.documents.notes import Notes
from sayso.encoders import Embedder, LocalModels, ModelUnavailableError, Reranker
from sayso.languages import ENGLISH

_Model = TypeVar("_Model")

# The English models are better and cheaper on English, so a stray foreign file does not displace them.
_FOREIGN_SHARE = 0.1


def is_multilingual(summary: Summary) -> bool:
    return summary.passages - summary.languages.get(ENGLISH, 0) > _FOREIGN_SHARE * summary.passages


class Models:
    """A model that cannot be had is None, and the person is told what that costs."""

    def __init__(self, local: LocalModels, notes: Notes) -> None:
        self._local, self._notes = local, notes

    def embedder(self, multilingual: bool) -> Embedder | None:
        return self._load("embedder", self._local.embedder, multilingual, "searching by words alone")

    def reranker(self, multilingual: bool) -> Reranker | None:
        return self._load("reranker", self._local.reranker, multilingual, "results are not reranked")

    def _load(self, job: str, load: Callable[[bool], _Model], multilingual: bool, cost: str) -> _Model | None:
        try:
            model = load(multilingual)
        except ModelUnavailableError as error:
            self._notes.add(job, f"{cost}: {error}")
            return None
        self._notes.clear(job)
        return model
