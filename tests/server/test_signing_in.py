"""Sessions, the checks on host and origin, the limits, and OpenID Connect."""

from functools import partial
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc.jwk import ECKey, OctKey
from support.oidc_provider import CLIENT_ID, CLIENT_SECRET, Provider, signed
from support.real_provider import SCOPES, real_provider
from support.serving import ok, on_loopback, own_home, serving, sign_in

from sayso import BusyError, SaysoError
from sayso.server import config
from sayso.server.middleware import RateLimiter

START = {"agent": "desk", "input": "billing"}
ADA = {"sub": "1", "email": "ada@example.com", "groups": ["leads", "finance", "chess"]}


@pytest.fixture(scope="module")
def identity_provider():
    with on_loopback(Provider) as provider:
        yield provider


@pytest.fixture(scope="module")
def shared(identity_provider, tmp_path_factory):
    roles = {"asker": ("staff", "leads"), "approver": ("leads",)}
    oidc = config.OidcProvider(identity_provider.url, CLIENT_ID, roles, groups=("finance",))
    with (
        own_home(tmp_path_factory.mktemp("home")),
        serving(tmp_path_factory.mktemp("site"), oidc=oidc, collections={}) as served,
    ):
        yield served


@pytest.fixture
def provider(identity_provider, monkeypatch):
    monkeypatch.setenv("SAYSO_OIDC_SECRET", CLIENT_SECRET)
    identity_provider.claims, identity_provider.sign, identity_provider.grants = ADA, signed, {}
    identity_provider.user_info = None
    return identity_provider


def callback_for(browser, next="/runs"):
    at_provider = browser.get("/auth/oidc", params={"next": next}).headers["location"]
    return browser.get(at_provider).headers["location"]


def through_provider(site):
    browser = site.client()
    return browser, browser.get(callback_for(browser)).headers["location"]


def test_a_session_needs_its_own_csrf_token_to_change_anything(site):
    browser, csrf = sign_in(site, site.token("ada"))
    _, anothers = sign_in(site, site.token("ada"))
    assert ok(browser.get("/v1/me"))["name"] == "ada"
    for headers in ({}, {"X-CSRF-Token": anothers}, {"X-CSRF-Token": csrf, "Origin": "http://other.example"}):
        assert browser.post("/v1/runs", json=START, headers=headers).status_code == 403
    assert browser.post("/v1/runs", json=START, headers={"X-CSRF-Token": csrf}).status_code == 202
    assert browser.post("/mcp", json={}, headers={"X-CSRF-Token": csrf}).status_code == 401


def test_a_session_ends_at_sign_out_or_with_its_token(site):
    token = site.token("bea")
    (leaving, csrf), (staying, _) = sign_in(site, token), sign_in(site, token)
    cookie = {"Cookie": f"sayso-session={leaving.cookies['sayso-session']}"}
    leaving.post("/auth/signout", data={"csrf": csrf})
    assert site.client().get("/v1/me", headers=cookie).status_code == 401
    ok(staying.get("/v1/me"))
    site.service.identities.revoke("default", site.service.identities.tokens("default")[-1].id)
    assert staying.get("/v1/me").status_code == 401


def test_the_store_holds_no_secret(site):
    browser, _ = sign_in(site, token := site.token("ada"))
    stored = b"".join(file.read_bytes() for file in site.home.glob("runs.sqlite*"))
    assert token.encode() not in stored and browser.cookies["sayso-session"].encode() not in stored


def test_a_link_with_someones_token_signs_nobody_in(site):
    response = site.client().get("/auth/link", params={"token": site.token("ada")})
    assert response.headers["location"].startswith("/signin?error=link") and not response.cookies


@pytest.mark.parametrize(
    "next", ["//other.example", "https://other.example", "/\\other.example", "/\t/other"]
)
def test_signing_in_never_leads_to_another_site(site, next):
    response = site.client().post("/auth/token", data={"token": site.token("ada"), "next": next})
    assert response.headers["location"] == "/"
    assert "httponly" in response.headers["set-cookie"].lower()


def test_an_unknown_host_name_is_refused_but_for_the_probes(site):
    ada, headers = site.client("ada"), {"Host": "rebound.example"}
    assert ada.get("/v1/me", headers=headers).status_code == 400
    assert ada.get("/healthz", headers=headers).status_code == 200
    assert ada.get("/v1/me", headers={"Host": "localhost:1"}).status_code == 200


def test_every_response_forbids_inline_scripts_and_framing(site):
    for path in ("/signin", "/v1/me", "/healthz"):
        policy = site.client().get(path).headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )


def test_a_caller_past_the_rate_waits_and_others_do_not():
    rates = RateLimiter(per_minute=30)
    for _ in range(30):
        rates.spend("ada", now=100)
    with pytest.raises(BusyError) as refused:
        rates.spend("ada", now=100)
    rates.spend("bob", now=100)
    rates.spend("ada", now=100 + refused.value.retry_after)


def test_the_rate_is_a_persons_across_their_tokens(tmp_path):
    with serving(tmp_path, collections={}, requests_per_minute=1) as site:
        first, second = (site.client("ada").get("/v1/me") for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 429) and second.headers["retry-after"]


def test_the_providers_claims_give_name_roles_and_only_the_listed_groups(site, provider):
    browser, landing = through_provider(site)
    me = ok(browser.get("/v1/me"))
    assert landing == "/runs"
    assert (me["name"], me["roles"], me["groups"]) == ("ada@example.com", ["approver", "asker"], ["finance"])
    provider.claims = ADA | {"groups": ["staff"]}
    through_provider(site)
    assert ok(browser.get("/v1/me")).items() >= {"roles": ["asker"], "groups": []}.items()


