"""One server for each file of tests. Tests keep apart by using their own people."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.console.site import agents, furnish
from support.serving import own_home, serving


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    sent = []
    with (
        own_home(tmp_path_factory.mktemp("home")),
        serving(furnish(tmp_path_factory.mktemp("site")), agents(sent), largest_upload=100_000) as served,
    ):
        yield served, sent


@pytest.fixture
def site(shared, home, monkeypatch):
    monkeypatch.setenv("SAYSO_HOME", str(shared[0].home))
    return shared[0]


@pytest.fixture
def sent(shared):
    """The mails that went out during this test."""
    shared[1].clear()
    return shared[1]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.fail("this test needs `chromium` on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched
