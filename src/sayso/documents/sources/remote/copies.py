"""`Copy`: a remote source's files in the home, and the decision of when to fetch them again."""

import hashlib
import re
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.core.text import ago, clip
from sayso.documents.index.backend import CatalogStore
from sayso.documents.results import Hit, Skip
from sayso.documents.sources import remote
from sayso.documents.sources.remote.types import BAD_NAME, NAME_ERRORS, Address, Fetch, FetchError, Listing
from sayso.documents.sources.roots import Root
from sayso.documents.sources.scanning import current_stamp
from sayso.progress import Progress
from sayso.store.db import database_url
from sayso.system.files import keep_only, write_atomically

# A question waits for a fetch that is this quick. A slower source is fetched daily, or by `sayso index`.
_QUICK_SECONDS, _SLOW_GAP_SECONDS = 10.0, 86_400.0
GAP_SECONDS = 60.0
"""A process that keeps running asks a source no more often than this."""
# Questions leave a source that timed out alone for this many times as long as it kept them waiting.
_PAUSE_FACTOR = 20
_STARTED = time.time()

_logins: dict[str, str] = {}


@dataclass(frozen=True)
class _Manifest:
    listing: Listing = field(default_factory=Listing)
    fetched: float = 0.0
    """When the copy was last whole or, if it never was, first made."""
    tried: float = 0.0
    seconds: float = 0.0
    """How long the last whole fetch took."""
    wasted: float = 0.0
    """How long the last fetch took, if it failed slowly."""

    @property
    def is_slow(self) -> bool:
        return self.seconds > _QUICK_SECONDS


def root_of(address: str, tenant: str) -> Root:
    """`tenant` is the catalog's key. The folder has the source's name, since a server's callers see that."""
    key = _digest(address)
    name = re.findall(r"[A-Za-z0-9][\w.-]{0,60}", address, re.ASCII)[-1].removesuffix(".git").rstrip(".")
    return Root(str(_copies() / tenant / key / "files" / name), address=address)


def keep_login(address: Address, tenant: str) -> None:
    """Keep typed credentials in memory, since a server opens its collections again by their addresses."""
    if address.login:
        _logins[root_of(address.url, tenant).path] = address.login


def copies_of(roots: Iterable[Root]) -> list["Copy"]:
    return [Copy(root.address, Path(root.path)) for root in roots if root.address]


def _copies() -> Path:
    return settings.home().resolve() / "copies"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


