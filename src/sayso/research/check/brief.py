"""`BriefCheck`: accept, revise or salvage a whole draft, using only the evidence stored in the run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import msgspec

from sayso import languages
from sayso.core.model import Model
from sayso.core.statuses import RunStatus
from sayso.documents.results import Coverage, Hit
from sayso.models.local import LocalModels, ModelUnavailableError
from sayso.research.brief import (
    DEFAULT_WORDS,
    Brief,
    Citation,
    Sentence,
    citation_of,
    count_words,
    render,
    render_no_evidence,
)
from sayso.research.check.claims import ClaimChecker, Problem, with_previous
from sayso.research.check.conflicts import with_conflicts
from sayso.research.check.llm_usage import MeteredModel
from sayso.research.check.parse_draft import outline_of
from sayso.research.check.salvage import salvage, shares_words
from sayso.research.drafts import NO_EVIDENCE, REFUSALS, Claim, Outline
from sayso.research.question import parts
from sayso.research.quoting.nearest import nearest_quotes
from sayso.research.retrieved import SEARCH, Retrieved
from sayso.runtime.checks import Accept, Draft, Revise
from sayso.verify import Evidence, JudgeUnavailableError, ModelJudge, Verifier

# Each sentence costs a model call, so an overlong draft is checked only up to this many times its limit.
_READ_PAST_LIMIT = 2
_MAX_PROBLEMS = 8


class BriefCheck:
    """Length, citations, support and conflicts. On its last chance it keeps what can be kept."""

    def __init__(
        self, words: int = DEFAULT_WORDS, models: LocalModels | None = None, *, judge: Model | None = None
    ) -> None:
        self._words, self._models, self._judge = words, models or LocalModels(), judge

    def __call__(self, draft: Draft) -> Accept | Revise:
        evidence = Retrieved.of(draft.results)
        outline = outline_of(draft, evidence.passages)
        if outline is None:
            return _reject(draft, [f'The draft is empty. Answer with citations, or say "{NO_EVIDENCE}".'])
        if not outline.claims:
            return _no_evidence(draft, outline, evidence)
        metered = MeteredModel(self._judge) if self._judge else None
        judge = _OutageAwareJudge(ModelJudge(metered)) if metered else None
        verdict = _DraftCheck(draft, outline, evidence, self._words, self._models, judge).verdict()
        return replace(verdict, usage=metered.usage, cost=metered.cost) if metered else verdict


@dataclass
class _OutageAwareJudge:
    """The LLM judge for one draft. After one outage it rejects every sentence without another call."""

    ask: ModelJudge
    fault: str = ""

    def __call__(self, sentence: str, evidence: Sequence[Evidence]) -> str | None:
        try:
            return self.fault or self.ask(sentence, evidence)
        except JudgeUnavailableError as error:
            self.fault = str(error)
            return self.fault


@dataclass(frozen=True)
class _DraftCheck:
    """The check of one draft that has claims."""

    draft: Draft
    outline: Outline
    evidence: Retrieved
    words: int
    models: LocalModels
    judge: _OutageAwareJudge | None

    @cached_property
    def checker(self) -> ClaimChecker:
        return ClaimChecker(self.evidence.passages, Verifier(self.models, judge=self.judge))

    def verdict(self) -> Accept | Revise:
        claims = self.outline.claims
        read = claims[: _count_fitting(claims, self.words * _READ_PAST_LIMIT) + 1]
        judged = [(claim, self.checker.judge(claim, before)) for claim, before in with_previous(read)]
        problems = [outcome.text for _, outcome in judged if isinstance(outcome, Problem)][:_MAX_PROBLEMS]
        if (length := sum(count_words(claim.text) for claim in claims)) > self.words:
            problems.append(f"The brief has {length} words; cut it to {self.words}.")
        if not problems:
            sentences = [outcome for _, outcome in judged if isinstance(outcome, Sentence)]
            return self._accepted(sentences, first_pass=not self.draft.revisions)
        # A revision cannot fix a judge's outage, and would tell the drafter that its sentences are false.
        is_last = self.draft.last_chance or (self.judge and self.judge.fault)
        return self._salvaged(judged) if is_last else Revise(problems)

    def _salvaged(self, judged: Sequence[tuple[Claim, Sentence | Problem]]) -> Accept:
        saved = salvage(judged, self.checker, parts(self.draft.input)[0])
        kept = saved.sentences[: _count_fitting(saved.sentences, self.words)]
        limitations = tuple(self._limitations()) if saved.replaced or saved.dropped else ()
        asked = " ".join((self.draft.input, *(found.query for found in self.evidence.results)))
        if not any(shares_words(sentence, asked, self.evidence.passages) for sentence in kept):
            return _unverified(self.draft, limitations)
        unread = len(self.outline.claims) - len(judged)
        fates = {
            "failed the check and {} replaced by a quote": saved.replaced,
            "failed the check and {} dropped": saved.dropped,
            "{} dropped for length": len(saved.sentences) - len(kept) + unread,
        }
        losses = (_loss_note(count, fate) for fate, count in fates.items() if count)
        return self._accepted(kept, first_pass=False, notes=(*losses, *limitations))

    def _limitations(self) -> Iterator[str]:
        """Notes on why a true sentence may have failed: a judge's outage, the language, a missing model."""
        if self.judge and self.judge.fault:
            yield f"The judge failed, so what it had not confirmed could not pass: {self.judge.fault}"
        if any(hit.language != languages.ENGLISH for hit in self.evidence.passages):
            yield "The verifier reads only English, so in other languages only quotes pass."
            return
        try:
            self.models.entailer()
        except ModelUnavailableError as error:
            yield f"Only quotes could pass, because the verifier's model is missing: {error}"

    def _accepted(self, sentences: Sequence[Sentence], first_pass: bool, notes: Sequence[str] = ()) -> Accept:
        brief = _brief(self.draft, self.outline, sentences, self.evidence)
        brief = replace(brief, first_pass=first_pass, notes=(*brief.notes, *notes))
        brief = with_conflicts(brief, self.draft.input, self.evidence.best_first, self.words, self.models)
        return Accept(render(brief), msgspec.to_builtins(brief), unanswered=brief.unanswered)


