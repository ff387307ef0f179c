"""Whether a sentence says what its evidence says."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from sayso.core.text import storable
from sayso.verify import figures, logic, names
from sayso.verify.findings import Evidence, Finding, Support, Verdict
from sayso.verify.quotes import cut_objection, find_quote
from sayso.verify.windows import Windows
from sayso.verify.words import is_english, plain

if TYPE_CHECKING:
    from sayso.encoders import LocalModels

Judge: TypeAlias = Callable[[str, Sequence[Evidence]], str | None]
"""A second opinion on a sentence that has passed: what is wrong with it, or None."""

_WINDOW = 300


class Verifier:
    """Checks sentences against evidence. Safe to share between threads."""

    def __init__(self, models: "LocalModels | None" = None, *, judge: Judge | None = None) -> None:
        from sayso.encoders import LocalModels

        self._models = models or LocalModels()
        self._judge = judge

    def verify(self, sentence: str, evidence: Sequence[Evidence | str] | str, *, before: str = "") -> Finding:
        from sayso.encoders import ModelUnavailableError

        given = [evidence] if isinstance(evidence, str) else evidence
        passages = [Evidence(each) if isinstance(each, str) else each for each in given]
        cuts = []
        for index, passage in enumerate(passages):
            for start, end in find_quote(sentence, passage.text):
                if (cut := cut_objection(passage.text, start, end)) is None:
                    return Finding(Verdict.QUOTED, 1.0, support=(Support(index, start, end),))
                cuts.append(cut)
        claim = plain(storable(sentence))
        windows = Windows(claim, passages)
        support = tuple(piece.place for piece in windows.near)
        if not support:
            return Finding(Verdict.UNSUPPORTED, 0.0, "has no evidence")
        near = [piece.text for piece in windows.near]
        whole = "\n".join(plain(f"{p.heading} {p.text}") for p in passages)
        objections = [
            *cuts,
            *figures.objections(claim, " ".join(near), whole),
            *names.objections(claim, " ".join(near), whole),
            *logic.objections(claim, near),
        ]
        if firm := [each for each in objections if each.firm]:
            return Finding(firm[0].verdict, 0.0, firm[0].problem, support)
        if not is_english(claim) or not is_english(whole):
            return Finding(
                Verdict.UNSUPPORTED, 0.0, "is not a quote, and only English can be checked", support
            )
        try:
            entailer = self._models.entailer()
        except ModelUnavailableError as error:
            return Finding(
                Verdict.UNSUPPORTED, 0.0, f"is not a quote, and cannot be checked: {error}", support
            )
        room = min(_WINDOW, entailer.room - entailer.count_tokens(claim))
        if room < 100:
            return Finding(Verdict.UNSUPPORTED, 0.0, "is too long to check; split it", support)
        (judged,) = entailer.judge([(windows.premise(windows.best(room, entailer.count_tokens)), claim)])
        if judged.entails < 0.5:
            verdict = Verdict.CONTRADICTED if judged.contradicts > 0.5 else Verdict.UNSUPPORTED
            return Finding(verdict, judged.entails, "does not follow from the source", support)
        if self._judge and (problem := self._judge(sentence, passages)):
            return Finding(Verdict.UNSUPPORTED, 0.0, problem, support)
        return Finding(Verdict.SUPPORTED, judged.entails, support=support)
