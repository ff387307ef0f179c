"""What all pages share: Jinja setup, the request's context, links, redirects and refresh rates."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote, urlsplit

import jinja2
from fastapi import Depends, Form, Request
from pydantic import AfterValidator
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sayso.core.events import RunPaused
from sayso.core.principal import ASKER, OPERATOR, Principal
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.core.text import clip, counted
from sayso.runtime.stored import access
from sayso.server import roles
from sayso.server.auth.callers import ServiceDep, Viewer, csrf_token
from sayso.server.console import markup, wording
from sayso.server.state import state_of


def unix_newlines(text: str) -> str:
    """A browser sends each line break as two characters."""
    return text.replace("\r\n", "\n")


Field = Annotated[str, Form(), AfterValidator(unix_newlines)]

SOON, LATER = "soon", "later"
"""How often a page refreshes: while a worker has its run, and while it waits for a person."""

# Each navigation section's name and address, and the roles that show it. With none, all see it.
_SECTIONS: tuple[tuple[str, str, list[str]], ...] = (
    ("Ask", "/", [ASKER]),
    ("History", "/history", []),
    ("Documents", "/documents", [ASKER]),
    ("Reports", "/reports", [ASKER]),
    ("Check", "/check", [ASKER]),
    ("Gaps", "/gaps", [ASKER, OPERATOR]),
    ("Approvals", "/approvals", []),
    ("Runs", "/runs", []),
    ("Investigations", "/investigations", []),
    ("Operations", "/operations", [OPERATOR]),
)


@dataclass(frozen=True)
class _Visit:
    request: Request
    who: Viewer
    service: ServiceDep

    def page(self, template: str, section: str, **values: Any) -> Response:
        about_a_run = {
            "may_control": self._may_control,
            "review_of": partial(self.service.review_of, self.who),
            "is_cancelling": partial(self.service.is_cancelling, self.who),
        }
        return render(self.request, template, section=section, holds=self.holds, **about_a_run, **values)

    def holds(self, role: str) -> bool:
        return roles.holds(self.who, role)

    def on_error(self, again: Callable[[], Response], form: str = "") -> None:
        """If the request then fails, `again` renders its page as it was typed, with the error at `form`."""
        self.request.state.again, self.request.state.refused = again, form

    def _may_control(self, run: Run) -> bool:
        return access.may_control(self.who, start_event_of(run).principal)


Visit = Annotated[_Visit, Depends()]


def render(request: Request, template: str, **values: Any) -> Response:
    who: Principal | None = getattr(request.state, "principal", None)
    common = {
        "who": who,
        "navigation": [
            (name, at)
            for name, at, held in _SECTIONS
            if who and (not held or any(roles.holds(who, it) for it in held))
        ],
        "section": None,
        "csrf": csrf_token(request),
        "nonce": secrets.token_hex(8),
        "now": state_of(request).service.store.db.now(),
        "live": None,
        "problem": getattr(request.state, "problem", None),
        "refused": getattr(request.state, "refused", ""),
        "address": page_address(request),
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values))


def page_address(request: Request) -> str:
    """The page that the person is on. For a form, that is the one which it was sent from."""
    if request.method == "GET":
        path, query = request.scope["raw_path"].decode("latin-1"), request.url.query
    else:
        _, _, path, query, _ = urlsplit(request.headers.get("referer", "").replace("[", "").replace("]", ""))
    return "/" + f"{path}?{query}".lstrip("/\\").rstrip("?")


def link(base: str, name: str) -> str:
    """A run's id may hold a slash, so the routes take it as the rest of the path."""
    return f"{base}/{quote(name, safe='')}"


def redirect(base: str, name: str, ending: str = "") -> Response:
    return RedirectResponse(link(base, name) + ending, 303)


def run_id_for(*form: str) -> str:
    """An id from a form's fields and nonce: a resent form starts one run, and an edited one another."""
    return f"run-{hashlib.sha256(repr(form).encode()).hexdigest()[:12]}"


def refresh_of(run: Run) -> str | None:
    if run.status.is_final:
        return None
    # A run that was just decided on still awaits approval, with nothing left to decide.
    decided = run.status is RunStatus.AWAITING_APPROVAL and not run.interruptions
    answered = run.status is RunStatus.AWAITING_ANSWER and not run.question
    # One that was just settled is paused too, until a worker that holds its agent takes it.
    last = run.events[-1]
    handed_on = isinstance(last, RunPaused) and last.until is not None and last.until <= last.at
    is_moving = decided or answered or handed_on or run.status in (RunStatus.QUEUED, RunStatus.RUNNING)
    return SOON if is_moving else LATER


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=markup.inert,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {each.__name__: each for each in (clip, counted, *markup.FILTERS, *wording.FILTERS)}
    templates.globals |= {
        "link": link,
        "outcome_of": wording.outcome_of,
        "meaning_of": wording.meaning_of,
        "verdicts": wording.VERDICTS,
        "fates": wording.FATES,
    }
    return templates


_TEMPLATES = _templates()
