"""Commands on an installation that lacks an extra."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("command", ["migrate", "worker", "collections"])
def test_without_the_driver_a_command_on_postgresql_says_how_to_install_it(command, monkeypatch, tmp_path):
    monkeypatch.setenv("SAYSO_DATABASE_URL", f"postgresql:///sayso?host={tmp_path}")
    program = "import sys; sys.modules['psycopg'] = None; from sayso.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, command], capture_output=True, text=True)
    assert done.returncode == 2 and "sayso[postgres]" in done.stderr, done.stderr
