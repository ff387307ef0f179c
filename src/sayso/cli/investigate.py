"""`sayso investigate`: rank the likeliest causes of an incident."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import sayso
from sayso.cli.options import FILE, json_option, require_html_folder
from sayso.cli.output.terminal import ProgressBars, say, say_json, tell
from sayso.core import events
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.text import clip

if TYPE_CHECKING:
    from sayso.core.result import Run

_POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("incident", required=False)
@click.option("--data", metavar="FOLDER", help="Exported metrics and logs, if INCIDENT is not their folder.")
@click.option("--prometheus", metavar="URL", help="Read metrics from this server.")
@click.option("--loki", metavar="URL", help="Read logs from this server.")
@click.option(
    "--label", "labels", multiple=True, metavar="NAME=VALUE", help="Read only this from the servers."
)
@click.option("--runbooks", multiple=True, metavar="PATH", help="A folder or collection of runbooks.")
@click.option("--at", metavar="TIME", help="When it began, in place of the time in INCIDENT.")
@click.option("--zone", metavar="ZONE", help="The zone of times that name none.  [default: UTC]")
@click.option("--before", type=_POSITIVE, help="Minutes to read before the alert.  [default: 30]")
@click.option("--after", type=_POSITIVE, help="Minutes to read after it.  [default: 20]")
@click.option("--model", metavar="PROVIDER:NAME", help="Have this LLM drive the tools; `local` for none.")
@click.option("--max-steps", type=click.IntRange(1), help="The allowance of planner steps.")
@click.option("--max-tool-calls", type=click.IntRange(1), help="The allowance of reads.")
@click.option("--max-seconds", type=_POSITIVE, help="The allowance of time.")
@click.option("--max-cost", type=_POSITIVE, help="The allowance of money for an LLM.")
@click.option("--run-id", help="Name the run. The same command again returns or resumes it.")
@click.option("--follow-up", metavar="RUN", help="Investigate RUN's incident again, with a new allowance.")
@click.option("--show", metavar="RUN[/ID]", help="Show a stored report, or one of its observations.")
@click.option("--short", is_flag=True, help="Leave out the charts, the timeline and the runbooks.")
@click.option("--html", type=FILE, help="Also write the report here.")
@json_option
def investigate(
    incident: str | None,
    model: str | None,
    run_id: str | None,
    follow_up: str | None,
    show: str | None,
    short: bool,
    html: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Rank the likeliest causes of INCIDENT, with evidence, and say what was not looked at. It only reads.

    INCIDENT is a folder of exported telemetry, a file with an Alertmanager alert or webhook body
    (- for stdin), or a description (from now, if it has no time): "checkout is slow since 14:05 UTC".
    """
    from sayso.cli.output.investigations import ALLOWANCES, finish

    given = {name: value for name, value in options.items() if value not in (None, ())}
    allowance = {name: given.pop(name) for name in ALLOWANCES if name in given}
    if [incident, follow_up, show].count(None) != 2:
        raise SaysoError("give one of INCIDENT, --follow-up RUN and --show RUN; try examples/incident")
    if given and incident is None:
        raise SaysoError("a stored run's sources and window are fixed; to change them, give INCIDENT anew")
    if html:
        require_html_folder(html)
    if show is not None:
        run = _load_shown(show, as_json)
    elif follow_up is not None:
        run = _follow_up(follow_up, allowance, model, run_id)
    else:
        run = _start(incident or "", given, allowance, model, run_id)
    finish(run, as_json, short, html)


def _start(
    text: str, scope: dict[str, Any], allowance: dict[str, Any], model: str | None, run_id: str | None
) -> "Run":
    from sayso.investigator.agent import LIMITS, Investigator, with_original_times
    from sayso.investigator.incident import incident_of

    for pair in scope.get("labels", ()):
        if "=" not in pair:
            raise SaysoError(f"--label is {pair!r}; write it as NAME=VALUE")
    scope["labels"] = dict(pair.split("=", 1) for pair in scope.get("labels", ()))
    is_path = os.path.exists(text)  # noqa: PTH110 (Path.exists raises for a long description.)
    given: str | bytes | Path = sys.stdin.buffer.read() if text == "-" else Path(text) if is_path else text
    limits = replace(LIMITS, **_with_attempts(allowance))
    incident = with_original_times(incident_of(given, **scope), run_id)
    investigator = Investigator(incident, model=model, limits=limits, progress=ProgressBars(), typed=True)
    return investigator.investigate(run_id=run_id, on_event=_print_progress)


def _follow_up(name: str, allowance: dict[str, Any], model: str | None, run_id: str | None) -> "Run":
    from sayso.investigator.agent import follow_up, limits_of

    previous = sayso.Runs().get(name)
    limits = replace(limits_of(previous), **_with_attempts(allowance))
    investigator = follow_up(previous, limits, model=model, progress=ProgressBars())
    return investigator.investigate(run_id=run_id, follows=previous.id, on_event=_print_progress)


def _load_shown(name: str, as_json: bool) -> "Run":
    """Load the run for `--show RUN`. For `RUN/ID`, print that observation and exit."""
    import msgspec

    from sayso.investigator.agent import report_of
    from sayso.investigator.observations import ID, observations_in
    from sayso.investigator.report.text import observation_text
    from sayso.service.results.investigations import with_iso_times

    run_id, _, wanted = name.rpartition("/") if re.search(f"/{ID}$", name) else (name, "", "")
    run = sayso.Runs().get(run_id)
    report_of(run)  # Raises if the run is no investigation.
    if not wanted:
        return run
    if (seen := observations_in(run.results).get(wanted)) is None:
        raise NotFoundError(f"run {run_id} has no observation {wanted}; its report gives the ids")
    say_json(with_iso_times(msgspec.to_builtins(seen))) if as_json else say(observation_text(seen))
    sys.exit(0)


def _with_attempts(allowance: dict[str, Any]) -> dict[str, Any]:
    calls = allowance.get("max_tool_calls")
    return allowance | ({"max_tool_attempts": 2 * calls} if calls else {})


def _print_progress(event: events.Event) -> None:
    match event:
        case events.RunStarted():
            tell(f"plan   {event.run_id}, with {event.model}")
        case events.ToolStarted():
            tell(f"call   {event.tool}")
        case events.ToolFailed() | events.ModelFailed():
            tell(f"failed {clip(event.message, 200)}")
