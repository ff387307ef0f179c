"""`sayso ops`: what an operator does to a store."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from sayso.cli.agents import app_option, how_to_resume, load_app
from sayso.cli.batch import Row
from sayso.cli.reports import decision_as_json, moment, run_as_json
from sayso.cli.runs import go_on
from sayso.cli.terminal import json_option, say, say_json
from sayso.core.errors import SaysoError
from sayso.core.text import clip, visible

if TYPE_CHECKING:
    from sayso.core.events import ApprovalDecided, WriteSettled
    from sayso.runtime.runs import Runs


@click.group()
def ops() -> None:
    """Settle writes in doubt, verify the audit, and switch tools off."""


@ops.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--applied/--not-applied", default=None, help="What you found at the destination.")
@click.option("--receipt", help="With --applied: the receipt, for the agent and the record.")
@app_option
@json_option
def reconcile(
    run_id: str | None, applied: bool | None, receipt: str | None, app: str | None, as_json: bool
) -> None:
    """List the writes whose outcome is unknown, or settle RUN's. Nothing is sent again."""
    from sayso import Runs

    agent = load_app(app) if app else None
    runs = agent.runs if agent else Runs()
    if applied is None:
        _list_doubts(runs, run_id, as_json)
        return
    if run_id is None:
        raise SaysoError("name the run to settle; `sayso ops reconcile` lists them")
    run = runs.settle(run_id, applied=applied, receipt=receipt)
    go_on(runs, run, agent, as_json)
    if as_json:
        say_json(run_as_json(run))
    else:
        say(
            f"Settled. The run is {run.status}"
            + ("." if run.status.is_final else f"; go on with {how_to_resume(run)}.")
        )


@ops.command()
@json_option
def audit(as_json: bool) -> None:
    """Export every decision, and verify that none was altered. Exits 1 if one was."""
    from sayso import Runs

    found = Runs().audit()
    rows = [_audit_row(decision) for decision in found.decisions]
    if as_json:
        say_json({"decisions": rows, "problems": found.problems, "intact": not found.problems})
    else:
        for row in rows:
            subject = row.get("approval_id") or f"write {row['key']}"
            line = (
                f"{row['decided_at']}  {subject}  {row['verdict']} by {row['approver']}  run {row['run_id']}"
            )
            say(visible(f"{line}  {clip(row.get('reason', ''), 80)}".rstrip()))
        say(
            "\n".join(f"ALTERED: {problem}" for problem in found.problems)
            or f"Decisions: {len(rows)}, all intact."
        )
    sys.exit(1 if found.problems else 0)


@ops.command()
@click.argument("tool")
def disable(tool: str) -> None:
    """Deny every call of TOOL in this tenant, approved ones and running agents' included."""
    from sayso import Runs

    Runs().switch(tool, on=False)
    say(f"{tool} is switched off.")


@ops.command()
@click.argument("tool")
def enable(tool: str) -> None:
    """Switch TOOL on again."""
    from sayso import Runs

    Runs().switch(tool, on=True)
    say(f"{tool} is switched on.")


def _list_doubts(runs: "Runs", run_id: str | None, as_json: bool) -> None:
    doubts = [doubt for doubt in runs.in_doubt() if run_id in (None, doubt.run_id)]
    if as_json:
        say_json({"writes": [asdict(doubt) for doubt in doubts]})
        return
    for doubt in doubts:
        say(
            visible(f"Run {doubt.run_id}: {doubt.call}\n  key: {doubt.key}\n  why: {clip(doubt.reason, 300)}")
        )
    advice = "Look at the destination, then: sayso ops reconcile RUN --applied, or --not-applied"
    say(f"\n{advice}" if doubts else "No write is in doubt.")


def _audit_row(decision: "ApprovalDecided | WriteSettled") -> Row:
    from sayso import redact
    from sayso.core.events import ApprovalDecided

    signed = {"run_id": decision.run_id, "signature": decision.signature and asdict(decision.signature)}
    if isinstance(decision, ApprovalDecided):
        return signed | decision_as_json(decision) | {"reason": redact(decision.reason)}
    who = decision.by and decision.by.name
    return signed | {
        "key": decision.key,
        "verdict": decision.settlement,
        "approver": who,
        "decided_at": moment(decision.at),
    }
