"""A browser with no JavaScript: it follows links and sends forms."""

import itertools

from bs4 import BeautifulSoup

from support.serving import eventually

_NUMBERS = itertools.count()


class Tab:
    def __init__(self, site, *roles, tenant="default", groups=()):
        self.name, self._client = f"person{next(_NUMBERS)}", site.client()
        self._load("POST", "/auth/token", {"token": site.token(self.name, roles, groups, tenant)})

    def open(self, address):
        return self._load("GET", address)

    def fetch(self, address):
        return self._client.get(address).content

    def follow(self, selector):
        return self.open(self.page.select_one(selector)["href"])

    def send(self, action, files=None, **typed):
        """The form whose action ends so, with what it holds and what is typed over that."""
        form = self.page.select_one(f"form[method=post][action$='{action}']")
        held = {
            field["name"]: field.get("value", "") for field in form.select("input[name]:not([type=file])")
        }
        areas = {
            area["name"]: area.text.removeprefix("\n").replace("\n", "\r\n")
            for area in form.select("textarea")
        }
        return self._load("POST", form["action"], held | areas | typed, files)

    def settled(self):
        """Once no worker has its run."""
        eventually(lambda: not self.open(self.address).page.select("main[data-live=soon]"))
        return self

    def texts(self, selector):
        return [" ".join(found.text.split()) for found in self.page.select(selector)]

    def text(self, selector="main"):
        return " | ".join(self.texts(selector))

    def ask(self, question):
        return self.open("/").send("/ask", question=question).settled()

    def start(self, agent, request="go"):
        return self.open("/runs").send("/runs", agent=agent, input=request).settled()

    def _load(self, method, address, form=None, files=None):
        response = self._client.request(method, address, data=form, files=files, follow_redirects=True)
        self.status, self.address, self.html = response.status_code, str(response.url), response.text
        self.page = BeautifulSoup(response.text, "html.parser")
        return self
