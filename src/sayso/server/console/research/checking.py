"""Pages for checking a pasted draft. It makes no run, so nothing of it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from starlette.responses import Response

from sayso.core.errors import NotFoundError
from sayso.research.brief import Citation
from sayso.research.review.report import summary
from sayso.research.review.reviewer import Reviewed
from sayso.server.auth.callers import Asker
from sayso.server.collections import Reading
from sayso.server.console.pages import Field, Visit
from sayso.server.console.sources.claims import Claim, unpacked
from sayso.server.console.sources.excerpts import excerpts

router = APIRouter()


@dataclass(frozen=True)
class _Checked:
    claim: Claim
    problem: str
    dispute: Claim | None


@router.get("/check")
def blank(visit: Visit, who: Asker) -> Response:
    return _page(visit, "", "", [])


@router.post("/check")
def check(visit: Visit, who: Asker, draft: Field = "", collection: Field = "") -> Response:
    visit.on_error(lambda: _page(visit, draft, collection, []))
    documents = visit.service.documents(who, collection or None)
    return _page(visit, draft, collection, documents.check(who, draft))


@router.post("/check/source")
def source(
    visit: Visit, who: Asker, claim: Field = "", collection: Field = "", run_id: Field = ""
) -> Response:
    """A POST, as the sentence must not stand in an address, where logs and histories would keep it."""
    opened, documents = unpacked(claim), visit.service.documents(who, collection or None)

    def read(cited: Citation) -> Reading:
        try:
            return documents.passage(who, cited.source, cited.passage)
        except NotFoundError:
            if not run_id:
                raise
            return visit.service.passage(who, run_id, cited.passage)  # A report's section has it as it was.

    found = excerpts(opened.citations, read)
    return visit.page("research/source.html", "Check", claim=opened, excerpts=found, back=None)


def _page(visit: Visit, draft: str, collection: str, reviewed: Sequence[Reviewed]) -> Response:
    return visit.page(
        "research/check.html",
        "Check",
        collections=visit.service.offer(visit.who).collections,
        collection=collection,
        draft=draft,
        checked=[_checked(sentence) for sentence in reviewed],
        summary=summary(reviewed),
    )


def _checked(sentence: Reviewed) -> _Checked:
    dispute = Claim(sentence.text, "conflict", sentence.disputed_by) if sentence.disputed_by else None
    claim = Claim(sentence.text, sentence.finding.verdict.value, sentence.citations)
    return _Checked(claim, sentence.finding.problem, dispute)
