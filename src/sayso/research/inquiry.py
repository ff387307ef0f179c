"""Pursuing one question: the next call that it needs or, once there is none, what was found."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.core.model import Call, ToolResult
from sayso.languages import ENGLISH
from sayso.research import comparing, hops
from sayso.research.evidence import READ, SEARCH, Found, found_in
from sayso.research.findings import Answer, Finding, Overview
from sayso.research.judges import Judges
from sayso.research.question import Question, Shape
from sayso.research.ranking import Ranking, rank
from sayso.research.signals import Wording, stems_of
from sayso.research.weights import MATCHING

_FILE_NAME = re.compile(r"\S+\.[a-z]{2,5}")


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


@dataclass(frozen=True)
class Inquiry:
    question: Question
    calls: Calls
    judges: Judges
    may_search_again: bool

    def pursue(self) -> Call | Finding:
        question = self.question
        match question.shape:
            case Shape.TRANSLATION:
                return Finding(question, refusal="translation")
            case Shape.TOTAL if question.is_about_files:
                return Finding(question, refusal="total")
            case Shape.MENTIONS:
                return self._mentions()
            case Shape.SUMMARY:
                return self._summary()
        return self._answer()

    def _answer(self) -> Call | Finding:
        question = self.question
        if isinstance(found := self.calls.search(*question.queries), Call):
            return found
        ranking = rank(Wording(question, found.query, found.terms), found.passages, self.judges)
        if question.shape is Shape.TOTAL and (not ranking.answers or _spans_documents(question, found)):
            return Finding(question, refusal="total")
        if isinstance(hop := self._hop(ranking, found), Call):
            return hop
        ranking = ranking.spanning() if hop or comparing.has_both_documents(ranking) else ranking
        notes = _shortfalls(ranking)
        if not (ranking.answers or comparing.only_names_sides(ranking)):
            return Finding(question, notes=notes)
        return Answer(question, notes=notes, ranking=ranking, hop=hop)

    def _hop(self, ranking: Ranking, found: Found) -> Call | hops.Hop | None:
        """A second document that the answer runs into, searched for if the first search missed it."""
        wording = ranking.wording
        if hop := hops.hop(wording, found.passages):
            return hop
        if not (self.may_search_again and (query := hops.next_query(wording, found.passages))):
            return None
        if isinstance(further := self.calls.search(query), Call):
            return further
        return hops.hop(wording, [found.passages[0], *further.passages])

    def _mentions(self) -> Call | Finding:
        if isinstance(found := self.calls.search(*self.question.subjects, exact=True), Call):
            return found
        more = f"{found.remaining:,} more documents mention it; `sayso search --mentions` lists them all."
        return Overview(self.question, notes=[more] if found.remaining else [], passages=found.passages)

    def _summary(self) -> Call | Finding:
        """Read the document that is named or, failing that, the one whose title is nearest the name."""
        question, name = self.question, "".join(self.question.subjects)
        found = self.calls.read(name)
        if isinstance(found, Found) and not found.passages:
            if not name:
                return Finding(question, refusal="summary of many files")
            if _FILE_NAME.fullmatch(name):
                return Finding(question, refusal="summary of a missing file")
            if isinstance(search := self.calls.search(name), Call):
                return search
            wording = Wording(question, search.query, search.terms)
            titled = [
                hit
                for hit in search.passages
                if wording.covered(f"{hit.source} {hit.title}", hit.language) > 0.5
            ]
            if not titled:
                return self._answer_about(wording, search)
            found = self.calls.read(titled[0].source)
        if isinstance(found, Call):
            return found
        partial = f"Only the first {len(found.passages)} of the document's passages were read."
        return Overview(question, notes=[partial] if found.remaining else [], passages=found.passages)

    def _answer_about(self, wording: Wording, found: Found) -> Finding:
        ranking = rank(wording, found.passages, self.judges)
        return Answer(self.question, ranking=ranking) if ranking.answers else Finding(self.question)


def _spans_documents(question: Question, found: Found) -> bool:
    """Whether the things to be totalled are documents, as "all invoices" are in a folder of them."""
    things = set(stems_of(question.subjects[0], ENGLISH))
    names = {hit.source: re.sub(r"\d+", " ", f"{hit.source} {hit.title}") for hit in found.passages}
    named = [name for name in names.values() if things & set(stems_of(name, ENGLISH))]
    return len(named) > 1


def _shortfalls(ranking: Ranking) -> list[str]:
    if not ranking.candidates or ranking.weights is not MATCHING:
        return []
    return ["The local models could not be had, so sentences were matched by their words alone."]
