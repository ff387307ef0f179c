"""Runs and previews as the commands print them."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NoReturn

from sayso.cli.batch import Row
from sayso.cli.exits import exit_for
from sayso.cli.terminal import say, say_json
from sayso.core.statuses import RunStatus

if TYPE_CHECKING:
    from sayso.core.approvals import Preview
    from sayso.core.events import ApprovalDecided
    from sayso.core.result import Run


def moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def run_as_json(run: "Run") -> Row:
    from sayso.runtime.values import jsonable

    return {
        "run_id": run.id,
        "agent": run.agent,
        "status": run.status,
        "started_at": moment(run.events[0].at),
        "input": run.input,
        "text": run.text,
        "output": jsonable(run.output),
        "stop_reason": run.stop_reason,
        "budget": run.budget,
        "spent": asdict(run.spent),
        "read": run.read,
        "changed": run.changed,
        "unanswered": run.unanswered,
        "interruptions": [preview_as_json(preview) for preview in run.interruptions],
    }


def preview_as_json(preview: "Preview") -> Row:
    return asdict(preview) | {"expires_at": moment(preview.expires_at)}


def decision_as_json(decision: "ApprovalDecided") -> Row:
    return {
        "approval_id": decision.approval_id,
        "verdict": decision.verdict,
        "actor": decision.actor,
        "approver": decision.by and decision.by.name,
        "role": decision.role,
        "decided_at": moment(decision.decided_at),
        "expires_at": moment(decision.expires_at),
        "reason": decision.reason,
        "fingerprint": decision.fingerprint,
    }


def finish(run: "Run", as_json: bool, more: Row | None = None) -> NoReturn:
    """Print where a run stands, and exit with its status."""
    if as_json:
        say_json(run_as_json(run) | (more or {}))
    else:
        say(run.text)
        say_what_waits(run)
    exit_for(run.status)


def say_what_waits(run: "Run") -> None:
    for preview in run.interruptions:
        say(f"\n{preview}\n")
        say(f"Decide with `sayso approve {preview.id}` or `sayso reject {preview.id} --reason TEXT`.")
    if run.status is RunStatus.OUTCOME_UNKNOWN:
        say("\n`sayso ops reconcile` shows the write that is in doubt.")
