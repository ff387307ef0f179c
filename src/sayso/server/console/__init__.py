"""The console: pages that the server renders, on the same `Service` as the API."""

from pathlib import Path

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from sayso.server.console import approvals, asking, checking, entrance, investigations, operations, runs
from sayso.server.console.entrance import error_page

__all__ = ["error_page", "install"]


def install(app: FastAPI) -> None:
    for pages in (entrance, asking, checking, approvals, runs, investigations, operations):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
