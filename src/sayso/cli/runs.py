"""`sayso runs`, `show`, `resume` and `cancel`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

import sayso
from sayso import settings
from sayso.cli.app_loading import how_to_resume, load_app_or_bridge
from sayso.cli.options import STATUS, app_option, json_option, reason_option
from sayso.cli.output.indexes import say_copies
from sayso.cli.output.runs import finish, say_pending
from sayso.cli.output.terminal import say, say_json
from sayso.cli.resuming import resume_and_report, resume_with
from sayso.core.clock import moment
from sayso.core.errors import SaysoError
from sayso.core.statuses import RunStatus
from sayso.core.text import clip, counted
from sayso.redaction import redact
from sayso.service.results.fields import Row
from sayso.service.results.runs import run_as_json

if TYPE_CHECKING:
    from sayso.core.result import Run


@click.group(invoke_without_command=True)
@click.option(
    "--limit", type=click.IntRange(1, 10**6), default=20, show_default=True, help="How many to list."
)
@click.option("--status", type=STATUS, metavar="STATUS", help="Only these.")
@json_option
@click.pass_context
def runs(context: click.Context, limit: int, status: str | None, as_json: bool) -> None:
    """List runs, the newest first."""
    if context.invoked_subcommand:
        return

    found = sayso.Runs().recent(limit, status=RunStatus(status) if status else None)
    if as_json:
        say_json({"runs": [_redacted(run) for run in found]})
        return
    width = max((len(run.id) for run in found), default=0)
    for run in found:
        when = moment(run.events[0].at)[:16]
        say(
            f"{run.id:<{width}}  {when} UTC  {run.status:<17}  {run.agent:<10}  {clip(redact(run.input), 60)}"
        )
    if not found:
        say(
            'No runs. Start one with: sayso ask "a question" ./docs'
            if status is None
            else f"No run is {status}."
        )


@runs.command()
@click.option(
    "--older-than", "days", type=click.FloatRange(0), metavar="DAYS", help="[default: retention_days, or 90]"
)
@json_option
def prune(days: float | None, as_json: bool) -> None:
    """Let go of old runs. Live runs stay, and so does the record of approvals and writes."""
    counts = sayso.Runs().prune(settings.number("retention_days", 90, least=0) if days is None else days)
    if as_json:
        say_json(counts)
    else:
        pruned = counted(counts["pruned"], "run")
        say(f"Pruned {pruned}, and erased the text of {counts['erased']} that the audit needs.")


@runs.command()
@click.argument("run_id", metavar="RUN")
@click.option("--useful/--not-useful", default=None, help="Whether the run helped.")
@click.option("--minutes", type=click.FloatRange(0), default=0, help="How long it took you to judge.")
def review(run_id: str, useful: bool | None, minutes: float) -> None:
    """Mark an ended run as useful or not."""
    if useful is None:
        raise SaysoError("say what you made of the run, with --useful or --not-useful")
    sayso.Runs().review(run_id, useful=useful, minutes=minutes)
    say(f"Run {run_id} is marked as {'useful' if useful else 'not useful'}.")


@runs.command()
@click.option("--agent", metavar="NAME", help="Only this agent's runs.")
@json_option
def costs(agent: str | None, as_json: bool) -> None:
    """Show the cost of a run, beside the cost of one that a reviewer found useful."""
    totals = asdict(sayso.Runs().costs(agent))
    if as_json:
        say_json(totals)
        return
    for name, amount in totals.items():
        shown = "none" if amount is None else f"{amount:,}" if isinstance(amount, int) else f"{amount:,.4f}"
        say(f"{name.replace('_', ' '):<15} {shown}")


@runs.command()
@click.argument("conversation")
def forget(conversation: str) -> None:
    """Erase the text of your runs in CONVERSATION, which `sayso show` names."""
    from sayso.service.ops.erasure import copies_of_conversation

    stored = sayso.Runs()
    copies = copies_of_conversation(stored.host.store, settings.local_principal(), conversation)
    if not (count := stored.forget(conversation)):
        raise SaysoError(f"you have no conversation {conversation!r}; `sayso show RUN` names a run's")
    say(f"Erased the text of {counted(count, 'run')}.")
    say_copies(copies)


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--jsonl", is_flag=True, help="Write the trace as JSON Lines, one event a line.")
@click.option("--otlp", metavar="URL", help="Send the trace to this OpenTelemetry collector.")
@json_option
def show(run_id: str, jsonl: bool, otlp: str | None, as_json: bool) -> None:
    """Show what happened in a run. Secrets and personal data are redacted."""
    from sayso import traces

    run = sayso.Runs().get(run_id)
    if otlp:
        traces.export(run, otlp)
    elif jsonl:
        for record in traces.records(run):
            say_json(record)
    elif as_json:
        say_json(_redacted(run) | {"events": traces.records(run)})
    else:
        _say_timeline(run)


@click.command()
@click.argument("run_id", metavar="RUN")
@app_option
@json_option
def resume(run_id: str, app: str | None, as_json: bool) -> None:
    """Go on with a run that was paused or interrupted."""
    agent = load_app_or_bridge(app) if app else None
    if agent and not isinstance(agent, sayso.Agent):  # A Bridge also knows ids that are not among the runs.
        finish(resume_with(agent, run_id), as_json)
    store = agent.runs if agent else sayso.Runs()
    run = store.get(run_id)
    resume_and_report(store, run, agent, as_json)
    if not run.status.is_final:
        raise SaysoError(f"run {run.id} belongs to your agent {run.agent!r}; name it: {how_to_resume(run)}")
    finish(run, as_json)


@click.command()
@click.argument("run_id", metavar="RUN")
@reason_option
@json_option
def cancel(run_id: str, reason: str, as_json: bool) -> None:
    """Stop a run. A write that is under way settles first."""
    store = sayso.Runs()
    if (before := store.get(run_id)).status.is_final and before.status is not RunStatus.CANCELLED:
        raise SaysoError(f"run {run_id} has already ended as {before.status}; there is nothing to cancel")
    run = store.cancel(run_id, reason)
    if as_json:
        say_json(run_as_json(run))
    else:
        say("The process that holds the run is stopping it." if run.status is RunStatus.RUNNING else run.text)
        say_pending(run)
    sys.exit(3 if run.status is RunStatus.OUTCOME_UNKNOWN else 0)


def _say_timeline(run: "Run") -> None:
    from sayso import traces

    say(f"Run {run.id} ({run.agent}): {run.status}\n")
    say("\n".join(traces.timeline(run)))
    if run.agent == "research" and run.results:
        from sayso.research.manifest import manifest_lines

        say("\n" + "\n".join(map(redact, manifest_lines(run))))
    say(f"\n{redact(run.text)}")
    for preview in run.interruptions:
        say(f"\nWaiting for a decision: `sayso approvals {preview.id}` shows the call in full.")
    if run.question:
        say("\nWaiting for an answer: `sayso questions` shows the question in full.")


def _redacted(run: "Run") -> Row:
    row = run_as_json(run)
    texts = (
        "input",
        "text",
        "output",
        "stop_reason",
        "read",
        "changed",
        "unanswered",
        "interruptions",
        "question",
    )
    return row | {name: redact(row[name]) for name in texts}
