import json
import subprocess
import sys
import threading
import time
from itertools import pairwise

import pytest
from support.incidents import ALERT, blamed, course, export, investigated, outcomes, wide
from support.telemetry_servers import Loki, down, serving, success

from sayso import SaysoError
from sayso.core.clock import iso
from sayso.testing import ScriptedModel, call

ASKED = f"the shop fails since {iso(ALERT)}"
WEB, DB = {"app": "web", "namespace": "shop"}, {"app": "db", "namespace": "shop"}
ENTRIES = [
    *((ALERT + second, WEB, f"INFO served page {second}") for second in range(-600, 600, 4)),
    (ALERT + 2, DB, '{"level": "error", "msg": "disk is full"}'),
    (ALERT + 1, {"app": "mail", "namespace": "office"}, "FATAL another team's trouble"),
]


@pytest.fixture(autouse=True)
def unhurried(monkeypatch, home):
    for source in ("LOKI", "PROMETHEUS"):
        monkeypatch.setenv(f"SAYSO_{source}_PER_SECOND", "1000")


def test_loki_is_read_in_pages_within_the_window_labels_and_tenant(monkeypatch):
    for name, value in {"PAGE_LINES": "60", "TENANT": "acme", "TOKEN": "lab0Fake1"}.items():
        monkeypatch.setenv(f"SAYSO_LOKI_{name}", value)
    with serving(loki := Loki(ENTRIES)) as url:
        run, report = investigated(ASKED, loki=url, labels={"namespace": "shop"})
    assert (blamed(report), outcomes(report)) == (["db"], {"Loki": "read"})
    assert report.read[0].detail.startswith("301 lines")
    assert {(h["X-Scope-OrgID"], h["Authorization"]) for _, h in loki.asked} == {("acme", "Bearer lab0Fake1")}
    assert "lab0Fake1" not in repr(run.events)


def test_what_loki_cuts_is_furthest_from_the_onset_and_is_named(monkeypatch):
    monkeypatch.setenv("SAYSO_LOKI_PAGE_LINES", "10")
    with serving(Loki(ENTRIES)) as url:
        _, report = investigated(ASKED, loki=url, labels={"namespace": "shop"})
    assert (blamed(report), outcomes(report)) == (["db"], {"Loki": "truncated"})
    assert sum("went unread" in item for item in report.unanswered) == 2


def test_a_model_s_service_name_stays_a_value_in_the_query():
    script = [call("read_loki", service='x"} or {namespace="office'), call("read_loki"), "No suspect"]
    with serving(loki := Loki(ENTRIES[:-2] + ENTRIES[-1:])) as url:
        run, _ = investigated(ASKED, loki=url, labels={"namespace": "shop"}, model=ScriptedModel(script))
    assert loki.asked[1][0]["query"] == r'{namespace="shop",app="x\"} or {namespace=\"office"}'
    assert run.status == "no_evidence"


def test_a_report_says_that_a_label_did_not_narrow_its_export(tmp_path):
    export(tmp_path, {"metrics.csv": wide({"db|cpu": course(5, 90)})}, cluster="eu")
    _, report = investigated(tmp_path, labels={"namespace": "shop"})
    assert any(gap.startswith("Whether the export holds another namespace.") for gap in report.unanswered)


def test_an_empty_source_is_not_health():
    with serving(lambda *_: success([])) as url:
        run, report = investigated(ASKED, loki=url, prometheus=url)
    assert (run.status, set(outcomes(report).values())) == ("no_evidence", {"empty"})
    assert sum("Empty does not mean healthy" in item for item in report.unanswered) == 2


@pytest.mark.parametrize(
    ("answer", "outcome", "attempts"),
    [
        ((401, "no org id"), "unavailable", 1),
        ((429, "slow down"), "unavailable", 3),
        ((200, "{", {"Content-Length": 99}), "unavailable", 3),
        ((400, "parse error"), "failed", 1),
        ((200, "<html>log in</html>"), "failed", 1),
        ((302, "", {"Location": "/elsewhere"}), "failed", 1),
    ],
)
def test_with_one_source_broken_it_reports_from_the_rest(tmp_path, answer, outcome, attempts):
    export(tmp_path, {"metrics.csv": wide({"db|cpu": course(5, 90)})})
    asked = []
    with serving(lambda path, *_: asked.append(path) or answer) as url:
        run, report = investigated(tmp_path, loki=url)
    assert (run.status, blamed(report), outcomes(report)["Loki"]) == ("completed", ["db"], outcome)
    assert asked == ["/loki/api/v1/labels"] * attempts
    assert f"What Loki would show ({outcome})." in report.unanswered
    assert "read_loki" in report.stop_reason


def test_with_every_source_down_or_slow_the_run_fails(monkeypatch):
    monkeypatch.setenv("SAYSO_LOKI_SECONDS", "0.2")
    with down() as gone, serving(Loki(ENTRIES, delay=1)) as slow:
        run, report = investigated(ASKED, prometheus=gone, loki=slow)
    assert (run.status, report.status, report.suspects) == ("adapter_failed", "adapter_failed", ())
    assert [source.outcome for source in report.read] == ["unavailable"] * 2
    assert "did not answer in time" in report.read[1].detail


def test_an_outage_beside_a_quiet_source_is_not_no_evidence(tmp_path):
    with serving(lambda *_: (403, "no")) as url:
        run, _ = investigated(export(tmp_path, {"m.csv": wide({"db|cpu": course(5)})}), loki=url)
    assert run.status == "adapter_failed"


