"""`Findings`: a run's observations and ranked suspects, shared by the planner, check and report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sayso.core.failures import FailureClass
from sayso.core.model import ToolResult
from sayso.investigator.alerts import Alert
from sayso.investigator.analysis.ranking import Ranked, rank
from sayso.investigator.observations import Kind, Observation, name_key, observations_in, reading_in
from sayso.investigator.tools import SOURCES

# A call that was refused never reached its source.
_UNTRIED = (FailureClass.MALFORMED, FailureClass.DENIED, FailureClass.BLOCKED, FailureClass.REPEATED)


class Findings:
    def __init__(self, alert: Alert, results: Sequence[ToolResult]) -> None:
        self._alert = alert
        self.results = [r for r in results if not (r.failure and r.failure.kind in _UNTRIED)]
        self._as_read = found = observations_in(self.results)
        # Sources may differ in the case of a service's name. The last in order, so lower case, is shown.
        names = sorted({seen.service for seen in found.values()})
        self._spelling = {name_key(name): name for name in names}
        self.observations = {
            id: replace(seen, service=self._spelt(seen.service)) for id, seen in found.items()
        }

    def unread(self, tools: Iterable[str]) -> list[str]:
        """The source tools, among these, that have neither been read whole nor failed."""
        tried = {result.call.tool for result in self.results if is_full_read(result)}
        return [name for name in tools if name in SOURCES and name not in tried]

    @cached_property
    def ranked(self) -> list[Ranked]:
        """The suspects, from unfiltered reads only: a service read alone has none to be compared with."""
        whole = [result for result in self.results if is_full_read(result)]
        readings = list(filter(None, map(reading_in, whole)))
        calls = [
            (self._spelt(caller), self._spelt(callee)) for read in readings for caller, callee in read.calls
        ]
        digests = {seen.digest for read in readings for seen in read.observations}
        found = (self.observations[id] for id, seen in self._as_read.items() if seen.digest in digests)
        return rank(found, calls, self._spelt(self._alert.service), self._alert.symptom)

    def runbook(self, service: str) -> Observation | None:
        found = (seen for seen in self.observations.values() if seen.kind is Kind.RUNBOOK)
        return next((seen for seen in found if seen.service == service), None)

    def _spelt(self, service: str) -> str:
        return self._spelling.setdefault(name_key(service), service)


def is_full_read(result: ToolResult) -> bool:
    arguments = result.call.arguments
    return result.call.tool in SOURCES and isinstance(arguments, dict) and not any(arguments.values())
