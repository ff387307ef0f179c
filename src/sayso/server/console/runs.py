"""Pages for the list of runs and one run's timeline, and starting, resuming, cancelling and reviewing."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Form, Query
from pydantic import BeforeValidator
from starlette.responses import Response

from sayso.core import counts
from sayso.core import events as e
from sayso.core.budgets import Budget
from sayso.core.model import Call
from sayso.core.principal import ASKER, OPERATOR
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.core.values import as_text
from sayso.integrations.agent_names import GATED
from sayso.investigator.agent import NAME as INVESTIGATOR
from sayso.redaction import redact
from sayso.research.agent import NAME as RESEARCH
from sayso.research.reports.report import NAME as REPORTING
from sayso.research.retrieved import found_in
from sayso.research.saving.agent import NAME as PUBLISHING
from sayso.server.console.pages import LATER, Field, Visit, redirect, refresh_of, run_id_for
from sayso.server.console.wording import outcome_of
from sayso.service.ops.summary import LONGEST, summarise
from sayso.traces import summary
from sayso.traces.text_timeline import entries

router = APIRouter()

PAGE = 30
_SHOWN_CHARACTERS = 4000
_Back = Annotated[Literal["/runs", "/briefs", "/saves", "/investigations", "/reports"], Form()]
_Status = Annotated[RunStatus | None, BeforeValidator(lambda given: given or None)]
_Days = Annotated[int | None, Query(ge=1, le=LONGEST)]


class _Filter(NamedTuple):
    status: RunStatus | None = None
    agent: str = ""
    before: str = ""
    days: int | None = None
    shown: int = 0
    """How many runs the pages before this one listed."""


class _ResultLink(NamedTuple):
    address: str
    invitation: str


class _Spending(NamedTuple):
    name: Budget
    spent: float
    limit: float | None
    stopped: bool


_RESULTS = {
    RESEARCH: _ResultLink("/briefs", "Read the brief"),
    REPORTING: _ResultLink("/reports", "Read the report"),
    PUBLISHING: _ResultLink("/saves", "See the save"),
    INVESTIGATOR: _ResultLink("/investigations", "Read the report"),
}


@router.get("/runs")
def listed(
    visit: Visit,
    status: _Status = None,
    agent: str = "",
    before: str = "",
    days: _Days = None,
    shown: int = 0,
) -> Response:
    return _list_page(visit, _Filter(status, agent, before, days, shown))


@router.post("/runs")
def start(visit: Visit, agent: Field = "", input: Field = "", nonce: Field = "") -> Response:
    visit.on_error(lambda: _list_page(visit, _Filter(), agent, input))
    run_id = run_id_for(visit.who.name, nonce, agent, input)
    return redirect("/runs", visit.service.start(visit.who, agent, input, run_id=run_id).id)


@router.get("/runs/{run_id:path}")
def one(visit: Visit, run_id: str) -> Response:
    return _run_page(visit, run_id)


def _run_page(visit: Visit, run_id: str, typed: str = "") -> Response:
    run = visit.service.run(visit.who, run_id)
    result = _RESULTS.get(run.agent)
    return visit.page(
        "run.html",
        "Runs",
        run=run,
        result=result,
        typed=typed,
        may_answer=run.question and run.question.asked_of == visit.who.name,
        answer=run.text if run.status is RunStatus.COMPLETED and not result else "",
        timeline=[(_tone(entry.event), entry) for entry in entries(run)],
        evidence=list(evidence_of(run)),
        budgets=[_spending(run, budget) for budget in Budget],
        counts=summary(run),
        changed=redact(list(run.changed)),
        live=refresh_of(run),
    )


@router.post("/runs/{run_id:path}/resume")
def resume(visit: Visit, run_id: str, back: _Back = "/runs") -> Response:
    visit.service.resume(visit.who, run_id)
    return redirect(back, run_id)


@router.post("/runs/{run_id:path}/cancel")
def cancel(visit: Visit, run_id: str, back: _Back = "/runs") -> Response:
    visit.service.cancel(visit.who, run_id)
    return redirect(back, run_id)


@router.post("/runs/{run_id:path}/answer")
def answer(visit: Visit, run_id: str, question_id: Field = "", text: Field = "") -> Response:
    visit.on_error(lambda: _run_page(visit, run_id, text))
    visit.service.reply(visit.who, run_id, question_id, text)
    return redirect("/runs", run_id)


@router.post("/runs/{run_id:path}/review")
def review(visit: Visit, run_id: str, useful: Annotated[bool, Form()], back: _Back = "/runs") -> Response:
    visit.service.review(visit.who, run_id, useful)
    return redirect(back, run_id, f"#{quote(f'review-{run_id}', safe='')}")


def _list_page(visit: Visit, chosen: _Filter, starting: str = "", typed: str = "") -> Response:
    status, agent, before, days, shown = chosen
    page = visit.service.page(visit.who, status, agent or None, before or None, PAGE, days)
    own, shown = visit.service.offer(visit.who).agents, shown + len(page.items)
    older = chosen._replace(before=page.next or "", shown=shown if days else 0)._asdict()
    return visit.page(
        "runs.html",
        "Runs",
        runs=page.items,
        statuses=list(RunStatus),
        agents=sorted({*_RESULTS, *own, *(run.agent for run in page.items), *filter(None, [agent])}),
        chosen=chosen,
        shown=shown,
        counted=_counted(visit, chosen),
        older=page.next and {name: value for name, value in older.items() if value},
        startable=[name for name in own if visit.holds(ASKER) and not name.startswith(GATED)],
        starting=starting,
        input=typed,
        live=None if all(run.status.is_final for run in page.items) else LATER,
    )


def _counted(visit: Visit, chosen: _Filter) -> int | None:
    """The number in Operations that leads to this list."""
    if not (chosen.days and chosen.status and visit.holds(OPERATOR)) or chosen.agent:
        return None
    return summarise(visit.service.host, visit.who, chosen.days).total.statuses.get(chosen.status, 0)


def _tone(event: e.Event) -> str:
    """An event's colour class, so that denials, faults and retries each look different."""
    if failure := counts.failure_class_of(event):
        return "refused" if failure in counts.DENIALS else "failed"
    match event:
        case e.RunCompleted():
            return outcome_of(event.status).tone
        case e.PolicyNoted() | e.ApprovalExpired() | e.ApprovalDecided(verdict=e.Verdict.REJECTED):
            return "refused"
        case e.ApprovalRequested() | e.ApprovalDecided() | e.QuestionAsked():
            return "unfinished"
    return "warn" if getattr(event, "attempt", 1) > 1 else "plain"


def evidence_of(run: Run) -> Iterator[tuple[str, str]]:
    """Each call with what it returned, redacted as a trace is."""
    for result in run.results:
        if found := found_in(result):
            text = "\n\n".join(f"[{hit.source}] {hit.passage.text}" for hit in found.passages) or "nothing"
        else:
            text = result.text if result.failure else as_text(redact(result.value))
        text = redact(text)
        more = f"\n… and {len(text) - _SHOWN_CHARACTERS:,} more characters" * (len(text) > _SHOWN_CHARACTERS)
        yield str(Call(result.call.tool, redact(result.call.arguments))), text[:_SHOWN_CHARACTERS] + more
    for child in run.children:
        yield from evidence_of(child)


def _spending(run: Run, budget: Budget) -> _Spending:
    limit = getattr(start_event_of(run).limits, f"max_{budget}")
    return _Spending(budget, getattr(run.spent, budget), limit, run.budget is budget)