def test_prometheus_s_warnings_and_refusals_count_as_cuts():
    def prometheus(path, parameters, _):
        if "label" in path:
            return success(["cpu", "heavy"])
        if "heavy" in parameters.get("query", ""):
            return 422, {"status": "error", "error": "too many samples"}
        values = [[ALERT + 60 * n, str(5 if n < 0 else 90)] for n in range(-9, 5)] + [[ALERT + 400, "NaN"]]
        return success(
            {"result": [{"metric": {"job": "db"}, "values": values}]}, warnings=["results truncated"]
        )

    with serving(prometheus) as url:
        _, report = investigated(ASKED, prometheus=url)
    assert (blamed(report), outcomes(report)) == (["db"], {"Prometheus": "truncated"})
    assert {"cpu: results truncated", "heavy went unread: prometheus answered 422: too many samples"} < {
        *report.unanswered
    }


def test_what_prometheus_gave_before_it_went_down_is_kept(monkeypatch):
    def prometheus(path, parameters, _):
        if "label" in path:
            return success(["errors", "memory", "temperature"])
        values = [[ALERT + 60 * n, str(5 if n < 0 else 90)] for n in range(-9, 5)]
        found = [{"metric": {"service": "exporter", "pod": "db"}, "values": values}]
        return success({"result": found}) if "errors" in parameters.get("query", "") else (503, "overloaded")

    monkeypatch.setenv("SAYSO_SERVICE_LABEL", "pod")
    with serving(prometheus) as url:
        _, report = investigated(ASKED, prometheus=url)
    assert (blamed(report), outcomes(report)) == (["db"], {"Prometheus": "truncated"})
    assert "2 metrics went unread: prometheus answered 503: overloaded" in report.unanswered


@pytest.mark.parametrize(
    "address", ["file:///metrics", "metrics.invalid:9090", "http://ann:pw@metrics.invalid"]
)
def test_an_unfit_address_is_refused_before_any_request(address):
    with pytest.raises(SaysoError, match="address"):
        investigated(ASKED, prometheus=address)


STORM = """
import sys, threading
from sayso.investigator.sources.client import Access, Server
sys.stdin.readline()
for _ in range(4):
    threading.Thread(target=lambda: Server(sys.argv[1], "loki", Access()).get("/", {})).start()
"""


def storm(delay):
    """Twelve requests from three processes: when each arrived, and how many were then being served."""
    arrivals, serving_now, lock = [], [], threading.Lock()

    def answer(*_):
        with lock:
            serving_now.append(None)
            arrivals.append((time.monotonic(), len(serving_now)))
        time.sleep(delay)
        serving_now.pop()
        return success([])

    with serving(answer) as url:
        runs = [subprocess.Popen([sys.executable, "-c", STORM, url], stdin=subprocess.PIPE) for _ in range(3)]
        for run in runs:
            run.stdin.close()
        assert [run.wait() for run in runs] == [0] * 3
    assert len(arrivals) == 12
    return arrivals


def test_a_storm_across_processes_is_held_to_two_requests_at_once():
    assert max(at_once for _, at_once in storm(delay=0.15)) <= 2


def test_a_storm_across_processes_is_held_to_the_rate(monkeypatch):
    monkeypatch.setenv("SAYSO_LOKI_PER_SECOND", "5")
    assert sum(later[0] - earlier[0] for earlier, later in pairwise(storm(delay=0))) > 1.8


@pytest.mark.parametrize("labels", [{}, {"namespace": "shop"}])
def test_every_stream_is_read_whatever_its_labels_are_called(labels):
    streams = [
        {"service": "a", "app": "other", "namespace": "shop"},
        {"service_name": "b", "k8s_namespace_name": "shop"},
        {"service_name": "unknown_service", "app": "c", "namespace": "shop"},
    ]
    entries = [(ALERT + 1, stream | {"severity_text": "ERROR"}, "disk is full") for stream in streams]
    with serving(Loki(entries)) as url:
        _, report = investigated(ASKED, loki=url, labels=labels)
    assert (blamed(report), report.read[0].detail[:7]) == (["a", "b", "c"], "3 lines")


def test_an_alert_s_label_that_is_dropped_lets_in_no_other_environment():
    alert = json.dumps({"labels": {"cluster": "eu", "namespace": "shop"}, "startsAt": iso(ALERT)})
    elsewhere = (ALERT + 1, WEB | {"cluster": "us"}, "FATAL another cluster's trouble")
    with serving(Loki([*ENTRIES, elsewhere])) as url:
        _, report = investigated(alert, loki=url)
        _, fixed = investigated(alert, loki=url, labels={"cluster": "eu"})
    assert (blamed(report), outcomes(fixed)) == (["db"], {"Loki": "empty"})
    assert (
        "Loki has nothing with the alert's cluster=eu, so only what has no cluster was read" in report.notes
    )
    assert report.scope == f"{url}, cluster=eu, namespace=shop"


def test_an_undeclared_native_histogram_is_read_and_a_bad_series_costs_only_itself():
    def prometheus(path, parameters, _):
        if "label" in path:
            return success(["latency"])
        values = [[ALERT + 60 * n, str(5 if n < 0 else 90)] for n in range(-9, 5)]
        if parameters.get("query", "").startswith("histogram_quantile"):
            return success(
                {"result": [{"metric": {"job": "a"}}, {"metric": {"job": "db"}, "values": values}]}
            )
        return success({"result": [{"metric": {"job": "db"}, "histograms": [[ALERT, {"count": "1"}]]}]})

    with serving(prometheus) as url:
        _, report = investigated(ASKED, prometheus=url)
    assert blamed(report) == ["db"]
    assert "latency p95: 1 of its series could not be read" in report.unanswered
