"""Starting reports, following them and downloading them."""

from sayso.core.errors import NotFoundError
from sayso.core.principal import ASKER, Principal
from sayso.core.result import Run
from sayso.research.reports.agent import ReportSettings, request_to_refresh
from sayso.research.reports.files import report_file, suffixes_for
from sayso.research.reports.report import NAME as REPORTING
from sayso.research.reports.report import Request
from sayso.server.roles import require
from sayso.server.sanitised_runs import outline
from sayso.server.service.base import Base


class Reports(Base):
    def start_report(
        self, who: Principal, request: Request, collection: str | None = None, *, run_id: str | None = None
    ) -> Run:
        """Queue a report. `research.reports.requests.request_for` makes the request."""
        return outline(self.documents(who, collection).submit_report(who, request, run_id=run_id))

    def refresh_report(self, who: Principal, previous: str, *, run_id: str | None = None) -> Run:
        """Queue the same request again, if its collection is served."""
        run = self._whole_run_of_agent(REPORTING, require(who, ASKER), previous)
        if (collection := self.library.name_of(run, who.tenant)) is None:
            raise NotFoundError(f"the documents of report {run.id} are not served here; start a new report")
        return self.start_report(who, request_to_refresh(run), collection, run_id=run_id)

    def report_so_far(self, who: Principal, run_id: str) -> Run:
        """A report's run. Its `output` is the `Report`, in which a section that has not ended is `queued`."""
        return outline(self._whole_run_of_agent(REPORTING, who, run_id))

    def report_to_show(self, who: Principal, run_id: str) -> tuple[Run, str | None, list[str]]:
        """`report_so_far`, its collection's name if that is served, and the extensions of its files."""
        run = self._whole_run_of_agent(REPORTING, who, run_id)
        suffixes = [] if run.output is None else suffixes_for(ReportSettings.of(run).request)
        return outline(run), self.library.name_of(run, who.tenant), suffixes

    def report_file(self, who: Principal, run_id: str, suffix: str) -> bytes:
        """A finished report, to download. Nothing is written here, so it takes no approval."""
        return report_file(self._whole_run_of_agent(REPORTING, who, run_id), suffix)
