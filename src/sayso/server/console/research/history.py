"""Pages for a person's own conversations and past decisions."""

from fastapi import APIRouter
from starlette.responses import Response

from sayso.core.principal import ASKER
from sayso.server.console.pages import Visit
from sayso.server.console.runs import PAGE

router = APIRouter()


@router.get("/history")
def conversations(visit: Visit, query: str = "", before: str = "") -> Response:
    if not visit.holds(ASKER):
        return decisions(visit)
    page = visit.service.conversations(visit.who, query, before or None, PAGE)
    return visit.page("research/history.html", "History", conversations=page, decisions=None, query=query)


@router.get("/history/decisions")
def decisions(visit: Visit, before: str = "") -> Response:
    page = visit.service.decisions(visit.who, before or None, PAGE)
    return visit.page("research/history.html", "History", conversations=None, decisions=page)
