"""What each signal is worth. `benchmarks/ask_fit.py` fits both tables and prints them.

There is a column for each set of models that may be at hand: the reranker and the reader; the
reranker alone, as outside English; and none.
"""

from dataclasses import dataclass

# Which excerpt answers: a softmax over the candidates' weighted sums.
EXCERPT = {
    "passage_score": (0.97, 1.01, 1.74),
    "passage_lexical": (-0.92, -1.11, 1.35),
    "passage_vector": (0.17, 0.58, 0.0),
    "passage_relevance": (1.23, 1.29, 0.0),
    "relevance": (0.57, 1.04, 0.0),
    "most_relevant": (0.53, 0.81, 0.0),
    "document_score": (0.39, 0.28, 0.0),
    "was_read": (-1.73, 0.0, 0.0),
    "holds_span": (0.84, 0.0, 0.0),
    "span_margin": (0.68, 0.0, 0.0),
    "span_rivals_best": (0.31, 0.0, 0.0),
    "length": (-0.59, -0.44, 0.0),
    "gives_person": (1.28, 1.9, 0.0),
    "covers": (0.05, 0.7, 1.33),
    "covers_in_context": (0.29, -0.16, 2.71),
    "covers_with_previous": (1.91, 2.09, 2.43),
    "misses": (0.21, -0.2, -0.73),
    "same_phrases": (0.15, 0.16, 1.3),
    "says_more": (0.34, 0.29, -0.41),
    "section_wanted": (1.65, 1.54, 1.45),
    "section_of_best": (1.72, 1.86, 2.03),
    "gives_quantity": (1.22, 1.59, 2.81),
    "gives_literal": (0.72, 0.95, 1.29),
    "gives_reason": (1.03, 1.23, 2.05),
    "gives_ruling": (0.15, 0.82, 0.69),
    "gives_command": (0.93, 0.98, 1.86),
    "defines": (0.52, 0.64, 1.19),
    "opens_passage": (0.35, 0.39, 0.4),
    "is_list": (0.94, 0.82, 0.86),
    "names_row": (2.04, 1.73, 0.0),
    "is_row": (-0.29, -0.19, 0.26),
    "points_elsewhere": (-0.87, -1.13, -0.6),
}

# Whether the best of them answers at all: a logistic regression.
CONFIDENCE = {
    "bias": (-0.34, -0.28, -2.04),
    "lead_score": (0.93, 0.54, 1.21),
    "best_passage": (0.76, 1.34, 0.0),
    "margin": (1.03, 0.0, 0.0),
    "read_in_vain": (-3.4, 0.0, 0.0),
    "covers_in_context": (-1.11, -0.51, 1.0),
    "stands_out": (0.13, -0.15, 0.0),
    "section_wanted": (1.24, 1.32, 0.0),
    "echoes_every_word": (0.79, 0.0, 0.0),
    "lacks_words": (-1.1, -0.87, 0.0),
    "sets_scene": (1.54, 1.53, 0.0),
    "asks_yes_no": (0.97, 1.29, 0.0),
    "unknown_words": (0.29, 0.59, -0.71),
    "name_missing": (-0.94, -1.22, -1.13),
    "lacks_quantity": (-1.07, -0.67, -0.49),
    "lacks_negation": (-0.37, -1.63, -1.75),
    "spans_documents": (1.6, 1.45, 1.68),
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


# With the reader, the threshold refuses eight in ten of the on-call tuning questions that have no answer,
# and keeps nine in ten of the right answers. Without it the signals are weaker, so it is set lower.
READING, RANKING, MATCHING = _column(0, 0.32), _column(1, 0.22), _column(2, 0.3)
