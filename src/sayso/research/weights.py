"""What each signal is worth. `benchmarks/ask_fit.py` fits both tables and prints them.

There is a column for each set of models that may be at hand: the reranker and the reader; the
reranker alone, as outside English; and none.
"""

from dataclasses import dataclass

# Which excerpt answers: a softmax over the candidates' weighted sums.
EXCERPT = {
    "passage_score": (0.84, 0.85, 1.74),
    "passage_lexical": (-0.4, -0.44, 1.35),
    "passage_vector": (0.67, 0.84, 0.0),
    "passage_relevance": (0.88, 1.17, 0.0),
    "relevance": (0.78, 1.51, 0.0),
    "holds_span": (1.18, 0.0, 0.0),
    "holds_sure_span": (1.35, 0.0, 0.0),
    "holds_sure_fact": (-0.25, 0.0, 0.0),
    "passage_sure": (0.42, 0.0, 0.0),
    "covers": (0.75, 1.32, 1.33),
    "covers_in_context": (0.61, 0.02, 2.71),
    "covers_with_previous": (0.56, 0.5, 2.43),
    "misses": (-0.48, -0.68, -0.73),
    "same_phrases": (0.36, 0.39, 1.3),
    "says_more": (-0.34, -0.32, -0.41),
    "section_wanted": (1.34, 1.52, 1.45),
    "section_of_best": (2.51, 2.15, 2.03),
    "gives_quantity": (1.51, 1.82, 2.81),
    "gives_literal": (0.59, 0.55, 1.29),
    "gives_reason": (1.58, 1.58, 2.05),
    "gives_ruling": (0.38, 0.68, 0.69),
    "gives_command": (1.2, 1.34, 1.86),
    "defines": (0.11, 0.5, 1.19),
    "opens_passage": (0.44, 0.51, 0.4),
    "is_list": (0.72, 0.67, 0.86),
    "is_row": (0.64, 0.53, 0.26),
    "points_elsewhere": (-0.7, -0.92, -0.6),
}

# Whether the best of them answers at all: a logistic regression.
CONFIDENCE = {
    "bias": (0.24, 0.27, -1.64),
    "lead_score": (1.42, 1.32, 1.2),
    "best_passage": (0.72, 0.92, 0.0),
    "best_relevance": (0.48, 0.68, 0.0),
    "margin": (1.44, 0.0, 0.0),
    "fact_margin": (-0.56, 0.0, 0.0),
    "is_readable": (-1.38, -1.02, -1.06),
    "passage_covers": (-0.59, -1.55, -0.06),
    "covers_in_context": (0.77, 0.91, 1.33),
    "misses": (-0.36, -0.1, -0.07),
    "unknown_words": (-0.95, -0.93, -0.95),
    "name_missing": (-1.46, -1.51, -1.11),
    "figure_missing": (0.39, 0.24, 0.07),
    "lead_lacks_quantity": (-1.98, -1.43, -0.52),
    "lacks_literal": (-0.33, -0.55, 0.28),
    "lacks_name": (-1.73, -1.65, -0.51),
    "lacks_negation": (0.23, 0.2, -1.44),
    "spans_documents": (1.3, 1.18, 1.73),
}


@dataclass(frozen=True)
class Weights:
    excerpt: dict[str, float]
    confidence: dict[str, float]
    threshold: float
    """The least confidence at which the planner answers."""


def _column(number: int, threshold: float) -> Weights:
    excerpt, confidence = (
        {name: row[number] for name, row in table.items()} for table in (EXCERPT, CONFIDENCE)
    )
    return Weights(excerpt, confidence, threshold)


READING, RANKING, MATCHING = _column(0, 0.35), _column(1, 0.35), _column(2, 0.3)
