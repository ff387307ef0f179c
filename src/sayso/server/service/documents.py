"""What a collection holds for a caller, and their uploads to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sayso.core.errors import ConflictError, ForbiddenError, NotFoundError, SaysoError
from sayso.core.principal import OPERATOR, Principal
from sayso.core.text import clip
from sayso.documents import access
from sayso.documents.catalog import Catalog
from sayso.documents.filters import Filters
from sayso.documents.uploads import Upload, Uploads, checked_name
from sayso.server.collections import ServedDocuments
from sayso.server.errors import TooLargeError
from sayso.server.service.base import Base
from sayso.store.admin import actions


@dataclass(frozen=True)
class Indexed:
    source: str
    path: str
    title: str
    modified: str
    """When the version of its file that is indexed was written."""


@dataclass(frozen=True)
class Unread:
    path: str
    reason: str


@dataclass(frozen=True)
class Uploaded:
    name: str
    digest: str
    size: int
    owner: str
    at: float

    @classmethod
    def of(cls, upload: Upload) -> "Uploaded":
        return cls(upload.name, upload.digest, upload.size, upload.owner, upload.at)


@dataclass(frozen=True)
class Inventory:
    """As the files are now, since listing them refreshes the index."""

    total: int
    passages: int
    documents: list[Indexed]
    next: int | None
    skipped: list[Unread]
    partly_read: list[Unread]
    uploads: list[Uploaded]
    notes: list[str]


class DocumentService(Base):
    def inventory(self, who: Principal, collection: str | None, start: int = 0, limit: int = 50) -> Inventory:
        documents = self.documents(who, collection)
        with documents.slot():
            found, coverage = documents.collection.dated_sources(who), documents.collection.coverage(who)
        aliases, end = documents.aliases(), start + limit
        skipped, partly_read = (
            [Unread(aliases.path(path), aliases.within(reason)) for path, reason in skips]
            for skips in (coverage.skipped, coverage.partly_read)
        )
        return Inventory(
            total=len(found),
            passages=coverage.passages,
            documents=[
                Indexed(it.source, aliases.path(it.path), it.title, at) for it, at in found[start:end]
            ],
            next=end if end < len(found) else None,
            skipped=skipped,
            partly_read=partly_read,
            uploads=list(map(Uploaded.of, _visible_uploads(who, documents))),
            notes=list(aliases.within(coverage.notes)),
        )

    def upload(self, who: Principal, collection: str | None, name: str, content: bytes) -> Uploaded:
        documents, largest = self.documents(who, collection), self.config.largest_upload
        if not largest:
            raise ForbiddenError("this server takes no uploads; ask an operator to allow them")
        name = checked_name(name)
        if len(content) > largest:
            raise TooLargeError(f"{name}: is over {largest / 1e6:g} MB; split it, or leave out its pictures")
        if not content:
            raise SaysoError(f"{name}: is empty; choose another file")
        audience = Catalog(who.tenant).upload_audience(documents.collection.targets)(name)
        if not access.admits(audience, who.groups):
            raise ForbiddenError(
                f"{name}: an access rule would keep you from reading it; choose another name"
            )
        shown = _visible_uploads(who, documents, name)
        with self._changing(who, documents) as uploads:
            for one in uploads.files():
                if one.name.casefold() == name.casefold() and not (one in shown and may_remove(who, one)):
                    raise ConflictError(f"{name}: that name is taken; choose another")
            upload = uploads.add(name, content, who.name, self.store.db.now(), audience)
            actions.record(self.store, who, actions.UPLOAD, upload.digest)
        return Uploaded.of(upload)

    def remove_upload(self, who: Principal, collection: str | None, name: str) -> None:
        documents = self.documents(who, collection)
        upload = next((one for one in _visible_uploads(who, documents, name) if one.name == name), None)
        if upload is None:
            raise NotFoundError(f"{clip(name, 80)!r} is not an upload; only uploads can be removed here")
        if not may_remove(who, upload):
            raise ForbiddenError(f"{name}: was uploaded by {upload.owner}; ask them, or an operator")
        with self._changing(who, documents) as uploads:
            uploads.remove(name)
            actions.record(self.store, who, actions.REMOVE_UPLOAD, upload.digest)

    @contextmanager
    def _changing(self, who: Principal, documents: ServedDocuments) -> Iterator[Uploads]:
        with self.store.db.transaction():
            self.store.db.lock(f"uploads {who.tenant}")
            yield Catalog(who.tenant).uploads(documents.collection.targets)
        documents.refresh()


def may_remove(who: Principal, upload: Upload | Uploaded) -> bool:
    return upload.owner == who.name or OPERATOR in who.roles


def _visible_uploads(who: Principal, documents: ServedDocuments, name: str | None = None) -> list[Upload]:
    """The uploads that the caller may know of: all, or the one that has a name, whatever its case."""
    catalog, collection = Catalog(who.tenant), documents.collection
    uploads, audience = catalog.uploads(collection.targets), catalog.upload_audience(collection.targets)
    named = (one for one in uploads.files() if name is None or one.name.casefold() == name.casefold())
    admitted = [one for one in named if access.admits(audience(one.name), who.groups)]
    if all(one.owner == who.name for one in admitted):
        return admitted
    # A file may also restrict itself, which only the index knows.
    only = Filters(folders=[uploads.path(admitted[0].name if name else "")])
    readable = {source.path for source in collection.sources(who, filters=only)}
    readable |= {skip.path for skip in collection.coverage(who, filters=only).skipped}
    return [one for one in admitted if one.owner == who.name or uploads.path(one.name) in readable]
