"""Read metrics and the call graph from CSV.

One rule reads long, wide and mixed tables: a row has a time, columns that identify it, and numbers.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import clip, counted
from sayso.investigator.analysis.changes import VERSION_LABELS, changes_in, version_series
from sayso.investigator.analysis.series import Series, of_service, rate_of, summary_of
from sayso.investigator.observations import SERVICE_LABELS, Reading, reading
from sayso.investigator.sources import fields
from sayso.investigator.sources.export import UNREADABLE, File, MalformedError
from sayso.investigator.sources.numbers import Numbers
from sayso.investigator.sources.records import Table
from sayso.investigator.timestamps import TimestampParser, Window, clock

# About 300 MB of points.
MOST_POINTS = 3_000_000
_METRIC = ("metric", "__name__", "name", "metric_name")
_INSTANCE = ("instance", "pod", "host", "node")
_LABELLED = re.compile(rf"""[{{,]\s*(?:{"|".join(SERVICE_LABELS)})="([^"]+)\"""")


@dataclass
class _Found:
    series: dict[tuple[str, str], Series] = field(default_factory=dict)
    baseline: dict[tuple[str, str], Series] = field(default_factory=dict)
    calls: dict[tuple[str, str], None] = field(default_factory=dict)
    points: int = 0
    outside: int = 0
    cuts: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Columns:
    """What each column of a table holds."""

    def __init__(self, header: Sequence[str]) -> None:
        self.header, self._names = header, [name.strip().lower() for name in header]
        self.time, self.callee = self._first(fields.TIME), self._first(fields.CALLEE)
        self.caller = None if self.callee is None else self._first(fields.CALLER)
        self.service = self._first(SERVICE_LABELS) if self.caller is None else self.callee
        value, self.metric = self._first(("value",)), self._first(_METRIC)
        rest = [at for at in range(len(header)) if at not in (self.time, self.service, self.metric, value)]
        self.versions = [at for at in rest if self._names[at] in VERSION_LABELS]
        rest = [at for at in rest if at not in self.versions and self._names[at] not in ("", "date")]
        long = value is not None
        self.labels = [at for at in rest if long or at == self.caller or self._names[at] in _INSTANCE]
        self.values = [value] if value is not None else [at for at in rest if at not in self.labels]

    def keys(self, row: Sequence[str], owner: str) -> list[tuple[str, str]]:
        """The service and the name of the series that each of a row's numbers belongs to."""
        labels = ",".join(f"{self.header[at]}={row[at]}" for at in self.labels if row[at])
        metric = "" if self.metric is None else row[self.metric]
        names = [
            metric if self._names[at] == "value" else f"{metric} {self.header[at]}" for at in self.values
        ]
        owned = (
            _key_of(name, owner) if self.service is None else (row[self.service], name) for name in names
        )
        suffix = f"{{{labels}}}" if labels else ""
        return [(clip(service, 200) or owner, (name.strip() or "value") + suffix) for service, name in owned]

    def _first(self, names: Sequence[str]) -> int | None:
        return next((self._names.index(name) for name in names if name in self._names), None)


def read_tables(files: Sequence[File], window: Window, zone: str, service: str = "") -> Reading:
    found, broken = _Found(), []
    for file in sorted(files, key=lambda file: file.in_baseline):
        try:
            if file.path.stat().st_size:
                with file.open() as text:
                    _read(file, Table(text), found, window, TimestampParser(zone, window.alert))
        except UNREADABLE as error:
            broken.append(file.cut_by(error))
    if broken and not (found.calls or any(each.points for each in found.series.values())):
        raise ToolError("; ".join(broken), FailureClass.BUG)
    for known in (found.series, found.baseline):
        known.update({rate.key: rate for rate in map(rate_of, known.values()) if rate})
    series = of_service(found.series.values(), service)
    changes, gaps = changes_in(series, found.baseline, window, whole=not found.cuts and not broken)
    found.gaps += gaps
    if series and (newest := max(max(each.points)[0] for each in series)) < window.alert:
        found.gaps.append(f"the metrics stop at {clock(newest)}, before the alert")
    if mixed := next((each for each in series if 0 < each.with_unit < len(each.points)), None):
        found.notes.append(f"values with no unit, as in {clip(mixed.name, 60)}, were read as {mixed.unit}")
    if found.outside:
        found.notes.append(f"{counted(found.outside, 'metric row')} fell outside the window")
    summary = summary_of(series)
    summary += ", with a baseline" if found.baseline else ""
    summary += f", and a graph of {counted(len(found.calls), 'call')}" if found.calls else ""
    cuts = [*broken, *found.cuts]
    gaps, notes, calls = found.gaps, found.notes, list(found.calls)
    return reading(summary, changes, empty=not series, cuts=cuts, gaps=gaps, notes=notes, calls=calls)


