"""The data types that an index takes and returns, on either backend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.documents.access import Audience
from sayso.documents.filters import Filters
from sayso.documents.results import Hit, Skip

Vectors = NDArray[np.float32]

Phrase = tuple[str, ...]
"""One term, or several that must follow one another."""

Clauses = Mapping[Phrase, float]
"""A lexical query: phrases and their weights."""

Nearest = Callable[[], dict[int, Vectors]]
"""Finishes a search by vector: the nearest passages with their vectors, the nearest first."""

RETRY = "retry"
"""The signature of a file that must be parsed again, whatever its digest."""

# A passage without a vector can only be found by its words, which is tolerable for a few.
_USABLE_SHARE = 0.9


@dataclass(frozen=True)
class Scope:
    """What one call may see. The filters' folders are absolute."""

    groups: tuple[str, ...]
    filters: Filters


@dataclass(frozen=True)
class File:
    path: str
    relative: str
    """Its path within the collection, from which its documents' addresses are made."""
    signature: str
    stamp: str
    digest: str | None
    modified: str
    audience: Audience
    problem: str | None = None


def version_in(digest: str | None) -> str:
    """The file's version from its digest, which is `<hash of its bytes> <readers' version>`."""
    return (digest or "").partition(" ")[0]


class StoredPassage(NamedTuple):
    """A hit, with the details that only ranking and freshness checks need."""

    hit: Hit
    stamp: str
    """Its file's stamp when it was read."""
    document: int
    context: str
    """The text that models get: see `contents.in_context`."""


class Faults(NamedTuple):
    skipped: tuple[Skip, ...]
    partly_read: tuple[Skip, ...]


@dataclass(frozen=True)
class Summary:
    """Totals for a whole index, with no access check."""

    documents: int
    restricted: int
    languages: dict[str, int]
    """Passages in each language, the commonest first."""
    vectors: int
    embedder: str | None
    definition: str | None
    """The fingerprint of the roots and rules that every stored file complies with, if there is one."""

    @property
    def passages(self) -> int:
        return sum(self.languages.values())

    @property
    def has_vectors(self) -> bool:
        return 0 < self.vectors >= _USABLE_SHARE * self.passages
