"""Starting investigations on the sources that the operator configured: for a person, or for each alert."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sayso.core.errors import ConflictError, SaysoError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.values import canonical
from sayso.investigator.agent import Investigator, as_first_asked
from sayso.investigator.incident import Incident, incident_of
from sayso.runtime.runs import Runs
from sayso.server.config import Config, Source
from sayso.server.library import chosen_from, of_tenant

# Building an agent costs several times what queueing a run does, but its tools follow a folder's files.
_REUSE_SECONDS = 5.0


@dataclass
class Intake:
    """What came of a batch of alerts."""

    started: list[str] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)
    """The runs that these alerts had started before."""
    ignored: list[str] = field(default_factory=list)
    """Why, for each of the others."""


class Incidents:
    def __init__(self, config: Config, runs: Runs) -> None:
        self._config, self._runs = config, runs
        self._built: dict[tuple[str, str], tuple[float, Investigator]] = {}

    def investigate(
        self, who: Principal, text: str, name: str | None, at: str | None, run_id: str | None
    ) -> Run:
        source = self._source(who, name)
        incident = as_first_asked(_incident(who, text, source, at), run_id, self._runs, who)
        return self._submit(who, source, incident, run_id, background=False)

    def take(self, who: Principal, alerts: Sequence[dict[str, Any]], name: str | None) -> Intake:
        """If the backlog fills midway, those before are kept, and are duplicates when sent again."""
        source, intake = self._source(who, name), Intake()
        for number, alert in enumerate(alerts, start=1):
            run_id = _run_id(source, alert)
            try:
                if alert.get("status") == "resolved":
                    intake.ignored.append(f"alert {number}: it is resolved")
                elif self._is_new(who, alert, source, run_id):
                    intake.started.append(run_id)
                else:
                    intake.duplicates.append(run_id)
            except _UnusableError as error:
                intake.ignored.append(f"alert {number}: {error}")
        return intake

    def _is_new(self, who: Principal, alert: dict[str, Any], source: Source, run_id: str) -> bool:
        if self._runs._host.store.find(who.tenant, run_id):
            return False
        try:
            incident = _incident(who, json.dumps(alert), source, None)
        except SaysoError as error:
            raise _UnusableError(str(error)) from error
        try:
            self._submit(who, source, incident, run_id, background=True)
        except ConflictError:  # A second Alertmanager sent it at the same moment.
            return False
        return True

    def _source(self, who: Principal, name: str | None) -> Source:
        return chosen_from(of_tenant(self._config.sources, who.tenant), name, "source")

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


class _UnusableError(Exception):
    """One bad alert must not hold up the others, or have the whole batch sent again."""


def _incident(who: Principal, text: str, source: Source, at: str | None) -> Incident:
    incident = incident_of(
        text,
        data=source.data,
        prometheus=source.prometheus,
        loki=source.loki,
        labels=source.labels,
        runbooks=source.runbooks,
        zone=source.zone,
        at=at,
        tenant=who.tenant,
    )
    # The servers that the settings name for commands may be another tenant's.
    return replace(incident, prometheus=source.prometheus, loki=source.loki)


def _run_id(source: Source, alert: dict[str, Any]) -> str:
    """One firing of one alert. Alertmanager's fingerprint is itself a digest of the labels."""
    identity = [source.name, alert.get("fingerprint") or alert.get("labels"), alert.get("startsAt")]
    return f"alert-{hashlib.sha256(canonical(identity).encode()).hexdigest()[:20]}"
