"""The report as one HTML file, with no script and nothing fetched."""

from sayso.html_page import render_page
from sayso.investigator.report import text
from sayso.investigator.report.chart import chart
from sayso.investigator.report.data import Report
from sayso.investigator.report.opening import opening
from sayso.investigator.timestamps import clock


def page(report: Report, run_id: str) -> str:
    return render_page(
        __package__, report=report, run_id=run_id, text=text, clock=clock, chart=chart, opening=opening
    )
