"""What each signal is worth. `benchmarks/ask_fit.py` fits both tables and prints them.

There is a column for each set of models that may be at hand: the reranker and the reader; the
reranker alone, as outside English; and none.
"""

from dataclasses import dataclass

# Which excerpt answers: a softmax over the candidates' weighted sums.
EXCERPT = {
    "passage_score": (1.03, 1.01, 1.74),
    "passage_lexical": (-0.28, -0.33, 1.35),
    "passage_vector": (0.05, 0.26, 0.0),
    "passage_relevance": (1.0, 1.38, 0.0),
    "relevance": (0.78, 1.65, 0.0),
    "holds_span": (1.22, 0.0, 0.0),
    "holds_sure_span": (1.41, 0.0, 0.0),
    "passage_sure": (0.25, 0.0, 0.0),
    "covers": (0.49, 1.01, 1.33),
    "covers_in_context": (0.63, 0.03, 2.71),
    "covers_with_previous": (0.77, 0.92, 2.43),
    "misses": (-0.1, -0.32, -0.73),
    "same_phrases": (0.14, 0.26, 1.3),
    "says_more": (-0.26, -0.22, -0.41),
    "section_wanted": (1.73, 1.94, 1.45),
    "section_of_best": (2.24, 1.98, 2.03),
    "gives_quantity": (1.34, 1.59, 2.81),
    "gives_literal": (0.52, 0.5, 1.29),
    "gives_reason": (1.46, 1.38, 2.05),
    "gives_ruling": (0.45, 0.76, 0.69),
    "gives_command": (1.71, 1.9, 1.86),
    "defines": (0.44, 0.6, 1.19),
    "opens_passage": (0.38, 0.36, 0.4),
    "is_list": (0.91, 0.75, 0.86),
    "is_row": (0.36, 0.38, 0.26),
    "points_elsewhere": (-0.72, -0.97, -0.6),
}

# Whether the best of them answers at all: a logistic regression.
CONFIDENCE = {
    "bias": (-0.4, 0.11, -1.74),
    "lead_score": (1.89, 1.44, 1.21),
    "best_passage": (0.49, 0.75, 0.0),
    "margin": (1.03, 0.0, 0.0),
    "fact_margin": (0.62, 0.0, 0.0),
    "is_readable": (-1.76, -1.67, -1.08),
    "covers_in_context": (-0.47, -0.75, 1.33),
    "unknown_words": (-0.45, -0.31, -0.9),
    "name_missing": (-1.14, -1.37, -1.09),
    "lacks_quantity": (-1.44, -0.61, -0.52),
    "lacks_negation": (-0.33, -1.17, -1.42),
    "spans_documents": (2.51, 2.33, 1.73),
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


# With the reader, the threshold refuses three in four of the on-call tuning questions that have no answer,
# and keeps nine in ten of the right answers. Without it the signals are weaker, so it is set lower.
READING, RANKING, MATCHING = _column(0, 0.33), _column(1, 0.3), _column(2, 0.3)
