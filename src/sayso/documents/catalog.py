"""Stores a tenant's collection definitions, and finds the index for each."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from sayso.core.errors import NotFoundError, SaysoError, refuse_newer_format
from sayso.core.text import storable
from sayso.documents.access import Audience
from sayso.documents.index import Index
from sayso.documents.index.backend import CatalogStore
from sayso.documents.layout import Layout
from sayso.documents.restrictions.rules import SUFFIX, Restrictions
from sayso.documents.sources import remote
from sayso.documents.sources.remote.copies import copies_of, keep_login, root_of
from sayso.documents.sources.roots import Root, overlap
from sayso.documents.sources.scanning import existing, is_readable, never_indexed
from sayso.documents.uploads import UploadRules, Uploads
from sayso.progress import SILENT, Progress
from sayso.store.db import database_url

FORMAT = 1
_NAME = re.compile(r"\w[\w.-]{0,63}")

Target = str | os.PathLike[str]
"""A collection's name, a file, a folder, or the address of a repository or a site."""


@dataclass(frozen=True)
class Definition:
    name: str
    """The name that was given, or else the one root's path."""
    title: str | None
    roots: tuple[Root, ...]
    format: int = FORMAT

    @property
    def is_named(self) -> bool:
        return bool(_NAME.fullmatch(self.name))

    @property
    def has_rules(self) -> bool:
        return any(root.access for root in self.roots)


class Catalog:
    """Definitions are read on every use, so a changed rule applies at once in every process."""

    def __init__(self, tenant: str | CatalogStore) -> None:
        self._store = _store(_key(tenant)) if isinstance(tenant, str) else tenant

    def identify(self, target: Target) -> str:
        """Its name, address or absolute path. Names win, so their rules cannot be bypassed."""
        if remote.is_address(target):
            keep_login(address := remote.parse(target), self._store.key)
            return address.url
        if isinstance(target, str) and _NAME.fullmatch(target) and self.is_defined(target):
            return target
        if not os.fspath(target).strip() or "\0" in os.fspath(target):
            raise SaysoError(f"{os.fspath(target)!r} is not a path; name a file, a folder or a collection")
        return os.path.realpath(os.path.expanduser(target))  # noqa: PTH111 - pathlib raises on `~nobody`

    def resolve(self, targets: Sequence[Target]) -> dict[str, str]:
        """Each target's name or absolute path, and the title under which it is shown."""
        if not targets:
            raise SaysoError("there is nothing to search; name a file, a folder or a collection")
        definitions = [self.definition(self.identify(target)) for target in targets]
        storage = self.index(list({definition.name for definition in definitions})).storage
        for bare in (one for one in definitions if remote.is_address(one.name)):
            self._admit_address(bare.name)
            if storage.is_shared and not self.is_defined(bare.name):
                self.save(bare)  # So that every machine agrees on where its copy is.
        for path in (root.path for one in definitions for root in one.roots if not root.address):
            if not storage.is_shared or is_readable(path):
                existing(path)
            elif storable(path) != path or not storage.exists():
                raise never_indexed(path)
        return {
            definition.name: definition.title
            or (definition.name if remote.is_address(target) else storable(os.fspath(target)))
            for target, definition in zip(targets, definitions, strict=True)
        }

    def definition(self, name: str) -> Definition:
        if (content := self._store.read(_key(name))) is not None:
            return self._load(_key(name), content)
        if Path(name).is_absolute() or remote.is_address(name):
            return Definition(name, None, (self._root(name),))
        raise NotFoundError(f"{name}: no such collection; `sayso collections` lists them")

    def roots(self, targets: Iterable[str]) -> list[Root]:
        """The targets' files and folders, less those of a definition that is deleted or damaged."""
        found: list[Root] = []
        for name in targets:
            with suppress(SaysoError):
                found += self.definition(name).roots
        return found

    def layout(self, targets: Sequence[str]) -> Layout:
        own = [self.definition(name) for name in targets]
        others = [one for one in self._definitions() if one.name not in targets]
        roots = [root for one in own for root in one.roots]
        remembered = [one.roots[0] for one in others if not one.is_named and overlap(roots, one.roots)]
        rules, uploads = self._rules(own, others), self.uploads(targets)
        if uploaded := uploads.root():
            roots.append(uploaded)
            rules = [*rules, UploadRules(uploads, rules, _bare_roots(own))]
        return Layout(roots, rules, [root for root in remembered if root.exclude])

    def uploads(self, targets: Sequence[str]) -> Uploads:
        return Uploads(self._store, _index_key(targets))

    def upload_audience(self, targets: Sequence[str]) -> Callable[[str], Audience]:
        """A function that says who may read an upload of a name, whether or not there is one."""
        own = [self.definition(name) for name in targets]
        return UploadRules(self.uploads(targets), self._rules(own, self.named()), _bare_roots(own)).audience

    def restrictions(self, definition: Definition) -> Restrictions:
        return Restrictions(definition.name, definition.roots, self._store, _key(definition.name))

    def named(self) -> list[Definition]:
        return [one for one in self._definitions() if one.is_named]

    def define(
        self,
        name: str,
        paths: Sequence[Target],
        *,
        title: str | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        access: Mapping[str, Sequence[str]] | None = None,
        progress: Progress = SILENT,
    ) -> None:
        """Create a named collection, or replace its whole definition."""
        if not _NAME.fullmatch(name):
            raise SaysoError(
                f"{name!r} cannot name a collection; use up to 64 letters, digits, `-`, `_` and `.`"
            )
        if not paths:
            raise SaysoError(f"{name}: a collection needs a file or folder; name one")
        if isinstance(include, str) or isinstance(exclude, str):
            raise SaysoError('include and exclude are lists of patterns; write ["*.md"]')
        rules = {pattern: _groups(pattern, groups) for pattern, groups in (access or {}).items()}
        roots = [self._root(self.identify(path if remote.is_address(path) else Path(path))) for path in paths]
        for copy in copies_of(roots):
            copy.update(progress)
        for path in {root.path for root in roots} - self._shared_roots(name):
            existing(path)
        roots = [replace(root, include=(*include,), exclude=(*exclude,), access=rules) for root in roots]
        self.save(Definition(name, title, tuple(roots)))

    def save(self, definition: Definition) -> None:
        """Also records restricted files now, so that one moved before any indexing keeps its rule."""
        Layout(definition.roots)  # Refuses a bad pattern now, not at the first question.
        self.restrictions(definition)
        with suppress(SaysoError):  # A definition that is damaged can still be replaced.
            self._track_moves(self.definition(definition.name))
        self._store.write(_key(definition.name), msgspec.json.encode(definition))
        self._track_moves(definition)

    def warnings(self, name: str) -> list[str]:
        """Warnings about access rules that match no file, and about moved restricted files."""
        definition = self.definition(name)
        return list(self.restrictions(definition).warnings()) if definition.has_rules else []

    def is_defined(self, name: str) -> bool:
        return self._store.read(_key(name)) is not None

    def forget(self, name: str) -> None:
        self.uploads([name]).forget()
        self._store.forget(_key(name))
        self._store.forget(_key(name) + SUFFIX)

    def prepare(self) -> None:
        self._store.prepare()

    def index(self, names: Sequence[str]) -> Index:
        """Each set of paths has its own index, so other folders do not skew its term statistics."""
        return Index(self._store.storage(_index_key(names)))

    def indexes(self) -> list[Index]:
        return list(map(Index, self._store.storages()))

    def _definitions(self) -> list[Definition]:
        found = (self._load(key, content) for key, content in self._store.read_all().items())
        return sorted(found, key=lambda one: one.name)

    def _rules(self, own: Sequence[Definition], others: Sequence[Definition]) -> list[Restrictions]:
        """A bare path gets the access rules of every collection it overlaps, so it cannot bypass them."""
        bare = _bare_roots(own)
        applicable = [*own, *(one for one in others if overlap(bare, one.roots))]
        return [self.restrictions(one) for one in applicable if one.has_rules]

    def _load(self, key: str, content: bytes) -> Definition:
        """A copy is in the present home, which may have been restored elsewhere, unless machines share it."""
        found = _decode(content, self._store.place(key))
        if not any(root.address for root in found.roots) or self._store.storage(key).is_shared:
            return found
        roots = (replace(root, path=self._root(root.address or root.path).path) for root in found.roots)
        return replace(found, roots=tuple(roots))

    def _root(self, target: str) -> Root:
        return root_of(target, self._store.key) if remote.is_address(target) else Root(target)

    def _admit_address(self, address: str) -> None:
        """Another branch or part of a source has a copy of its own, which no collection's rules reach."""
        for one in self.named():
            ruled = (root.address for root in one.roots if root.access and root.address != address)
            if any(other and remote.may_overlap(address, other) for other in ruled):
                raise SaysoError(
                    f"{address} overlaps the collection {one.name}, whose access rules would not apply; "
                    "use that collection, or define one for this address"
                )

    def _track_moves(self, definition: Definition) -> None:
        if definition.has_rules:
            self.restrictions(definition).track_moves()

    def _shared_roots(self, name: str) -> set[str]:
        """A shared collection's current roots. They need not exist here, so any machine can edit rules."""
        if self.index([name]).storage.is_shared and self.is_defined(name):
            return {root.path for root in self.definition(name).roots}
        return set()


