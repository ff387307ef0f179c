"""The brief's check. It runs outside the planner, on the evidence kept in the run, whoever drafted."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec

from sayso.core.checks import Accept, Draft, Revise
from sayso.core.statuses import RunStatus
from sayso.core.text import clip
from sayso.documents.results import Coverage, Hit
from sayso.research.brief import DEFAULT_WORDS, Brief, Citation, Sentence, count_words, render, render_nothing
from sayso.research.drafts import NO_EVIDENCE, REFUSALS, Claim, Outline, claims_in
from sayso.research.evidence import SEARCH, Evidence
from sayso.research.quoting import quoted

# The reranker's logit from which a passage is on the question's subject, and so worth a look.
_NEAR = 0.0

Support = Callable[[Claim, Sequence[Hit]], Sentence | str]
"""Judges a claim that is no quote against the passages that it cites: a sentence, or what is wrong."""


def quotes_only(claim: Claim, cited: Sequence[Hit]) -> str:
    return "is not a verbatim quote of its source; quote a whole sentence"


@dataclass(frozen=True)
class BriefCheck:
    words: int = DEFAULT_WORDS
    support: Support = quotes_only

    def __call__(self, draft: Draft) -> Accept | Revise:
        evidence = Evidence.of(draft.results)
        outline = _outline(draft, evidence)
        if outline is None:
            return _failed(draft, [f'The draft is empty. Answer with citations, or say "{NO_EVIDENCE}".'])
        if not outline.claims:
            return _nothing(draft, outline, evidence)
        judged = [self._judge(claim, evidence.passages) for claim in outline.claims]
        passed = [sentence for sentence in judged if isinstance(sentence, Sentence)]
        problems = [problem for problem in judged if isinstance(problem, str)]
        if (length := _length(passed)) > self.words:
            problems.append(f"The brief has {length} words; cut it to {self.words}.")
        while _length(passed) > self.words:
            passed.pop()
        if problems and not (draft.last_chance and passed):
            return _failed(draft, problems)
        return _accepted(_brief(draft, outline, passed, evidence))

    def _judge(self, claim: Claim, retrieved: Sequence[Hit]) -> Sentence | str:
        said = f'"{clip(claim.text, 80)}"'
        known = {hit.source for hit in retrieved}
        sources = [
            s for mark in claim.sources for s in ([mark] if mark in known else re.split("[,;] *", mark))
        ]
        if not sources:
            return f"{said} has no citation; end it with its [source]."
        if invented := [source for source in sources if source not in known]:
            return f"{said} cites [{clip(invented[0], 80)}], which this run did not retrieve."
        cited = [hit for hit in retrieved if hit.source in sources and claim.passage in (None, hit.id)]
        quotes: dict[str, tuple[Citation, ...]] = {}
        for hit in cited:
            quotes[hit.source] = quotes.get(hit.source) or quoted(claim, hit)
        if all(quotes.get(source) for source in sources):
            return Sentence(claim.text, "quoted", sum(quotes.values(), ()), claim.bullet)
        verdict = self.support(claim, cited)
        return f"{said} {verdict}." if isinstance(verdict, str) else verdict


def _outline(draft: Draft, evidence: Evidence) -> Outline | None:
    if isinstance(draft.output, dict) and "claims" in draft.output:
        try:
            return msgspec.convert(draft.output, Outline)
        except msgspec.ValidationError:
            return None
    if draft.text.strip().startswith(NO_EVIDENCE):
        return Outline()
    passages = evidence.passages

    def is_prose(bracketed: str) -> bool:
        is_source = any(hit.source == bracketed for hit in passages)
        return not is_source and any(f"[{bracketed}]" in hit.passage.text for hit in passages)

    claims = claims_in(draft.text, is_prose)
    return Outline(tuple(claims)) if claims else None


def _length(sentences: Sequence[Sentence]) -> int:
    return sum(count_words(sentence.text) for sentence in sentences)


def _brief(draft: Draft, outline: Outline, sentences: Sequence[Sentence], evidence: Evidence) -> Brief:
    """Of all that the drafter says about its draft, keep what can be confirmed."""
    answer = outline.answer if any((outline.answer or "") in s.text for s in sentences) else None
    asked = " ".join(draft.input.split())
    dropped = len(outline.claims) - len(sentences)
    losses = [f"{dropped} of the draft's {len(outline.claims)} sentences failed the check and were dropped."]
    return Brief(
        tuple(sentences),
        answer or None,
        unanswered=tuple(part for part in outline.unanswered if part in asked),
        mentions=tuple(
            _mention(hit, found.query) for found in evidence.results if found.exact for hit in found.passages
        ),
        notes=(*outline.notes, *(losses if dropped else ())),
    )


def _mention(hit: Hit, phrase: str) -> Citation:
    blocks = hit.passage.blocks
    return Citation.of(hit, next((b for b in blocks if phrase.casefold() in b.text.casefold()), blocks[0]))


def _accepted(brief: Brief) -> Accept:
    return Accept(render(brief), msgspec.to_builtins(brief), unanswered=brief.unanswered)


def _nothing(draft: Draft, outline: Outline, evidence: Evidence) -> Accept | Revise:
    """Accept "no evidence", but only from a run that looked."""
    empty = Brief(unanswered=(draft.input,), notes=outline.notes)
    if outline.refusal in REFUSALS:
        text, reason = REFUSALS[outline.refusal], f"a brief cannot give a {outline.refusal}"
    elif evidence.results:
        coverage = evidence.coverage or Coverage(1, len(evidence.passages))
        empty = replace(empty, notes=tuple(dict.fromkeys((*coverage.notes, *outline.notes))))
        nearest = next((hit for hit in evidence.passages[:1] if (hit.rerank or _NEAR) > _NEAR), None)
        text = render_nothing(evidence.results[0].collection, coverage, nearest, empty.notes)
        reason = "the documents that were searched do not answer"
    else:
        return _failed(draft, [f"Call {SEARCH} before you say that there is no evidence."])
    return Accept(text, msgspec.to_builtins(empty), RunStatus.NO_EVIDENCE, empty.unanswered, reason)


def _failed(draft: Draft, problems: Sequence[str]) -> Accept | Revise:
    """The failed draft's words reach the model again, and never the reader."""
    if not draft.last_chance:
        return Revise(problems)
    reason = "no draft passed the brief's check"
    empty = Brief(unanswered=(draft.input,))
    return Accept(
        f"No answer: {reason}.", msgspec.to_builtins(empty), RunStatus.UNVERIFIED, empty.unanswered, reason
    )
