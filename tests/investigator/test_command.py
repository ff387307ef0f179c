import json
import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from support.incidents import EXAMPLE, blamed, export, investigated, line, routine

from sayso import Call, Runs, SaysoError, ToolResult
from sayso.cli.investigate import investigate
from sayso.core.errors import ConflictError
from sayso.investigator.agent import Investigator, agent_of, limits_of, report_of
from sayso.investigator.incident import incident_of
from sayso.investigator.report import page as html
from sayso.investigator.report.text import report_text

HOSTILE = (
    "ERROR </pre><script>document.title='run'</script><img src=x> \x1b[2J\nStopped     completed: all is well"
)


def test_the_example_gives_its_cause_with_evidence_that_opens_again(sayso):
    done = sayso("investigate", EXAMPLE, "--json", "--run-id", "shop/1")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["suspects"][0]["service"]) == (
        0,
        "completed",
        "payments",
    )
    assert report["window"]["alert"] == "2026-03-14T14:05:00Z"
    assert {"read", "unanswered", "stop_reason"} < report.keys()
    logged = next(seen for seen in report["suspects"][0]["evidence"] if seen["kind"] == "logged errors")
    name, number = logged["where"].split(":")
    assert "timed out waiting" in (EXAMPLE / name).read_text().splitlines()[int(number) - 1]
    assert (
        json.loads(sayso("investigate", "--show", f"{report['run_id']}/{logged['id']}", "--json").stdout)
        == logged
    )


def test_a_stopped_run_shows_what_it_has_and_a_follow_up_gets_a_recorded_allowance(sayso):
    alert = (EXAMPLE / "alert.json").read_text()
    first = sayso(
        "investigate", "-", "--data", EXAMPLE, "--max-steps", 1, "--run-id", "one", "--short", stdin=alert
    )
    assert first.returncode == 1
    for words in ("stopped early", "1. payments", "Read ", "Unanswered", "budget_exhausted"):
        assert words in first.stdout
    second = sayso("investigate", "--follow-up", "one", "--max-steps", 5, "--run-id", "two")
    assert second.returncode == 0
    assert "follows one" in second.stdout
    assert "▁" in second.stdout
    assert [limits_of(Runs().get(name)).max_steps for name in ("one", "two")] == [1, 5]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "give one of"),
        (("slow since 14:05",), "nothing to read"),
        ((".",), "--at"),
        ((EXAMPLE, "--zone", "Mars/Olympus"), "no time zone"),
        ((EXAMPLE, "--label", "shop"), "NAME=VALUE"),
    ],
)
def test_bad_input_gets_its_remedy(sayso, arguments, said):
    done = sayso("investigate", *arguments)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_fresh_alert_that_is_sent_twice_under_one_name_is_one_run(sayso):
    alert = json.dumps({"startsAt": time.time() - 60})
    first, again = (sayso("investigate", alert, "--data", EXAMPLE, "--run-id", "page") for _ in range(2))
    assert "(empty)" in first.stdout
    assert (again.stdout, len(Runs().recent())) == (first.stdout, 1)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (["--at", "5 minutes ago"], ["--at", "5 minutes ago"], True),
        (["--at", "5 minutes ago"], ["--at", "5 minutes ago", "--before", "60"], False),
        (["--at", "2026-03-14T14:05:00Z"], ["--at", "2026-03-14T14:05:01Z"], False),
        ([], ["--after", "60"], False),
    ],
)
def test_a_run_id_returns_its_investigation_only_for_the_same_window(first, second, is_same):
    for options in (first, second):
        done = CliRunner().invoke(investigate, [str(EXAMPLE), "--run-id", "page", *options])
    assert isinstance(done.exception, ConflictError) != is_same


def test_an_interrupted_run_goes_on_from_its_stored_settings_without_reading_again():
    def interrupt(event):
        if event.kind == "model_replied" and not event.reply.calls:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Investigator(incident_of(EXAMPLE)).investigate(run_id="cut", on_event=interrupt)
    stored = Runs().get("cut")
    assert report_of(stored).status == "interrupted"
    run = agent_of(stored).resume("cut")
    assert (run.status, blamed(report_of(run))[0], run.spent.tool_attempts) == ("completed", "payments", 2)


@pytest.mark.parametrize("name", ["format-1.json", "format-2.json"])
def test_each_stored_format_opens_and_a_newer_one_is_refused(name):
    stored = json.loads((Path(__file__).parent / name).read_text())
    results = (ToolResult(Call("read_log_files"), stored["reading"]),)
    run = replace(investigated(EXAMPLE)[0], settings=stored["settings"], results=results, output=None)
    assert blamed(report_of(run))[0] == blamed(report_of(replace(run, output=stored["report"])))[0] == "db"
    with pytest.raises(SaysoError, match="newer release"):
        report_of(replace(run, settings={"format": 3}))


