"""Build the `Report` from a run's results, so that a run that stopped early has one too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import msgspec

from sayso.core.failures import FailureClass
from sayso.core.model import ToolResult
from sayso.core.statuses import RunStatus
from sayso.core.text import clip
from sayso.core.values import Json
from sayso.investigator.analysis.ranking import STANDS_OUT, Confidence, confidence
from sayso.investigator.findings import Findings, is_full_read
from sayso.investigator.incident import Incident
from sayso.investigator.observations import Kind, Observation, Outcome, reading_in
from sayso.investigator.planner import MOST_SUSPECTS, worth_citing
from sayso.investigator.timestamps import Window
from sayso.investigator.tools import RUNBOOKS, SOURCES

Choice = tuple[str, Sequence[Observation]]
"""A service, and the observations cited against it."""
_MAX_MOMENTS, _MAX_HINTS, _MAX_CHANGES = 14, 4, 4
_LOGGED = (Kind.LOGGED_ERRORS, Kind.LOG_CHANGE)
_OPEN_QUESTION = "Whether the incident is over. This run does not say so, and closes nothing."


@dataclass(frozen=True)
class Suspect:
    service: str
    confidence: Confidence
    evidence: tuple[Observation, ...]
    explains: tuple[str, ...] = ()
    victim_of: tuple[str, ...] = ()
    runbook: Observation | None = None


@dataclass(frozen=True)
class Moment:
    time: float
    service: str
    what: str
    observation: str | None = None


@dataclass(frozen=True)
class Source:
    name: str
    outcome: Outcome
    detail: str


@dataclass(frozen=True)
class Report:
    status: RunStatus
    alert: str
    window: Window
    suspects: tuple[Suspect, ...]
    timeline: tuple[Moment, ...]
    read: tuple[Source, ...]
    unanswered: tuple[str, ...]
    notes: tuple[str, ...]
    stop_reason: str
    scope: str = ""
    """Its source and labels, which tell two environments apart."""

    def as_json(self) -> Json:
        return msgspec.json.decode(msgspec.json.encode(self))


def compose(
    incident: Incident,
    tools: Sequence[str],
    findings: Findings,
    status: RunStatus,
    reason: str,
    chosen: Sequence[Choice] | None = None,
    off: Sequence[str] = (),
) -> Report:
    """Build the report. With nothing `chosen`, the suspects are the top ranked from what was read so far.

    `off` are the source tools that went unread because they are switched off.
    """
    if chosen is None:
        chosen = [(each.service, worth_citing(each)) for each in findings.ranked[:MOST_SUSPECTS]]
    suspects = tuple(_suspect(service, cited, findings) for service, cited in chosen)
    results = list({str(result.call): result for result in findings.results}.values())
    readings = list(filter(None, map(reading_in, results)))
    sources = [_source(result) for result in results if result.call.tool in (*SOURCES, RUNBOOKS)]
    sources += [Source(SOURCES[it], Outcome.UNAVAILABLE, f"an operator has switched {it} off") for it in off]
    unanswered = [
        *_unread(incident, tools, findings, off),
        *(gap for result in results for gap in _gaps(result)),
        *_overruled_ranking(suspects, findings),
        _OPEN_QUESTION,
    ]
    return Report(
        status,
        incident.alert.title,
        incident.window,
        suspects,
        _timeline(incident, suspects, findings),
        tuple(sources),
        tuple(dict.fromkeys(unanswered)),
        tuple(dict.fromkeys([*incident.alert.notes, *(note for read in readings for note in read.notes)])),
        reason,
        _scope(incident),
    )


def _scope(incident: Incident) -> str:
    """A configured source goes by its name, since its addresses are the operator's."""
    places = (
        incident.folder and f"the export {PurePath(incident.folder).name}",
        incident.prometheus,
        incident.loki,
    )
    source = incident.source or " and ".join(dict.fromkeys(filter(None, places)))
    labels = incident.labels if incident.prometheus or incident.loki else {}  # Files are read whole.
    return ", ".join([source, *(f"{name}={value}" for name, value in labels.items())])


