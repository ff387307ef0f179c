"""`sayso serve` and `sayso tokens`, as processes."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest
from click.testing import CliRunner
from support.serving import EXAMPLES, eventually, ok

from sayso import Collection, Runs, SaysoError
from sayso.cli import main
from sayso.server.config import Config

APP = """
import pathlib
from sayso import Agent
from sayso.testing import Hang, ScriptedModel

def reply(request):
    asked = pathlib.Path("asked")
    return "Done." if asked.exists() else asked.touch() or Hang()

agent = Agent(ScriptedModel([reply]), name="patient")
"""


@contextmanager
def served(folder, *arguments):
    command = [sys.executable, "-m", "sayso", "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            said = process.stdout.readline() + process.stdout.readline()
            address, link = re.findall(r"http://[^\s;]+", said)
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield process, client, link
        finally:
            process.kill()


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_a_newcomer_asks_from_the_printed_link(tmp_path):
    shutil.copytree(EXAMPLES / "notes", tmp_path / "team" / "docs")
    with served(tmp_path, "./team/docs", "--verbose") as (process, browser, link):
        assert browser.get(link, follow_redirects=True).url.path == "/"
        assert ok(browser.get("/v1/me"))["collections"] == [{"name": "docs", "title": "docs"}]
        bearer = {"Authorization": f"Bearer {link.partition('=')[2]}"}
        question = {"question": "how do I back up a SQLite database?"}
        answer = browser.post("/v1/questions?wait=60", json=question, headers=bearer)
        assert "[backups] docs/backups.md" in ok(answer)["text"] and "team" not in answer.text
        assert "team/" not in browser.get(f"/v1/runs/{answer.json()['run_id']}/events").text
        ok(browser.get("/readyz"))
        process.send_signal(signal.SIGINT)
        _, log = process.communicate()
    assert process.returncode == 0 and "POST /v1/questions 202" in log
    assert not re.search("Traceback|SQLite|sayso_", log)


def test_a_restart_picks_up_the_run_of_a_killed_server(tmp_path):
    (tmp_path / "patient.py").write_text(APP)
    bearer = {"Authorization": f"Bearer {run('tokens', 'create', 'ada').stdout.strip()}"}
    with served(tmp_path, "--app", "patient:agent") as (_, client, _):
        ok(client.post("/v1/runs", json={"agent": "patient", "input": "hi", "run_id": "one"}, headers=bearer))
        eventually((tmp_path / "asked").exists)
    with served(tmp_path, "--app", "patient:agent") as (_, client, _):
        assert ok(client.get("/v1/runs/one?wait=60", headers=bearer))["text"] == "Done."


def test_tokens_are_made_changed_and_revoked_on_the_record():
    made = json.loads(run("tokens", "create", "ada", "--group", "finance", "--json").stdout)
    refused = run("tokens", "create", "ada", "--role", "operator")
    assert refused.exit_code == 2 and "sayso tokens set" in refused.stderr
    assert run("tokens", "set", "ada", "--role", "approver").stdout == "ada: approver; groups finance\n"
    assert run("tokens", "set", "ada", "--group", "").stdout == "ada: approver\n"
    run("tokens", "revoke", made["id"])
    listed = run("tokens").stdout
    assert f"{made['id']}  revoked" in listed and made["token"] not in listed
    assert [action.kind for action in Runs().audit().actions] == [
        "admit",
        "issue",
        "admit",
        "admit",
        "revoke",
    ]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (
            '[destinations.wiki]\nfolder = "."\nother_than_requestor = true',
            "no setting 'other_than_requestor'",
        ),
        ('[destinations.wiki]\nfolder = "nowhere"', "nowhere: no such folder"),
        ("[sources.prod]\nlabels = {}", "nothing to read"),
        (
            'sources.a = { data = ".", labels = { env = "a" } }\nsources.b = { data = ".", tenant = "b" }',
            "a data folder of its own",
        ),
        ('webhook_url = "https://hooks.example"', "SAYSO_WEBHOOK_SECRET"),
        ('[oidc]\nissuer = "http://id.example"\nclient_id = "a"\nroles = {}', "https://"),
        ('url = "https://example.com/sayso"', "a scheme and a host only"),
    ],
)
def test_a_wrong_setting_is_refused_before_anything_is_served(home, settings, complaint):
    (home / "sayso.toml").write_text(settings)
    refused = run("serve", "--port", "0")
    assert refused.exit_code == 2 and complaint in refused.stderr


def test_save_to_keeps_the_rules_of_a_destination_of_that_name(home, tmp_path):
    (tmp_path / "wiki").mkdir()
    (home / "sayso.toml").write_text('[destinations.wiki]\nfolder = "."\nroles = ["legal"]')

    (wiki,) = Config.read(save_to=str(tmp_path / "wiki")).destinations.values()

    assert (wiki.folder, wiki.roles) == (str((tmp_path / "wiki").resolve()), ("legal",))


def test_a_folder_is_not_silently_replaced_by_a_collection_of_its_name(tmp_path):
    (tmp_path / "notes").mkdir()
    Collection.define("notes", EXAMPLES / "notes")

    assert Config.read([str(EXAMPLES / "notes")]).collections
    with pytest.raises(SaysoError, match="notes holds other files"):
        Config.read([str(tmp_path / "notes")])


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = run("serve", "--port", str(taken.getsockname()[1]))
    assert refused.exit_code == 2 and "another --host or --port" in refused.stderr
