"""An incident's scope: its alert, window, sources and tenant. No model can change any of it."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayso import settings
from sayso.core.clock import iso
from sayso.core.errors import SaysoError
from sayso.investigator.alerts import Alert, read_alert
from sayso.investigator.sources.client import checked_address
from sayso.investigator.sources.export import ALERT, Export
from sayso.investigator.timestamps import Window, is_plausible_time, zone_or_default

BEFORE_MINUTES, AFTER_MINUTES = 30.0, 20.0
_MAX_MINUTES = 7 * 24 * 60
# An alert's labels that say where it is, and not which service: a cause is often another service.
_SCOPE_LABELS = ("cluster", "namespace", "env", "environment")
_LABEL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MAX_ALERT_BYTES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class Incident:
    alert: Alert
    window: Window
    tenant: str
    zone: str = "UTC"
    """The zone of times that name none."""
    folder: str | None = None
    prometheus: str | None = None
    loki: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """Label matchers that are added to every query to a server."""
    runbooks: tuple[str, ...] = ()
    source: str | None = None
    """Its entry in `[sources]`, which holds the credentials."""
    from_alert: tuple[str, ...] | None = None
    """The `labels` that only the alert gave, which a server may lack. The first stored format has None."""


def incident_of(
    given: str | bytes | Path,
    *,
    data: str | Path | None = None,
    prometheus: str | None = None,
    loki: str | None = None,
    labels: Mapping[str, str] | None = None,
    runbooks: Sequence[str] = (),
    at: str | None = None,
    zone: str | None = None,
    before: float = BEFORE_MINUTES,
    after: float = AFTER_MINUTES,
    tenant: str | None = None,
    now: float | None = None,
) -> Incident:
    """`given` is an alert or a description, or the `Path` of an alert's file or an export's folder."""
    zone, now = zone_or_default(zone), time.time() if now is None else now
    data = data or (given if isinstance(given, Path) and given.is_dir() else None)
    written = _alert_in(given, at) if isinstance(given, Path) else given
    alert = read_alert(written if isinstance(written, str) else _decoded(written), zone, now, at)
    if not data:  # An export is self-contained, and may be of another system than the default servers.
        prometheus, loki = prometheus or settings.setting("prometheus"), loki or settings.setting("loki")
    if not (data or prometheus or loki):
        raise SaysoError("there is nothing to read; give --data FOLDER, --prometheus URL or --loki URL")
    tenant = tenant or settings.local_principal().tenant
    return Incident(
        alert=alert,
        window=window_around(alert.began, now, before, after),
        tenant=tenant,
        zone=zone,
        folder=_checked_folder(Path(data)) if data else None,
        prometheus=prometheus and checked_address(prometheus, "prometheus"),
        loki=loki and checked_address(loki, "loki"),
        labels=scope_of(alert, labels or {}),
        from_alert=from_alert(alert, labels or {}),
        runbooks=tuple(_without_logins(runbooks, tenant)),
    )


def _without_logins(runbooks: Sequence[str], tenant: str) -> Iterator[str]:
    """An incident is stored, so the catalog keeps the credentials in an address, in memory."""
    from sayso.documents.catalog import Catalog
    from sayso.documents.sources.remote import is_address

    return (Catalog(tenant).identify(each) if is_address(each) else each for each in runbooks)


def _alert_in(path: Path, at: str | None) -> str | bytes:
    if path.is_dir() and not (path / ALERT).is_file():
        if not at:
            raise SaysoError(f"{path} has no {ALERT}; add one, or say when it began with --at")
        return f"The incident in {path.resolve().name}"
    file = path / ALERT if path.is_dir() else path
    if file.stat().st_size > _MAX_ALERT_BYTES or not (file.suffix == ".json" or file.stat().st_size < 2000):
        raise SaysoError(f"{file} is too long for an alert; to read it as telemetry, give its folder")
    return file.read_bytes()


def _decoded(written: bytes) -> str:
    from sayso.documents.formats.decoding import encoding_of

    return written.decode(encoding_of(written), "replace")


def window_around(
    began: float, now: float, before: float = BEFORE_MINUTES, after: float = AFTER_MINUTES
) -> Window:
    if not (0 < before <= _MAX_MINUTES and 0 < after <= _MAX_MINUTES):
        raise SaysoError(f"--before and --after are minutes, above 0 and up to {_MAX_MINUTES:,}")
    if not (is_plausible_time(began) and is_plausible_time(began - 60 * before)):
        raise SaysoError("the window lies before 1970 or far in the future; check the year")
    if began > now + 60:
        raise SaysoError(f"{iso(began)} has not come yet; check the time and its zone")
    return Window(began - 60 * before, began, max(began, min(began + 60 * after, now)))


def with_usable_time(alert: Alert, now: float) -> Alert:
    """Replace an unusable start time with the arrival time, since a webhook's sender cannot correct it."""
    try:
        window_around(alert.began, now)
    except SaysoError:
        said = f"{iso(alert.began)}, ahead of this clock" if now < alert.began else "no usable time"
        note = f"the alert gives {said}, so it was taken to begin on arrival"
        return replace(alert, began=now, notes=(*alert.notes, note))
    return alert


def _checked_folder(path: Path) -> str:
    if not path.is_dir():
        raise SaysoError(f"{path}: no such folder; give the one that holds the metrics and logs")
    if Export.at(path).is_empty:
        raise SaysoError(f"{path} holds no telemetry; put .csv, .log or .jsonl files there, gzipped or not")
    return str(path.resolve())


def check_labels(labels: Mapping[str, str]) -> None:
    for name in labels:
        if not _LABEL.fullmatch(name):
            raise SaysoError(f"{name!r} cannot name a label; write it as in namespace=shop")


def scope_of(alert: Alert, labels: Mapping[str, str]) -> dict[str, str]:
    check_labels(labels)
    scope = {name: alert.labels[name] for name in _SCOPE_LABELS if name in alert.labels} | dict(labels)
    return {name: value for name, value in scope.items() if value}


def from_alert(alert: Alert, labels: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in scope_of(alert, labels) if name not in labels)