@pytest.mark.parametrize(
    "wrong",
    [
        {"nonce": "another"},
        {"nonce": None},
        {"aud": "another-client"},
        {"aud": [CLIENT_ID, "other"], "azp": "other"},
        {"iss": "https://other.example"},
        {"exp": 1},
        {"email": None},
        {"email_verified": False},
        {"groups": ["chess"]},
        partial(signed, key=ECKey.generate_key("P-256")),
        partial(signed, key=OctKey.import_key(CLIENT_SECRET * 2), algorithm="HS256"),
        lambda claims: "no token",
    ],
)
def test_a_wrong_id_token_signs_nobody_in(site, provider, wrong):
    if callable(wrong):
        provider.sign = wrong
    else:
        provider.claims = ADA | wrong
    browser, landing = through_provider(site)
    assert landing.startswith("/signin?error=") and browser.get("/v1/me").status_code == 401


def test_a_code_works_only_in_the_browser_that_asked_for_it(site, provider):
    asker, other = site.client(), site.client()
    stolen = dict(parse_qsl(urlsplit(callback_for(asker)).query))
    callback_for(other)
    assert "error=" in other.get("/auth/callback", params=stolen).headers["location"]
    assert stolen["code"] in provider.grants  # The state stopped it before the provider was asked.
    own = dict(parse_qsl(urlsplit(callback_for(other)).query))
    assert "error=" in other.get("/auth/callback", params=own | {"code": stolen["code"]}).headers["location"]
    assert other.get("/v1/me").status_code == 401


def test_neither_a_removed_person_nor_a_namesake_gets_in(site, provider):
    provider.claims = kim = ADA | {"sub": "7", "email": "kim@example.com"}
    browser, _ = through_provider(site)
    provider.claims = kim | {"sub": "8"}
    assert "error=access" in through_provider(site)[1]
    ok(browser.get("/v1/me"))
    site.service.identities.remove("default", "kim@example.com")
    provider.claims = kim
    assert "error=access" in through_provider(site)[1] and browser.get("/v1/me").status_code == 401


def test_claims_that_the_id_token_lacks_come_from_user_info_if_it_is_about_that_person(site, provider):
    provider.claims, provider.user_info = {"sub": "20"}, ADA | {"sub": "20", "email": "lin@example.com"}
    me = ok(through_provider(site)[0].get("/v1/me"))
    assert (me["name"], me["groups"]) == ("lin@example.com", ["finance"])
    provider.claims = {"sub": "20", "email_verified": True}
    for wrong in ({"sub": "21"}, {"email_verified": False}):
        provider.user_info = ADA | {"sub": "20", "email": "lin@example.com"} | wrong
        assert "error=" in through_provider(site)[1]


@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_groups_that_were_left_out_are_named_as_that_and_take_no_role_away(site, provider, overage):
    provider.claims = ADA
    browser, _ = through_provider(site)
    provider.claims = {"sub": ADA["sub"], "email": ADA["email"]} | overage
    assert "left out your groups" in site.client().get(through_provider(site)[1]).text
    assert "approver" in ok(browser.get("/v1/me"))["roles"]


def test_everyone_means_only_the_stated_domains(provider, tmp_path):
    oidc = config.OidcProvider(provider.url, CLIENT_ID, {"asker": ("*",)}, domains=("Example.com",))
    with serving(tmp_path, oidc=oidc, collections={}) as served:
        for claims, landing in [
            (ADA | {"sub": "personal", "hd": ""}, "/signin"),  # It must not take her name.
            (ADA, "/runs"),
            (ADA | {"email": "ada@example.com.evil.example", "groups": ["*"]}, "/signin"),
            (ADA | {"hd": "other.example"}, "/signin"),
        ]:
            provider.claims = claims
            assert through_provider(served)[1].startswith(landing)


def test_a_role_for_every_account_of_ones_own_issuer_holds_and_is_pointed_out(provider, tmp_path):
    provider.claims, oidc = ADA, config.OidcProvider(provider.url, CLIENT_ID, {"asker": ("*",)})
    with serving(tmp_path, oidc=oidc, collections={}) as served:
        assert through_provider(served)[1].startswith("/runs")
        assert "every account" in next(served.service.config.warnings())


@pytest.mark.parametrize(
    "issuer", ["https://accounts.google.com", "https://login.microsoftonline.com/common/v2.0"]
)
def test_a_public_issuer_cannot_give_a_role_to_everyone(home, issuer):
    table = f'[oidc]\nissuer = "{issuer}"\nclient_id = "sayso"\nroles = {{ asker = ["*"] }}\n'
    (home / "sayso.toml").write_text(table)
    with pytest.raises(SaysoError, match="domains"):
        config.Config.read(url="https://sayso.example.com")


@pytest.mark.services
def test_a_real_provider_that_keeps_its_claims_for_user_info_signs_a_person_in(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_OIDC_SECRET", CLIENT_SECRET)
    with real_provider() as real:
        oidc = config.OidcProvider(real.url, CLIENT_ID, {"approver": ("leads",)}, scopes=SCOPES)
        with serving(tmp_path, oidc=oidc, collections={}) as served:
            real.start(served.url, {"ada": ["leads"]})
            browser = served.client()
            page = browser.get("/auth/oidc", params={"next": "/v1/me"}, follow_redirects=True)
            for form in ({"prompt": "login", "login": "ada", "password": "any"}, {"prompt": "consent"}):
                page = browser.post(page.url, data=form, follow_redirects=True)
            assert (ok(page)["name"], ok(page)["roles"]) == ("ada@example.com", ["approver"])
