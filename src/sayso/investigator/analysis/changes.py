"""Find deploys, restarts and changes of configuration, and tell their series from measurements."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sayso.core.text import clip
from sayso.investigator.analysis.metrics import unlabelled
from sayso.investigator.analysis.series import Series, compare, stopped
from sayso.investigator.observations import Kind, Observation
from sayso.investigator.timestamps import Window, clock, epoch
from sayso.redaction import redact_secrets

VERSION_LABELS = ("version", "service_version", "app_version", "release", "image", "revision", "commit")
VERSION_INFO = re.compile(r"(^|_)(build|version|release|app|application|service|target|container)_info$")
"""The metrics whose labels give a version."""
# Metrics whose value is the time of an event, and what the event is.
_EVENT_TIMES = {
    re.compile(r"(^|_)(start|boot)_time(stamp)?(_seconds|_ms)?$"): "started or restarted",
    re.compile(r"reload\w*_time(stamp)?(_seconds)?$"): "configuration reloaded",
}
# Metrics whose value only tells one state from another.
_STATE = re.compile(r"(config_hash|config_version|metadata_generation)$")
_VERSION = re.compile(rf"""[{{,]\s*(?:{"|".join(VERSION_LABELS)})="?([^",}}]+)""")
# Below the strength that stands out, since most changes do no harm.
_STRENGTH = 0.5


def version_series(label: str, version: str) -> str:
    """The name of a series that has a point whenever this version is running."""
    return f"version_info{{{label}={clip(version, 120)}}}"


def marks_changes(name: str) -> bool:
    return any(pattern.search(unlabelled(name)) for pattern in (VERSION_INFO, _STATE, *_EVENT_TIMES))


def change(service: str, what: str, moment: float, where: str) -> Observation:
    what = clip(redact_secrets(what[:2000]), 200)
    return Observation(
        service=service,
        kind=Kind.CHANGE,
        subject=what,
        text=f"changed at {clock(moment)}: {what}",
        where=where,
        strength=_STRENGTH,
        onset=moment,
    )


def nearest_first(changes: Iterable[Observation], window: Window) -> list[Observation]:
    """Those before the alert come first, so that a limit keeps what may have caused it."""
    offsets = {seen: window.alert - (seen.onset or 0) for seen in changes if (seen.onset or 0) in window}
    return sorted(offsets, key=lambda seen: (offsets[seen] < 0, abs(offsets[seen])))


def changes_in(
    series: Sequence[Series], baseline: Mapping[tuple[str, str], Series], window: Window, *, whole: bool
) -> tuple[list[Observation], list[str]]:
    """All that the series show, and the gaps. Unless they are `whole` in time, none is taken for silent."""
    markers = [each for each in series if marks_changes(each.name)]
    measures = [each for each in series if not marks_changes(each.name)]
    found, gaps = compare(measures, baseline, window)
    found += stopped(measures, window) if whole else []
    events = (seen for each in markers for seen in _events(each))
    return [*found, *nearest_first([*_new_versions(markers), *events], window)], gaps


def _events(series: Series) -> Iterator[Observation]:
    name, points = unlabelled(series.name), sorted(series.points)
    if what := next((what for pattern, what in _EVENT_TIMES.items() if pattern.search(name)), None):
        for second in sorted({int(epoch(value) or 0) for _, value in points} - {0}):
            yield change(series.service, what, second, series.where)
    elif _STATE.search(name):
        for (_, was), (moment, value) in itertools.pairwise(points):
            if value != was:
                yield change(series.service, f"a new configuration, by {name}", moment, series.where)


def _new_versions(markers: Sequence[Series]) -> Iterator[Observation]:
    """A version is new if its service ran another before its first point."""
    firsts: defaultdict[tuple[str, str], list[tuple[float, str, Series]]] = defaultdict(list)
    for each in markers:
        if named := _VERSION.search(each.name):
            kind = each.name.partition("=")[0]
            firsts[each.key[0], kind].append((min(each.points)[0], named[1], each))
    for versions in firsts.values():
        versions.sort(key=lambda found: found[:2])
        seen = {version for moment, version, _ in versions if moment == versions[0][0]}
        for (_, was, _), (moment, version, each) in itertools.pairwise(versions):
            if version not in seen:
                seen.add(version)
                yield change(each.service, f"deployed {version}, after {was}", moment, each.where)
