"""What each signal is worth. `benchmarks/ask_fit.py` fits both tables and prints them.

There is a column for each set of models that may be at hand: the reranker and the reader; the
reranker alone, as outside English; and none.
"""

from dataclasses import dataclass

# Which excerpt answers: a softmax over the candidates' weighted sums.
EXCERPT = {
    "passage_score": (1.07, 1.05, 1.74),
    "passage_lexical": (-0.18, -0.24, 1.35),
    "passage_vector": (0.08, 0.29, 0.0),
    "passage_relevance": (1.0, 1.37, 0.0),
    "relevance": (0.79, 1.67, 0.0),
    "holds_span": (1.19, 0.0, 0.0),
    "holds_sure_span": (1.45, 0.0, 0.0),
    "passage_sure": (0.27, 0.0, 0.0),
    "covers": (0.54, 1.06, 1.33),
    "covers_in_context": (0.5, -0.1, 2.71),
    "covers_with_previous": (0.68, 0.82, 2.43),
    "misses": (-0.15, -0.36, -0.73),
    "same_phrases": (0.07, 0.2, 1.3),
    "says_more": (-0.28, -0.24, -0.41),
    "section_wanted": (1.82, 2.01, 1.45),
    "section_of_best": (2.26, 2.0, 2.03),
    "gives_quantity": (1.36, 1.59, 2.81),
    "gives_literal": (0.57, 0.53, 1.29),
    "gives_reason": (1.47, 1.39, 2.05),
    "gives_ruling": (0.45, 0.76, 0.69),
    "gives_command": (1.53, 1.75, 1.86),
    "defines": (0.45, 0.61, 1.19),
    "opens_passage": (0.43, 0.39, 0.4),
    "is_list": (0.93, 0.77, 0.86),
    "is_row": (0.37, 0.38, 0.26),
    "points_elsewhere": (-0.74, -0.98, -0.6),
}

# Whether the best of them answers at all: a logistic regression.
CONFIDENCE = {
    "bias": (-0.91, -0.47, -2.04),
    "lead_score": (1.58, 1.16, 1.21),
    "best_passage": (0.58, 0.68, 0.0),
    "margin": (0.74, 0.0, 0.0),
    "read_in_vain": (-3.81, 0.0, 0.0),
    "covers_in_context": (0.13, -0.82, 1.0),
    "unknown_words": (-0.43, -0.11, -0.71),
    "name_missing": (-1.15, -1.33, -1.13),
    "lacks_quantity": (-1.65, -0.52, -0.49),
    "lacks_negation": (-0.27, -1.61, -1.75),
    "spans_documents": (1.84, 1.68, 1.68),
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


# With the reader, the threshold refuses seven in ten of the on-call tuning questions that have no answer,
# and keeps nine in ten of the right answers. Without it the signals are weaker, so it is set lower.
READING, RANKING, MATCHING = _column(0, 0.33), _column(1, 0.25), _column(2, 0.3)
