import gzip
import itertools
import string

import pytest
from support.incidents import (
    ALERT,
    MINUTES,
    blamed,
    course,
    export,
    investigated,
    line,
    outcomes,
    routine,
    wide,
)

from sayso.core.clock import iso
from sayso.investigator.analysis.metrics import kind_of


def test_a_cause_ranks_above_a_louder_victim_only_with_the_call_graph(tmp_path):
    files = {"metrics.csv": wide({"web|latency": course(20, 900), "db|latency": course(50, 800)})}
    _, report = investigated(export(tmp_path, files))
    assert blamed(report) == ["web", "db"]
    assert any("no call graph" in item for item in report.unanswered)
    _, report = investigated(export(tmp_path, {"graph.csv": "caller,callee\nweb,db"}))
    assert blamed(report) == ["db", "web"]
    assert (report.suspects[0].explains, report.suspects[1].victim_of) == (("web",), ("db",))


def test_a_callee_whose_rise_is_too_small_explains_nothing(tmp_path):
    metrics = wide({"web|latency": course(100, 3000), "db|latency": course(1, 9)})
    _, report = investigated(
        export(tmp_path, {"metrics.csv": metrics, "g.csv": "caller,callee\nweb,db\ndb,web"})
    )
    assert blamed(report)[0] == "web"
    assert report.suspects[0].victim_of == ()


def test_of_two_alike_the_first_to_change_ranks_first(tmp_path):
    metrics = wide({"a|cpu": course(10, 90, since=1), "b|cpu": course(10, 90, since=-2)})
    _, report = investigated(export(tmp_path, {"metrics.csv": metrics}))
    assert blamed(report) == ["b", "a"]
    assert [moment.time - ALERT for moment in report.timeline] == [-120, 0, 60]


@pytest.mark.parametrize(
    "columns",
    [
        {"web|latency": course(20), "db|cpu": course(50)},
        {"web|latency": course(900, 20), "web|availability": [80] * 15 + [100] * 6},
        {"web|latency": [*course(20)[:17], 900, *course(20)[18:]]},
        {"web|errors": [0] * 21, "web|memory_free": course(10, 90)},
    ],
    ids=["steady", "better", "one spike", "more headroom"],
)
def test_a_quiet_window_blames_nobody_and_claims_no_health(tmp_path, columns):
    run, report = investigated(export(tmp_path, {"metrics.csv": wide(columns), "logs.jsonl": routine()}))
    assert (run.status, report.suspects) == ("no_evidence", ())
    assert "does not show that all is well" in run.text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("errors", [0] * 15 + [4] * 6),
        ("availability", [100] * 15 + [96] * 6),
        ("up", [1] * 15 + [0] * 6),
        ("disk_free_bytes", course(9e9, 1e6)),
        ("memory_available_percent", course(60, 2)),
    ],
)
def test_each_kind_of_metric_is_worse_in_its_own_direction(tmp_path, name, values):
    assert blamed(investigated(export(tmp_path, {"metrics.csv": wide({f"db|{name}": values})}))[1]) == ["db"]


def test_a_table_with_a_row_for_each_request_is_compared(tmp_path):
    rows = (f"{ALERT + at / 10},{90 if at >= 4000 else 5}" for at in range(-100, 8000))
    _, report = investigated(export(tmp_path, {"m.csv": "\n".join(["time,db|latency", *rows])}))
    assert report.suspects[0].evidence[0].onset == ALERT + 400


@pytest.mark.parametrize(("during", "suspects"), [(9000, ["db"]), (100, [])])
def test_an_exported_counter_is_judged_by_its_rate(tmp_path, during, suspects):
    counts = [10**9 + round(count) for count in itertools.accumulate(course(100, during))]
    assert blamed(investigated(export(tmp_path, {"m.csv": wide({"db|errors_total": counts})}))[1]) == suspects


def test_a_rate_that_kept_its_counters_name_is_not_made_a_rate_again(tmp_path):
    climbing = [0] * 15 + [5, 10, 15, 20, 25, 30]
    run, report = investigated(export(tmp_path, {"m.csv": wide({"db|errors_total": climbing})}))
    assert blamed(report) == ["db"]
    assert [seen["subject"] for seen in run.results[0].value["observations"]] == ["errors_total"]


