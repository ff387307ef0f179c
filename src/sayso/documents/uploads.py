"""Files that people upload to a collection. They are kept beside its definition, so servers share them.

The index reads them from a folder of the home, which is only a copy and is made again whenever it differs.
"""

import hashlib
import os
import shutil
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import msgspec

from sayso import settings
from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.core.text import clip, visible
from sayso.documents import access, formats
from sayso.documents.index.backend import CatalogStore
from sayso.documents.restrictions.rules import Restrictions
from sayso.documents.sources.roots import Root, Selection
from sayso.documents.sources.scanning import Scan, is_passed_over
from sayso.system.files import keep_only, write_atomically

FORMAT = 1
FOLDER = "uploads"
MOST_FILES = 1000
_LONGEST_NAME = 200
_CONTENT = ".upload-"  # Between the collection's key and a digest, in the key of an upload's content.


@dataclass(frozen=True)
class Upload:
    name: str
    """With any folders, as in `hr/pay.md`. Access rules are matched against it."""
    digest: str
    size: int
    owner: str
    at: float
    audience: access.Audience = access.EVERYONE
    """Who could read it when it came. A later rule may narrow that, and none widens it."""


@dataclass(frozen=True)
class _Manifest:
    folder: str = ""
    """The copy on the machine that made the last change. A shared index reads that one."""
    files: tuple[Upload, ...] = ()
    format: int = FORMAT


class UploadRoot(Root):
    @property
    def is_copy(self) -> bool:
        return True


class UploadRules(Restrictions):
    """The definitions' rules, applied to an upload's name, and to that name under each bare path."""

    def __init__(self, uploads: "Uploads", ruled: Sequence[Restrictions], bare: Sequence[Root]) -> None:
        super().__init__(FOLDER, (), uploads.store, uploads.list_key)
        self._folder, self._ruled, self._bare = uploads.path() + os.sep, ruled, bare
        self._kept = {one.name.casefold(): one.audience for one in uploads.files()}

    def audience(self, name: str) -> access.Audience:
        """Who may read an upload of that name, whether or not there is one."""
        audience = self._kept.get(name.casefold(), access.EVERYONE)
        paths = [str(Path(root.path, name)) for root in self._bare]
        for one in self._ruled:
            inherited = (groups for path in paths for groups in one.conditions(path))
            audience = reduce(access.narrowed, [*one.matching([name]).values(), *inherited], audience)
        return audience

    def conditions(self, path: str) -> list[tuple[str, ...]]:
        if not path.startswith(self._folder):
            return []
        return list(access.conditions(self.audience(path.removeprefix(self._folder).replace(os.sep, "/"))))

    def track_moves(self, scanned: Sequence[Selection] = (), found: Scan | None = None) -> None:
        """An upload cannot be moved."""