def catalogs() -> list[Catalog]:
    """Every tenant's catalog in PostgreSQL, if it is configured."""
    from sayso.documents.index.postgres.catalog_store import catalog_stores

    url = database_url()
    return list(map(Catalog, catalog_stores(url))) if url else []


def _store(key: str) -> CatalogStore:
    if url := database_url():
        from sayso.documents.index.postgres.catalog_store import PostgresCatalogStore

        return PostgresCatalogStore(url, key)
    from sayso.documents.index.embedded.catalog_store import FolderCatalogStore

    return FolderCatalogStore(key)


def _bare_roots(definitions: Sequence[Definition]) -> list[Root]:
    return [root for one in definitions if not one.is_named for root in one.roots]


def _groups(pattern: str, groups: Sequence[str]) -> tuple[str, ...]:
    if isinstance(groups, str) or not groups or not all(groups):
        raise SaysoError(f"the access rule for {pattern!r} needs a list of groups; name at least one")
    return tuple(groups)


def _index_key(names: Sequence[str]) -> str:
    return _key("\0".join(sorted(names)))


def _key(name: str) -> str:
    """A readable key that is a safe, unique file name, even where case is ignored."""
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:24]
    return "-".join([*re.findall("[A-Za-z0-9]{1,20}", name)[-2:], digest])


def _decode(encoded: bytes, place: str) -> Definition:
    try:
        content = msgspec.json.decode(encoded, type=dict)
        refuse_newer_format(place, content.get("format", FORMAT), FORMAT)
        return msgspec.convert(content, Definition)
    except msgspec.DecodeError as error:
        raise SaysoError(f"{place}: damaged ({error}); delete it and define the collection again") from error
