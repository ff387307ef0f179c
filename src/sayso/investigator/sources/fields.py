"""The field names that exports commonly use, in lower case and the likeliest first. A dot marks nesting."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sayso.investigator.observations import SERVICE_LABELS


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TIME = _names("time timestamp @timestamp ts datetime date t @t t.$date __realtime_timestamp asctime _time")
CALLER, CALLEE = _names("caller client source from parent"), _names("callee server target to child")
_ROLES = {
    "time": TIME,
    "service": _names("service service.name servicename")
    + SERVICE_LABELS
    + _names("kubernetes.labels.app kubernetes.container_name syslog_identifier"),
    "message": _names("message msg log line body text event @m @mt change description summary"),
    "level": _names(
        "level_name level severity lvl levelname log.level severity_text severitytext loglevel @l priority s"
    ),
    "trace": _names("trace_id traceid trace.id request_id requestid @tr"),
    "status": _names(
        "status status_code statuscode http_status http.status_code http.response.status_code res.statuscode"
    ),
    "cause": _names("error err error.message err.message exception exception.message @x"),
}
_DEEPEST = 3
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
"""What reading a field raises if the JSON is not as expected."""


def by_role(record: dict[str, Any]) -> dict[str, Any]:
    """A record's time, service, message, level, trace, status and cause: those that it has."""
    if dict in map(type, record.values()):
        record = _flattened(record, "", _DEEPEST)
    return {role: record[name] for role, name in _layout(tuple(record))}


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...]) -> list[tuple[str, str]]:
    spelt = {name.lower(): name for name in names}
    found = ((role, next(filter(spelt.__contains__, usual), "")) for role, usual in _ROLES.items())
    return [(role, spelt[name]) for role, name in found if name]


def _flattened(record: Mapping[str, Any], prefix: str, depth: int) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict) and depth:
            flat |= _flattened(value, f"{prefix}{name}.", depth - 1)
        else:
            flat[prefix + name] = value
    return flat
