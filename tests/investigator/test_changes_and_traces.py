import json

import pytest
from support.incidents import ALERT, MINUTES, blamed, course, export, investigated, line, routine, wide

from sayso.core.clock import iso

# With no change, `a` ranks first.
METRICS = wide({"a|latency": course(10, 200), "db|latency": course(10, 120)})


def event(reason, kind, name, at=-90, **more):
    about = {"kind": kind, "name": name}
    return {
        "involvedObject": about,
        "reason": reason,
        "message": "to 1.5",
        "firstTimestamp": iso(ALERT + at),
    } | more


def versions(column):
    return wide({"service": ["db"] * len(MINUTES), "threads": course(4), **column})


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"changes.txt": f"{iso(ALERT - 90)} db: deployed 1.5"}, "deployed 1.5"),
        ({"deploys.csv": f"time,service,change\n{iso(ALERT - 90)},db,pool halved"}, "pool halved"),
        (
            {"events.json": json.dumps({"items": [event("Pulled", "Pod", "db-6d4cf56db6-x7k2p")]})},
            "Pulled: to 1.5",
        ),
        (
            {
                "events.json": json.dumps(
                    event("Killing", "Pod", "db-0", -9999, lastTimestamp=iso(ALERT - 90))
                )
            },
            "Killing: to 1.5",
        ),
        ({"v.csv": versions({"version": ["1.4"] * 13 + ["1.5"] * 8})}, "deployed 1.5, after 1.4"),
        (
            {"v.csv": versions({"process_start_time_seconds": [ALERT - 9999] * 14 + [ALERT - 90] * 7})},
            "restarted",
        ),
    ],
)
def test_a_change_just_before_the_onset_moves_its_service_up(tmp_path, files, said):
    run, report = investigated(export(tmp_path, {"m.csv": METRICS, **files}))
    assert blamed(report) == ["db", "a"]
    assert (report.timeline[0].service, said in report.timeline[0].what) == ("db", True)
    assert run.text.splitlines()[2].startswith("Next:   Check, or undo, the change to db")


@pytest.mark.parametrize("at", [-1500, 200])
def test_a_change_long_before_the_onset_or_after_it_is_only_in_the_timeline(tmp_path, at):
    _, report = investigated(export(tmp_path, {"m.csv": METRICS, "changes.log": f"{iso(ALERT + at)} db 1.5"}))
    assert blamed(report) == ["a", "db"]
    assert "change: 1.5" in [moment.what for moment in report.timeline]


def test_a_change_that_did_no_harm_blames_nobody_and_a_logged_one_keeps_its_release(tmp_path):
    logs = routine() + line(-30, "web", "INFO deployed release 2.4.1")
    run, _ = investigated(export(tmp_path, {"logs.jsonl": logs, "changes.md": f"- {iso(ALERT - 60)} db 1.5"}))
    assert (run.status, "release 2.4.1" in run.text, "db, change: 1.5" in run.text) == (
        "no_evidence",
        True,
        True,
    )


def warned(folder, at, **more):
    events = {"items": [event("BackOff", "Pod", "db-0", at, type="Warning", **more)]}
    return investigated(export(folder, {"k8s.json": json.dumps(events)}))[1]


@pytest.mark.parametrize(
    "fields",
    [
        {"count": 9},
        {"firstTimestamp": None, "eventTime": iso(ALERT), "series": {"count": 9}},
        {
            "involvedObject": None,
            "regarding": {"kind": "Pod", "name": "db-0"},
            "firstTimestamp": None,
            "deprecatedFirstTimestamp": iso(ALERT - 900),
            "deprecatedLastTimestamp": iso(ALERT),
            "deprecatedCount": 9,
        },
    ],
)
def test_a_kubernetes_warning_is_evidence_in_each_of_its_forms(tmp_path, fields):
    (suspect,) = warned(tmp_path, 5, **fields).suspects
    assert (suspect.service, "warned 9 times" in suspect.evidence[0].text) == ("db", True)


@pytest.mark.parametrize(
    ("first", "last", "count", "is_shown"),
    [(5, 5, 1, True), (-90_000, 5, 5000, True), (-1500, -1000, 9, False)],
    ids=["only once", "there all along", "over long before"],
)
def test_a_kubernetes_warning_that_is_no_news_blames_nobody(tmp_path, first, last, count, is_shown):
    report = warned(tmp_path, first, lastTimestamp=iso(ALERT + last), count=count)
    assert (blamed(report), any("BackOff" in moment.what for moment in report.timeline)) == ([], is_shown)


def requests(fault):
    """web calls api, which calls a database that has no spans. Each is (service, start, ms, failed, peer)."""
    for second in range(-300, 200, 2):
        slow, fails = 500 * (second >= 0 and fault == "slow"), second >= 0 and fault == "failing"
        yield (
            str(second),
            [
                ("web", ALERT + second, 30 + slow, fails, None),
                ("api", ALERT + second + 0.005, 20 + slow, fails, None),
                ("api", ALERT + second + 0.01, 10 + slow, fails, "postgres"),
            ],
        )


def otlp(fault):
    def batch(trace, at, service, start, ms, failed, peer):
        ids = {"traceId": trace, "spanId": f"s{at}", "parentSpanId": f"s{at - 1}", "kind": 3 if peer else 2}
        times = {
            "startTimeUnixNano": str(int(start * 1e9)),
            "endTimeUnixNano": str(int(start * 1e9 + ms * 1e6)),
        }
        span = ids | times | {"status": {"code": 2 * failed}} | attribute("db.system", peer)
        return {"resource": attribute("service.name", service), "scopeSpans": [{"spans": [span]}]}

    def attribute(key, value):
        return {"attributes": [{"key": key, "value": {"stringValue": value}}]}

    return "\n".join(
        json.dumps({"resourceSpans": [batch(trace, at, *span) for at, span in enumerate(spans)]})
        for trace, spans in requests(fault)
    )


def tempo(fault):
    return otlp(fault).replace('"resourceSpans"', '"batches"')


def tempo_v2(fault):
    return "\n".join(f'{{"trace": {trace}}}' for trace in otlp(fault).splitlines())


def jaeger(fault):
    def span(trace, at, service, start, ms, failed, peer):
        tags = {"error": failed, "span.kind": "client" if peer else "server", "peer.service": peer}
        ids = {
            "traceID": trace,
            "spanID": f"s{at}",
            "references": [{"spanID": f"s{at - 1}"}],
            "processID": service,
        }
        listed = [{"key": key, "value": value} for key, value in tags.items()]
        return ids | {"startTime": int(start * 1e6), "duration": 1000 * ms, "tags": listed}

    processes = {name: {"serviceName": name} for name in ("web", "api")}
    traces = [
        {
            "traceID": trace,
            "spans": [span(trace, at, *one) for at, one in enumerate(spans)],
            "processes": processes,
        }
        for trace, spans in requests(fault)
    ]
    return json.dumps({"data": traces}, indent=1)


@pytest.mark.parametrize("written", [otlp, tempo, tempo_v2, jaeger])
@pytest.mark.parametrize(
    ("fault", "kinds"), [("slow", ["own latency"]), ("failing", ["own errors"]), (None, [])]
)
def test_traces_blame_only_the_service_whose_own_share_grew(tmp_path, written, fault, kinds):
    run, report = investigated(export(tmp_path, {"export.json": written(fault)}))
    assert [(each.service, each.evidence[0].kind) for each in report.suspects] == [
        ("postgres", k) for k in kinds
    ]
    assert sorted(map(tuple, run.results[0].value["calls"])) == [("api", "postgres"), ("web", "api")]