def test_what_is_usual_in_the_baseline_is_no_change(tmp_path):
    files = {"metrics.csv": wide({"batch|cpu": course(5, 80)})}
    assert blamed(investigated(export(tmp_path, files))[1]) == ["batch"]
    assert (
        blamed(investigated(export(tmp_path, {"baseline/metrics.csv": wide({"batch|cpu": course(80)})}))[1])
        == []
    )


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("m.csv", "timestamp,service,metric,value", "{time},db,latency,{value}"),
        ("m.csv", "time,job,pod,name,value", "{epoch}000,db,db-1,latency,{value}"),
        ("m.csv", "\ufeffTime;Service;latency;note", "{time};db;{value};fine"),
        ("m.csv", 'time,"latency{job=""db""}"', "{time},{value}"),
        ("db.tsv.gz", "time\tlatency", "{epoch}\t{value}"),
    ],
)
def test_long_wide_and_mixed_tables_all_read(tmp_path, name, header, row):
    moments = [ALERT + 60 * minute for minute in MINUTES]
    rows = [row.format(time=iso(m), epoch=m, value=v) for m, v in zip(moments, course(5, 90), strict=True)]
    text = "\n".join([header, *rows, "torn"]).encode()
    _, report = investigated(export(tmp_path, {name: gzip.compress(text) if name.endswith("gz") else text}))
    assert blamed(report) == ["db"]
    assert f"{name}: 1 malformed row skipped" in report.unanswered


@pytest.mark.parametrize(
    "stamp",
    [
        "2023-11-14T22:14:00.5Z",
        "2023-11-14 23:14:00,123 +0100",
        "[2023/11/14 22:14:00]",
        "Nov 14 22:14:00 box db[7]:",
        "10.0.0.1 - - [14/Nov/2023:17:14:00 -0500]",
        "1700000040",
    ],
)
def test_plain_logs_are_placed_by_their_own_stamps(tmp_path, stamp):
    text = f"{stamp} FATAL disk is full\n\tat Store.write\nno time here\n".encode() + b"\xff\x00\n"
    _, report = investigated(export(tmp_path, {"db.log.gz": gzip.compress(text), "logs.jsonl": routine()}))
    seen = report.suspects[0].evidence[0]
    assert (seen.service, int(seen.onset), seen.where) == ("db", ALERT + 40, "db.log.gz:1")
    assert "db.log.gz: 2 malformed lines skipped" in report.unanswered


def test_the_zone_assumed_for_a_file_is_named(tmp_path):
    export(tmp_path, {"db.log": "2023-11-14 23:14:00 FATAL disk is full"})
    assert outcomes(investigated(tmp_path)[1]) == {"log files": "empty"}
    _, report = investigated(tmp_path, zone="+01:00")
    assert blamed(report) == ["db"]
    assert "db.log: its times name no zone, so were read as +01:00" in report.notes


def test_errors_that_were_always_there_are_no_news_whatever_names_they_hold(tmp_path):
    names = ("".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=2))
    logs = "".join(line(at, "auth", f"ERROR {next(names)} cannot log in") for at in range(-900, 300, 10))
    assert investigated(export(tmp_path, {"logs.jsonl": logs}))[0].status == "no_evidence"


def test_a_new_cause_is_seen_behind_an_old_error_s_opening(tmp_path):
    opening = "ERROR the dispatcher of the main servlet in the root context threw an exception while at work:"
    logs = routine("api", f"{opening} client went away") + line(
        9, "api", f"{opening} certificate for vault has expired"
    )
    _, report = investigated(export(tmp_path, {"logs.jsonl": logs}))
    assert "certificate for vault has expired" in report.suspects[0].evidence[0].text


def test_new_and_vanished_routine_lines_show_and_blame_nobody(tmp_path):
    logs = routine() + routine("web", "INFO tick {}", range(-900, 0, 5)) + line(-30, "web", "INFO deployed")
    run, report = investigated(export(tmp_path, {"logs.jsonl": logs}))
    assert run.status == "no_evidence"
    assert [(m.service, m.time - ALERT) for m in report.timeline if m.observation] == [
        ("web", -30),
        ("web", -5),
    ]


