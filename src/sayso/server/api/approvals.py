"""The routes for what waits on a person, and for deciding."""

from dataclasses import asdict
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from sayso.core.clock import iso
from sayso.server.api import bodies, schemas
from sayso.server.api.routes import LARGEST_PAGE, Cursor, Limit, Reply, any_run
from sayso.server.api.schemas import returns
from sayso.server.auth.callers import ServiceDep, Viewer
from sayso.server.service.approvals import Decided
from sayso.service.results.fields import Row
from sayso.service.results.runs import Run, preview_as_json

router = APIRouter(prefix="/v1")


@router.get("/approvals", **returns(schemas.Approvals))
def list_approvals(
    service: ServiceDep,
    who: Viewer,
    after: Cursor = None,
    limit: Annotated[int | None, Query(ge=1, le=LARGEST_PAGE, description="With none, all.")] = None,
    yours: Annotated[bool | None, Query(description="Whether they wait for the caller.")] = None,
) -> Row:
    """The calls that wait, oldest first, and on the first page the questions for the caller."""
    page = service.approvals(who, after, limit, yours)
    questions = [] if after else [asdict(question) for question in service.questions(who)]
    previews = [preview_as_json(each.preview) for each in page.items]
    return {"approvals": previews, "next": page.next, "questions": questions}


@router.get("/approvals/{approval_id}", **returns(schemas.Approval))
def get_approval(approval_id: str, service: ServiceDep, who: Viewer) -> Row:
    """One preview, and what has come of it."""
    approval = service.approval(who, approval_id)
    return preview_as_json(approval.preview) | {"outcome": asdict(approval.outcome)}


@router.post("/approvals/{approval_id}/decision", **returns(Run))
async def decide(
    approval_id: str, body: bodies.Decision, service: ServiceDep, who: Viewer, reply: Reply
) -> Row:
    """Approve, reject or edit one call, and give its run."""
    run = await reply.to(partial(service.decide, who, approval_id, **dict(body)), any_run)
    return run | {"decision": {"approval_id": approval_id, "verdict": body.verdict}}


@router.get("/decisions", **returns(schemas.Decisions))
def list_decisions(service: ServiceDep, who: Viewer, before: Cursor = None, limit: Limit = 50) -> Row:
    """The caller's past decisions in `limit` runs, and what came of each."""
    page = service.decisions(who, before, limit)
    return asdict(schemas.Decisions(list(map(_decision, page.items)), page.next))


def _decision(decided: Decided) -> schemas.PastDecision:
    preview, decision = decided.preview, decided.decision
    call = preview.id, preview.run_id, preview.tool, preview.effect.summary
    return schemas.PastDecision(*call, decision.verdict, iso(decision.decided_at), decided.outcome)
