"""Parse an alert: an Alertmanager alert or webhook body, or a person's description with a time."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from sayso.core.clock import iso
from sayso.core.errors import SaysoError
from sayso.core.text import clip, storable
from sayso.investigator.analysis import metrics
from sayso.investigator.observations import SERVICE_LABELS, Kind
from sayso.investigator.timestamps import (
    AMBIGUOUS_ZONES,
    ZONE_ABBREVIATIONS,
    TimestampParser,
    in_clock_change,
    zone_named,
)

_ZONE = (
    r"(?i:(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?|[+-]\d\d:?\d\d|(?<=:\d\d:\d\d)[+-]\d\d"
    rf"|UTC|GMT|Z|{'|'.join([*ZONE_ABBREVIATIONS, *AMBIGUOUS_ZONES])})\b"
    r"|[A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+)+"
)
# Written like a zone, though it may as well be `POST` or `Central`.
_MAYBE_ZONE = re.compile(r"[ (]*([A-Z]{1,4}T|MSK|(?i:pacific|mountain|central|eastern|local)|[+-]\d\d?)\b")
_CLOCK = re.compile(
    r"(?:(?<=\dT)|(?<![\w:+-])(?<!\d\.))(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?(?!\d)|(?= ?[ap]m\b))"
    rf"(?: ?(?P<half>(?i:[ap]m))\b)?(?: ?\(?(?P<zone>{_ZONE})\)?)?"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sept?|oct(?:ober)?|nov|dec|(?:sept|nov|dec)ember"
)
_OTHER_DATE = re.compile(
    r"(?i)(?<![\w.])\d\d?[/.]\d\d?[/.]\d{2,4}\b(?!\.\d)|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
    rf"|\b(?:{_MONTH}) \d\d?\b(?![:%])|\b\d\d?(?:st|nd|rd|th)? (?:{_MONTH})\b"
)
_SPAN = re.compile(
    r"(?<![\d.,])(\d{1,4}(?:\.\d+)?|\b(?:half )?an?(?= )) ?"
    r"(?=([smhdw]))(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])"
)
_AGO = re.compile(rf"(?i)(?:{_SPAN.pattern}(?: and |,? )?){{1,4}}ago\b")
_NOW = re.compile(r"(?i)\bnow\b")
_EARLIER = re.compile(r"(?i)\b(?:ago|yesterday|last (?:night|week|month))\b")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PATH = re.compile(r"[^\s/\\]*[/\\]\S*|\S*\.json")
_SLOW = re.compile(r"(?i)\bslow")


@dataclass(frozen=True)
class Alert:
    title: str
    began: float
    labels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What had to be assumed, or was left out."""
    is_relative: bool = False
    """Whether `began` was counted back from now, as for "5 minutes ago". It is not stored."""

    @property
    def service(self) -> str:
        return next((self.labels[name] for name in SERVICE_LABELS if name in self.labels), "")

    @property
    def symptom(self) -> Kind | None:
        """Latency or errors, if it is about just one of them."""
        kinds = {metrics.kind_of(word) for word in self.title.split()} & {Kind.LATENCY, Kind.ERRORS}
        kinds |= {Kind.LATENCY} if _SLOW.search(self.title) else set()
        return kinds.pop() if len(kinds) == 1 else None


def read_alert(text: str, zone: str, now: float, at: str | None = None) -> Alert:
    """Parse JSON or a description. `at` overrides the time that the text gives."""
    text = storable(text).strip().lstrip("\ufeff")
    given = _parse_time(at, zone, now, needed=True) if at else None
    if re.match(r"\{|\[\s*[{\]]", text):
        return replace(_from_json(text, zone, now, given), is_relative=bool(at and not _CLOCK.search(at)))
    if not given and _PATH.fullmatch(text):
        raise SaysoError(
            f"{clip(text, 80)!r} is no file or folder that is read here, and gives no time; "
            "correct it, or describe the incident"
        )
    began, notes = given or _parse_time(text, zone, now, needed=not text)
    return Alert(
        clip(text, 500) or "An incident", began, notes=notes, is_relative=not _CLOCK.search(at or text)
    )


def _parse_time(text: str, zone: str, now: float, *, needed: bool) -> tuple[float, tuple[str, ...]]:
    """The time that a text gives, and notes on what was assumed. With none it is now, unless `needed`."""
    # A ratio or a pair of ports can look like a time, so one with a zone, am or pm goes first.
    if found := min(_CLOCK.finditer(text), key=lambda it: not (it["zone"] or it["half"]), default=None):
        try:
            return _clock_time(found, text, zone, now)
        except (ValueError, OverflowError) as error:
            raise SaysoError(f"{clip(text, 80)!r} holds no real time ({error}); correct it") from None
    if ago := _AGO.search(text):
        return now - _seconds_in(ago[0]), ()
    is_earlier = any(earlier.search(text) for earlier in (_EARLIER, _DATE, _OTHER_DATE))
    if not is_earlier and (_NOW.search(text) or not needed):
        return now, ("it was taken to begin now, as no earlier time is given",)
    raise SaysoError(
        f"{clip(text, 80)!r} gives no time of day; say when it began, as in "
        '"since 14:05 UTC" or "20 minutes ago"'
    )


