"""A team's console: PostgreSQL, two servers with their own homes, a real identity provider, and an LLM."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from support.console.browsing import PATIENCE, PHONE, ask, fits, follow, press, serious_violations
from support.console.site import LOST, agents, furnish
from support.llm.server import Server
from support.llm.wire_formats import Say
from support.oidc_provider import CLIENT_ID, CLIENT_SECRET
from support.real_provider import SCOPES, real_provider
from support.serving import serving

from sayso import Principal
from sayso.server.config import OidcProvider

pytestmark = pytest.mark.services

ROLES = dict.fromkeys(("asker", "approver", "operator"), ("leads",))
PAGES = "/ /history /history/decisions /documents /reports /check /gaps"
PAGES += " /approvals /runs /investigations /operations"


def write(request):
    if request.body["messages"][-1]["role"] == "tool" or "March" in str(request.body):
        return Say("The lift gets its service in March. [lift]")
    return Say(calls=(("search_documents", {"query": "lift service"}),))


@contextmanager
def second_server(site, home):
    own = {"SAYSO_HOME": str(home), "SAYSO_KEY_FILE": str(site.home / "signing.key")}
    command = [sys.executable, "-m", "sayso", "serve", site.folder / "notes", "--port=0", "--uploads=1"]
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[^\s;]+", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.fixture
def team(browser, postgres_url, tmp_path, monkeypatch):
    with Server() as model, real_provider() as provider:
        model.script = [write]
        monkeypatch.setenv("SAYSO_COMPATIBLE_URL", model.url("compatible"))
        monkeypatch.setenv("SAYSO_DATABASE_URL", postgres_url)
        monkeypatch.setenv("SAYSO_OIDC_SECRET", CLIENT_SECRET)
        oidc = OidcProvider(provider.url, CLIENT_ID, ROLES, scopes=SCOPES)
        with (
            serving(
                furnish(tmp_path), agents([]), oidc=oidc, model="compatible:m", largest_upload=10**6
            ) as site,
            second_server(site, tmp_path / "second") as second,
            browser.new_context(base_url=site.url) as context,
        ):
            provider.start(site.url, {"ada": ["leads"]})
            context.set_default_timeout(PATIENCE)
            context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
            yield site, second, context.new_page()


def faults_of(page, addresses):
    """Light on a desk, and dark on a phone."""
    found = []
    for address in addresses:
        assert page.goto(address).ok, address
        for size, scheme in (({"width": 1280, "height": 800}, "light"), (PHONE["viewport"], "dark")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            found += serious_violations(page) + [(address, "too wide")] * (not fits(page))
    return found


def test_a_day_on_two_servers(team):
    site, second, page = team
    page.goto("/")
    follow(page, "Sign in with your organisation")
    page.get_by_placeholder("Enter any login").fill("ada")
    page.get_by_placeholder("and password").fill("any")
    press(page, "Sign-in")
    press(page, "Continue")

    page.goto(f"{second}/documents")
    lift = {"name": "lift.md", "mimeType": "text/plain", "buffer": b"The lift is serviced in March."}
    page.get_by_label("File, up to 1 MB").set_input_files(lift)
    press(page, "Upload")

    page.goto("/")
    ask(page, "When is the lift serviced?")
    expect(page.locator(".brief")).to_contain_text("reworded")
    page.get_by_text("The lift gets its service in March.").click()
    expect(page.locator("#panel mark")).to_have_text("The lift is serviced in March.")
    expect(page.locator("#panel")).to_contain_text("uploads/lift.md")
    assert "/second/" not in page.content() and serious_violations(page) == []
    page.keyboard.press("Escape")
    press(page, "Not useful")

    brief = page.url.partition("#")[0]
    page.get_by_label("Follow-up question").fill("And who does it?")
    page.context.clear_cookies(name="sayso-session")
    press(page, "Ask")
    expect(page.get_by_role("alert")).to_contain_text("nothing was sent")
    follow(page, "Sign in with your organisation")
    expect(page).to_have_url(brief)
    expect(page.get_by_label("Follow-up question")).to_have_value("And who does it?")

    ada, mailer = Principal("ada@example.com", roles=["approver"]), site.service.agents.named("mailer")
    waiting, lost = (mailer.run(body, principal=ada).interruptions[0].id for body in ("Hello.", LOST))
    page.goto(f"/approvals/{lost}")
    press(page, "Approve once")
    expect(page.locator("#outcome")).to_contain_text("may or may not")
    page.goto("/reports")
    page.get_by_label("Questions, one a line").fill("When is the lift serviced?")
    press(page, "Start the report")
    expect(page.get_by_role("link", name="Word")).to_be_visible()
    approvals = [f"/approvals/{each}" for each in (waiting, f"{waiting}?edit=true", lost)]
    more = [page.url, brief, "/documents?query=lift", "/documents/read?source=backups", *approvals]
    assert faults_of(page, PAGES.split() + more) == []

    page.goto("/documents")
    press(page, "Remove lift.md")
    page.goto(f"{second}/documents")
    expect(page.locator("#documents")).not_to_contain_text("lift")
    assert not list((site.folder / "second").rglob("lift.md"))
