"""Pursuing one question: the next call that it needs or, once there is none, what was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sayso.core.model import Call, ToolResult
from sayso.documents.results import Hit
from sayso.research import overviews, selection
from sayso.research.evidence import READ, SEARCH, Found, found_in
from sayso.research.excerpts import Excerpt
from sayso.research.judges import Judges
from sayso.research.question import Question, Shape
from sayso.research.ranking import Ranking, rank
from sayso.research.selection import Selection
from sayso.research.signals import Wording


class Calls:
    """The calls that the run has made."""

    def __init__(self, results: Sequence[ToolResult]) -> None:
        self._results = results

    @property
    def collection(self) -> str:
        return next((found.collection for found in map(found_in, self._results) if found), "the documents")

    def search(self, *queries: str, exact: bool = False) -> Found | Call:
        return self._outcome(SEARCH, {"queries": list(queries)} | ({"exact": True} if exact else {}))

    def read(self, source: str) -> Found | Call:
        return self._outcome(READ, {"source": source})

    def _outcome(self, tool: str, arguments: dict[str, object]) -> Found | Call:
        """What the call found, or the call itself if it has yet to be made."""
        for result in self._results:
            ran = result.call.arguments
            if result.call.tool == tool and isinstance(ran, dict) and ran | arguments == ran:
                return found_in(result) or Found("", ())
        return Call(tool, arguments)


@dataclass(eq=False)
class Finding:
    question: Question
    ranking: Ranking | None = None
    passages: Sequence[Hit] = ()
    refusal: str | None = None
    notes: Sequence[str] = ()
    gaps: list[str] = field(default_factory=list)
    lead: Excerpt | None = None
    span: str | None = None

    def add_answer(self, chosen: Selection, parts_left: int) -> bool:
        if self.question.shape is Shape.SUMMARY:
            overviews.add_key_sentences(chosen, self.passages)
        elif self.question.shape is Shape.MENTIONS:
            overviews.add_mentions(chosen, self.question.subjects[0], self.passages)
        elif self.ranking and self.ranking.answers:
            self.lead = selection.add_answer(chosen, self.ranking)
            return bool(self.lead)
        return bool(self.passages and chosen.chosen)

    def add_support(self, chosen: Selection) -> None:
        if self.ranking and self.lead:
            selection.add_support(chosen, self.ranking, self.lead)


@dataclass(frozen=True)
class Inquiry:
    question: Question
    calls: Calls
    judges: Judges
    alone: bool

    def pursue(self) -> Call | Finding:
        question = self.question
        if question.shape is Shape.MENTIONS:
            found = self.calls.search(*question.subjects, exact=True)
        elif question.shape is Shape.SUMMARY:
            found = self.calls.read("".join(question.subjects))
        else:
            found = self.calls.search(question.text)
            if isinstance(found, Found):
                return Finding(
                    question, rank(Wording(question, found.query, found.terms), found.passages, self.judges)
                )
        return found if isinstance(found, Call) else Finding(question, passages=found.passages)
