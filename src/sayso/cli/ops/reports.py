"""`sayso ops summary` and `audit`, which only read."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

import sayso
from sayso.cli.options import json_option
from sayso.cli.output.terminal import say, say_json, say_table
from sayso.core.clock import iso
from sayso.core.text import clip, counted, visible
from sayso.redaction import redact
from sayso.service.results.fields import Row
from sayso.service.results.runs import decision_as_json

if TYPE_CHECKING:
    from sayso.core.events import ApprovalDecided, WriteSettled
    from sayso.service.ops.summary import Group
    from sayso.store.admin.actions import Action
    from sayso.store.admin.unfinished import Attention


@click.command()
@click.option("--days", type=int, default=7, show_default=True, help="How far back, today included.")
@json_option
def summary(days: int, as_json: bool) -> None:
    """Show what waits, what is off, and how each revision has done."""
    from sayso.service.ops.summary import summarise

    found = summarise(sayso.Runs().host, None, days)
    if as_json:
        say_json(asdict(found))
        return
    say_table(_unfinished_rows(found.attention))
    say(f"\n{counted(found.total.runs, 'run')} ended in {counted(days, 'day')}.")
    head = (
        "revision",
        "model",
        "runs",
        "completed",
        "denials",
        "faults",
        "cost/run",
        "cost/useful",
        "other ends",
    )
    say_table([head, *map(_group_row, found.by_revision)] if found.by_revision else [])


@click.command()
@json_option
def audit(as_json: bool) -> None:
    """List and verify every decision and action. Exits 1 if one was altered."""
    from sayso.service.ops.run_export import FORMAT, action_as_json, signed_actions

    found = sayso.Runs().audit()
    decisions = [_decision_row(decision) for decision in found.decisions]
    if as_json:
        actions = {
            "actions": list(map(action_as_json, found.actions)),
            "chain": signed_actions(sayso.Runs().host, None),
        }
        verdict = {"problems": found.problems, "intact": not found.problems}
        say_json({"format": FORMAT, "decisions": decisions, **actions, **verdict})
    else:
        lines = [*map(_decision_line, decisions), *map(action_line, found.actions)]
        for line in sorted(lines, key=lambda line: line.split()[0]):
            say(line)
        intact = f"Decisions: {len(decisions)}, actions: {len(found.actions)}, all intact."
        say("\n".join(f"ALTERED: {problem}" for problem in found.problems) or intact)
    sys.exit(1 if found.problems else 0)


def action_line(action: "Action") -> str:
    what = f"{action.kind} {action.subject}"
    if action.kind == "switch":
        what = f"{action.details['switch']} {action.subject} {'on' if action.details['on'] else 'off'}"
    line = f"{iso(action.at)}  action {action.seq}  {clip(what, 120)} by {action.actor}"
    return visible(f"{line}  {clip(action.reason, 80)}".rstrip())


def _unfinished_rows(now: "Attention") -> list[tuple[str, str]]:
    oldest = f", the oldest for {now.oldest_approval / 60:.0f} min" if now.approvals else ""
    return [
        ("Live runs", _format_counts(now.live) or "none"),
        ("Approvals waiting", f"{now.approvals}{oldest}"),
        ("Writes in doubt", str(now.writes_in_doubt)),
        ("Switched off", format_switches(now.switches_off)),
    ]


def format_switches(off: list[tuple[str, str]]) -> str:
    return ", ".join(f"{kind} {name}" if name else "new runs" for kind, name in off) or "nothing"


def _group_row(group: "Group") -> tuple[str, ...]:
    counts = (group.runs, group.completed, group.denials, group.transport_faults)
    costs = (f"{cost:.4f}" if cost else "" for cost in (group.cost_per_run, group.cost_per_useful_run))
    others = _format_counts(group.statuses | {"completed": 0})
    return (f"{group.agent}@{group.prompt_revision}", group.model or "", *map(str, counts), *costs, others)


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def _decision_line(row: Row) -> str:
    subject = row.get("approval_id") or f"write {row['key']}"
    line = f"{row['decided_at']}  {subject}  {row['verdict']} by {row['approver']}  run {row['run_id']}"
    return visible(f"{line}  {clip(row.get('reason', ''), 80)}".rstrip())


def _decision_row(decision: "ApprovalDecided | WriteSettled") -> Row:
    from sayso.core.events import ApprovalDecided

    signed = {"run_id": decision.run_id, "signature": decision.signature and asdict(decision.signature)}
    if isinstance(decision, ApprovalDecided):
        return signed | decision_as_json(decision) | {"reason": redact(decision.reason)}
    who = decision.by and decision.by.name
    return signed | {
        "key": decision.key,
        "verdict": decision.settlement,
        "approver": who,
        "decided_at": iso(decision.at),
    }
