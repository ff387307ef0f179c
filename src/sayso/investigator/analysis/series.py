"""Find the metric series that got worse at the alert, against both their own past and the baseline.

Levels are compared as ratios, so the unit does not matter, and in units of the series' usual scatter.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median, median_low

from sayso.core.text import clip, counted
from sayso.investigator.analysis import metrics
from sayso.investigator.analysis.points import Point, downsample, number_text
from sayso.investigator.analysis.silence import silences
from sayso.investigator.observations import Kind, Observation, name_key
from sayso.investigator.timestamps import Window, clock

# The floor on any series' standard deviation, as a log ratio.
LEAST_SCATTER = 0.15
# A short past gives a poor variance, so the metric's pooled variance counts as this many more points.
BORROWED = 10
# A shift of this many scatters has strength 0, and each doubling adds 1.
FAINT = 1.5
# A service's latency and errors count by its share of the busiest one's traffic, to this power.
BUSY = 0.1
# Failure shares below this are all alike. Without it, one failure after none is an infinite ratio.
_FEW_FAILURES = 0.003
LARGEST_VALUE = 1e100
"""Squares of anything larger would overflow."""
# Trying every start of a long stretch takes quadratic time. At a sample a second, 20 minutes try all.
_STARTS_PER_STRETCH = 400
# A counter falls only at a restart, while a gauge falls about as often as it rises.
_RISES_PER_RESET = 4
# Metrics come on a timer, so their stopping is as strong as the worst change.
_SILENCE_STRENGTH = 5.0


@dataclass
class Series:
    service: str
    name: str
    where: str
    points: list[Point] = field(default_factory=list)
    unit: str = ""
    with_unit: int = 0
    """How many of a file's values gave the unit themselves."""

    @property
    def key(self) -> tuple[str, str]:
        return name_key(self.service), name_key(self.name)


@dataclass(frozen=True)
class _Shift:
    rise: float
    worst: slice
    onset: int


class _ScaledSeries:
    """One series on a log scale: its past, the incident from `split` on, and its baseline."""

    def __init__(self, series: Series, points: Sequence[Point], split: int, baseline: Series | None) -> None:
        self.series, self.points, self.split, self.baseline = series, points, split, baseline
        self.values = [value for _, value in points]
        self.usual = [value for _, value in baseline.points] if baseline else []
        levels = _log_levels(series.name, [*self.values, *self.usual], len(points))
        ways = ([way * level for level in levels] for way in metrics.bad_directions(series.name))
        self.shift = max((_shift(way, split, len(points)) for way in ways), key=lambda shift: shift.rise)
        normal = max(levels[: min(split, self.shift.onset)] or levels[:split], levels[len(points) :], key=len)
        centre = median(normal)
        self.squares, self.degrees = sum((level - centre) ** 2 for level in normal), len(normal) - 1

    def strength(self, pooled_variance: float) -> float:
        variance = (self.squares + BORROWED * pooled_variance) / (self.degrees + BORROWED)
        return math.log2(max(1.0, self.shift.rise / math.sqrt(variance + LEAST_SCATTER**2) / FAINT))

    def observed(self, strength: float) -> Observation:
        past = self.values[: min(self.split, self.shift.onset)]
        was = median(past or self.usual or self.values[:1])
        now, onset = fmean(self.values[self.shift.worst]), self.points[self.shift.onset][0]
        whose = (
            f" (the baseline's, in {self.baseline.where})"
            if self.baseline and self.usual and not past
            else ""
        )
        moved = f"{'rose' if now > was else 'fell'} from {number_text(was)}{whose} to {number_text(now)}"
        moved += f" {self.series.unit}" if self.series.unit else ""
        return Observation(
            service=self.series.service,
            kind=metrics.kind_of(self.series.name),
            subject=clip(self.series.name, 200),
            text=f"{clip(self.series.name, 100)} {moved}, from {clock(onset)}",
            where=self.series.where,
            strength=strength,
            onset=onset,
            rise=abs(now - was),
            points=downsample(self.points, was),
            unit=self.series.unit or metrics.unit_of(self.series.name),
            usual=float(f"{was:.5g}"),
        )


def compare(
    series: Sequence[Series], baseline: Mapping[tuple[str, str], Series], window: Window
) -> tuple[list[Observation], list[str]]:
    """The changes, and the gap to report if some series could not be compared."""
    newest = max((moment for each in series for moment, _ in each.points), default=window.start)
    paired = ((each, baseline.get(each.key)) for each in series)
    all_scaled = [scaled for each, usual in paired if (scaled := _scale(each, usual, window, newest))]
    variances, weights = _variances(all_scaled), _traffic_weights(series)
    changes = []
    for scaled in all_scaled:
        name, service = scaled.series.name, scaled.series.service
        if strength := scaled.strength(variances[metrics.unlabelled(name)]):
            by_traffic = metrics.kind_of(name) in (Kind.LATENCY, Kind.WAITING, Kind.ERRORS)
            changes.append(scaled.observed(strength * (weights.get(service, 1) if by_traffic else 1)))
    left = len(series) - len(all_scaled)
    gap = f"{left:,} series had too few values on one side of the alert, so were not compared"
    return changes, [gap] if left else []


def rate_of(series: Series) -> Series | None:
    """A counter's rate, as its level hides a change. None if it has no such name, or falls too often."""
    if not (metric := metrics.unlabelled(series.name)).endswith("_total"):
        return None
    counts = sorted(series.points)
    if not any(count for _, count in counts[:2]):
        return None  # A rise from zero shows in the level, and may be one of a rate that kept the name.
    rates = [
        (end, (now - was) / (end - start)) for (start, was), (end, now) in pairwise(counts) if end > start
    ]
    if sum(rate > 0 for _, rate in rates) <= _RISES_PER_RESET * sum(rate < 0 for _, rate in rates):
        return None
    name, points = series.name.replace(metric, f"{metric} rate", 1), [it for it in rates if it[1] >= 0]
    return Series(series.service, name, series.where, points, "per second")


def of_service(series: Iterable[Series], service: str) -> list[Series]:
    """Those that have points and, unless `service` is empty, belong to it."""
    wanted = name_key(service)
    return [each for each in series if each.points and wanted in ("", each.key[0])]


def summary_of(series: Sequence[Series]) -> str:
    return f"{len(series):,} series of {counted(len({each.service for each in series}), 'service')}"


def stopped(series: Sequence[Series], window: Window) -> list[Observation]:
    """The services whose series all stop. The caller must not have truncated any series in time."""
    timestamps: defaultdict[str, set[float]] = defaultdict(set)
    for each in series:
        timestamps[each.service].update(moment for moment, _ in each.points)
    where = {each.service: each.where for each in series}
    return list(silences(timestamps, where, window, "metrics", _SILENCE_STRENGTH))


def _scale(series: Series, baseline: Series | None, window: Window, newest: float) -> _ScaledSeries | None:
    points = sorted(series.points)
    split = sum(moment < window.alert for moment, _ in points)
    if (
        split == len(points) > 2
        and max(window.alert, newest) - points[-1][0] <= points[-1][0] - points[-2][0]
    ):
        split -= 1  # Just after an alert, the newest sample may still precede it.
    # One sample, with no past of its own, cannot be told from a blip.
    comparable = split < len(points) > 1 and (split or (baseline and baseline.points))
    return _ScaledSeries(series, points, split, baseline) if comparable else None


def _shift(levels: Sequence[float], split: int, end: int) -> _Shift:
    """`levels` is the past, from `split` the incident, and from `end` the baseline. Higher is worse."""
    # What was already so before the alert, or is so in the baseline, is no change.
    usual = max(median_low(each) for each in (levels[:split], levels[end:]) if each)
    # One bad sample is not an incident, and a long window must not dilute a short one.
    length = min(end - split, max(2, (end - split) // 4))
    starts = range(split, end - length + 1, 1 + length // _STARTS_PER_STRETCH)
    start = max(starts, key=lambda at: sum(levels[at : at + length]))
    worst = slice(start, start + length)
    rise = median_low(levels[worst]) - usual
    onset = next((at for at in range(start, worst.stop) if levels[at] > usual + rise / 2), start)
    while onset and levels[onset - 1] > usual + rise / 2:
        onset -= 1
    return _Shift(rise, worst, onset)


def _log_levels(name: str, values: Sequence[float], end: int) -> list[float]:
    """Like logarithms, yet defined at and below zero: the last hundredth of the range is linear."""
    if metrics.measures_success(name):
        whole = 1 if max(values) <= 1 else 100 if 50 < max(values) <= 100 else max(values)
        return [math.asinh((1 - value / whole) / _FEW_FAILURES) for value in values]
    floor = max(map(abs, values[:end])) / 100
    return [math.asinh(value / max(floor, 1e-100)) for value in values]


def _variances(all_scaled: Sequence[_ScaledSeries]) -> dict[str, float]:
    """Each metric's variance outside the incident, pooled over all the services that have it."""
    by_metric = defaultdict(list)
    for scaled in all_scaled:
        by_metric[metrics.unlabelled(scaled.series.name)].append(scaled)
    return {
        name: sum(scaled.squares for scaled in alike) / max(1, sum(scaled.degrees for scaled in alike))
        for name, alike in by_metric.items()
    }


def _traffic_weights(series: Sequence[Series]) -> dict[str, float]:
    """Each service's weight by traffic. A nearly idle one has noisy figures, and affects few requests."""
    volumes: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for each in series:
        if metrics.measures_volume(each.name):
            volumes[metrics.unlabelled(each.name)][each.service] += fmean(abs(v) for _, v in each.points)
    shares: dict[str, float] = {}
    for by_service in volumes.values():
        busiest = max(by_service.values()) or 1
        for service, volume in by_service.items():
            shares[service] = max(shares.get(service, 0.001), volume / busiest)
    return {service: share**BUSY for service, share in shares.items()}
