import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.incidents import ALERT, EXAMPLE, export, routine

from sayso import SaysoError, ToolError
from sayso.core.clock import iso
from sayso.investigator.alerts import read_alert
from sayso.investigator.incident import incident_of
from sayso.investigator.sources.export import Export
from sayso.investigator.sources.logfiles import read_logs
from sayso.investigator.sources.tables import read_tables
from sayso.investigator.timestamps import Window

NOW = datetime.fromisoformat("2026-03-14T15:00:00Z").timestamp()


@pytest.mark.parametrize(
    ("text", "zone", "began", "assumed"),
    [
        ("slow since 2026-03-13T14:05:09+02:00", "UTC", "2026-03-13T12:05:09Z", ()),
        ("5xx on db:5432 since 2026-03-14 14:05 CET", "UTC", "2026-03-14T13:05:00Z", ()),
        ("2026-03-14 19:35 UTC+5:30", "UTC", "2026-03-14T14:05:00Z", ()),
        ("2026-03-14 10:35 (gmt -3:30)", "UTC", "2026-03-14T14:05:00Z", ()),
        ("2026-03-14T16:05:00+02", "UTC", "2026-03-14T14:05:00Z", ()),
        ("2026-03-14 15:05 cet", "UTC", "2026-03-14T14:05:00Z", ()),
        ("2026-03-14 7:05 am PT", "UTC", "2026-03-14T14:05:00Z", ()),
        ("2026-03-14 14:05 ETL fails", "UTC", "2026-03-14T14:05:00Z", ("no zone",)),
        ("2026-03-14 14:05 NZDT", "UTC", "2026-03-14T14:05:00Z", ("NZDT, which is no known zone",)),
        ("slow now, began 2 days ago", "UTC", "2026-03-12T15:00:00Z", ()),
        ("2 days ago at 14:05 UTC", "UTC", "2026-03-12T14:05:00Z", ("no date",)),
        ("1h30m ago", "UTC", "2026-03-14T13:30:00Z", ()),
        ("1.5 hours ago", "UTC", "2026-03-14T13:30:00Z", ()),
        ("half an hour ago", "UTC", "2026-03-14T14:30:00Z", ()),
        ("slow now", "UTC", "2026-03-14T15:00:00Z", ("begin now",)),
        ("it is slow", "UTC", "2026-03-14T15:00:00Z", ("begin now",)),
        ("timeouts on 10.0.0.12:5432", "UTC", "2026-03-14T15:00:00Z", ("begin now",)),
        ("timeouts on 10.0.0.12:22 since 14:05 UTC", "UTC", "2026-03-14T14:05:00Z", ("no date",)),
        ("1:10 calls fail since 14:05 UTC", "UTC", "2026-03-14T14:05:00Z", ("no date",)),
        ("cards declined 30 times since 14:05 UTC", "UTC", "2026-03-14T14:05:00Z", ("no date",)),
        ("errors 20 minutes ago", "UTC", "2026-03-14T14:40:00Z", ()),
        ("now failing, since 14:05 UTC", "Asia/Tokyo", "2026-03-14T14:05:00Z", ("no date",)),
        ("since 9pm", "UTC", "2026-03-13T21:00:00Z", ("no zone", "no date")),
        ("yesterday at 9:30 am America/New_York", "UTC", "2026-03-13T13:30:00Z", ("no date",)),
        ("2025-10-26 02:30", "Europe/Berlin", "2025-10-26T00:30:00Z", ("Europe/Berlin", "clocks changed")),
    ],
)
def test_a_description_gives_its_time_and_names_what_was_assumed(text, zone, began, assumed):
    alert = read_alert(text, zone, NOW)
    assert iso(alert.began) == began
    assert all(words in note for words, note in zip(assumed, alert.notes, strict=True))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("since 14:05 IST", "Asia/Kolkata"),
        ("03/04/2026 14:05", "YYYY-MM-DD"),
        ("on Monday at 14:05", "YYYY-MM-DD"),
        ("since 3 Mar 14:05 UTC", "YYYY-MM-DD"),
        ("since 25:70", "no real time"),
        ("slow now, began a while ago", "say when"),
        ("0001-01-01 00:05 UTC", "check the year"),
        ("9999-12-31 23:59 -12:00", "check the year"),
        ("9999 weeks ago", "check the year"),
        ('{"alerts": [{"startsAt": "9999-12-31T23:59:00-12:00"}, {}]}', "startsAt"),
        ("./exprot", "no file or folder"),
        ("2031-01-01 10:00", "has not come yet"),
        ('{"labels": {}}', "startsAt"),
        ('{"alerts": []}', "no alert"),
        ('{"alerts": ', "not valid JSON"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused_with_the_remedy(tmp_path, text, said):
    with pytest.raises(SaysoError, match=said):
        incident_of(text, data=export(tmp_path, {"a.log": routine()}), now=NOW)


def test_a_webhook_s_earliest_firing_alert_sets_a_window_that_ends_now_at_the_latest(tmp_path):
    def alert(status, service, starts):
        labels = {"alertname": "HighLatency", "service": service, "namespace": "shop"}
        return {"status": status, "labels": labels, "startsAt": starts, "endsAt": "0001-01-01T00:00:00Z"}

    alerts = [
        alert("firing", "web", "2026-03-14T14:58:00Z"),
        alert("resolved", "old", "2026-03-14T09:00:00Z"),
        alert("firing", "cart", "2026-03-14T15:55:00.123456789+01:00"),
    ]
    body = json.dumps({"version": "4", "truncatedAlerts": 2, "alerts": alerts})
    incident = incident_of(body, data=export(tmp_path, {"a.log": routine()}), now=NOW)
    assert (incident.alert.service, incident.alert.symptom) == ("cart", "latency")
    assert (iso(incident.window.start), incident.window.end) == ("2026-03-14T14:25:00Z", NOW)
    assert incident.labels == {"namespace": "shop"}
    assert "of 5 alerts" in incident.alert.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_alert_s_file_is_read_as_a_windows_shell_saves_it(tmp_path, encoding):
    alert = json.dumps({"labels": {"alertname": "Störung"}, "startsAt": iso(ALERT)}, ensure_ascii=False)
    read = incident_of(export(tmp_path, {"alert.json": alert.encode(encoding), "a.log": routine()})).alert
    assert (read.title, read.began) == ("Störung", ALERT)


WORDS = ["time", "value", "service", "caller", "callee", "metric", "nan", "1e999", "-3", "ms", "é", "ERROR"]
TIMES = ['{"time":', '{"startsAt":', "14:05", "2023-11-14T22:14:00", "0001-01-01", "1700000001", "Feb 30 "]
PIECES = st.sampled_from([*'{}[]",:|\n\r\t\x00 ', *WORDS, *TIMES])
JUNK = st.lists(PIECES, max_size=40).map("".join)


@given(JUNK | st.text())
def test_any_text_is_an_alert_or_a_clear_refusal(text):
    with suppress(SaysoError):
        assert iso(incident_of(text, data=EXAMPLE, now=NOW).window.start)


@given(header=st.sampled_from(["", "time,a|up\n1699999990,", "time,service,value\n"]), text=JUNK)
def test_any_file_is_read_or_fails_in_words(tmp_path_factory, header, text):
    folder = export(tmp_path_factory.mktemp("junk"), {"a.csv": header + text, "a.log": text})
    files, window = Export.at(folder), Window(ALERT - 900, ALERT, ALERT + 900)
    for read, some in ((read_tables, files.tables), (read_logs, files.logs)):
        with suppress(ToolError):
            assert read(some, window, "UTC").as_json()["summary"]
