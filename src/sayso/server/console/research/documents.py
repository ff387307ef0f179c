"""Pages for seeing what a collection holds, searching and reading it, and uploading to it."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, UploadFile
from starlette.responses import RedirectResponse, Response

from sayso.core.errors import SaysoError
from sayso.server.auth.callers import Asker
from sayso.server.console.pages import Field, Visit
from sayso.server.console.sources.excerpts import unmarked
from sayso.server.service.documents import may_remove

router = APIRouter()

_PASSAGES = 40
_Start = Annotated[int, Query(ge=0)]


@router.get("/documents")
def listed(visit: Visit, who: Asker, collection: str = "", query: str = "", start: _Start = 0) -> Response:
    visit.on_error(lambda: _list_page(visit, collection, query, failed=True))
    return _list_page(visit, collection, query.strip(), start)


@router.get("/documents/read")
def read(visit: Visit, who: Asker, source: str = "", collection: str = "", at: _Start = 0) -> Response:
    hits = visit.service.documents(who, collection or None).read(who, source)
    start = min(at, len(hits) - 1) // _PASSAGES * _PASSAGES
    return visit.page(
        "research/document.html",
        "Documents",
        collection=collection,
        passages=[unmarked([hit]) for hit in hits[start : start + _PASSAGES]],
        earlier=start - _PASSAGES if start else None,
        later=start + _PASSAGES if hits[start + _PASSAGES :] else None,
    )


@router.post("/documents/upload")
def upload(
    visit: Visit, who: Asker, file: UploadFile | None = None, collection: Field = "", folder: Field = ""
) -> Response:
    visit.on_error(lambda: _list_page(visit, collection, folder=folder), "upload")
    if not (file and file.filename):
        raise SaysoError("no file was chosen; choose one")
    name = "/".join(filter(None, [folder.strip("/ "), file.filename]))
    visit.service.upload(who, collection or None, name, file.file.read())
    return _to_the_uploads(collection)


@router.post("/documents/remove")
def remove(visit: Visit, who: Asker, name: Field = "", collection: Field = "") -> Response:
    visit.on_error(lambda: _list_page(visit, collection), "upload")
    visit.service.remove_upload(who, collection or None, name)
    return _to_the_uploads(collection)


def _to_the_uploads(collection: str) -> Response:
    return RedirectResponse(f"/documents?{urlencode({'collection': collection})}#uploads", 303)


def _list_page(
    visit: Visit, collection: str, query: str = "", start: int = 0, folder: str = "", *, failed: bool = False
) -> Response:
    """If reading has `failed`, the page still has its search and its links to the other collections."""
    service, who = visit.service, visit.who
    offered = service.offer(who).collections
    collection = collection or next((each.name for each in offered), "")
    reads = collection and not failed
    return visit.page(
        "research/documents.html",
        "Documents",
        collections=offered,
        collection=collection,
        query=query,
        hits=service.documents(who, collection).search(who, query) if reads and query else [],
        inventory=service.inventory(who, collection, start) if reads and not query else None,
        largest=service.config.largest_upload,
        folder=folder,
        may_remove=may_remove,
    )
