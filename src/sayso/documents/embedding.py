"""Giving passages their vectors, in small saved steps, and only those that lack one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sayso.core.progress import Progress
from sayso.documents.index import Index
from sayso.documents.index.types import Summary
from sayso.documents.languages import ENGLISH

if TYPE_CHECKING:
    from sayso.encoders import Embedder

# What a question will wait for: about 100,000 words, or ten seconds on two cores.
_QUICK_CHARACTERS = 700_000
_QUICK_PASSAGES = 2000
# The English models are better and cheaper on English, so a stray foreign file does not displace them.
_FOREIGN_SHARE = 0.1
# Passages without a vector can only be found by their words, which is tolerable for a few.
_USABLE_SHARE = 0.9
_BATCH = 256


def is_multilingual(summary: Summary) -> bool:
    return summary.passages - summary.languages.get(ENGLISH, 0) > _FOREIGN_SHARE * summary.passages


def has_vectors(summary: Summary) -> bool:
    return 0 < summary.vectors >= _USABLE_SHARE * summary.passages


def is_quick(index: Index) -> bool:
    summary = index.summary()
    missing = summary.passages - summary.vectors
    if not 0 < missing <= _QUICK_PASSAGES:
        return not missing
    return sum(len(text) for _, text in index.unembedded(0, missing).values()) <= _QUICK_CHARACTERS


def is_small(summary: Summary) -> bool:
    return summary.passages <= _QUICK_PASSAGES


def borrow(index: Index, lenders: Iterable[Index]) -> None:
    for lender in lenders:
        summary = index.summary()
        if summary.vectors == summary.passages:
            return
        index.borrow_vectors(lender)


def fill(index: Index, embedder: "Embedder", progress: Progress) -> None:
    summary = index.summary()
    missing, after = summary.passages - summary.vectors, 0
    if not missing:
        return
    with (progress if missing > _BATCH // 4 else Progress()).task("Embedding passages", missing) as advance:
        while batch := index.unembedded(after, _BATCH):
            texts = dict(batch.values())
            vectors = dict(zip(texts, embedder.embed(list(texts.values())), strict=True))
            index.add_vectors({number: vectors[digest] for number, (digest, _) in batch.items()})
            after = max(batch)
            advance(len(batch))
