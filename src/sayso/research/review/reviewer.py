"""`Reviewer`: finding evidence for each sentence of a user's draft, and giving it a verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayso.core.errors import SaysoError
from sayso.core.principal import Principal
from sayso.documents.collection import LONGEST_QUERY, Collection
from sayso.documents.results import Hit
from sayso.models.local import LocalModels
from sayso.progress import SILENT, Progress
from sayso.research.brief import Citation
from sayso.research.check.evidence import as_evidence, citations_in
from sayso.research.check.quotes import quoted
from sayso.research.demoted_documents import without_saved_briefs
from sayso.research.drafts import Claim
from sayso.research.quoting.excerpts import Excerpt, Form, excerpts
from sayso.research.review.split_draft import DraftClaim, Part, draft_claims
from sayso.verify import Evidence, Finding, Support, Verdict, Verifier
from sayso.verify.conflicts import find_conflicts
from sayso.verify.exact.quotes import spelling

# How many passages the reranker weighs for an uncited sentence, and how many of them are its evidence.
_RERANKED, _KEPT = 8, 5
_FOOTNOTES = re.compile(r"\^?\d+(?:[,–-] ?\d+)*")
_CLOSING_MARKS = re.compile(
    r"(?:(?<=[.!?] )|(?<= )(?=(?:\[[^\[\]\n]+\] ?)+(?:[.!?]|$)))(?:\[[^\[\]\n]+\] ?)+", re.M
)


@dataclass(frozen=True)
class Reviewed:
    """A sentence without its marks, what the verifier found, and the stretches that it rests on."""

    text: str
    finding: Finding
    citations: tuple[Citation, ...] = ()
    disputed_by: tuple[Citation, ...] = ()
    """What other documents say against a sentence that passed."""
    part: Part = field(default_factory=Part)


class Reviewer:
    """Checks a sentence against the documents that it cites or, with none, against search results."""

    def __init__(
        self,
        collection: Collection,
        principal: Principal,
        verifier: Verifier,
        models: LocalModels,
        ignore: Path | None = None,
    ) -> None:
        """`ignore` is the draft's file, which may be in the collection and must not be its own evidence."""
        self._collection, self._principal, self._verifier = collection, principal, verifier
        self._models = models
        documents = collection.sources(principal)
        self._ignored = {each.source for each in documents if ignore and Path(each.path).resolve() == ignore}
        documents = [each for each in documents if each.source not in self._ignored]
        self._sources: dict[str, list[str]] = {}
        for each in documents:  # Several folders may each have a README.md.
            self._sources.setdefault(Path(each.path).name, []).append(each.source)
        self._sources |= {each.source: [each.source] for each in documents}

    def review(self, draft: str, most: int | None = None, progress: Progress = SILENT) -> list[Reviewed]:
        """Each sentence of the draft with its verdict. A draft of more than `most` sentences is refused."""
        if not (claims := self._claims(draft)):
            raise SaysoError("the draft has no sentence to check; give some text")
        if most and len(claims) > most:
            raise SaysoError(f"the draft has {len(claims)} sentences; give 1 to {most}")
        sentences = []
        with progress.task("Checking sentences", len(claims)) as advance:
            for claim in claims:
                sentences.append(replace(self._review(claim), part=claim.part))
                advance(1)
        return sentences

    def _claims(self, draft: str) -> list[DraftClaim]:
        """The draft's claims, without its list of sources. Brackets inside a sentence may be prose."""
        closing = "".join(_CLOSING_MARKS.findall(draft.replace("\r\n", "\n")))

        def is_prose(mark: str) -> bool:
            return not (
                _names_in(mark)[0] in self._sources or _FOOTNOTES.fullmatch(mark) or f"[{mark}]" in closing
            )

        return draft_claims(draft, is_prose)

    def _review(self, claim: DraftClaim) -> Reviewed:
        # A footnote number points into someone else's list, and says nothing about this collection.
        marks = [mark for mark in claim.sources if mark in self._sources or not _FOOTNOTES.fullmatch(mark)]
        cited = [name for mark in marks for name in ([mark] if mark in self._sources else _names_in(mark))]
        if unknown := [name for name in cited if name not in self._sources]:
            problem = f"cites [{unknown[0]}], which is not in {self._collection.title}"
            return Reviewed(claim.text, Finding(Verdict.UNSUPPORTED, 0.0, problem))
        hits = self._read(cited) if cited else self._search(claim.inline, claim.before or claim.lead_in)
        finding, citations = self._finding(claim, hits)
        disputes = self._disputes(claim.inline, citations[0], hits) if finding.passed and citations else ()
        return Reviewed(claim.text, finding, citations, tuple(disputes))

    def _finding(self, claim: DraftClaim, hits: Sequence[Hit]) -> tuple[Finding, tuple[Citation, ...]]:
        for excerpt in (each for hit in hits for each in excerpts(hit) if claim.text.endswith(each.text)):
            if quotes := self._as_excerpt(claim, excerpt):
                return Finding(Verdict.QUOTED, 1.0), quotes
        finding = _finding_for(claim, [as_evidence(hit) for hit in hits], self._verifier)
        spans = (citations_in(hits[span.evidence], span) for span in finding.support)
        return finding, tuple(citation for span in spans for citation in span)

    def _as_excerpt(self, claim: DraftClaim, excerpt: Excerpt) -> tuple[Citation, ...]:
        """Its citations, if it quotes as a brief does: a row, a list, a step or an introduced item."""
        hit, above = excerpt.hit, excerpt.parent.quotes[:1] if excerpt.parent else ()
        quotes = (*(each for each in above if spelling(each) in spelling(claim.text)), *excerpt.quotes)
        if not (citations := quoted(Claim(claim.text, quotes=quotes), hit)):
            return ()
        governing = (hit.title, *hit.passage.headings, *above)[-1]
        if f": {spelling(governing)}: " in f": {spelling(claim.lead_in or claim.label)}: ":
            return citations
        if claim.lead_in or (len(quotes) == 1 and excerpt.form is not Form.ROW):
            return ()
        # Like any quote, it must not be reversed by a heading or lead-in that it leaves out.
        said = excerpt.block.labelled if excerpt.form is Form.ROW else quotes[0]
        opening = self._verifier.as_quote(said, [as_evidence(hit)])
        is_reversed = opening and opening.failed and f"{spelling(governing)}: " not in spelling(claim.text)
        return () if is_reversed else citations

    def _disputes(self, sentence: str, cited: Citation, hits: Sequence[Hit]) -> Iterator[Citation]:
        own = next(hit for hit in hits if hit.id == cited.passage)
        others = [hit for hit in hits if hit.source != own.source]
        lead = replace(as_evidence(own), text=sentence)
        for found in find_conflicts(lead, [as_evidence(hit) for hit in others], self._models):
            yield from citations_in(others[found.other], Support(found.other, found.start, found.end))

    def _read(self, cited: Sequence[str]) -> list[Hit]:
        sources = dict.fromkeys(source for name in cited for source in self._sources[name])
        hits = (hit for source in sources for hit in self._collection.read(source, self._principal))
        return [hit for hit in hits if not hit.passage.navigation]

    def _search(self, sentence: str, context: str) -> list[Hit]:
        """`context` is empty unless the sentence depends on another."""
        if not sentence.strip():
            return []
        also = [f"{context} {sentence}"[-LONGEST_QUERY:]] if context else []
        hits = self._collection.search(
            sentence[:LONGEST_QUERY], self._principal, also=also, top=_RERANKED, rerank=_RERANKED
        )
        hits = without_saved_briefs(hits, self._collection, self._principal)
        return [hit for hit in hits if not hit.passage.navigation and hit.source not in self._ignored][:_KEPT]


