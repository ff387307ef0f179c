"""Logs and tables as programs write them and spreadsheets save them."""

import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.incidents import ALERT, MINUTES, blamed, export, investigated, outcomes, routine

from sayso.core.clock import iso
from sayso.investigator.sources.export import Export
from sayso.investigator.sources.logfiles import read_logs
from sayso.investigator.sources.records import json_values
from sayso.investigator.sources.tables import read_tables
from sayso.investigator.timestamps import TimestampParser, Window

WINDOW, AT = Window(ALERT - 1800, ALERT, ALERT + 1200), iso(ALERT + 40)


def logged(folder, text, name="db.log"):
    return read_logs(Export.at(export(folder, {name: text})).logs, WINDOW, "UTC").observations


@pytest.mark.parametrize(
    "text",
    [
        "E1114 22:14:00.385780       1 sync.go:88] disk is full",
        "[Tue Nov 14 22:14:00.1 2023] [core:error] disk is full",
        "23/11/14 22:14:00 ERROR disk is full",
        "231114 221400 148 ERROR disk is full",
        "11-14 22:14:00.811  1702  2395 E Store: disk is full",
        "14-Nov-2023 22:14:00.120 SEVERE [main] disk is full",
        "1:M 14 Nov 2023 22:14:00.120 # disk is full",
        "<11>Nov 14 22:14:00 box db[7]: disk is full",
        "- 1700000040 node4 FATAL disk is full",
        "2023-11-14 23:14:00.120 CET [88] ERROR:  disk is full",
        "2023-11-14 23:14:00 +01 ERROR disk is full",
        "2023-11-15 03:44:00 GMT+5:30 ERROR disk is full",
        json.dumps({"datetime": AT, "level": 400, "level_name": "ERROR", "message": "disk is full"}),
        json.dumps({"time": AT, "status": "error", "message": "disk is full"}),
        "11/14/2023 10:14:00 PM ERROR disk is full",
        f"{AT} \x1b[31mERROR\x1b[0m disk is full",
        f'{AT} stdout F {{"level": 50, "msg": "disk is full"}}',
        f"{AT} it stopped\nTraceback (most recent call last):\n  File x\nOSError: disk is full",
        f"{AT} stderr F it stopped\n{AT} stderr F io.IOException: disk is full\n{AT} stderr F \tat a.b(C)",
        json.dumps({"time": AT, "log": "E1114 22:14:00.3 1 a.go:1] disk is full\n"}),
        json.dumps({"@timestamp": AT, "log": {"level": "error"}, "message": "disk is full"}),
        json.dumps({"__REALTIME_TIMESTAMP": "1700000040000000", "PRIORITY": "3", "MESSAGE": "disk is full"}),
        json.dumps([{"Time": AT, "Level": "Error", "Message": "disk is full"}], indent=2),
        f"{AT} ERROR disk is full".encode("utf-16"),
    ],
)
def test_an_error_is_found_at_its_time_in_each_format(tmp_path, text):
    (seen,) = logged(tmp_path, text)
    assert (seen.service, seen.kind, int(seen.onset)) == ("db", "logged errors", ALERT + 40)
    assert "disk is full" in seen.text


@pytest.mark.parametrize(
    "message",
    [
        "INFO the retry failed, so will be made again",
        '"GET /errors/failed HTTP/1.1" 200 12',
        '"GET /logs?level=error&status=500 HTTP/1.1" 200 12',
        "fetched https://example.org/error/timeout",
        "served error=null timeout=30 failed=0",
        "finished with 0 errors and no failure",
    ],
)
def test_a_url_a_field_s_name_or_words_under_a_level_make_no_error(tmp_path, message):
    assert [seen.kind for seen in logged(tmp_path, f"{AT} {message}")] == ["log change"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("db.log", f'{AT} "GET /pay?app=billing&service=cart HTTP/1.1" 503 12'),
        ("db/0.log", f"{AT} ERROR disk is full"),
        ("db/error.log", f"{AT} ERROR disk is full"),
        ("syslog", f"{AT} box db[7]: ERROR disk is full"),
        ("all.jsonl", json.dumps({"time": AT, "service": {"name": "db"}, "job": "vacuum", "msg": "failed"})),
    ],
)
def test_a_line_belongs_to_the_service_that_wrote_it(tmp_path, name, text):
    assert [seen.service for seen in logged(tmp_path, text, name)] == ["db"]


