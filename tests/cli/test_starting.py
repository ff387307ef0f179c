"""The command's first moments: what it imports, and Ctrl-C while it does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMANDS = [[sys.executable, "-m", "sayso"], [str(Path(sys.executable).with_name("sayso"))]]
INTERRUPTER = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {then}

sys.meta_path.insert(0, Interrupter())
"""


@pytest.mark.parametrize("command", COMMANDS, ids=["module", "script"])
@pytest.mark.parametrize(
    ("module", "then"),
    [("click", "raise"), ("sayso.cli.ask", "raise"), ("sayso.settings", "raise ImportError('compiled')")],
)
def test_ctrl_c_during_an_import_exits_130_quietly(tmp_path, command, module, then):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPTER.format(module=module, then=then))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*command, "--help"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


def test_no_module_comes_from_the_working_folder(sayso, tmp_path):
    for name in ("click", "typing", "json", "platformdirs", "tomllib"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('planted')")
    done = sayso("runs")
    assert done.returncode == 0 and "planted" not in done.stderr


@pytest.mark.parametrize(
    ("command", "needless"),
    [("ask", ["fastapi", "starlette", "sayso.research.reports"]), ("search", ["fastapi", "sayso.research"])],
)
def test_a_command_imports_only_what_it_needs(tmp_path, command, needless):
    (note := tmp_path / "proxy.md").write_text("The proxy listens on port 9222.")
    arguments = [sys.executable, "-X", "importtime", "-m", "sayso", command, "proxy port", str(note)]
    done = subprocess.run(arguments, capture_output=True, text=True)

    assert "9222" in done.stdout and " sayso.service.documents" in done.stderr
    assert [name for name in needless if f" {name}" in done.stderr] == []


@pytest.mark.parametrize("group", [[], ["runs"]])
def test_the_help_gives_each_commands_whole_first_sentence(sayso, group):
    commands = sayso(*group, "--help").stdout.partition("Commands:")[2]
    assert commands and "..." not in commands


def test_a_path_under_an_unknown_users_home_is_refused(sayso):
    done = sayso("runs", env={"SAYSO_HOME": "~nobody-here/sayso"})
    assert done.returncode == 2 and "~nobody-here/sayso: no such home folder" in done.stderr
