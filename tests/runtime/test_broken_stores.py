import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from sayso import Runs, SaysoError
from sayso.testing import call

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it uses POSIX limits and permissions")

AGENT = """
import os, resource, sys
from sayso import Agent, Runs, SaysoError, tool
from sayso.testing import ScriptedModel, call

@tool(needs_approval=False)
def send(number: int) -> str:
    print("sent", number)
    return "a receipt " * 500

def go():
    model = ScriptedModel([*(call("send", number=number) for number in range(12)), "Done."])
    try:
        print(Agent(model, [send]).run("Go.", run_id="r").status)
    except SaysoError as error:
        print("error:", error)
"""


def output_of(script, *arguments):
    done = subprocess.run([sys.executable, "-c", AGENT + script, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@needs_posix
@pytest.mark.parametrize("room", [0, 40_000, 200_000, 330_000])
def test_a_full_disk_stops_the_run_with_a_remedy_and_nothing_is_lost_or_sent_twice(home, room):
    *before, error = output_of(f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); go()")
    assert error.startswith("error:") and str(home) in error and "disk space" in error
    *after, status = output_of("go()")
    sent = [*before, *after]
    assert sent == [f"sent {number}" for number in range(len(sent))]
    assert (status, len(sent)) == ("completed", 12) or status == "outcome_unknown"


@needs_posix
def test_once_there_is_room_the_same_process_can_go_on():
    script = """
runs = Runs()
runs.recent()
most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, most[1])); go()
resource.setrlimit(resource.RLIMIT_FSIZE, most); go()
"""
    lines = output_of(script)
    assert any(line.startswith("error:") for line in lines)
    assert lines[-1] in ("completed", "outcome_unknown")


@needs_posix
def test_a_read_only_home_is_a_clear_error_and_nothing_runs():
    script = """
go()  # This imports all that is needed, while the installation can still be read.
if os.geteuid() == 0:  # Root may write anywhere.
    os.seteuid(65534)
os.chdir(sys.argv[1])
os.environ["SAYSO_HOME"] = sys.argv[1]
print("-")
go()
"""
    with tempfile.TemporaryDirectory() as folder:
        Runs(folder).recent()
        for path in [*Path(folder).rglob("*"), Path(folder)]:
            path.chmod(0o555)
        lines = output_of(script, folder)
    (error,) = lines[lines.index("-") + 1 :]
    assert error.startswith("error:") and "writable" in error


def test_a_home_that_is_a_file_is_a_clear_error(make, ran, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "file"))
    with pytest.raises(SaysoError, match="SAYSO_HOME"):
        make([call("search", query="wal")]).run("Go.")
    assert ran == []


def test_a_store_that_is_no_database_is_a_clear_error_and_is_left_as_it_is(make, home):
    (home / "runs.sqlite").write_bytes(junk := os.urandom(8192))
    with pytest.raises(SaysoError, match="backup"):
        make(["Done."]).run("Go.")
    assert (home / "runs.sqlite").read_bytes() == junk