def test_a_log_that_was_rotated_by_date_is_read(tmp_path):
    assert logged(tmp_path, f"{AT} ERROR disk is full", "db.log.2023-11-14")


@pytest.mark.parametrize("crash", ["panic: nil map\ngoroutine 1:\nmain.f()", f"{AT} TypeError: nil map"])
def test_a_crash_is_not_hidden_under_the_routine_line_above_it(tmp_path, crash):
    first = logged(tmp_path, f"{AT} INFO served\n{crash}")[0]
    assert (first.kind, first.where) == ("logged errors", "db.log:2")


@given(st.lists(st.dictionaries(st.text(), st.text() | st.lists(st.integers()))), st.sampled_from([None, 1]))
def test_a_json_array_is_streamed_as_its_items(items, indent):
    assert [value for _, value in json_values(io.StringIO(json.dumps(items, indent=indent)))] == items


def test_a_file_s_kind_is_not_mistaken_by_a_trace_s_id_or_a_service_s_name(tmp_path):
    record = {"time": AT, "traceID": "a", "spanID": "b", "msg": "served"}
    files = {"web.jsonl": json.dumps(record), "m.csv": f"time,service,cpu\n{AT},message,5"}
    found = Export.at(export(tmp_path, files))
    assert [file.name for file in (*found.logs, *found.tables)] == ["web.jsonl", "m.csv"]
    assert found.logs[1:] == ()


def test_logs_that_a_spreadsheet_saved_are_logs(tmp_path):
    text = "Zeit der Störung\nDate;Time;Level;Message\n14.11.2023;22:14:00;error;Gerät überfüllt\n"
    assert "Gerät überfüllt" in logged(tmp_path, text.encode("cp1252"), "db.csv")[0].text


FORMS = [
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d/%m/%y %H:%M:%S",
    "%b %e %H:%M:%S",
    "%Y%m%d-%H:%M:%S",
]


@given(st.integers(1_100_000_000, 2_000_000_000), st.integers(-3600, 3600), st.sampled_from(FORMS))
def test_a_time_near_the_alert_is_read_back_from_any_local_form(moment, away, form):
    written = datetime.fromtimestamp(moment, UTC).strftime(form)
    assert TimestampParser("UTC", moment + away).read(written) == moment


def table(delimiter, values, title=""):
    rows = (f"{iso(ALERT + 60 * minute)}{delimiter}{values[minute >= 0]}" for minute in MINUTES)
    return "\n".join([f"{title}time{delimiter}db|latency", *rows])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (table(";", ["12,5", "1.250,5"]), "12.5 to 1,250"),
        (table(";", ["12", "1.250"]), "12 to 1,250"),
        (table(";", ["0.125", "1.250"]), "0.125 to 1.25"),
        (table(",", ["12", '"1,250"']), "12 to 1,250"),
        (table("\t", ["0,5", "1,250"]), "0.5 to 1.25"),
        (table(";", ["1,2E+01", "1 250"], "sep=;\nShop metrics;\n;\n").encode("utf-16"), "12 to 1,250"),
    ],
)
def test_separators_are_settled_by_the_column_and_then_the_delimiter(tmp_path, text, said):
    read = read_tables(Export.at(export(tmp_path, {"m.csv": text})).tables, WINDOW, "UTC")
    assert (said in read.observations[0].text, read.gaps) == (True, ())


def test_a_number_with_two_readings_is_refused_by_name(tmp_path):
    _, report = investigated(export(tmp_path, {"m.tsv": table("\t", ["12", "1,250"])}))
    assert any("may be 1.25 or 1250" in gap for gap in report.unanswered)


def test_names_that_differ_in_case_are_one_service(tmp_path):
    files = {"m.csv": table(",", [5, 90]).replace("db|", "DB|"), "db.log": f"{AT} FATAL disk is full"}
    assert blamed(investigated(export(tmp_path, files))[1]) == ["db"]


@pytest.mark.parametrize("files", [{"db.log": "at teatime: FATAL"}, {"m.csv": "time,db|cpu\nteatime,90"}])
def test_a_file_that_could_not_be_read_is_not_called_quiet(tmp_path, files):
    run, report = investigated(export(tmp_path, {"web.jsonl": routine(), **files}))
    assert "nothing stands out" not in run.text
    assert {"truncated", "failed"} & {*outcomes(report).values()}
