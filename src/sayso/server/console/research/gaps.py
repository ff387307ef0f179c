"""The page that says what to write next."""

from fastapi import APIRouter
from starlette.responses import Response

from sayso.server.console.pages import Visit
from sayso.server.service.gaps import LATEST_QUESTIONS

router = APIRouter()


@router.get("/gaps")
def gaps(visit: Visit) -> Response:
    return visit.page(
        "research/gaps.html", "Gaps", found=visit.service.gaps(visit.who), among=LATEST_QUESTIONS
    )
