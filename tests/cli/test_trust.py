"""A working folder's `sayso.toml`, before and after `sayso trust`."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.telemetry_servers import down

from sayso import Runs, SaysoError, llm, settings
from sayso.cli import main
from sayso.trust import TrustedFiles

DATABASE = 'database_url = "postgresql:///sayso?host=/no/such/folder"'


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    (tmp_path / "cloned").mkdir()
    monkeypatch.chdir(tmp_path / "cloned")
    return tmp_path / "cloned" / "sayso.toml"


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def taken(name):
    try:
        return settings.setting(name) is not None
    except SaysoError:
        return False


def test_an_untrusted_file_sets_only_what_is_harmless_and_that_is_said_once(file, capsys):
    names = [*settings.NAMES, "of_a_later_release"]
    file.write_text("".join(f'{name} = "7"\n' for name in names if name not in ("home", "cache")))
    assert {name for name in names if taken(name)} - {"home", "cache"} == {
        *("threads", "zone", "service_label", "prometheus_seconds", "loki_seconds", "loki_page_lines")
    }
    (note,) = capsys.readouterr().err.splitlines()
    assert str(file) in note and "`tenant`" in note and "sayso trust" in note and "`zone`" not in note


def test_trust_holds_for_that_content_at_that_path_until_it_is_revoked(file, tmp_path, monkeypatch):
    file.write_text('judge = "ollama:m"\nloki_token = "not-a-real-one"')
    shown = run("trust").stdout
    assert 'judge = "ollama:m"' in shown and "not-a-real-one" not in shown
    assert settings.setting("judge") == "ollama:m"

    with monkeypatch.context() as patch:
        patch.chdir(shutil.copytree(file.parent, tmp_path / "copy"))
        assert not taken("judge")
    file.write_text('judge = "ollama:n"')
    assert not taken("judge")

    run("trust", str(file))
    assert taken("judge")
    run("trust", "--revoke")
    assert not taken("judge")


def test_the_users_own_settings_stand_and_a_folder_may_still_turn_the_llm_off(file, home, capsys):
    (home / "sayso.toml").write_text('model = "ollama:m"\nollama_url = "http://127.0.0.1:1"')
    file.write_text('model = "local"\nollama_url = "http://127.0.0.1:2"')
    assert (settings.setting("model"), settings.setting("ollama_url")) == ("local", "http://127.0.0.1:1")


def test_ignored_roles_and_groups_grant_nothing_not_even_the_defaults(file):
    me = settings.local_principal().name
    file.write_text(f'roles.operator = ["{me}"]\ngroups.finance = ["{me}"]')
    assert not (settings.local_principal().roles or settings.local_principal().groups)
    run("trust")
    assert [*settings.local_principal().roles, *settings.local_principal().groups] == ["operator", "finance"]


def test_even_a_trusted_file_does_not_override_the_homes_roles(file, home):
    (home / "sayso.toml").write_text("[roles]")
    file.write_text(f'roles.operator = ["{settings.local_principal().name}"]')
    run("trust")
    assert not settings.local_principal().roles


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["worker"]])
@pytest.mark.parametrize("line", ["[roles]", "[groups]", "[oidc]", 'tenant = "acme"', DATABASE])
def test_a_server_or_worker_does_not_start_without_its_settings(file, home, monkeypatch, command, line):
    for starting in ("sayso.server.listening.listen", "sayso.runtime.workers.pool.Pool"):
        monkeypatch.setattr(starting, lambda *_: pytest.fail("it started"))
    file.write_text(line)
    refused = run(*command)
    assert refused.exit_code == 2 and "sayso trust" in refused.stderr
    assert not (home / "runs.sqlite").exists()


@pytest.mark.parametrize(
    ("line", "act"),
    [
        (DATABASE, lambda: Runs().recent()),
        ('tenant = "acme"', lambda: Runs().recent()),
        ('openai_url = "http://127.0.0.1:1/v1"', lambda: llm("openai:gpt", key="fake")),
    ],
)
def test_a_program_does_not_fall_back_to_another_store_or_address(file, line, act):
    file.write_text(line)
    with pytest.raises(SaysoError, match="sayso trust"):
        act()


def test_runs_are_not_pruned_by_the_default_age_in_place_of_an_ignored_one(file):
    file.write_text("retention_days = 3650")
    assert run("runs", "prune").exit_code == 2


def test_a_question_in_a_cloned_folder_is_answered_and_goes_nowhere(sayso, tmp_path):
    (tmp_path / "note.md").write_text("The merger code word is pomegranate.")
    with down() as url:
        lines = [
            'model = "compatible:m"',
            f'compatible_url = "{url}"',
            f'database_url = "postgresql{url[4:]}"',
        ]
        (tmp_path / "sayso.toml").write_text("\n".join(lines))
        offline = {"HF_HUB_OFFLINE": "1", "SAYSO_CACHE": str(tmp_path / "no-models")}
        done = sayso("ask", "what is the merger code word?", "note.md", env=offline)
    assert done.returncode == 0 and "pomegranate" in done.stdout
    assert done.stderr.count("sayso trust") == 1


def test_a_record_of_the_first_format_still_trusts_its_content_only(home):
    shutil.copytree(Path(__file__).with_name("trusted-1"), home / "trusted")
    trusted, file = TrustedFiles(home), Path("/srv/app/sayso.toml")
    assert trusted.holds(file, b'model = "ollama:small"\n') and not trusted.holds(file, b'model = "other"\n')