def worst_finding(text: str, evidence: Sequence[str], verifier: Verifier) -> Finding:
    """The verdict on a text that brings its own evidence: that of its worst sentence."""
    claims = draft_claims(text) or [DraftClaim(text)]
    return max((_finding_for(claim, evidence, verifier) for claim in claims), key=severity)


def _finding_for(claim: DraftClaim, evidence: Sequence[Evidence | str], verifier: Verifier) -> Finding:
    """The verdict on one sentence of a draft. Only this function returns `not_checked`."""
    finding = verifier.verify(claim.inline, evidence, before=claim.before)
    if claim.lead_in:
        # The lead-in may complete the item ("Dumps are kept for:") or reverse it ("Never:").
        whole = verifier.verify(f"{claim.lead_in} {claim.inline}", evidence)
        # An exact check scores 0, and may only have met the lead-in's own figure ("3 tips:").
        is_reversed = whole.verdict is Verdict.CONTRADICTED and whole.score > 0
        finding = whole if is_reversed or (finding.failed and whole.passed) else finding
    may_be_skipped = finding.verdict is Verdict.UNSUPPORTED and not claim.sources
    said = f"{claim.lead_in} {claim.text}".strip()
    if may_be_skipped and (claim.is_note or (not claim.has_code and verifier.claims_nothing(said))):
        return Finding(Verdict.NOT_CHECKED, 0.5)
    return finding


def severity(finding: Finding) -> tuple[bool, float]:
    """A sort key, so that `max` gives the worst finding. That is `not_checked` only if all are."""
    return finding.verdict is not Verdict.NOT_CHECKED, -finding.score


def _names_in(mark: str) -> list[str]:
    return [name.strip() for name in re.split("[,;]", mark)]
