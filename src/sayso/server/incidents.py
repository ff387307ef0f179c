"""Starting investigations on the sources that the operator configured: for a person, or for each alert."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from sayso.core.errors import BusyError, ConflictError, SaysoError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.values import digest
from sayso.investigator.agent import Investigator, with_original_times
from sayso.investigator.alerts import Alert, read_alert, read_firing
from sayso.investigator.incident import Incident, from_alert, scope_of, window_around, with_usable_time
from sayso.investigator.timestamps import zone_or_default
from sayso.runtime.runs import Runs
from sayso.server.config import Config, Source, choose, of_tenant
from sayso.server.errors import UnavailableError
from sayso.store.db.database import DatabaseError

# Building an agent costs several times what queueing a run does, but its tools follow a folder's files.
_REUSE_SECONDS = 5.0


@dataclass
class Intake:
    """What came of a batch of alerts."""

    started: list[str] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)
    """The runs that these alerts had started before."""
    ignored: list[str] = field(default_factory=list)
    """The others, which are resolved."""


class Incidents:
    def __init__(self, config: Config, runs: Runs) -> None:
        self._config, self._runs = config, runs
        self._built: dict[tuple[str, str], tuple[float, Investigator]] = {}

    def investigate(
        self, who: Principal, text: str, name: str | None, at: str | None, run_id: str | None
    ) -> Run:
        source, now = self._source(who, name), time.time()
        incident = _incident(who, read_alert(text, zone_or_default(source.zone), now, at), source, now)
        incident = with_original_times(incident, run_id, self._runs, who)
        return self._submit(who, source, incident, run_id, background=False)

    def again(self, who: Principal, run: Run, run_id: str | None) -> Run:
        stored = run.settings["incident"]
        if not stored.get("source"):
            raise ConflictError("this investigation was not of a source that is served here; start a new one")
        source, alert = self._source(who, stored["source"]), msgspec.convert(stored["alert"], Alert)
        incident = with_original_times(_incident(who, alert, source, time.time()), run_id, self._runs, who)
        return self._submit(who, source, incident, run_id, background=False)

    def take(self, who: Principal, alerts: Sequence[dict[str, Any]], name: str | None) -> Intake:
        """Queue a run for each firing alert, or raise an error that makes the sender retry.

        Those stored before the error are kept, and are duplicates when sent again.
        """
        source, intake = self._source(who, name), Intake()
        for number, alert in enumerate(alerts, start=1):
            run_id = _run_id(source, alert)
            if alert.get("status") == "resolved":
                intake.ignored.append(f"alert {number}: it is resolved")
            elif self._start_if_new(who, alert, source, run_id):
                intake.started.append(run_id)
            else:
                intake.duplicates.append(run_id)
        return intake

    def _start_if_new(self, who: Principal, sent: dict[str, Any], source: Source, run_id: str) -> bool:
        if self._runs.host.store.find(who.tenant, run_id):
            return False
        now = time.time()
        try:
            alert = with_usable_time(read_firing(sent, zone_or_default(source.zone), now), now)
            self._submit(who, source, _incident(who, alert, source, now), run_id, background=True)
        except ConflictError:  # A second Alertmanager sent it at the same moment.
            return False
        except (BusyError, DatabaseError):
            raise
        except SaysoError as error:
            raise UnavailableError(f"the alert was not stored: {error}") from error
        return True

    def _source(self, who: Principal, name: str | None) -> Source:
        return choose(of_tenant(self._config.sources, who.tenant), name, "source")

    def _submit(
        self, who: Principal, source: Source, incident: Incident, run_id: str | None, *, background: bool
    ) -> Run:
        key, now = (who.tenant, source.name), time.monotonic()
        if key not in self._built or self._built[key][0] < now - _REUSE_SECONDS:
            self._built[key] = (
                now,
                Investigator(incident, model=self._config.model, runs=self._runs, prepared=False),
            )
        return self._built[key][1].submit(incident, run_id=run_id, principal=who, background=background)


def _incident(who: Principal, alert: Alert, source: Source, now: float) -> Incident:
    """The source is not read yet. Whatever is missing when the run reads it is named in the report."""
    return Incident(
        alert=alert,
        window=window_around(alert.began, now),
        tenant=who.tenant,
        zone=zone_or_default(source.zone),
        folder=source.data,
        prometheus=source.prometheus,
        loki=source.loki,
        labels=scope_of(alert, source.labels),
        from_alert=from_alert(alert, source.labels),
        runbooks=source.runbooks,
        source=source.name,
    )


def _run_id(source: Source, alert: dict[str, Any]) -> str:
    """The same id for each resend of one firing. Alertmanager's fingerprint is a digest of the labels."""
    identity = [source.name, alert.get("fingerprint") or alert.get("labels"), alert.get("startsAt")]
    return f"alert-{digest(identity, 20)}"
