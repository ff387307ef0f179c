"""Which address gets which token."""

import ssl
import subprocess
from contextlib import ExitStack

import pytest
from click.testing import CliRunner
from support.incidents import ALERT, investigated, outcomes
from support.telemetry_servers import serving, success

from sayso import Principal, Runs
from sayso.cli import main
from sayso.core.clock import iso
from sayso.investigator.agent import agent_of
from sayso.server.config import Config
from sayso.server.service import Service

ASKED = f"the shop fails since {iso(ALERT)}"


class Telemetry:
    def __init__(self):
        self.heard, self.answer = set(), success([])

    def __call__(self, path, parameters, headers):
        self.heard.add((headers["Authorization"], headers["X-Scope-OrgID"]))
        return self.answer


@pytest.fixture
def servers(monkeypatch):
    for name, value in {"LOKI_TOKEN": "usual", "LOKI_TENANT": "ours", "LOKI_PER_SECOND": "1000"}.items():
        monkeypatch.setenv(f"SAYSO_{name}", value)
    with ExitStack() as stack:
        made = [Telemetry(), Telemetry(), Telemetry()]
        for one in made:
            one.url = stack.enter_context(serving(one))
        yield made


USUAL, NOTHING = {("Bearer usual", "ours")}, {(None, None)}


def investigate(*arguments):
    return CliRunner().invoke(main, ["investigate", *arguments], catch_exceptions=False)


def through_the_server(tenant, source, before_it_runs=lambda: None):
    who = Principal("ada", tenant, roles=["asker"])
    run_id = Service(Config.read()).investigate(who, ASKED, source).id
    before_it_runs()
    agent_of(Runs().get(run_id, principal=who)).resume(run_id, principal=who)


def test_each_source_gets_its_own_credentials_and_no_others(servers, home, monkeypatch):
    ours, acme, bare = servers
    monkeypatch.setenv("ACME_TOKEN", "theirs")
    (home / "sayso.toml").write_text(f"""
        loki = '{ours.url}'
        sources.ours = {{ loki = '{ours.url}/' }}
        sources.bare = {{ loki = '{bare.url}' }}
        sources.guest = {{ tenant = 'guest', loki = '{ours.url}' }}
        [sources.acme]
        tenant = 'acme'
        loki = '{acme.url}'
        loki_token_env = 'ACME_TOKEN'
        loki_tenant = 'a'
    """)
    for tenant, source in [("default", "ours"), ("acme", "acme"), ("default", "bare")]:
        through_the_server(tenant, source)
    assert [one.heard for one in servers] == [USUAL, {("Bearer theirs", "a")}, NOTHING]
    ours.heard.clear()
    through_the_server("guest", "guest")
    assert ours.heard == NOTHING


def test_the_usual_token_serves_an_only_source_and_none_of_several(servers, home):
    only, *others = servers
    (home / "sayso.toml").write_text(f"sources.a.loki = '{only.url}'")
    through_the_server("default", "a")
    (home / "sayso.toml").write_text(
        "\n".join(f"sources.{n}.loki = '{it.url}'" for n, it in enumerate(others))
    )
    through_the_server("default", "0")
    assert (only.heard, others[0].heard) == (USUAL, NOTHING)
    assert "loki_token_env" in next(Config.read().warnings())


def test_a_queued_run_does_not_take_the_token_of_a_source_that_has_moved(servers, home, monkeypatch):
    old, new, _ = servers
    monkeypatch.setenv("OWN_TOKEN", "own")

    def point_at(server):
        (home / "sayso.toml").write_text(f"[sources.a]\nloki = '{server.url}'\nloki_token_env = 'OWN_TOKEN'")

    point_at(old)
    through_the_server("default", "a", lambda: point_at(new))
    assert old.heard == NOTHING


