"""Driving the console in Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

PATIENCE = 120_000
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
expect.set_options(timeout=PATIENCE)


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def follow(page, link):
    with page.expect_navigation():
        page.get_by_role("link", name=link).click()


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".brief")).to_be_visible()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def serious_violations(page):
    """What axe-core finds. It is installed with the other npm packages."""
    modules = Path(shutil.which("mcp-server-filesystem")).parents[1]
    page.evaluate((modules / "axe-core" / "axe.min.js").read_text())
    return [
        (page.url, found["id"], found["nodes"][0]["html"][:200])
        for found in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        if found["impact"] in ("serious", "critical")
    ]
