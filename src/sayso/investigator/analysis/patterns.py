"""Group log lines into patterns in bounded memory, and find the patterns that changed at the alert."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from sayso.core.text import clip, counted
from sayso.investigator.analysis.points import per_minute
from sayso.investigator.analysis.severity import (
    ERROR_LEVELS,
    SERVER_ERROR,
    Severity,
    severity_of,
    tells_of_failure,
)
from sayso.investigator.observations import Kind, Observation
from sayso.investigator.timestamps import Window, clock
from sayso.redaction import redact_secrets

# A pattern is identified by its first words; further on, a line is mostly payload.
_HEAD, _WORDS = 300, 14
# An error often opens with a framework's fixed words, and gives its cause further on.
_ERROR_HEAD, _ERROR_WORDS = 600, 50
# Lines that share this much of their words are one pattern, with a name or a place as its variable.
_MIN_SIMILARITY = 0.85
# In a short line, a word is taken for a variable once it has had this many values.
_VARIANTS = 3
# These bound the memory, and the work for each line. Each severity has its own quota.
MOST_PATTERNS, _MOST_SIBLINGS, _MOST_REMEMBERED = 20_000, 40, 50_000
_SAMPLES, _SAMPLE_LENGTH, _TEMPLATE_LENGTH = 2, 400, 140
# An alert fires some time after its cause, so what first appears in this last share of the past is new.
LEAD = 0.25
# Counts come in bursts, so chance alone is a poor guide: a rate must also change by this factor.
_RATE_FACTOR = 4.0

_PUNCTUATION = b"[](){}<>,;:=\"'/|#.!?"
_SEPARATORS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_NAME = re.compile(r"[\w-]+")
_VARIABLE = re.compile(r"#?(?<![\w.:-])[\w.:-]*\d[\w.:-]*")
_5XX = "5xx"
_PREAMBLE = re.compile(r"(?i)^[\d\s:.,TZ+/\[\]-]{8,}(?=\s)|\b(?:trace|span|request)[ _-]?id\W{1,3}[\w-]+")


class Period(IntEnum):
    BASELINE = 0
    PAST = 1
    INCIDENT = 2


class Line(NamedTuple):
    time: float
    service: str
    message: str
    source: str
    number: int = 0
    trace: str | None = None

    @property
    def where(self) -> str:
        return f"{self.source}:{self.number}" if self.number else self.source

    @property
    def shown(self) -> str:
        return f"{clock(self.time)} {clip(redact_secrets(self.message[:2000]), _SAMPLE_LENGTH)}"


class Coverage(NamedTuple):
    """The part of a window that its logs cover, and how many seconds of each period."""

    window: Window
    first: float
    last: float
    seconds: list[float]

    def is_new(self, pattern: "Pattern") -> bool:
        lead = self.window.alert - LEAD * self.seconds[Period.PAST]
        return not pattern.counts[Period.BASELINE] and pattern.first.time >= lead

    def charted(self, seen: Observation, pattern: "Pattern") -> Observation:
        """The observation, with the pattern's rate for its chart."""
        before = sum(self.seconds[: Period.INCIDENT])
        count = 0 if self.is_new(pattern) else sum(pattern.counts[: Period.INCIDENT])
        usual = round(60 * count / before, 2) if before else None
        points = per_minute(pattern.slots, self.window.slot, self.first, self.last)
        return replace(seen, points=points, unit="lines a minute", usual=usual)


@dataclass(eq=False, slots=True)
class Pattern:
    words: frozenset[str]
    severity: Severity
    first: Line
    """Its earliest line in the window or, with none there, a line from the baseline."""
    counts: list[int] = field(default_factory=lambda: [0] * len(Period))
    last: float = -math.inf
    samples: list[Line] = field(default_factory=list)
    latest: str = ""
    """The message that was read last."""
    slots: Counter[int] = field(default_factory=Counter)

    @property
    def service(self) -> str:
        return self.first.service

    @property
    def template(self) -> str:
        message = _PREAMBLE.sub("", redact_secrets(self.first.message))
        constant = set(_VARIABLE.findall(self.latest))  # Such as a release, or the address that fails.
        masked = _VARIABLE.sub(lambda it: it[0] if it[0] in constant else "#", " ".join(message.split()))
        masked = f"HTTP {_5XX}: {masked}" if _5XX in self.words else masked
        if self.severity is Severity.ERROR and len(masked) > _TEMPLATE_LENGTH:
            return f"{masked[: _TEMPLATE_LENGTH // 3]}…{masked[-2 * _TEMPLATE_LENGTH // 3 :]}"
        return clip(masked, _TEMPLATE_LENGTH)

    def note(self, line: Line, period: Period, slot: int) -> None:
        self.counts[period] += 1
        self.latest = line.message[: 2 * _SAMPLE_LENGTH]
        if period is Period.BASELINE:
            return
        self.slots[slot] += 1
        if line.time < self.first.time or self.last == -math.inf:
            self.first = _truncated(line)
        if line.time > self.last:
            self.last = line.time
        if period is Period.INCIDENT and len(self.samples) < _SAMPLES:
            self.samples.append(_truncated(line))


