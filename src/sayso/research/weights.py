"""What each signal is worth. `benchmarks/ask_fit.py` fits both tables and prints them.

There is a column for each set of models that may be at hand: the reranker and the reader; the
reranker alone, as outside English; and none.
"""

from dataclasses import dataclass

# Which excerpt answers: a softmax over the candidates' weighted sums.
EXCERPT = {
    "passage_score": (0.92, 1.03, 1.43),
    "passage_lexical": (-0.67, -1.04, 0.72),
    "passage_vector": (0.03, 0.55, 0.0),
    "passage_relevance": (1.13, 1.24, 0.0),
    "relevance": (0.56, 1.1, 0.0),
    "most_relevant": (0.46, 0.78, 0.0),
    "document_score": (0.39, 0.28, 0.43),
    "was_read": (-1.95, 0.0, 0.0),
    "holds_span": (0.61, 0.0, 0.0),
    "span_margin": (0.78, 0.0, 0.0),
    "span_rivals_best": (0.55, 0.0, 0.0),
    "length": (-0.63, -0.43, 0.11),
    "gives_person": (1.17, 1.89, 1.59),
    "covers": (-0.33, 0.52, 0.78),
    "covers_in_context": (0.32, -0.12, 2.94),
    "covers_with_previous": (1.98, 2.07, 2.86),
    "misses": (0.31, -0.02, -0.42),
    "same_phrases": (0.31, 0.35, 1.24),
    "says_more": (0.39, 0.27, -0.27),
    "section_wanted": (1.89, 1.59, 1.58),
    "section_of_best": (1.72, 1.9, 1.28),
    "gives_quantity": (1.2, 1.57, 2.57),
    "gives_literal": (0.72, 0.94, 1.22),
    "gives_reason": (0.91, 1.25, 1.58),
    "gives_ruling": (0.13, 0.82, 0.66),
    "gives_command": (0.98, 1.02, 1.39),
    "defines": (0.54, 0.79, 1.57),
    "opens_passage": (0.33, 0.43, 0.49),
    "is_list": (0.94, 0.82, 0.95),
    "names_row": (2.01, 1.74, 1.99),
    "is_row": (-0.32, -0.18, -0.52),
    "points_elsewhere": (-0.87, -1.12, -0.92),
}

# Whether the best of them answers at all: a logistic regression.
CONFIDENCE = {
    "bias": (-0.74, -0.7, -1.83),
    "lead_score": (0.91, 0.49, 0.58),
    "best_passage": (0.75, 1.16, 0.0),
    "margin": (0.89, 0.0, 0.0),
    "read_in_vain": (-3.62, 0.0, 0.0),
    "covers_in_context": (0.0, 0.0, 2.0),
    "section_wanted": (1.28, 1.67, 1.56),
    "echoes_every_word": (0.63, 0.0, 0.0),
    "lacks_words": (-0.74, -0.59, 0.0),
    "sets_scene": (1.87, 1.85, 0.0),
    "asks_yes_no": (1.36, 1.62, 0.0),
    "unknown_words": (0.0, 0.0, -1.05),
    "name_missing": (-1.05, -1.45, -0.97),
    "lacks_quantity": (-0.98, -0.67, -1.18),
    "lacks_negation": (-0.37, -1.67, -1.5),
    "spans_documents": (1.5, 1.55, 2.4),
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
# and keeps nine in ten of the right answers. With the reranker alone the signals are weaker, so it is set
# lower. With no model, it refuses two in three and keeps five in six.
READING, RANKING, MATCHING = _column(0, 0.32), _column(1, 0.22), _column(2, 0.4)
