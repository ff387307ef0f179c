"""Read what changed from exported Kubernetes events, and from a plain file of changes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sayso.core.clock import iso
from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import counted, storable
from sayso.investigator.analysis.changes import change, nearest_first
from sayso.investigator.analysis.patterns import LEAD
from sayso.investigator.observations import Kind, Observation, Reading, reading
from sayso.investigator.sources.export import KUBERNETES_EVENT, UNREADABLE, File
from sayso.investigator.sources.fields import WRONG_SHAPE
from sayso.investigator.sources.logfiles import LogReader
from sayso.investigator.sources.records import json_values
from sayso.investigator.timestamps import TimestampParser, Window, clock

# The reasons that Kubernetes gives for a rollout, a new image, a restart and a change of scale.
_CHANGE_REASONS = ("ScalingReplicaSet", "Pulled", "Killing", "SuccessfulRescale")
# An event's first and last times, in both versions of the API.
_TIMES = (
    "eventTime",
    "firstTimestamp",
    "lastTimestamp",
    "deprecatedFirstTimestamp",
    "deprecatedLastTimestamp",
)
# What Kubernetes adds to a workload's name for its replica sets and pods. The hashes have no vowels.
_GENERATED = re.compile(r"(-[b-df-hj-np-tv-xz2-9]{8,10})?(-[b-df-hj-np-tv-xz2-9]{5})?$|-\d+$")
_FIRST_WORD = re.compile(r"[\s|*:,;\[\]-]*([\w./-]+)[\s|:,;\]]*(.*?)[\s|]*$", re.DOTALL)


def read_changes(files: Sequence[File], window: Window, zone: str) -> Reading:
    found: list[Observation] = []
    cuts, gaps, notes = [], [], []
    for file in (file for file in files if not file.in_baseline):
        stamps = TimestampParser(zone, window.alert)
        if re.search(KUBERNETES_EVENT, file.opening()):
            try:
                found += _events(file, stamps, window)
            except (*UNREADABLE, *WRONG_SHAPE) as error:
                cuts.append(file.cut_by(error))
        else:
            found += _listed(reader := LogReader(file, stamps))
            cuts += reader.faults()
            gaps += reader.gaps()
        notes += stamps.notes(file.name)
    if cuts and not found:
        raise ToolError("; ".join(cuts), FailureClass.BUG)
    inside = nearest_first(found, window)
    summary = f"{counted(len(inside), 'event')} in the window, of {len(found):,}"
    return reading(summary, inside, empty=not found, cuts=cuts, gaps=gaps, notes=notes)


def _listed(reader: LogReader) -> Iterator[Observation]:
    """An entry that has no field for its service starts with it."""
    for line in reader.lines():
        service, what = line.service, line.message
        if service == reader.file.service and (words := _FIRST_WORD.match(what[:400])):
            service, what = words.groups()
        yield change(service, what, line.time, line.where)


def _events(file: File, stamps: TimestampParser, window: Window) -> Iterator[Observation]:
    with file.open() as text:
        for _, value in json_values(text):
            for event in value.get("items", [value]):
                if seen := _event(event, file.name, stamps, window):
                    yield seen


def _event(event: dict[str, Any], where: str, stamps: TimestampParser, window: Window) -> Observation | None:
    about, reason = event.get("involvedObject") or event.get("regarding") or {}, event.get("reason")
    name = storable(str(about.get("name", "")))[:200]
    service = _GENERATED.sub("", name, count=1) if about.get("kind") in ("Pod", "ReplicaSet") else name
    repeats = event.get("series") or {}
    times = list(filter(None, map(stamps.read, (*map(event.get, _TIMES), repeats.get("lastObservedTime")))))
    if not (times and service):
        return None
    first, last = min(times), max(times)
    is_new = first >= window.start
    what = storable(f"{reason}: {event.get('message') or event.get('note') or ''}")
    seen = change(service, what, first if is_new else last, f"{where}, {name}")
    if event.get("type") != "Warning":
        return seen if reason in _CHANGE_REASONS else None
    if last < window.alert - LEAD * (window.alert - window.start):
        return None
    count = max(1, int(repeats.get("count") or event.get("count") or event.get("deprecatedCount") or 1))
    began = clock(first) if is_new else iso(first)
    return replace(
        seen,
        kind=Kind.LOGGED_ERRORS,
        text=f'Kubernetes warned {counted(count, "time")}, first at {began}: "{seen.subject}"',
        # As with an error in a log, a warning that was there all along is no news.
        strength=min(5.0, 0.5 + math.log(count)) if is_new else 0.0,
        onset=max(first, window.start),
    )