def traced(steps):
    requests = ((start, step) for start in range(-300, 200, 5) for step in steps(start >= 0))
    return "".join(
        line(start + at, who, f"INFO {who} at work", trace_id=f"t{start}") for start, (at, who) in requests
    )


def test_a_step_that_goes_missing_from_requests_is_blamed(tmp_path):
    logs = traced(lambda bad: [(0, "web"), *([] if bad else [(0.01, "prices")]), (0.02, "cart")])
    _, report = investigated(export(tmp_path, {"logs.jsonl": logs}))
    assert (blamed(report)[0], report.suspects[0].evidence[0].kind) == ("prices", "missing step")


def test_a_missing_step_is_seen_though_it_looks_like_the_step_before(tmp_path):
    logs = traced(lambda bad: [(0, "web"), (0.01, "prices"), *([] if bad else [(0.011, "prices")])])
    first = investigated(export(tmp_path, {"logs.jsonl": logs}))[1].suspects[0]
    assert (first.service, first.evidence[0].kind) == ("prices", "missing step")


def test_slow_hand_offs_blame_the_end_that_they_share(tmp_path):
    logs = traced(
        lambda bad: [
            (0, "a"),
            (0.01, "web"),
            (0.02 + bad / 2, "proxy"),
            (0.03 + bad, "db"),
            (0.04 + bad, "z"),
        ]
    )
    assert blamed(investigated(export(tmp_path, {"logs.jsonl": logs}))[1]) == ["proxy"]


def test_too_many_patterns_are_cut_openly_and_leave_room_for_errors(tmp_path, monkeypatch):
    monkeypatch.setattr("sayso.investigator.analysis.patterns.MOST_PATTERNS", 40)
    logs = "".join(line(-500, f"job-{n}", "INFO started") for n in range(50)) + line(
        5, "db", "FATAL disk is full"
    )
    _, report = investigated(export(tmp_path, {"logs.jsonl": logs}))
    assert (blamed(report), outcomes(report)) == (["db"], {"log files": "truncated"})
    assert any("30 lines went unsorted" in item for item in report.unanswered)


def test_a_torn_archive_gives_what_it_holds_and_says_so(tmp_path):
    whole = gzip.compress((line(5, "db", "FATAL disk is full") + routine() * 30).encode())
    _, report = investigated(
        export(tmp_path, {"logs.jsonl.gz": whole[:-200], "m.csv": "a,b\n1,2", "core.bin": "?"})
    )
    assert blamed(report) == ["db"]
    assert outcomes(report) == {"metric files": "failed", "log files": "truncated"}
    assert any("core.bin" in item for item in report.unanswered)


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    (tmp_path / "other.log").write_text(line(5, "vault", "FATAL another incident"))
    folder = export(tmp_path / "export", {"logs.jsonl": routine()})
    (folder / "linked.log").symlink_to(tmp_path / "other.log")
    run, _ = investigated(folder)
    assert "vault" not in run.text
    assert "linked.log" in run.text


DEAD = [*course(5)[:15], *[""] * 6]


@pytest.mark.parametrize(
    "files",
    [
        {"m.csv": wide({"web|latency": course(50), "db|latency": DEAD})},
        {"m.csv": wide({"web|latency": course(5, 900), "db|cpu": DEAD}), "g.csv": "caller,callee\nweb,db"},
        {"logs.jsonl": routine() + routine("db", seconds=range(-900, 0, 5))},
    ],
    ids=["metrics", "with a loud caller", "logs"],
)
def test_a_service_that_goes_silent_at_the_alert_is_blamed(tmp_path, files):
    first = investigated(export(tmp_path, files))[1].suspects[0]
    assert (first.service, first.evidence[0].kind) == ("db", "silence")


@pytest.mark.parametrize(
    "seconds",
    [range(-900, -600, 5), range(-900, 280, 5), range(-20, 0), [*range(-700, -650), *range(-100, -50)]],
    ids=["long before", "at the export's end", "one burst", "a periodic job"],
)
def test_a_silence_that_is_no_news_blames_nobody(tmp_path, seconds):
    logs = routine() + routine("job", seconds=seconds)
    assert blamed(investigated(export(tmp_path, {"logs.jsonl": logs}))[1]) == []