class Uploads:
    """One collection's, as listed when this was made. To change them, first take the tenant's lock."""

    def __init__(self, store: CatalogStore, key: str) -> None:
        self.store, self._key, self.list_key = store, key, f"{key}.{FOLDER}"
        self._in_any_home = Path(FOLDER, store.key, key, FOLDER)
        self._folder = settings.home().resolve() / self._in_any_home
        self._copy_list = self._folder.with_name("copied.json")
        self._manifest = self._read()

    def files(self) -> tuple[Upload, ...]:
        return self._manifest.files

    def path(self, name: str = "") -> str:
        """Where the index reads an upload or, with no name, all of them. That may be on another machine."""
        is_shared = self.files() and self.store.storage(self._key).is_shared
        return str(Path(self._manifest.folder if is_shared else self._folder, name))

    def holds(self, path: str) -> bool:
        """Whether a path is that of an upload, present or removed, in any server's home."""
        return f"{os.sep}{self._in_any_home}{os.sep}" in path

    def add(
        self, name: str, content: bytes, owner: str, at: float, audience: access.Audience = access.EVERYONE
    ) -> Upload:
        """It takes the place of any upload of that name."""
        others = [one for one in self.files() if one.name.casefold() != name.casefold()]
        if len(others) >= MOST_FILES:
            raise SaysoError(f"a collection may have {MOST_FILES:,} uploads; remove some")
        for one in others:
            shorter, longer = sorted((one.name.casefold(), name.casefold()), key=len)
            if longer.startswith(f"{shorter}/"):
                raise SaysoError(f"{name}: a file and a folder would share a name; choose another")
        upload = Upload(name, hashlib.sha256(content).hexdigest(), len(content), owner, at, audience)
        self.store.write(self._content_key(upload), msgspec.json.encode(content))
        self._save([*others, upload])
        return upload

    def remove(self, name: str) -> None:
        self._save([one for one in self.files() if one.name != name])

    def forget(self) -> None:
        if self.files():
            self._save([])
        self.store.forget(self.list_key)
        shutil.rmtree(self._folder.parent, ignore_errors=True)

    def copy_to(self, target: CatalogStore) -> None:
        if (files := self.files()) and not (theirs := Uploads(target, self._key)).files():
            for one in files:
                target.write(self._content_key(one), self._content(one))
            theirs._save(files)

    def root(self) -> UploadRoot | None:
        """Where to index them from, with this machine's copy brought up to date. None if there are none."""
        if self._copied() != msgspec.json.encode(self._to_copy()):
            self._update_copy()
        return UploadRoot(self.path()) if self.files() else None

    def _copied(self) -> bytes:
        """The uploads that this machine's copy holds, as JSON."""
        return self._copy_list.read_bytes() if self._copy_list.exists() else b"[]"

    def _to_copy(self) -> tuple[Upload, ...]:
        return self.files() if self.path() == str(self._folder) else ()

    def _update_copy(self) -> None:
        """The folder stays even when it is empty, since a question may be scanning it."""
        from filelock import FileLock

        for folder in (self._folder.parents[2], self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._folder.with_name("lock")):
            self._manifest = self._read()  # Again, since the wait may have been long.
            copied, wanted = self._copied(), self._to_copy()
            write_atomically(self._copy_list, b"")  # If this is cut short, the next use starts again.
            keep_only(self._folder, {one.name for one in wanted})
            for one in wanted:
                path = self._folder / one.name
                if not (msgspec.json.encode(one) in copied and path.exists()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, msgspec.json.decode(self._content(one), type=bytes), 0o600)
            write_atomically(self._copy_list, msgspec.json.encode(wanted))

    def _content(self, upload: Upload) -> bytes:
        if (stored := self.store.read(self._content_key(upload))) is None:
            raise SaysoError("an upload's content is missing; try again, or restore a backup")
        return stored

    def _content_key(self, upload: Upload) -> str:
        return f"{self._key}{_CONTENT}{upload.digest}"

    def _read(self) -> _Manifest:
        place = self.store.place(self.list_key)
        try:
            manifest = msgspec.json.decode(self.store.read(self.list_key) or b"{}", type=_Manifest)
        except msgspec.DecodeError as error:
            raise SaysoError(f"{place}: damaged ({error}); restore it, or delete it") from error
        refuse_newer_format(place, manifest.format, FORMAT)
        return manifest

    def _save(self, files: Sequence[Upload]) -> None:
        unused = {*map(self._content_key, self.files())} - {*map(self._content_key, files)}
        self._manifest = _Manifest(str(self._folder), tuple(sorted(files, key=lambda one: one.name)))
        self.store.write(self.list_key, msgspec.json.encode(self._manifest))
        for key in unused:
            self.store.forget(key)


def upload_lists(home: Path) -> set[Path]:
    """The files in which a home lists its collections' uploads."""
    return set(home.glob(f"indexes/*/*.{FOLDER}.json"))


def is_removed_upload(file: Path) -> bool:
    """Whether a home's file is for the content of an upload that the home's list no longer has."""
    key, is_content, digest = file.stem.partition(_CONTENT)
    listing = file.with_stem(f"{key}.{FOLDER}")
    return bool(is_content) and listing.exists() and digest.encode() not in listing.read_bytes()


def checked_name(given: str) -> str:
    """A name that stays inside the uploads' folder on any system, and that the index would read."""
    name = unicodedata.normalize("NFC", given.strip())
    is_plain = visible(name) == name and name.isprintable() and not set(name) & set('\\:*?"<>|')
    parts_are_plain = all(part and part == part.strip(". ") and part[0] != "~" for part in name.split("/"))
    if not (is_plain and parts_are_plain and len(os.fsencode(name)) <= _LONGEST_NAME):
        raise SaysoError(f"{clip(given, 80)!r} cannot name an upload; use a plain name, such as policy.pdf")
    if any(map(is_passed_over, name.split("/"))):
        raise SaysoError(f"{name}: Sayso passes over that name, as a program's own; choose another")
    if not formats.can_read(name):
        raise SaysoError(f"{name}: its format is not one that Sayso reads; export it as PDF or text")
    return name