def _seconds_in(spans: str) -> float:
    worded = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5}
    return sum(
        float(worded.get(count, count)) * _SECONDS[unit] for count, unit in _SPAN.findall(spans.lower())
    )


def _days_back(text: str) -> int:
    ago = _AGO.search(text)
    return int(_seconds_in(ago[0]) // _SECONDS["d"]) if ago else int("yesterday" in text.lower())


def _clock_time(found: re.Match[str], text: str, zone: str, now: float) -> tuple[float, tuple[str, ...]]:
    named, dated = found["zone"] or "", _DATE.search(text)
    named = named if "/" in named else named.upper().replace(" ", "")
    if named in AMBIGUOUS_ZONES:
        raise SaysoError(f"{named} is ambiguous; write the zone as {AMBIGUOUS_ZONES[named]}")
    if not dated and (other := _OTHER_DATE.search(text)):
        raise SaysoError(f"{other[0]!r} is ambiguous as a date; write it as YYYY-MM-DD")
    tz = zone_named(ZONE_ABBREVIATIONS.get(named, named) or zone)
    today = datetime.fromtimestamp(now, tz).date()
    day = date.fromisoformat(dated[0]) if dated else today - timedelta(_days_back(text))
    hour = int(found["hour"])
    hour = hour % 12 + 12 * (found["half"].lower() == "pm") if found["half"] else hour
    moment = datetime.combine(day, time(hour, int(found["minute"] or 0), int(found["second"] or 0)), tz)
    if not dated and moment.timestamp() > now:
        moment -= timedelta(days=1)
    said = found[0].strip()
    unknown = _MAYBE_ZONE.match(text, found.end())
    zoneless = f"is followed by {unknown[1]}, which is no known zone" if unknown else "names no zone"
    assumed = (
        not named and f"{said} {zoneless}, so was read as {zone}",
        not dated and f"{said} names no date, so was read as {moment.date()}",
        in_clock_change(moment) and f"{said} is ambiguous, as the clocks changed; taken as {moment:%z}",
    )
    return moment.timestamp(), tuple(note for note in assumed if note)


def _from_json(text: str, zone: str, now: float, given: tuple[float, tuple[str, ...]] | None) -> Alert:
    alerts, truncated = _parse_alerts(text)
    stamps = TimestampParser(zone, now)
    timed = [(_start_time(alert, stamps), alert) for alert in alerts]
    began, first = min(timed, key=lambda pair: (pair[0] <= 0, pair[1].get("status") == "resolved", pair[0]))
    if began <= 0 and not given:
        raise SaysoError("the alert has no usable `startsAt`; give it one in RFC 3339, or say when it began")
    notes = list(given[1] if given else stamps.notes("the alert"))
    if others := len(alerts) - 1 + truncated:
        notes.append(
            f"of {others + 1} alerts in the group, the earliest ({iso(max(began, 0))}) sets the window"
        )
    return _to_alert(first, given[0] if given else began, notes)


def read_firing(sent: dict[str, Any], zone: str, now: float) -> Alert:
    """One alert of a webhook's body. It is never refused: `began` is 0 if it gives no time."""
    stamps = TimestampParser(zone, now)
    return _to_alert(sent, _start_time(sent, stamps), stamps.notes("the alert"))


def _start_time(sent: dict[str, Any], stamps: TimestampParser) -> float:
    return stamps.read(sent.get("startsAt") or sent.get("activeAt")) or 0.0


def _to_alert(sent: dict[str, Any], began: float, notes: list[str]) -> Alert:
    labels, annotations = _string_map(sent.get("labels")), _string_map(sent.get("annotations"))
    title = ": ".join(
        filter(None, (labels.get("alertname"), annotations.get("summary") or annotations.get("description")))
    )
    return Alert(clip(title, 500) or "An alert", began, labels, tuple(notes))


def _parse_alerts(text: str) -> tuple[list[dict[str, Any]], int]:
    """The alerts in a JSON body, and how many more Alertmanager truncated."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SaysoError(f"the alert is not valid JSON ({error}); correct it") from None
    alerts = body.get("alerts", [body]) if isinstance(body, dict) else body
    if not (alerts and isinstance(alerts, list) and all(isinstance(alert, dict) for alert in alerts)):
        raise SaysoError("the JSON holds no alert; give one with `startsAt`, or a webhook body with `alerts`")
    truncated = body.get("truncatedAlerts") if isinstance(body, dict) else 0
    return alerts, truncated if isinstance(truncated, int) else 0


def _string_map(given: object) -> dict[str, str]:
    pairs = given.items() if isinstance(given, dict) else ()
    return {storable(name): storable(str(value))[:500] for name, value in pairs}