def _count_fitting(sentences: Sequence[Claim | Sentence], words: int) -> int:
    """How many of the first sentences fit in that many words."""
    return sum(total <= words for total in accumulate(count_words(each.text) for each in sentences))


def _loss_note(count: int, fate: str) -> str:
    sentences, verb = ("1 sentence", "was") if count == 1 else (f"{count} sentences", "were")
    return f"{sentences} of the draft {fate.format(verb)}."


def _brief(draft: Draft, outline: Outline, sentences: Sequence[Sentence], evidence: Retrieved) -> Brief:
    """Build the brief, keeping the draft's short answer and unanswered parts only if they check out."""
    answer = outline.answer if any((outline.answer or "") in s.text for s in sentences) else None
    asked = " ".join(draft.input.split())
    cited = {citation.source for sentence in sentences for citation in sentence.citations}
    superseded = sorted(cited.intersection(old for found in evidence.results for old in found.superseded))
    return Brief(
        tuple(sentences),
        answer or None,
        unanswered=tuple(part for part in outline.unanswered if part in asked),
        mentions=tuple(
            _mention(hit, found.query) for found in evidence.results if found.exact for hit in found.passages
        ),
        notes=(
            *outline.notes,
            *(f"[{source}] says that it is superseded." for source in superseded),
            *(evidence.coverage.old_copies if evidence.coverage else ()),
        ),
    )


def _mention(hit: Hit, phrase: str) -> Citation:
    blocks = hit.passage.blocks
    return citation_of(hit, next((b for b in blocks if phrase.casefold() in b.text.casefold()), blocks[0]))


def _no_evidence(draft: Draft, outline: Outline, evidence: Retrieved) -> Accept | Revise:
    """Accept a refusal, or "no evidence" if the run has searched."""
    empty = Brief(unanswered=(draft.input,), notes=outline.notes, first_pass=not draft.revisions)
    if outline.refusal in REFUSALS:
        text, reason = REFUSALS[outline.refusal], f"a brief cannot give a {outline.refusal}"
    elif evidence.results:
        coverage = evidence.coverage or Coverage(1, len(evidence.passages))
        notes = tuple(dict.fromkeys((*coverage.notes, *outline.notes)))
        empty = replace(empty, notes=notes, nearest=nearest_quotes(outline, evidence))
        text = render_no_evidence(evidence.results[0].collection, coverage, empty.nearest, notes)
        reason = "the documents that were searched do not answer"
    else:
        return _reject(draft, [f"Call {SEARCH} before you say that there is no evidence."])
    return Accept(text, msgspec.to_builtins(empty), RunStatus.NO_EVIDENCE, empty.unanswered, reason)


def _reject(draft: Draft, problems: Sequence[str]) -> Accept | Revise:
    return _unverified(draft) if draft.last_chance else Revise(problems)


def _unverified(draft: Draft, notes: tuple[str, ...] = ()) -> Accept:
    """The `unverified` result. It shows the reader none of the failed draft's text."""
    reason = "no draft passed the brief's check"
    empty = Brief(unanswered=(draft.input,), notes=notes)
    text = "\n".join([f"No answer: {reason}.", *(f"Note: {note}" for note in notes)])
    return Accept(text, msgspec.to_builtins(empty), RunStatus.UNVERIFIED, empty.unanswered, reason)
