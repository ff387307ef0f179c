"""Pages for starting a report, watching it fill in, and downloading it."""

import hashlib
from typing import NamedTuple

from fastapi import APIRouter, UploadFile
from starlette.responses import Response

from sayso.core.errors import SaysoError
from sayso.core.principal import ASKER
from sayso.research.reports.export.parts import summary
from sayso.research.reports.report import NAME as REPORTING
from sayso.research.reports.report import Questionnaire
from sayso.research.reports.requests import request_for
from sayso.server.auth.callers import Asker
from sayso.server.console.pages import LATER, Field, Visit, redirect, refresh_of, run_id_for
from sayso.server.console.runs import PAGE
from sayso.server.console.sources.claims import Claim, claims_of

router = APIRouter()

# A longer report takes too long to draw to be fetched again every moment.
_MOST_WATCHED_CLOSELY = 50
_FORMATS = {".md": "Markdown", ".html": "Web page", ".docx": "Word", ".xlsx": "Excel", ".csv": "CSV"}


class _Typed(NamedTuple):
    topic: str = ""
    questions: str = ""
    collection: str = ""


@router.get("/reports")
def listed(visit: Visit, who: Asker, before: str = "") -> Response:
    return _list_page(visit, _Typed(), before)


@router.post("/reports")
def start(
    visit: Visit,
    who: Asker,
    file: UploadFile | None = None,
    topic: Field = "",
    questions: Field = "",
    collection: Field = "",
    nonce: Field = "",
) -> Response:
    visit.on_error(lambda: _list_page(visit, _Typed(topic, questions, collection)))
    lines = [line for line in questions.splitlines() if line.strip()]
    form = Questionnaire(file.filename, file.file.read()) if file and file.filename else None
    if form and lines:
        raise SaysoError("a report takes questions or a questionnaire, not both; leave one out")
    request = request_for(topic.strip() or None, form or lines or None)
    digest = hashlib.sha256(form.content).hexdigest() if form else ""
    run_id = run_id_for(who.name, nonce, topic, questions, collection, digest)
    return redirect(
        "/reports", visit.service.start_report(who, request, collection or None, run_id=run_id).id
    )


@router.post("/reports/{run_id:path}/refresh")
def refresh(visit: Visit, run_id: str, nonce: Field = "") -> Response:
    visit.on_error(lambda: one(visit, run_id))
    new_id = run_id_for(visit.who.name, nonce, run_id)
    return redirect("/reports", visit.service.refresh_report(visit.who, run_id, run_id=new_id).id)


@router.get("/reports/{run_id:path}")
def one(visit: Visit, run_id: str) -> Response:
    run, collection, suffixes = visit.service.report_to_show(visit.who, run_id)
    report, live = run.output, refresh_of(run)
    return visit.page(
        "research/report.html",
        "Reports",
        run=run,
        report=report,
        summary=summary(report),
        sections=[(section, claims_of(section.brief)) for section in report.sections],
        conflicts=[Claim(each.reason, "conflict", each.citations) for each in report.conflicts],
        collection=collection if visit.holds(ASKER) else None,
        formats={suffix[1:]: _FORMATS.get(suffix, suffix) for suffix in suffixes},
        live=LATER if live and len(report.sections) > _MOST_WATCHED_CLOSELY else live,
    )


def _list_page(visit: Visit, typed: _Typed, before: str = "") -> Response:
    page = visit.service.page(visit.who, agent=REPORTING, before=before or None, limit=PAGE)
    return visit.page(
        "research/reports.html",
        "Reports",
        collections=visit.service.offer(visit.who).collections,
        typed=typed,
        page=page,
        live=None if all(run.status.is_final for run in page.items) else LATER,
    )
