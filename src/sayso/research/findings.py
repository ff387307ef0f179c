"""What the planner has found for one question, ready to be put in a brief."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayso.documents.results import Hit
from sayso.research import comparing, overviews
from sayso.research.hops import Hop
from sayso.research.question import Question, Shape
from sayso.research.ranking import Ranking
from sayso.research.selection import Selection, add_answer, add_support
from sayso.research.weights import READING

# By how many logits the reader must prefer its span to "no answer" before the span is given.
_SURE_MARGIN = 3.0
# A brief that quotes two documents is long already, so its support stops sooner.
_TWO_DOCUMENTS_WORDS = 75


@dataclass(frozen=True)
class Finding:
    """This one holds nothing: the documents do not answer, or the question is refused."""

    question: Question
    refusal: str | None = None
    notes: Sequence[str] = ()

    def lead(self, selection: Selection) -> list[str]:
        """Add what answers the question, and return the user's words for whatever stays unanswered."""
        return [self.question.typed]

    def support(self, selection: Selection) -> None:
        """Add what else is worth its words."""

    @property
    def span(self) -> str | None:
        return None


@dataclass(frozen=True, kw_only=True)
class Overview(Finding):
    passages: Sequence[Hit]

    def lead(self, selection: Selection) -> list[str]:
        before = len(selection.chosen)
        if self.question.shape is Shape.SUMMARY:
            overviews.add_key_sentences(selection, self.passages)
        else:
            overviews.add_mentions(selection, self.question.subjects[0], self.passages)
        return [] if selection.chosen[before:] else [self.question.typed]


@dataclass(frozen=True, kw_only=True)
class Answer(Finding):
    ranking: Ranking
    hop: Hop | None = None

    def lead(self, selection: Selection) -> list[str]:
        if not add_answer(selection, self.ranking):
            return [self.question.typed]
        for number, excerpt in enumerate(self.hop.excerpts(self.ranking.wording) if self.hop else ()):
            selection.add(excerpt, _TWO_DOCUMENTS_WORDS if number > 1 else None)
        return comparing.add_sides(selection, self.ranking) if self.question.shape is Shape.COMPARISON else []

    def support(self, selection: Selection) -> None:
        if self.hop or comparing.has_both_documents(self.ranking):
            selection.words = min(selection.words, _TWO_DOCUMENTS_WORDS)
        add_support(selection, self.ranking)

    @property
    def span(self) -> str | None:
        best = self.ranking.candidates[0]
        is_sure = self.ranking.weights is READING and best.signals.get("margin", 0) >= _SURE_MARGIN
        return best.span if is_sure and self.question.shape is Shape.FACT else None
