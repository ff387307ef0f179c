"""Starting investigations, and reading their reports."""

from collections.abc import Sequence
from typing import Any

import msgspec

from sayso.core.principal import ASKER, Principal
from sayso.core.result import Run
from sayso.investigator.agent import NAME as INVESTIGATOR
from sayso.investigator.agent import report_of
from sayso.investigator.report.data import Report
from sayso.server.incidents import Intake
from sayso.server.roles import require
from sayso.server.sanitised_runs import outline, sanitiser_for
from sayso.server.service.base import Base


class Investigations(Base):
    def investigate(
        self,
        who: Principal,
        incident: str,
        source: str | None = None,
        *,
        at: str | None = None,
        run_id: str | None = None,
    ) -> Run:
        return outline(self._incidents.investigate(require(who, ASKER), incident, source, at, run_id))

    def investigate_again(self, who: Principal, previous: str, *, run_id: str | None = None) -> Run:
        """The same alert, in its source's telemetry as that is now."""
        run = self._whole_run_of_agent(INVESTIGATOR, require(who, ASKER), previous)
        return outline(self._incidents.again(who, run, run_id))

    def take_alerts(self, who: Principal, alerts: Sequence[dict[str, Any]], source: str | None) -> Intake:
        return self._incidents.take(require(who, ASKER), alerts, source)

    def report(self, who: Principal, run_id: str) -> Report:
        run = self._whole_run_of_agent(INVESTIGATOR, who, run_id)
        return msgspec.convert(sanitiser_for(run)(report_of(run).as_json()), Report)