def _read(file: File, table: Table, found: _Found, window: Window, stamps: TimestampParser) -> None:
    columns, read, malformed = _Columns(table.header), 0, 0
    router = _RowRouter(
        file, columns, Numbers(table.delimiter), found.baseline if file.in_baseline else found.series
    )
    for _, row in table:
        read += 1
        if len(row) != len(table.header):
            malformed += 1
            continue
        if columns.caller is not None and columns.callee is not None:
            found.calls[clip(row[columns.caller], 200), clip(row[columns.callee], 200)] = None
        if columns.time is None:
            continue
        if (moment := stamps.read(row[columns.time])) is None:
            malformed += 1
        elif file.in_baseline or moment in window:
            found.points += router.add(moment, row)
        else:
            found.outside += 1
        if found.points > MOST_POINTS:
            found.cuts.append(f"{file.name} was cut at {MOST_POINTS:,} values; export fewer series")
            break
    gaps = [f"{file.name}: {counted(malformed, 'malformed row')} skipped"] * bool(malformed) + router.finish()
    if gaps and (malformed == read or router.found_nothing):
        raise MalformedError("; ".join(gaps).replace(f"{file.name}: ", ""))
    found.gaps += gaps
    found.notes += stamps.notes(file.name)


class _RowRouter:
    """Adds each row's numbers to their series, caching the lookup by the row's identifying columns."""

    def __init__(
        self, file: File, columns: _Columns, numbers: Numbers, series: dict[tuple[str, str], Series]
    ) -> None:
        self._file, self._columns, self._numbers, self._series = file, columns, numbers, series
        self._keyed_by = [at for at in (columns.service, columns.metric, *columns.labels) if at is not None]
        self._known: dict[tuple[str, ...], list[Series]] = {}
        self._unreadable, self._example = 0, ""

    @property
    def found_nothing(self) -> bool:
        return bool(self._known) and not any(each.points for some in self._known.values() for each in some)

    def add(self, moment: float, row: Sequence[str]) -> int:
        kind = tuple(row[at] for at in self._keyed_by)
        if kind not in self._known:
            self._known[kind] = [self._named(*key) for key in self._columns.keys(row, self._file.service)]
        for at, series in zip(self._columns.values, self._known[kind], strict=True):
            try:
                self._numbers.add(row[at], at, series, moment)
            except ValueError:
                self._unreadable += 1
                self._example = self._example or f"{clip(row[at], 40)!r} for {clip(series.name, 60)}"
        for at in self._columns.versions:
            if row[at] and self._known[kind]:
                name = version_series(self._columns.header[at].lower(), row[at])
                self._named(self._known[kind][0].service, name).points.append((moment, 1))
        return len(self._columns.values)

    def finish(self) -> list[str]:
        """Add the numbers that waited for the end of the file, and give the gaps."""
        skipped = f"{counted(self._unreadable, 'unreadable value')} skipped, such as {self._example}"
        gaps = [skipped] * bool(self._unreadable)
        if unsettled := list(self._numbers.settle()):
            series, value = unsettled[0]
            gaps.append(
                f"{counted(len(unsettled), 'value')} skipped, as {clip(series.name, 60)} may be {value:g} or "
                f"{1000 * value:g}; save the file with commas between its columns"
            )
        return [f"{self._file.name}: {gap}" for gap in gaps]

    def _named(self, service: str, name: str) -> Series:
        series = Series(service, name, self._file.name)
        return self._series.setdefault(series.key, series)


def _key_of(heading: str, owner: str) -> tuple[str, str]:
    """Split a wide table's heading: `service|metric`, `metric{service="x"}`, or the metric alone."""
    if named := _LABELLED.search(heading):
        return named[1], heading
    service, _, name = heading.partition("|")
    return (service, name.replace("|", " ")) if name else (owner, heading)