def test_a_flag_or_a_redirect_that_points_elsewhere_gets_no_token(servers, monkeypatch):
    ours, flagged, redirected = servers
    monkeypatch.setenv("SAYSO_LOKI", ours.url)
    ours.answer = (302, "", {"Location": redirected.url})
    investigate(ASKED)
    investigate(ASKED, "--loki", flagged.url)
    assert [one.heard for one in servers] == [USUAL, NOTHING, set()]


def test_a_token_with_no_address_goes_to_the_one_typed_and_not_to_a_stored_one(servers):
    typed = servers[0]
    investigate(ASKED, "--loki", typed.url, "--run-id", "first")
    assert typed.heard == USUAL
    typed.heard.clear()
    investigate("--follow-up", "first")
    assert typed.heard == NOTHING


def test_a_source_has_its_own_login_tenant_headers_and_certificate_authority(home, tmp_path, monkeypatch):
    certificate, key, heard = tmp_path / "ca.pem", tmp_path / "key.pem", []
    made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    named = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *made.split(), *named], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    for name, value in {"OWN_PASSWORD": "pw", "PROXY_KEY": "k1", "SAYSO_PROMETHEUS_TOKEN": "usual"}.items():
        monkeypatch.setenv(name, value)
    with serving(lambda _, __, headers: heard.append(headers) or success([]), tls) as url:
        assert "certificate is not trusted" in investigated(ASKED, prometheus=url)[1].read[0].detail
        (home / "sayso.toml").write_text(f"""
            [sources.cloud]
            prometheus = '{url}'
            prometheus_user = 'ann'
            prometheus_password_env = 'OWN_PASSWORD'
            prometheus_tenant = 'shop'
            prometheus_headers_env = 'X-Proxy-Key=PROXY_KEY'
            prometheus_ca = '{certificate}'
        """)
        through_the_server("default", "cloud")
    sent = {(each["Authorization"], each["X-Scope-OrgID"], each["X-Proxy-Key"]) for each in heard}
    assert sent == {("Basic YW5uOnB3", "shop", "k1")}


def test_a_token_that_cannot_be_sent_is_not_quoted(servers, monkeypatch):
    monkeypatch.setenv("SAYSO_LOKI_TOKEN", "half\nrest")
    run, report = investigated(ASKED, loki=servers[0].url)
    assert (outcomes(report), servers[0].heard) == ({"Loki": "unavailable"}, set())
    assert "half" not in repr(run.events)


@pytest.mark.parametrize("server", ["prometheus", "loki"])
@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({}, ("general", "general")),
        ({"token": "t", "tenant": "ours"}, ("Bearer t", "ours")),
        ({"user": "ann", "token": "pw"}, ("Basic YW5uOnB3", "general")),
        ({"user": "ann", "password": "pw", "token": "t"}, ("Basic YW5uOnB3", "general")),
    ],
)
def test_a_named_login_or_tenant_is_sent_in_place_of_a_general_header(monkeypatch, server, given, sent):
    monkeypatch.setenv("GENERAL", "general")
    for name, value in (given | {"headers_env": "authorization=GENERAL, x-scope-orgid=GENERAL"}).items():
        monkeypatch.setenv(f"SAYSO_{server}_{name}".upper(), value)
    heard = []
    with serving(lambda _, __, headers: heard.append(headers) or success([])) as url:
        investigated(ASKED, **{server: url})
    assert {(*each.get_all("Authorization"), *each.get_all("X-Scope-OrgID")) for each in heard} == {sent}


def test_a_source_s_own_token_is_not_joined_to_the_usual_user(servers, home, monkeypatch):
    monkeypatch.setenv("SAYSO_LOKI_USER", "ann")
    monkeypatch.setenv("OWN_TOKEN", "own")
    (home / "sayso.toml").write_text(f"[sources.a]\nloki = '{servers[0].url}'\nloki_token_env = 'OWN_TOKEN'")
    through_the_server("default", "a")
    assert servers[0].heard == {("Bearer own", "ours")}
