"""The routes for a collection's documents and uploads, one's conversations, and the gaps."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query

from sayso.server.api import bodies, schemas
from sayso.server.api.routes import Cursor, Limit
from sayso.server.api.schemas import returns
from sayso.server.auth.callers import Asker, ServiceDep, Viewer
from sayso.server.service.documents import Inventory, Uploaded
from sayso.server.service.gaps import Gaps
from sayso.service.results.fields import Row
from sayso.service.results.passages import passage_as_json

router = APIRouter(prefix="/v1")


@router.get("/documents", **returns(Inventory))
def list_documents(
    service: ServiceDep,
    who: Asker,
    collection: str | None = None,
    start: Annotated[int, Query(ge=0, description="The `next` of the page before.")] = 0,
    limit: Limit = 50,
) -> Row:
    """The documents that the caller may read, what was skipped, and the uploads."""
    return asdict(service.inventory(who, collection, start, limit))


@router.post("/documents/search", **returns(schemas.Passages))
def search_documents(body: bodies.Search, service: ServiceDep, who: Asker) -> Row:
    """The best passages. Nothing is stored."""
    hits = service.documents(who, body.collection).search(who, body.query, body.top)
    return {"passages": list(map(passage_as_json, hits))}


@router.post("/documents/read", **returns(schemas.Passages))
def read_document(body: bodies.SourceName, service: ServiceDep, who: Asker) -> Row:
    """One document's passages, in order."""
    hits = service.documents(who, body.collection).read(who, body.source)
    return {"passages": list(map(passage_as_json, hits))}


@router.post("/uploads", **returns(Uploaded, 201))
def upload(body: bodies.NewUpload, service: ServiceDep, who: Asker) -> Row:
    """Add a file to a collection, or replace an upload of yours."""
    return asdict(service.upload(who, body.collection, body.name, body.content))


@router.post("/uploads/remove", status_code=204)
def remove_upload(body: bodies.UploadName, service: ServiceDep, who: Asker) -> None:
    """Remove an upload of yours or, as an operator, anyone's."""
    service.remove_upload(who, body.collection, body.name)


@router.get("/conversations", **returns(schemas.Conversations))
def list_conversations(
    service: ServiceDep,
    who: Asker,
    query: Annotated[str, Query(max_length=200, description="Words of a question or its answer.")] = "",
    before: Cursor = None,
    limit: Limit = 50,
) -> Row:
    """The caller's conversations, the latest first."""
    page = service.conversations(who, query, before, limit)
    return asdict(schemas.Conversations(page.items, page.next))


@router.get("/gaps", **returns(Gaps))
def list_gaps(service: ServiceDep, who: Viewer) -> Row:
    """What the documents failed to answer, and where they disagree."""
    return asdict(service.gaps(who))
