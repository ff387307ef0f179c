"""Real processes, really killed."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from sayso import Runs, RunStatus

STEPS = ["model-0", "first", "model-1", "second", "model-2"]
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*place):
        command = [sys.executable, Path(__file__).with_name("worker.py"), tmp_path, *place]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def waiting_at(start):
    def waiting_at(*place):
        process = start(*place)
        assert process.stdout.readline() == "waiting\n"
        return process

    return waiting_at


@pytest.fixture
def log(tmp_path):
    return lambda: (tmp_path / "log").read_text().split()


def status_of(process):
    return process.communicate(timeout=120)[0].split()[-1]


def soon(condition):
    return any(condition() or time.sleep(0.02) for _ in range(3000))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("place", ["model-0", "second", "model-2"])
def test_after_kill_9_only_the_call_in_flight_is_made_again_and_it_stays_charged(
    start, waiting_at, log, place
):
    victim = waiting_at(place)
    assert Runs().get("r").status is RunStatus.RUNNING
    victim.kill()
    victim.wait()
    assert Runs().get("r").status is RunStatus.INTERRUPTED
    assert status_of(start()) == "completed"
    assert sorted(log()) == sorted([*STEPS, place])
    spent = Runs().get("r").spent
    assert spent.steps + spent.tool_attempts == len(log())


def test_of_two_processes_that_resume_one_run_one_proceeds(start, waiting_at, log, tmp_path):
    victim = waiting_at("first")
    victim.kill()
    victim.wait()
    rivals = [start("second"), start("second")]
    assert soon(lambda: any(rival.poll() is not None for rival in rivals))
    (tmp_path / "go-second").touch()
    assert sorted(map(status_of, rivals)) == ["completed", "running"]
    assert sorted(log()) == sorted([*STEPS, "first"])


def test_a_tool_that_outlasts_the_lease_keeps_it_and_is_not_started_again(
    start, waiting_at, log, tmp_path, monkeypatch
):
    monkeypatch.setenv("SAYSO_LEASE_SECONDS", "1.5")
    holder = waiting_at("first")
    time.sleep(2)
    assert status_of(start()) == "running"
    (tmp_path / "go-first").touch()
    assert (status_of(holder), log()) == ("completed", STEPS)


def test_a_frozen_holder_loses_its_lease_and_cannot_append(waiting_at, log, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_LEASE_SECONDS", "1.5")
    frozen = waiting_at("first")
    with closing(sqlite3.connect(home / "runs.sqlite", timeout=30)) as store:
        store.execute("BEGIN IMMEDIATE")  # Or it might freeze in mid-renewal, holding the store's lock.
        psutil.Process(frozen.pid).suspend()
        assert soon(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    assert soon(lambda: Runs().get("r").status is RunStatus.INTERRUPTED)
    monkeypatch.delenv("SAYSO_LEASE_SECONDS")
    successor = waiting_at("second")
    before = Runs().get("r").events
    (tmp_path / "go-first").touch()
    psutil.Process(frozen.pid).resume()
    assert (status_of(frozen), Runs().get("r").events) == ("running", before)
    (tmp_path / "go-second").touch()
    assert status_of(successor) == "completed"
    assert {result.value for result in Runs().get("r").results} == {f"found by {successor.pid}"}
    assert sorted(log()) == sorted([*STEPS, "first"])


@needs_signals
@pytest.mark.parametrize("caller", ["script", "notebook"])
def test_ctrl_c_leaves_an_interrupted_run_that_resumes(start, waiting_at, caller):
    process = waiting_at("second", caller)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    run = Runs().get("r")
    assert (run.status, run.events[-1].kind, len(run.read)) == ("interrupted", "run_paused", 1)
    assert status_of(start()) == "completed"


@needs_signals
@pytest.mark.parametrize("caller", ["script", "notebook"])
def test_ctrl_c_is_heard_when_the_system_hands_it_to_a_tools_thread(start, caller):
    assert start("second", caller, "signal-here").wait(60) == 130
    assert Runs().get("r").status is RunStatus.INTERRUPTED


def test_another_process_cancels_a_run_that_is_stuck_in_a_tool(waiting_at, log):
    process = waiting_at("first")
    Runs().cancel("r")
    assert (status_of(process), log()) == ("cancelled", STEPS[:2])


def test_an_isolated_tool_dies_with_its_parent(start, log, tmp_path):
    parent = start("first", "isolated")
    assert soon(lambda: (tmp_path / "log").exists() and "first" in log())
    (isolated,) = psutil.Process(parent.pid).children()
    parent.kill()
    assert soon(lambda: is_gone(isolated.pid))


FORKING = """
import os, time
from sayso import Agent, tool
from sayso.testing import ScriptedModel, call

@tool(read_only=True, timeout=600)
def nap() -> str:
    time.sleep(0.05)
    return "rested"

def run():
    return Agent(ScriptedModel([call("nap"), "Done."]), [nap]).run("Go.").status

run()
if not os.fork():
    from sayso.runtime.execution.sync import wait_for
    import asyncio
    wait_for(asyncio.sleep(0))
    os._exit(0)
os.wait()
print(run())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform does not fork")
def test_a_forked_child_leaves_its_parent_able_to_hear_a_sync_tool():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True, timeout=120)
    assert done.stdout == "completed\n", done.stderr
