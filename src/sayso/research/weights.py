"""What each signal is worth, for each set of models that may be at hand."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    excerpt: dict[str, float]
    confidence: dict[str, float]
    threshold: float


_WORDS = {
    "passage_score": 2.0,
    "covers": 1.5,
    "covers_in_context": 2.0,
    "section_wanted": 1.0,
    "gives_quantity": 1.0,
    "gives_literal": 1.0,
    "points_elsewhere": -1.5,
    "says_more": 0.4,
}
MATCHING = Weights(_WORDS, {"bias": -3.0, "passage_covers": 6.0}, 0.5)
RANKING = Weights(
    _WORDS | {"relevance": 3.0}, {"bias": -1.0, "passage_covers": 2.0, "best_passage": 2.0}, 0.5
)
READING = Weights(RANKING.excerpt | {"holds_sure_span": 3.0}, RANKING.confidence, 0.5)
