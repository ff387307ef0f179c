"""Every test gets a home of its own, and no setting of the person who runs the tests."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["support.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


# The files of `--quick`, by folder. They load no model, and start few processes.
QUICK = {
    "": "guard_list",
    "docs": "links",
    "documents": "ignores",
    "documents/formats": "as_seen credentials markdown refusals splitting text_formats",
    "evals": "cases",
    "investigator": "alerts method",
    "research": "questions sentences",
    "runtime": "agent answers budgets children guardrails repeats retries streaming tools",
    "runtime/chat": "history images memory",
    "runtime/workers": "submitting",
    "runtime/writes": "compensation conversations deciding deps previews tampering who_decides writes",
    "server": "runs",
    "surface": "names",
    "traces": "views",
    "verify": "quantities",
}


def pytest_configure(config):
    if config.getoption("--quick"):
        files = ((folder, f"test_{name}.py") for folder, names in QUICK.items() for name in names.split())
        config.args = [str(Path(__file__).parent.joinpath(*each)) for each in files]
        os.environ.update(HF_HUB_OFFLINE="1", SAYSO_CACHE=(no_models := tempfile.TemporaryDirectory()).name)
        config.add_cleanup(no_models.cleanup)
    # A background job has SIGINT ignored, and the processes that test Ctrl-C would inherit that.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--services", action="store_true", help="also run the tests that start real servers")
    parser.addoption("--quick", action="store_true", help="run only a quick tier that loads no model")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--services"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("services")])
        items[:] = [item for item in items if not item.get_closest_marker("services")]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith("SAYSO_") and name != "SAYSO_CACHE":
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SAYSO_HOME", str(folder))
    return folder


@pytest.fixture
def sayso(tmp_path):
    """Run the real command in a process of its own, in the test's folder."""

    def run(*arguments, stdin="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "sayso", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | (env or {}),
            timeout=600,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