def _suspect(service: str, cited: Sequence[Observation], findings: Findings) -> Suspect:
    ranked = next((each for each in findings.ranked if each.service == service), None)
    links = (ranked.explains, ranked.victim_of) if ranked else ((), ())
    return Suspect(
        service, confidence(service, findings.ranked), tuple(cited), *links, findings.runbook(service)
    )


def _timeline(incident: Incident, suspects: Sequence[Suspect], findings: Findings) -> tuple[Moment, ...]:
    cited = (seen for suspect in suspects for seen in suspect.evidence)
    strong = (each.evidence[0] for each in findings.ranked if each.evidence[0].strength >= STANDS_OUT)
    # A deploy's one routine line weighs next to nothing, and is often what a person wants to see.
    blamed = {suspect.service for suspect in suspects}
    logged = (seen for seen in findings.observations.values() if seen.kind in _LOGGED)
    hints = [seen for seen in logged if seen.service in blamed or not blamed][:_MAX_HINTS]
    changes = [seen for seen in findings.observations.values() if seen.kind is Kind.CHANGE]
    changes.sort(key=lambda seen: seen.service not in blamed)
    moments = [
        Moment(seen.onset, seen.service, f"{seen.kind}: {seen.subject}", seen.id)
        for seen in dict.fromkeys([*changes[:_MAX_CHANGES], *hints, *cited, *strong])
        if seen.onset is not None and seen.kind is not Kind.NAMED
    ]
    alert = Moment(incident.window.alert, incident.alert.service, "the alert began")
    return tuple(sorted([*moments[:_MAX_MOMENTS], alert], key=lambda moment: moment.time))


def _source(result: ToolResult) -> Source:
    name = SOURCES.get(result.call.tool, "runbooks")
    if result.call.tool in SOURCES and not is_full_read(result):
        name = f"{name}, in part"
    if result.failure:
        failed = result.failure.kind in (FailureClass.BUG, FailureClass.BAD_ARGUMENTS)
        return Source(
            name, Outcome.FAILED if failed else Outcome.UNAVAILABLE, clip(result.failure.message, 300)
        )
    read = reading_in(result)
    assert read, "a result with no failure has a reading"
    return Source(name, read.outcome, read.summary)


def _gaps(result: ToolResult) -> Iterator[str]:
    read, source = reading_in(result), _source(result)
    if is_full_read(result) and source.outcome is Outcome.EMPTY:
        yield f"Why the window holds nothing in {source.name}. Empty does not mean healthy."
    elif result.failure and result.call.tool in (*SOURCES, RUNBOOKS):
        yield f"What {source.name} would show ({source.outcome})."
    yield from read.gaps if read else ()


def _unread(
    incident: Incident, tools: Sequence[str], findings: Findings, off: Sequence[str]
) -> Iterator[str]:
    for name in findings.unread(tools):
        why = "switched off" if name in off else "not read before the stop"
        yield f"What {SOURCES[name]} would show ({why})."
    if incident.folder and (own := [it for it in incident.labels if it not in (incident.from_alert or ())]):
        yield f"Whether the export holds another {' or '.join(own)}. Labels narrow only servers, not files."
    if not {"read_metric_files", "read_prometheus"} & set(tools):
        yield "What metrics would show (none were given)."
    if not {"read_log_files", "read_loki"} & set(tools):
        yield "What logs would show (none were given)."
    if findings.ranked and not any(read.calls for read in filter(None, map(reading_in, findings.results))):
        yield "Which service calls which. With no call graph, a victim may rank above its cause."
    if findings.ranked and incident.runbooks and all(r.call.tool != RUNBOOKS for r in findings.results):
        yield "What the runbooks say (not searched)."


def _overruled_ranking(suspects: Sequence[Suspect], findings: Findings) -> Iterator[str]:
    """Name the top-ranked service if the model chose another, since a log line may mislead a model."""
    if findings.ranked and suspects and (first := findings.ranked[0]).service != suspects[0].service:
        yield f"Why the model passed over {first.service}, which ranks first [{first.evidence[0].id}]."