class Copy:
    def __init__(self, address: str, files: Path) -> None:
        self.address, self._files, self._folder = address, files, files.parents[1]
        self._read: tuple[str | None, _Manifest] = (None, _Manifest())
        self._shared_key = f"{_digest(str(files))}.copy"

    @property
    def is_here(self) -> bool:
        """False where a shared collection's copy is in the home of another machine."""
        return self._folder.parents[1] == _copies()

    def is_due(self) -> bool:
        """Whether a question should wait for a fetch. A quick source is asked by each new process."""
        manifest = self._manifest()
        gap = _SLOW_GAP_SECONDS if manifest.is_slow else GAP_SECONDS * (manifest.tried > _STARTED)
        is_over = time.time() - manifest.tried >= max(gap, _PAUSE_FACTOR * manifest.wasted)
        return is_over or not (manifest.fetched and self._files.is_dir())

    def update(self, progress: Progress) -> None:
        """Fetch what has changed. A failure keeps the last copy, and raises only if there is none."""
        from filelock import FileLock

        asked = time.time()
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._folder / "lock"):
                last = self._manifest()  # Another process may have fetched while this one waited.
                if not (last.tried > asked or asked < last.tried + last.listing.retry_after):
                    manifest = msgspec.json.encode(self._fetch(progress))
                    write_atomically(self._folder / "copy.json", manifest)
                    if shared := self._shared():
                        shared.write(self._shared_key, manifest)
        except OSError as error:
            raise SaysoError(
                f"{self._folder}: cannot be written ({error.strerror}); check the disk"
            ) from error
        if not (self._manifest().fetched and self._files.is_dir()):
            raise SaysoError(f"{self.address}: cannot be fetched: {self._manifest().listing.problem}")

    def note(self) -> str | None:
        """What a reader should know of the copy's age."""
        manifest = self._manifest()
        age, url = time.time() - manifest.fetched, self.address
        if problem := manifest.listing.problem:
            return f"{url} could not be fetched in full ({problem}); using the copy made {ago(age)}"
        if manifest.is_slow and age > GAP_SECONDS:
            return f"using the copy of {url} made {ago(age)}; `sayso index` fetches it again"
        return None

    def skipped(self) -> dict[str, Skip]:
        """By the path that each would have had, which says whom the access rules let know of it."""
        skipped = self._manifest().listing.skipped
        return {str(self._files / name): Skip(url, reason) for name, (url, reason) in skipped.items()}

    def linked(self, hit: Hit) -> Hit | None:
        """The hit with its URL and commit. None if it is not from this copy."""
        path, listing = Path(hit.path), self._manifest().listing
        file = path.is_relative_to(self._files) and listing.files.get(
            path.relative_to(self._files).as_posix()
        )
        if not file:
            return None
        url = remote.source_of(self.address).link(file.url, hit.path, hit.passage)
        return replace(hit, url=url, commit=listing.commit)

    def remove(self) -> None:
        if shared := self._shared():
            shared.forget(self._shared_key)
        if self.is_here:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _fetch(self, progress: Progress) -> _Manifest:
        last, began, staging = self._manifest(), time.time(), self._folder / "staging"
        previous = {name: file for name, file in last.listing.files.items() if (self._files / name).is_file()}
        shutil.rmtree(staging, ignore_errors=True)
        try:
            with progress.task(f"Fetching {clip(self.address, 60)}", None) as advance:
                address = Address(self.address, _logins.get(str(self._files), ""))
                job = Fetch(address, previous, self._files, staging, self._folder / "state", advance)
                listing = remote.source_of(self.address).fetch(job)
            if not listing.files:
                reasons = [listing.problem, *(f"{url}: {why}" for url, why in listing.skipped.values())]
                raise FetchError(next(filter(None, reasons), "it holds no document"), listing.retry_after)
            self._apply(listing, staging)
        except FetchError as error:
            failed = replace(last.listing, problem=str(error), retry_after=error.retry_after)
            took = time.time() - began
            return replace(
                last, listing=failed, tried=began + took, wasted=took * (took > _QUICK_SECONDS / 2)
            )
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        now = time.time()
        return _Manifest(listing, (listing.problem and last.fetched) or now, now, now - began)

    def _apply(self, listing: Listing, staging: Path) -> None:
        """Unchanged files are not touched, so the index does not read them again."""
        keep_only(self._files, listing.files)
        for name in [name for name in listing.files if (staging / name).is_file()]:
            try:
                (self._files / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(self._files / name)
            except OSError as error:
                if error.errno not in NAME_ERRORS:
                    raise
                listing.skipped[name] = listing.files.pop(name).url, BAD_NAME

    def _manifest(self) -> _Manifest:
        """One that is missing or damaged counts as empty, so everything is fetched again."""
        path, shared = self._folder / "copy.json", None if self.is_here else self._shared()
        # A row has no stamp, so it is read once a second at most.
        if (stamp := str(int(time.time())) if shared else current_stamp(str(path))) != self._read[0]:
            try:
                content = shared.read(self._shared_key) if shared else path.read_bytes()
                self._read = stamp, msgspec.json.decode(content or b"", type=_Manifest)
            except (OSError, msgspec.DecodeError):
                self._read = stamp, _Manifest()
        return self._read[1]

    def _shared(self) -> CatalogStore | None:
        """The tenant's catalog in PostgreSQL, where machines that lack the copy find its manifest."""
        if not (url := database_url()):
            return None
        from sayso.documents.index.postgres.catalog_store import PostgresCatalogStore

        return PostgresCatalogStore(url, self._folder.parent.name)