class Patterns:
    def __init__(self) -> None:
        self.all: list[Pattern] = []
        self.unsorted = 0
        """How many lines were dropped because the limit on patterns was reached."""
        self._quota = [MOST_PATTERNS // 2, MOST_PATTERNS // 4, MOST_PATTERNS // 4]
        self._cache: dict[tuple[str, ...], Pattern] = {}
        self._siblings: dict[tuple[object, ...], list[Pattern]] = {}

    def of(self, line: Line) -> Pattern | None:
        words = _words_in(line.message[:_HEAD])[:_WORDS]
        if not ERROR_LEVELS.isdisjoint(words):
            words = _words_in(line.message[:_ERROR_HEAD])[:_ERROR_WORDS]
        if SERVER_ERROR.search(line.message):
            words = ("error", _5XX, *words)  # Whatever level it was logged at.
        key = (line.service, *words)
        if pattern := self._cache.get(key):
            return pattern
        if pattern := self._nearest(line, words):
            if len(self._cache) >= _MOST_REMEMBERED:
                self._cache.clear()
            self._cache[key] = pattern
        return pattern

    def _nearest(self, line: Line, words: tuple[str, ...]) -> Pattern | None:
        failing, bag, severity = (
            tells_of_failure(" ".join(words)),
            frozenset(words),
            severity_of(line.message),
        )
        family = (line.service, severity, failing, len(words))
        if alike := _similar_pattern(bag, self._siblings.get(family, [])[-_MOST_SIBLINGS:]):
            return alike
        if not self._quota[severity]:
            self.unsorted += 1
            return None
        self._quota[severity] -= 1
        self.all.append(Pattern(bag, severity, _truncated(line)))
        self._siblings.setdefault(family, []).append(self.all[-1])
        return self.all[-1]


def _similar_pattern(words: frozenset[str], siblings: list[Pattern]) -> Pattern | None:
    for sibling in siblings:
        if len(words & sibling.words) >= _MIN_SIMILARITY * len(words | sibling.words):
            return sibling
    variants = [sibling for sibling in siblings if len(words - sibling.words) == 1 < len(words) - 1]
    return variants[0] if len(variants) >= _VARIANTS else None


def changed(patterns: Patterns, covered: Coverage) -> Iterator[Observation]:
    """Yield the patterns that changed."""
    services = {pattern.service for pattern in patterns.all}
    for pattern in patterns.all:
        if found := _change(pattern, covered):
            yield from _split_blame(covered.charted(found, pattern), pattern, services)


def _split_blame(found: Observation, pattern: Pattern, services: set[str]) -> list[Observation]:
    """Split an error's strength between its writer and any other service that it names."""
    others = (word for word in _NAME.findall(pattern.first.message) if word != pattern.service)
    named = next((word for word in others if word in services), None)
    if named is None or pattern.severity is Severity.ROUTINE:
        return [found]
    half = replace(found, strength=found.strength / 2)
    return [
        half,
        replace(half, service=named, kind=Kind.NAMED, text=f"{found.text}, from {found.service}"),
    ]


def _change(pattern: Pattern, covered: Coverage) -> Observation | None:
    (baseline, past, now), seconds = pattern.counts, covered.seconds
    if covered.is_new(pattern):
        how = "new" if seconds[Period.PAST] or seconds[Period.BASELINE] else "with no past to compare"
        return _observation(pattern, f"{how}, {counted(now + past, 'time')}", _weight(pattern, now + past))
    rates = [count / length for count, length in zip((baseline, past), seconds, strict=False) if length]
    if not (rates and seconds[Period.INCIDENT]):
        return None
    least, most = (rate * seconds[Period.INCIDENT] for rate in (min(rates), max(rates)))
    if now > _RATE_FACTOR * (most + 1):
        excess = now / (most + 1) / _RATE_FACTOR
        return _observation(pattern, f"{now:,} times where {most:,.0f} are usual", _weight(pattern, excess))
    if not now and least > _RATE_FACTOR**2 and pattern.severity is Severity.ROUTINE:
        return _observation(pattern, f"vanished, where {least:,.0f} are usual", _weight(pattern, least))
    return None


def _weight(pattern: Pattern, count: float) -> float:
    """A pattern's strength. One new error stands out; routine lines follow the traffic, so count little."""
    return (0.1, 0.4, 1.0)[pattern.severity] * min(5.0, 1 + math.log(count))


def _observation(pattern: Pattern, how: str, strength: float) -> Observation:
    gone = how.startswith("vanished")
    onset, template = pattern.last if gone else pattern.first.time, pattern.template
    return Observation(
        service=pattern.service,
        kind=Kind.LOGGED_ERRORS if pattern.severity else Kind.LOG_CHANGE,
        subject=template,
        text=f'log pattern {how}, {"last" if gone else "first"} at {clock(onset)}: "{template}"',
        where=pattern.first.where,
        strength=strength,
        onset=onset,
        lines=tuple(line.shown for line in dict.fromkeys((pattern.first, *pattern.samples))),
    )


def _words_in(text: str) -> tuple[str, ...]:
    """The line's words, without values: whatever has a digit or hyphen. Bytes translate faster than text."""
    spaced = text.encode(errors="replace").translate(_SEPARATORS).decode()
    return tuple(filter(str.isalpha, spaced.split()))


def _truncated(line: Line) -> Line:
    return line._replace(message=line.message[: 2 * _SAMPLE_LENGTH])