def test_metrics_that_are_all_silent_since_the_alert_are_a_gap(tmp_path):
    _, report = investigated(export(tmp_path, {"m.csv": wide({"db|latency": DEAD})}))
    assert "the metrics stop at 22:12:20, before the alert" in report.unanswered


@pytest.mark.parametrize(
    "entry",
    [
        lambda at, code: f'10.0.0.1 - - [{iso(ALERT + at)}] "GET /pay HTTP/1.1" {code} 512\n',
        lambda at, code: f"{iso(ALERT + at)} level=info msg=request status={code} bytes=512\n",
        lambda at, code: line(at, "api", "request", level="info", status=code),
        lambda at, code: line(at, "api", "request", level=30, res={"statusCode": code}),
    ],
    ids=["access log", "logfmt", "json", "pino"],
)
@pytest.mark.parametrize(("during", "suspects"), [(503, ["api"]), (204, [])])
def test_server_errors_are_errors_at_whatever_level_they_are_logged(tmp_path, entry, during, suspects):
    logs = "".join(entry(at, 200 if at < 0 else during) for at in range(-900, 300, 10))
    _, report = investigated(export(tmp_path, {"api.log": logs}))
    assert blamed(report) == suspects
    assert all("HTTP 5xx" in suspect.evidence[0].text for suspect in report.suspects)


def test_a_count_labelled_with_a_server_error_is_of_errors(tmp_path):
    metrics = wide({"api|requests{status=500}": course(1, 9)})
    assert investigated(export(tmp_path, {"m.csv": metrics}))[1].suspects[0].evidence[0].kind == "errors"


def test_a_name_s_general_words_give_its_kind():
    names = (
        "table_reads",
        "FileWrites",
        "rx_packets",
        "read_latency",
        "write_errors",
        "heap_available_ratio",
    )
    assert list(map(kind_of, names)) == ["traffic", "traffic", "traffic", "latency", "errors", "resource"]


@pytest.mark.parametrize(
    ("usual", "during"), [("5ms", "900ms"), ("200 ms", "3s"), ("90MiB", "2Gi"), ("4%", "95%")]
)
def test_values_with_units_are_read(tmp_path, usual, during):
    metrics = wide({"db|latency": [usual] * 15 + [during] * 6})
    assert blamed(investigated(export(tmp_path, {"m.csv": metrics}))[1]) == ["db"]


def test_the_unit_assumed_for_a_bare_number_is_named(tmp_path):
    _, report = investigated(export(tmp_path, {"m.csv": wide({"db|latency": [900] * 15 + ["1.2s"] * 6})}))
    assert "values with no unit, as in latency, were read as s" in report.notes


def test_unreadable_values_are_counted_and_missing_ones_are_not(tmp_path):
    metrics = wide({"db|latency": [*course(5)[:15], "slow", "5 moons", "inf", "", "NaN", "null"]})
    _, report = investigated(export(tmp_path, {"m.csv": metrics}))
    assert "m.csv: 3 unreadable values skipped, such as 'slow' for latency" in report.unanswered


def test_a_window_with_no_data_is_called_empty_and_the_rows_outside_are_counted(tmp_path):
    run, report = investigated(export(tmp_path, {"m.csv": "time,db|cpu\n2020-01-01T00:00:00Z,3"}))
    assert "the window holds no data" in run.text
    assert "stands out" not in run.text
    assert "1 metric row fell outside the window" in report.notes


def test_a_lone_sample_makes_no_suspect_and_a_baseline_s_level_is_called_so(tmp_path):
    files = {
        "baseline/m.csv": wide({"db|latency": course(5)}),
        "m.csv": wide({"db|latency": [""] * 20 + [90]}),
    }
    assert blamed(investigated(export(tmp_path, files))[1]) == []
    _, report = investigated(export(tmp_path, {"m.csv": wide({"db|latency": [""] * 18 + [90] * 3})}))
    assert "(the baseline's, in baseline/m.csv) to 90" in report.suspects[0].evidence[0].text
