"""Ordering passages: BM25 and cosine are fused, then the cross-encoder's judgement is blended in.

Scores are blended rather than replaced, since each signal errs in its own way.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sayso.documents.index import View
from sayso.documents.index.types import Clauses, Stored, Vectors

VECTOR_SHARE = 0.5
RERANK_SHARE = 0.5
# Logits run from about -11 to 11; dividing by this keeps their order telling across that range.
LOGIT_SCALE = 4.0
# A further query is the planner's guess, so it counts for less than the question itself.
FURTHER_QUERY = 0.9
NAVIGATION = 0.3
DEPTH = 100
_DEEPEST = 6400
# Loaded beyond those wanted, to move up past any that turn out to be navigation.
_SPARE = 5


@dataclass(frozen=True)
class Probe:
    """One query, ready for the index."""

    clauses: Clauses
    vector: Vectors | None


@dataclass(frozen=True)
class _Scores:
    fused: float
    lexical: float | None
    vector: float | None


def first_stage(view: View, probes: Sequence[Probe], wanted: int) -> list[Stored]:
    """The best distinct passages. If copies of one fill the candidates, it looks deeper."""
    depth = max(DEPTH, 2 * wanted)
    while True:
        scores = _merged([_fused(view, probe, depth) for probe in probes])
        distinct = _distinct(view, scores)
        if len(distinct) >= wanted + _SPARE or len(scores) < depth or depth >= _DEEPEST:
            break
        depth *= 4
    loaded = view.load(distinct[: wanted + _SPARE])
    return _ordered([_scored(stored, scores[number]) for number, stored in loaded.items()])[:wanted]


def blend(candidates: Sequence[Stored], logits: Mapping[str, float]) -> list[Stored]:
    """A passage that was not judged is taken to be as poor as the poorest that was."""
    if not logits:
        return list(candidates)
    poorest = min(logits.values())

    def blended(stored: Stored) -> Stored:
        logit = logits.get(stored.hit.id)
        judgement = 1 / (1 + math.exp(-(poorest if logit is None else logit) / LOGIT_SCALE))
        score = (1 - RERANK_SHARE) * stored.hit.score + RERANK_SHARE * judgement
        return stored._replace(hit=replace(stored.hit, score=score, rerank=logit))

    return _ordered([blended(stored) for stored in candidates])


def _fused(view: View, probe: Probe, depth: int) -> dict[int, _Scores]:
    lexical = view.match(probe.clauses, depth)
    by_words = _scaled(lexical, min(lexical.values()) if len(lexical) >= depth else 0)
    if probe.vector is None:
        return {number: _Scores(by_words[number], lexical[number], None) for number in lexical}
    nearest = view.nearest(probe.vector, depth)
    cosines = nearest | view.cosines(probe.vector, lexical.keys() - nearest.keys())
    by_meaning = _scaled(cosines, min(nearest.values()) if len(nearest) >= depth else 0)
    fused = {}
    for number in lexical.keys() | cosines.keys():
        words = by_words.get(number, 0.0)
        score = (1 - VECTOR_SHARE) * words + VECTOR_SHARE * by_meaning.get(number, words)
        fused[number] = _Scores(score, lexical.get(number), cosines.get(number))
    return fused


def _scaled(scores: Mapping[int, float], floor: float) -> dict[int, float]:
    """The best is 1, and the floor and below are 0."""
    span = max(scores.values(), default=0) - floor
    return {
        number: max(0.0, score - floor) / span if span > 0 else float(score >= floor > 0)
        for number, score in scores.items()
    }


def _merged(results: Sequence[dict[int, _Scores]]) -> dict[int, _Scores]:
    """Each passage keeps its best showing, so that every query's best passages come through."""
    merged = dict(results[0])
    for result in results[1:]:
        for number, scores in result.items():
            if number not in merged or merged[number].fused < FURTHER_QUERY * scores.fused:
                merged[number] = replace(scores, fused=FURTHER_QUERY * scores.fused)
    return merged


def _distinct(view: View, scores: Mapping[int, _Scores]) -> list[int]:
    """Of passages that read the same, the best; scores are rounded so that the oldest wins a tie."""
    identities = view.identities(scores)
    best: dict[bytes, int] = {}
    for number in sorted(identities, key=lambda number: (-round(scores[number].fused, 4), number)):
        best.setdefault(identities[number][1], number)
    return list(best.values())


def _scored(stored: Stored, scores: _Scores) -> Stored:
    score = scores.fused * (NAVIGATION if stored.hit.passage.navigation else 1)
    return stored._replace(hit=replace(stored.hit, score=score, lexical=scores.lexical, vector=scores.vector))


def _ordered(candidates: list[Stored]) -> list[Stored]:
    return sorted(candidates, key=lambda stored: (-stored.hit.score, stored.hit.path, stored.hit.position))
