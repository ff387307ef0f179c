"""The Operations page: charts of runs' statuses and failures, the switches, and writes in doubt."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form
from starlette.responses import RedirectResponse, Response

from sayso.core.counts import DENIALS, TRANSPORT_FAULTS
from sayso.server.auth.callers import Operator
from sayso.server.console import charts
from sayso.server.console.pages import Field, Visit, redirect
from sayso.server.console.wording import outcome_of
from sayso.service.ops.summary import Group, summarise
from sayso.service.ops.switching import turn

router = APIRouter()

_DAYS = 7
_YesNo = Annotated[bool, Form()]


class _Bar(NamedTuple):
    name: str
    value: int
    tone: str
    address: str = ""


@router.get("/operations")
def operations(visit: Visit, who: Operator, days: int = _DAYS) -> Response:
    return _page(visit, days)


@router.post("/operations/switch")
def switch(
    visit: Visit, who: Operator, on: _YesNo, kind: Field = "tool", name: Field = "", reason: Field = ""
) -> Response:
    visit.on_error(lambda: _page(visit, typed={"kind": kind, "name": name, "reason": reason}), "switch")
    if warning := turn(visit.service.runs, who, kind, name.strip(), on=on, reason=reason):
        return _page(visit, warning=f"The switch is {'on' if on else 'off'}, but {warning}.")
    return RedirectResponse("/operations#switches", 303)


@router.post("/operations/settle")
def settle(
    visit: Visit, who: Operator, applied: _YesNo, run_id: Field = "", key: Field = "", receipt: Field = ""
) -> Response:
    visit.on_error(lambda: _page(visit, typed={run_id: receipt}), "settle")
    visit.service.settle(who, run_id, applied=applied, receipt=receipt.strip() or None, key=key)
    return redirect("/runs", run_id)


def _page(
    visit: Visit, days: int = _DAYS, typed: dict[str, str] | None = None, warning: str = ""
) -> Response:
    summary = summarise(visit.service.host, visit.who, days)
    total = summary.total
    return visit.page(
        "operations.html",
        "Operations",
        summary=summary,
        doubts=visit.service.runs.in_doubt(principal=visit.who),
        typed=typed or {},
        warning=warning,
        chart=charts.columns([(_day(group), group.statuses) for group in summary.by_day]),
        stacked=charts.stacked,
        statuses=[
            _Bar(status, count, outcome_of(status).tone, f"/runs?status={status}&days={days}")
            for status, count in total.statuses.items()
        ],
        failures={
            "Denials": _failures(total, "refused", lambda kind: kind in DENIALS),
            "Transport faults": _failures(total, "failed", lambda kind: kind in TRANSPORT_FAULTS),
            "Other failures": _failures(total, "plain", lambda kind: kind not in DENIALS + TRANSPORT_FAULTS),
        },
    )


def _failures(group: Group, tone: str, wanted: Callable[[str], bool]) -> list[_Bar]:
    return [_Bar(kind, count, tone) for kind, count in group.failures.items() if wanted(kind)]


def _day(group: Group) -> str:
    assert group.day
    day = date.fromisoformat(group.day)
    return f"{day.day} {day:%b}"
