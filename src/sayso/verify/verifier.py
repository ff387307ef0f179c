"""Whether a sentence says what its evidence says: as a quote, by the exact checks, then by the model."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from sayso.core.text import clip, storable
from sayso.verify import figures, logic, names, parts, roles
from sayso.verify.findings import Evidence, Finding, Objection, Support, Verdict
from sayso.verify.quotes import cut_objection, find_quote
from sayso.verify.windows import Windows
from sayso.verify.words import coverage, is_english, plain

if TYPE_CHECKING:
    from sayso.encoders import Entailer, Entailment, LocalModels

Judge: TypeAlias = Callable[[str, Sequence[Evidence]], str | None]
"""A second opinion on a sentence that has passed: what is wrong with it, or None."""

# Tokens of evidence that the model reads: about 150 words, which keeps a check within its time.
_WINDOW = 200
_LONGEST_SENTENCE = 2000
# The log-odds of entailment that a sentence needs: plainly, when an exact check doubts it, and for one
# part of it alone. Set on the tuning claims of benchmarks/claims and a sample of public ones.
_BAR, _DOUBTED_BAR, _PART_BAR = -2.5, 2.5, -4.5
# The model calls many a fair paraphrase neutral, which is why the first bar is low. It seldom calls one a
# contradiction, so a sentence may have little of that. A part, cut from its context, may have more.
_MOST_CONTRADICTION, _MOST_IN_A_PART = 0.25, 0.8
# The bar rises for a sentence with little of the source's wording, and for a near copy: the model is
# sure of a faithful copy, so hesitation there points to one changed word.
_USUAL_WORDING, _RISE_PER_MISSING = 0.6, 3.0
_NEAR_COPY, _NEAR_COPY_BAR = 0.8, 0.0
# Evidence with less of a sentence's wording is about something else, and so contradicts nothing.
_ON_TOPIC = 0.4


class Verifier:
    """Checks sentences against evidence. It is safe to share between threads.

    A `judge` is asked only about sentences that the local checks find supported, so it can only tighten.
    """

    def __init__(self, models: "LocalModels | None" = None, *, judge: Judge | None = None) -> None:
        from sayso.encoders import LocalModels

        self._models = models or LocalModels()
        self._judge = judge

    def verify(self, sentence: str, evidence: Sequence[Evidence | str] | str, *, before: str = "") -> Finding:
        """`before` is the sentence that precedes this one, which says what an opening "It" stands for."""
        given = [evidence] if isinstance(evidence, str) else evidence
        passages = [Evidence(each) if isinstance(each, str) else each for each in given]
        quotes = dict(_quotes(sentence, passages))
        if faithful := [place for place, objection in quotes.items() if objection is None]:
            return Finding(Verdict.QUOTED, 1.0, support=(faithful[0],))
        if len(sentence) > _LONGEST_SENTENCE:
            return _unchecked("is too long to check; split it into sentences")
        claim = parts.with_subject(plain(storable(sentence)), plain(storable(before)))
        finding = self._weigh(_Case(claim, passages, list(filter(None, quotes.values()))[:1]))
        if finding.passed and self._judge and (problem := self._judge(sentence, passages)):
            return replace(finding, verdict=Verdict.UNSUPPORTED, score=0.0, problem=problem)
        return finding

    def _weigh(self, case: "_Case") -> Finding:
        from sayso.encoders import ModelUnavailableError

        if not any(map(str.isalnum, case.claim)):
            return _unchecked("says nothing")
        if not case.near:
            return _unchecked("has no evidence")
        if not case.is_english():
            return case.failed(Objection("is not a quote, and outside English only quotes can be checked"))
        objections = list(case.objections())
        if firm := [each for each in objections if each.firm]:
            return case.failed(firm[0])
        try:
            return _by_model(case, objections, self._models.entailer())
        except ModelUnavailableError as error:
            return case.failed(Objection(f"is not a quote, and without its model only quotes pass: {error}"))


class _Case:
    """A claim beside its evidence."""

    def __init__(self, claim: str, passages: Sequence[Evidence], cuts: list[Objection]) -> None:
        self.claim, self._passages, self._cuts = claim, passages, cuts
        self.windows = Windows(claim, passages)
        self.near = [piece.text for piece in self.windows.near]
        self.support = tuple(piece.place for piece in self.windows.near)
        self.whole = self.windows.premise(self.windows.pieces)

    def is_english(self) -> bool:
        return is_english(self.claim) and is_english(self._passages[self.support[0].evidence].text)

    def objections(self) -> Iterator[Objection]:
        """Every exact check. Figures and names are looked for in all of the evidence, however long."""
        yield from self._cuts
        yield from figures.objections(self.claim, " ".join(self.near), self.whole)
        yield from names.objections(self.claim, " ".join(self.near), self.whole)
        yield from logic.objections(self.claim, self.near)
        yield from roles.objections(self.claim, self.near)

    def failed(self, objection: Objection, score: float = 0.0) -> Finding:
        on_topic = coverage(self.claim, self.windows.premise(self.windows.near)) >= _ON_TOPIC
        return Finding(
            objection.verdict if on_topic else Verdict.UNSUPPORTED, score, objection.problem, self.support
        )


def _quotes(sentence: str, passages: Sequence[Evidence]) -> Iterator[tuple[Support, Objection | None]]:
    for index, passage in enumerate(passages):
        for start, end in find_quote(sentence, passage.text):
            objection = cut_objection(passage.text, start, end)
            yield Support(index, start, end), objection
            if objection is None:
                return


def _unchecked(problem: str) -> Finding:
    return Finding(Verdict.UNSUPPORTED, 0.0, problem)


def _by_model(case: _Case, doubts: list[Objection], entailer: "Entailer") -> Finding:
    room = min(_WINDOW, entailer.room - entailer.count_tokens(case.claim))
    chosen = case.windows.best(room, entailer.count_tokens)
    premise = case.windows.premise(chosen)
    if not chosen or not entailer.fits(premise, case.claim):
        return case.failed(Objection("is too long to check beside its evidence; shorten it, or quote"))
    (judged,) = entailer.judge([(premise, case.claim)])
    margin = _margin(judged, coverage(case.claim, premise), bool(doubts))
    novel = parts.novel_parts(case.claim, premise)
    if margin < 0:
        objection = _explained(judged, doubts, novel)
        if len(chosen) < len(case.windows.pieces):
            read = f" (judged on the closest {len(chosen)} of {len(case.windows.pieces)} sentences)"
            objection = replace(objection, problem=objection.problem + read)
        return case.failed(objection, _score(margin))
    for part, alone in zip(novel, entailer.judge([(premise, part) for part in novel]), strict=True):
        if (
            short := min(_odds(alone.entails) - _PART_BAR, _odds(_MOST_IN_A_PART) - _odds(alone.contradicts))
        ) < 0:
            return case.failed(_invented(part), _score(short))
    return Finding(Verdict.SUPPORTED, _score(margin), support=case.support)


def _margin(judged: "Entailment", shared_wording: float, doubted: bool) -> float:
    """The log-odds by which a claim clears its bars."""
    bar = _DOUBTED_BAR if doubted else _NEAR_COPY_BAR if shared_wording >= _NEAR_COPY else _BAR
    bar += _RISE_PER_MISSING * max(0, _USUAL_WORDING - shared_wording)
    return min(_odds(judged.entails) - bar, _odds(_MOST_CONTRADICTION) - _odds(judged.contradicts))


def _explained(judged: "Entailment", doubts: list[Objection], novel: list[str]) -> Objection:
    """The most precise account of why the model did not find the claim supported."""
    if judged.contradicts > 0.5:
        named = [each for each in doubts if each.verdict is Verdict.CONTRADICTED]
        return named[0] if named else Objection("disagrees with the source", Verdict.CONTRADICTED)
    if doubts:
        return replace(doubts[0], verdict=Verdict.UNSUPPORTED)
    return _invented(novel[0]) if novel else Objection("does not follow from the source")


def _invented(part: str) -> Objection:
    return Objection(f'adds "{clip(part, 120)}", which the source does not say')


def _odds(probability: float) -> float:
    return math.log((probability + 1e-9) / (1 - probability + 1e-9))


def _score(margin: float) -> float:
    """One half exactly at the bar, and below the 1 of a quote."""
    return min(1 / (1 + math.exp(-margin / 2)), 0.99)