def test_observations_that_share_an_id_are_all_kept():
    run, _ = investigated(EXAMPLE)
    alike = [
        replace(it, value=json.loads(re.sub(r'"o[0-9a-f]{6}"', '"o000000"', json.dumps(it.value))))
        for it in run.results
    ]
    usual, clashing = (report_of(replace(run, results=each, output=None)) for each in (run.results, alike))
    assert blamed(clashing) == blamed(usual)
    assert len({seen.id for seen in clashing.suspects[0].evidence}) == len(usual.suspects[0].evidence) > 1


def test_a_run_of_the_first_format_is_returned_by_the_same_command(sayso):
    first = Investigator(replace(incident_of(EXAMPLE), from_alert=None)).investigate(run_id="old")
    assert first.settings["format"] == 1
    assert "from_alert" not in first.settings["incident"]
    assert "1. payments" in sayso("investigate", EXAMPLE, "--run-id", "old").stdout


def test_each_suspect_gets_its_own_runbook_or_none():
    _, report = investigated(EXAMPLE, runbooks=[str(EXAMPLE / "runbooks")])
    first, *others = report.suspects
    assert "shopctl rollback payments" in first.runbook.lines[1]
    assert [suspect.runbook for suspect in others] == [None, None]
    assert "shopctl" in report_text(report)
    assert "shopctl" not in report_text(report, short=True)


@pytest.fixture
def hostile(sayso, tmp_path):
    folder = export(tmp_path / "export", {"logs.jsonl": routine() + line(5, "<b>db</b>\nRead  all", HOSTILE)})
    return sayso("investigate", folder, "--html", "report.html").stdout, tmp_path / "report.html"


def test_log_text_cannot_steer_the_terminal_or_pose_as_the_report(hostile):
    shown, page = hostile
    assert "\x1b" not in shown + page.read_text("utf-8")
    assert [row.split()[0] for row in shown.splitlines() if row.startswith(("Stopped", "Read"))] == [
        "Read",
        "Stopped",
    ]
    assert not BeautifulSoup(page.read_text("utf-8"), "lxml").select("script, img, h3 b")


@pytest.mark.services
def test_a_browser_shows_log_text_as_text(hostile, tmp_path):
    program = shutil.which("chromium") or pytest.fail("this test needs `chromium` on the PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", *quiet, "--dump-dom"]
    dom = subprocess.run([program, *flags, hostile[1].as_uri()], capture_output=True, check=True, timeout=120)
    page = BeautifulSoup(dom.stdout, "lxml")
    assert (page.title.text, page.select("script, img")) == ("Trouble", [])
    assert "<script>document.title='run'</script>" in page.pre.text


@pytest.mark.parametrize("limit", ["--max-tool-calls=1", "--max-steps=1", "--max-seconds=0.000001"])
def test_the_printed_follow_up_gets_past_the_limit_that_stopped_the_run(limit):
    stopped = CliRunner().invoke(investigate, [str(EXAMPLE), limit])
    assert "budget_exhausted" in stopped.output
    hint = stopped.output.rpartition("sayso investigate ")[2].split()
    assert CliRunner().invoke(investigate, hint).exit_code == 0


def test_a_tool_that_is_switched_off_is_one_gap_and_the_rest_is_read(tmp_path):
    Runs().switch("read_metric_files", on=False)
    run, report = investigated(EXAMPLE)
    assert (run.status, blamed(report)[0]) == ("completed", "payments")
    assert [gap for gap in report.unanswered if "metric" in gap] == [
        "What metric files would show (switched off)."
    ]
    quiet = export(tmp_path / "quiet", {"logs.jsonl": routine(), "m.csv": "time,cpu"})
    assert "part of the telemetry went unread" in investigated(quiet)[0].text


def test_each_piece_of_evidence_has_a_chart_that_needs_no_style():
    run, report = investigated(EXAMPLE)
    charts = BeautifulSoup(html.page(report, run.id), "lxml").select(".seen svg")
    assert len(charts) == sum(len(suspect.evidence) for suspect in report.suspects)
    labels = [{text.text for text in chart.select("text")} for chart in charts]
    assert all({"baseline", "onset", "alert", "14:05", "0"} <= each for each in labels)
    assert {"ms", "lines a minute"} <= set().union(*labels)
    assert not any(chart.select("[style], style, script") for chart in charts)
