"""The routes under /v1. Each reads a request, calls the service, and gives the JSON that a command would."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse

from sayso.core import result
from sayso.core.principal import Principal
from sayso.core.statuses import RunStatus
from sayso.server.api import bodies, run_polling, schemas
from sayso.server.api.schemas import returns
from sayso.server.auth import callers
from sayso.server.auth.callers import Asker, ServiceDep, Viewer
from sayso.server.incidents import Intake
from sayso.server.service import Service
from sayso.server.state import state_of
from sayso.service.ops.summary import LONGEST
from sayso.service.results.briefs import Answer, answer_as_json
from sayso.service.results.checks import Checks, review_as_json
from sayso.service.results.fields import Row
from sayso.service.results.investigations import Report, investigation_as_json
from sayso.service.results.passages import passage_as_json
from sayso.service.results.reports import Sections, report_as_json
from sayso.service.results.runs import Run, run_as_json
from sayso.service.results.saves import Saving, saving_as_json

LONGEST_WAIT = 60
LARGEST_PAGE = 200
_BYTES = "application/octet-stream"

Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE)]
_AsJson = Callable[[Service, Principal, str], Row]
# A run's id may hold a slash, so a route that ends with the id comes after those that go on from it.
router = APIRouter(prefix="/v1")


def _answer(service: Service, who: Principal, run_id: str) -> Row:
    return answer_as_json(service.answer(who, run_id))


def _report(service: Service, who: Principal, run_id: str) -> Row:
    return report_as_json(service.report_so_far(who, run_id))


def _saving(service: Service, who: Principal, run_id: str) -> Row:
    return saving_as_json(service.saving(who, run_id))


def _investigation(service: Service, who: Principal, run_id: str) -> Row:
    return investigation_as_json(run_id, service.report(who, run_id))


def any_run(service: Service, who: Principal, run_id: str) -> Row:
    return run_as_json(service.outline(who, run_id))


@dataclass(frozen=True)
class _Responder:
    """Returns a run as JSON, after waiting for it as long as the caller asked."""

    request: Request
    service: ServiceDep
    who: Viewer
    wait: Annotated[
        float, Query(ge=0, le=LONGEST_WAIT, description="Seconds to wait for the run to end or pause.")
    ] = 0

    async def __call__(self, as_json: _AsJson, run_id: str) -> Row:
        row = await run_in_threadpool(as_json, self.service, self.who, run_id)
        if not self.wait:
            return row
        until = run_polling.wait_for_save if as_json is _saving else run_polling.wait_for_run
        await until(self.request, self.who, run_id, self.wait)
        return await run_in_threadpool(
            lambda: as_json(self.service, callers.reidentify(self.request), run_id)
        )

    async def to(self, act: Callable[[], result.Run], as_json: _AsJson) -> Row:
        return await self(as_json, (await run_in_threadpool(act)).id)


Reply = Annotated[_Responder, Depends()]


@router.get("/me", **returns(schemas.Me))
def me(service: ServiceDep, who: Viewer) -> Row:
    """Who the caller is, and the collections, destinations, sources and agents that they may name."""
    identity = {"name": who.name, "tenant": who.tenant, "groups": who.groups, "roles": who.roles}
    return identity | asdict(service.offer(who))


@router.post("/questions", **returns(Answer, 202))
async def ask(body: bodies.Question, service: ServiceDep, who: Asker, reply: Reply) -> Row:
    """Ask a question of a collection."""
    return await reply.to(partial(service.ask, who, **dict(body)), _answer)


@router.get("/questions/{run_id:path}/passages/{passage_id:path}", **returns(schemas.Reading))
def get_passage(run_id: str, passage_id: str, service: ServiceDep, who: Viewer) -> Row:
    """The passage that a citation names, between its neighbours."""
    reading, as_json = service.passage(who, run_id, passage_id), passage_as_json
    around = {"before": [*map(as_json, reading.before)], "after": [*map(as_json, reading.after)]}
    return as_json(reading.hit) | around | {"current": reading.current}


@router.get("/questions/{run_id:path}", **returns(Answer))
async def get_answer(run_id: str, reply: Reply) -> Row:
    """What `sayso ask --json` gives."""
    return await reply(_answer, run_id)


@router.post("/reports", **returns(Sections, 202))
async def start_report(body: bodies.NewReport, service: ServiceDep, who: Asker, reply: Reply) -> Row:
    """Report on questions, a questionnaire, a topic, or what a collection holds."""
    return await reply.to(
        lambda: service.start_report(who, body.request(), body.collection, run_id=body.run_id), _report
    )


@router.post("/reports/{run_id:path}/refresh", **returns(Sections, 202))
async def refresh_report(
    run_id: str, service: ServiceDep, who: Asker, reply: Reply, body: bodies.Refresh | None = None
) -> Row:
    """Make a report again, as a new one whose sections say what has changed."""
    return await reply.to(
        partial(service.refresh_report, who, run_id, run_id=body.run_id if body else None), _report
    )


@router.get(
    "/reports/{run_id:path}/file", response_class=Response, responses={200: {"content": {_BYTES: {}}}}
)
def download_report(
    run_id: str,
    service: ServiceDep,
    who: Viewer,
    format: Annotated[
        str, Query(pattern="^[a-z]{1,8}$", description="md, html, docx, or the questionnaire's.")
    ] = "md",
) -> Response:
    """A finished report as a file. In its questionnaire's format, it is that file filled in."""
    attachment = {"Content-Disposition": f'attachment; filename="report.{format}"'}
    return Response(service.report_file(who, run_id, f".{format}"), media_type=_BYTES, headers=attachment)


