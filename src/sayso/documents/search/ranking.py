"""Ranking passages: BM25 and cosine are fused, then the reranker's score is blended in.

Scores are blended rather than replaced, since each signal errs in its own way.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from sayso.documents.index import View
from sayso.documents.index.types import Clauses, StoredPassage, Vectors

# Chosen with `benchmarks/documents/retrieval.py`, as one setting for both abstracts and runbooks.
VECTOR_SHARE = 0.6
FEEDBACK_PASSAGES = 5
# Feedback weights are scores to this power, so a clear winner dominates while near ties share.
FEEDBACK_SHARPNESS = 8
RERANK_SHARE = 0.4
# Logits run from about -11 to 11; dividing by this keeps the sigmoid from saturating.
LOGIT_SCALE = 4.0
# A further query is the planner's guess, so it counts for less than the question itself.
FURTHER_QUERY = 0.9
NAVIGATION = 0.3
DEPTH = 100
_DEEPEST = 6400
# Extra passages loaded, to replace any that turn out to be navigation.
_SPARE = 5


@dataclass(frozen=True)
class PreparedQuery:
    """One query's weighted terms and vector."""

    clauses: Clauses
    vector: Vectors | None


class _Scores(NamedTuple):
    fused: float
    lexical: float | None
    vector: float | None


def first_stage(view: View, queries: Sequence[PreparedQuery], wanted: int) -> list[StoredPassage]:
    """The best distinct passages. If duplicates fill the candidates, it fetches more."""
    depth = max(DEPTH, 2 * wanted)
    while True:
        scores = _merged([_fused(view, query, depth) for query in queries])
        distinct = _distinct(view, scores, wanted + _SPARE)
        if len(distinct) >= wanted + _SPARE or len(scores) < depth or depth >= _DEEPEST:
            break
        depth *= 4
    loaded = view.load(distinct[: wanted + _SPARE])
    return _ordered([_scored(stored, scores[number]) for number, stored in loaded.items()])[:wanted]


def blend(candidates: Sequence[StoredPassage], logits: Mapping[str, float]) -> list[StoredPassage]:
    """Mix in the reranker's logits. A passage without one gets the lowest."""
    if not logits:
        return list(candidates)
    lowest = min(logits.values())

    def blended(stored: StoredPassage) -> StoredPassage:
        logit = logits.get(stored.hit.id)
        judgement = 1 / (1 + math.exp(-(lowest if logit is None else logit) / LOGIT_SCALE))
        score = (1 - RERANK_SHARE) * stored.hit.score + RERANK_SHARE * judgement
        return stored._replace(hit=replace(stored.hit, score=score, rerank=logit))

    return _ordered([blended(stored) for stored in candidates])


def _fused(view: View, query: PreparedQuery, depth: int) -> dict[int, _Scores]:
    nearest = None if query.vector is None else view.finder.start_nearest(query.vector, depth)
    lexical = view.match(query.clauses, depth)
    by_words = _scaled(lexical, depth)
    vectors = nearest() if nearest else {}
    if query.vector is None or not vectors:
        return {number: _Scores(by_words[number], lexical[number], None) for number in lexical}
    vectors |= view.vectors_of(lexical.keys() - vectors.keys())
    cosines = _cosines(vectors, query.vector)
    fused = _mixed(by_words, _scaled(cosines, depth))
    if lexical:
        fused = _mixed(by_words, _scaled(_cosines(vectors, _rocchio(query.vector, vectors, fused)), depth))
    return {
        number: _Scores(score, lexical.get(number), cosines.get(number)) for number, score in fused.items()
    }


def _rocchio(query: Vectors, vectors: Mapping[int, Vectors], fused: Mapping[int, float]) -> Vectors:
    """Rocchio feedback: the query moves towards the passages on which words and meaning agree."""
    best = sorted(vectors, key=lambda number: (-fused[number], number))[:FEEDBACK_PASSAGES]
    weights = np.array([fused[number] for number in best], np.float32) ** FEEDBACK_SHARPNESS + 1e-9
    adjusted: Vectors = query + np.average([vectors[number] for number in best], axis=0, weights=weights)
    return adjusted


def _cosines(vectors: Mapping[int, Vectors], query: Vectors) -> dict[int, float]:
    return dict(zip(vectors, (np.array(list(vectors.values())) @ query).tolist(), strict=True))


def _mixed(by_words: Mapping[int, float], by_meaning: Mapping[int, float]) -> dict[int, float]:
    """Blend the two scores. A passage with no vector yet keeps its word score."""
    mixed = {
        number: (1 - VECTOR_SHARE) * by_words.get(number, 0) + VECTOR_SHARE * score
        for number, score in by_meaning.items()
    }
    return {**by_words, **mixed}


def _scaled(scores: Mapping[int, float], depth: int) -> dict[int, float]:
    """Scale scores so that the best is 1, and the one at rank `depth`, if there is one, is 0."""
    ordered = sorted(scores.values(), reverse=True)
    floor = ordered[depth - 1] if len(ordered) >= depth else 0
    if not ordered or ordered[0] <= floor:
        return {number: float(score >= floor > 0) for number, score in scores.items()}
    return {number: max(0.0, score - floor) / (ordered[0] - floor) for number, score in scores.items()}


def _merged(results: Sequence[dict[int, _Scores]]) -> dict[int, _Scores]:
    """Each passage keeps its best score, so that every query's best passages come through."""
    merged = dict(results[0])
    for result in results[1:]:
        for number, scores in result.items():
            if number not in merged or merged[number].fused < FURTHER_QUERY * scores.fused:
                merged[number] = scores._replace(fused=FURTHER_QUERY * scores.fused)
    return merged


def _distinct(view: View, scores: Mapping[int, _Scores], enough: int) -> list[int]:
    """The best of each set of duplicates. Scores are rounded so that the oldest wins a tie."""
    ordered = iter(sorted(scores, key=lambda number: (-round(scores[number].fused, 4), number)))
    best: dict[bytes, int] = {}
    while len(best) < enough and (batch := list(islice(ordered, enough))):
        digests = view.digests(batch)
        for number in filter(digests.__contains__, batch):
            best.setdefault(digests[number], number)
    return list(best.values())


def _scored(stored: StoredPassage, scores: _Scores) -> StoredPassage:
    score = scores.fused * (NAVIGATION if stored.hit.passage.navigation else 1)
    return stored._replace(hit=replace(stored.hit, score=score, lexical=scores.lexical, vector=scores.vector))


def _ordered(candidates: list[StoredPassage]) -> list[StoredPassage]:
    return sorted(candidates, key=lambda stored: (-stored.hit.score, stored.hit.path, stored.hit.position))
