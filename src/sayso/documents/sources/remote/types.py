"""What a remote source is given, and what it gives back."""

import errno
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import SplitResult

from sayso.documents.passages import Passage

MOST_SECONDS = 900
MOST_BYTES, LARGEST_FILE = 2_000_000_000, 100_000_000
TOO_LARGE = f"it is over {LARGEST_FILE // 1_000_000} MB; download it, and name the file"
BAD_NAME = "its name clashes with another's, or cannot be a file's here; rename it"
NAME_ERRORS = (errno.EEXIST, errno.EINVAL, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR)
TOO_SLOW = f"it took over {MOST_SECONDS // 60} minutes; name a part of it"


class FetchError(Exception):
    """The fetch cannot go on. The message has the cause, and no credential."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Address:
    url: str
    """In its one spelling, with no credential: safe to show and to store."""
    login: str = field(default="", repr=False)
    """The `USER:PASSWORD` that was typed into it, still percent-encoded. It is never stored."""


@dataclass(frozen=True)
class File:
    url: str
    tag: tuple[str, ...] = ()
    """What tells its source whether it has changed: a blob's id, or HTTP's validators."""


@dataclass
class Listing:
    """What a source holds. The keys are paths in the copy."""

    files: dict[str, File] = field(default_factory=dict)
    skipped: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The URL of each file that was not copied, and why."""
    commit: str | None = None
    problem: str = ""
    """Why the fetch was incomplete. What it did not reach stays as it was."""
    retry_after: float = 0.0


@dataclass
class Fetch:
    """One fetch. New and changed files wait in `staging`, so a failure leaves the copy as it was."""

    address: Address
    previous: Mapping[str, File]
    copy: Path
    staging: Path
    state: Path
    """A folder for whatever the source keeps between fetches."""
    advance: Callable[[int], None]
    deadline: float = field(default_factory=lambda: time.monotonic() + MOST_SECONDS)
    size: int = 0

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise FetchError(TOO_SLOW)
        return left

    def count(self, size: int) -> None:
        self.size += size
        if self.size > MOST_BYTES:
            raise FetchError(f"it holds over {MOST_BYTES // 10**9} GB; name a part of it")

    def write(self, name: str, content: bytes) -> str:
        """Stage a file. Returns nothing, or why it was skipped."""
        try:
            if not (path := (self.staging / name).resolve()).is_relative_to(self.staging):
                return BAD_NAME
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("xb")  # Where case is ignored, two names may be one file.
        except OSError as error:
            if error.errno not in NAME_ERRORS:
                raise
            return BAD_NAME
        with file:
            file.write(content)
        return ""


class Source(Protocol):
    def address(self, parts: SplitResult) -> Address:
        """Its URL is empty if it is not valid, unless a `SaysoError` can say more."""

    def family(self, url: str) -> str:
        """Two addresses can hold the same document only if one's family starts with the other's."""

    def fetch(self, job: Fetch) -> Listing:
        """List the files, and write those that are new or changed. Raises `FetchError`."""

    def link(self, url: str, path: str, passage: Passage) -> str:
        """A file's URL, pointed at a passage of its copy at `path`."""