@router.get("/reports/{run_id:path}", **returns(Sections))
async def get_report(run_id: str, reply: Reply) -> Row:
    """What `sayso report --json` gives. A section that has not ended is `queued`."""
    return await reply(_report, run_id)


@router.post("/checks", **returns(Checks))
def check(body: bodies.Check, service: ServiceDep, who: Asker) -> Row:
    """What `sayso check --json` gives. Nothing is stored."""
    return review_as_json(service.documents(who, body.collection).check(who, body.draft))


@router.post("/saves", **returns(Saving, 202))
async def save(body: bodies.Save, service: ServiceDep, who: Asker, reply: Reply) -> Row:
    """Ask to save a brief at a destination. Nothing is written until that is approved."""
    return await reply.to(partial(service.save, who, **dict(body)), _saving)


@router.get("/saves/{run_id:path}", **returns(Saving))
async def get_save(run_id: str, reply: Reply) -> Row:
    """What `sayso ask --save --json` gives, for the latest draft. The id is `publishing.run_id`."""
    return await reply(_saving, run_id)


@router.post("/investigations", **returns(Report, 202))
async def investigate(body: bodies.Investigation, service: ServiceDep, who: Asker, reply: Reply) -> Row:
    """Investigate an incident in a source's telemetry."""
    return await reply.to(partial(service.investigate, who, **dict(body)), _investigation)


@router.get("/investigations/{run_id:path}", **returns(Report))
async def get_investigation(run_id: str, reply: Reply) -> Row:
    """What `sayso investigate --json` gives."""
    return await reply(_investigation, run_id)


@router.post("/investigations/{run_id:path}/again", **returns(Report, 202))
async def investigate_again(
    run_id: str, service: ServiceDep, who: Asker, reply: Reply, body: bodies.Refresh | None = None
) -> Row:
    """Investigate the same alert in a new run, with the telemetry that has come in since."""
    again = partial(service.investigate_again, who, run_id, run_id=body.run_id if body else None)
    return await reply.to(again, _investigation)


@router.post("/alerts", **returns(Intake, 202))
async def take_alerts(
    request: Request, body: bodies.Alerts, service: ServiceDep, who: Asker, source: str | None = None
) -> Row:
    """Alertmanager's webhook: one investigation for each firing alert, however often it is sent."""
    async with state_of(request).alerts_lock:  # Or a storm would take every thread that requests run in.
        return asdict(await run_in_threadpool(service.take_alerts, who, body.alerts, source))


@router.post("/runs", **returns(Run, 202))
async def start_run(body: bodies.Start, service: ServiceDep, who: Asker, reply: Reply) -> Row:
    """Start one of the agents that were given with `--app`."""
    return await reply.to(partial(service.start, who, **dict(body)), any_run)


@router.get("/runs", **returns(schemas.Runs))
def list_runs(
    service: ServiceDep,
    who: Viewer,
    status: RunStatus | None = None,
    agent: str | None = None,
    before: Cursor = None,
    limit: Limit = 50,
    days: Annotated[int | None, Query(ge=1, le=LONGEST, description="Only those that ended in them.")] = None,
) -> Row:
    """The caller's runs, or an operator's whole tenant's, the newest first."""
    page = service.page(who, status, agent, before, limit, days)
    return {"runs": [run_as_json(run) for run in page.items], "next": page.next}


@router.get(
    "/runs/{run_id:path}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
def stream_events(
    request: Request,
    run_id: str,
    service: ServiceDep,
    who: Viewer,
    last_event_id: Annotated[int, Header(ge=0)] = 0,
) -> Response:
    """The run's events, then an event named `end` once it has ended or waits for a person."""
    service.outline(who, run_id)
    stream = run_polling.events(request, who, run_id, last_event_id)
    return StreamingResponse(stream, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/runs/{run_id:path}", **returns(Run))
async def get_run(run_id: str, reply: Reply) -> Row:
    """Any run, as `sayso resume --json` gives it."""
    return await reply(any_run, run_id)


@router.post("/runs/{run_id:path}/resume", **returns(Run))
async def resume_run(run_id: str, service: ServiceDep, who: Viewer, reply: Reply) -> Row:
    """Hand an interrupted run to the workers."""
    return await reply.to(partial(service.resume, who, run_id), any_run)


@router.post("/runs/{run_id:path}/cancel", **returns(Run))
async def cancel_run(
    run_id: str, service: ServiceDep, who: Viewer, reply: Reply, body: bodies.Cancellation | None = None
) -> Row:
    """Stop a run. A write that is under way settles first."""
    return await reply.to(partial(service.cancel, who, run_id, body.reason if body else ""), any_run)


@router.post("/runs/{run_id:path}/answer", **returns(Run))
async def answer_run(
    run_id: str, body: bodies.UserAnswer, service: ServiceDep, who: Viewer, reply: Reply
) -> Row:
    """Answer the question that a run of yours has asked."""
    return await reply.to(partial(service.reply, who, run_id, **dict(body)), any_run)


@router.post("/runs/{run_id:path}/review", status_code=204)
def review_run(run_id: str, body: bodies.Review, service: ServiceDep, who: Viewer) -> None:
    """Mark an ended run as useful or not."""
    service.review(who, run_id, body.useful, body.minutes)
