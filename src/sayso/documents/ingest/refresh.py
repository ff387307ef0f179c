"""Applying file changes to an index by parsing, reusing or removing each."""

import os
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sayso.core.clock import iso
from sayso.documents import contents, formats
from sayso.documents.contents import Content
from sayso.documents.formats import credentials
from sayso.documents.index import SHARES, Index, Writer
from sayso.documents.index.types import RETRY, File, version_in
from sayso.documents.ingest.changes import UNSETTLED, Plan, reassigned, signatures
from sayso.documents.layout import Layout
from sayso.documents.passages import Document
from sayso.documents.sources import scanning
from sayso.documents.sources.roots import under
from sayso.documents.sources.versions import has_only_grown, read_version
from sayso.progress import SILENT, Progress

if TYPE_CHECKING:
    from sayso.documents.parsing.pool import Parsers

# A crash loses the work since the last save. Searches see the work up to the last publish.
_SAVE_SECONDS = 1.0
_PUBLISH_SECONDS = 8.0
# Two writes this close may have the same timestamp: FAT rounds to two seconds.
_CLOCK_TICK_SECONDS = 2.0
# Fewer files than this are read before another process would have joined in.
_WORTH_SHARING = 8


def read_shares(
    layout: Layout, index: Index, targets: Sequence[str], work: Plan, progress: Progress
) -> Counter[str]:
    """Parse the shares of the files that no other process has claimed. `Refresh.run` does the rest."""
    stale, counts = [path for path in work.stale if not under(work.elsewhere, path)], Counter[str]()
    if len(stale) < _WORTH_SHARING or not index.storage.is_shared:
        return counts
    with (
        index.sharing_files(targets) as shares,
        _parsers(index, len(stale)) as parsers,
        progress.task("Reading files", len(stale)) as advance,
    ):
        for share, writer in shares:
            if paths := [path for path in stale if zlib.crc32(path.encode()) % SHARES == share]:
                counts += Refresh(layout, index, writer, work).run_share(paths, parsers, advance)
    return counts


def _parsers(index: Index, files: int) -> "Parsers":
    from sayso.documents.parsing.pool import Parsers

    return Parsers(index.storage.scratch, files)


class Refresh:
    """Carries out a plan, counting the files that were added, changed, moved and removed."""

    def __init__(self, layout: Layout, index: Index, writer: Writer, work: Plan) -> None:
        self._layout, self._index, self._writer, self._plan = layout, index, writer, work
        self._unread = {skip.path for skip in index.faults().skipped}
        self._gone, self._moved_from = set(work.gone), set[str]()
        self._saved = self._published = time.monotonic()
        self.counts: Counter[str] = Counter()

    def run(self, progress: Progress) -> Counter[str]:
        stale = self._plan.stale
        self._writer.begin(self._layout.fingerprint)
        self._writer.save()
        self._record_origins()
        with (progress if stale else SILENT).task("Reading files", len(stale)) as advance:
            new = {file.path: file for file in self._handle_without_parsing(advance)}
            if new:
                self._parse(new, advance)
            # Last, so that a file which was both moved and edited can reuse its old vectors.
            for path in self._gone:
                self._writer.remove(path)
            self.counts["removed"] += len(self._gone - self._moved_from - self._unread)
            self._writer.publish(self._layout.fingerprint)
        return self.counts

    def run_share(self, paths: list[str], parsers: "Parsers", advance: Callable[[int], None]) -> Counter[str]:
        """Other processes write too, so each file has its own transaction, once it is parsed."""
        known = self._index.signatures()
        untouched = [path for path in paths if known.get(path) == self._plan.known.get(path)]
        files = filter(None, map(self._describe, untouched))
        new = {
            file.path: file for file in files if not file.problem and not self._writer.find_duplicate(file)
        }
        advance(len(paths) - len(new))
        for parsed in filter(None, parsers.parse(new)):
            self._writer.begin(self._layout.fingerprint)
            self._put_parsed(replace(new[parsed.path], problem=parsed.problem), parsed.documents())
            self._writer.save()
            advance(1)
        self._writer.publish()
        return self.counts

    def _record_origins(self) -> None:
        if self._index.storage.is_shared:
            here = [root for root in self._layout.selections if root not in self._plan.elsewhere]
            paths = [*self._plan.known, *self._plan.stale]
            if filled := [root.path for root in here if any(map(root.holds, paths))]:
                self._writer.record_origins(list(map(scanning.origin, filled)))

    def _handle_without_parsing(self, advance: Callable[[int], None]) -> Iterator[File]:
        """Handle the files that need no parsing, and yield the rest."""
        for path in self._plan.stale:
            if under(self._plan.elsewhere, path):
                self._reassign(path)
            elif (file := self._describe(path)) is None:
                self._gone |= {path} & self._plan.known.keys()
            elif file.problem:
                self._writer.put(file)
            elif self._plan.known.get(path) == RETRY or not self._reuse(file):
                yield file
                continue
            advance(1)
            self._checkpoint()

    def _reassign(self, path: str) -> None:
        """Apply new rules to a file on another machine, screening its stored text for credentials."""
        audience = self._layout.audience(path)
        stored = Document(
            tuple(b for body in self._writer.passages(path) for b in contents.unpack(body).blocks)
        )
        problem = credentials.SKIPPED if credentials.screened(stored) is not stored else None
        self._writer.reassign(path, self._layout.relative(path), reassigned(audience), audience, problem)

    def _reuse(self, file: File) -> bool:
        if self._writer.restamp(file):
            return True
        source = self._writer.find_duplicate(file)
        if source is None:
            return False
        self._writer.copy(source, file)
        if source in self._gone and source not in self._moved_from and file.path not in self._plan.known:
            self._moved_from.add(source)
            self.counts["moved"] += 1
        elif source != file.path:
            self._count(file)
        return True

    def _parse(self, files: dict[str, File], advance: Callable[[int], None]) -> None:
        with _parsers(self._index, len(files)) as parsers:
            for parsed in parsers.parse(files):
                if parsed:
                    self._put_parsed(replace(files[parsed.path], problem=parsed.problem), parsed.documents())
                    advance(1)
                self._checkpoint()

    def _put_parsed(self, file: File, documents: Iterator[Content]) -> None:
        file = _rechecked(file)
        if not file.problem and self._writer.find_duplicate(file) != file.path:
            self._count(file)
        self._writer.put(file, documents)

    def _count(self, file: File) -> None:
        was_read = file.path in self._plan.known and file.path not in self._unread
        self.counts["changed" if was_read else "added"] += 1

    def _checkpoint(self) -> None:
        now = time.monotonic()
        if now - self._published > _PUBLISH_SECONDS:
            self._writer.publish()
            self._published = time.monotonic()
        elif now - self._saved > _SAVE_SECONDS:
            self._writer.save()
            self._saved = now

    def _describe(self, path: str) -> File | None:
        """None if the file has vanished since the scan."""
        try:
            status = Path(path).stat()
        except OSError:
            return None
        stamp = scanning.stamp(status)
        digest, problem = _digest(path, status.st_size)
        return File(
            path=path,
            relative=self._layout.relative(path),
            signature=UNSETTLED if _is_unsettled(status) else signatures(self._layout, {path: stamp})[path],
            stamp=stamp,
            digest=digest,
            modified=_iso(status.st_mtime),
            audience=self._layout.audience(path),
            problem=problem,
        )


def _is_unsettled(status: os.stat_result) -> bool:
    """Whether a coarse timestamp is so recent that it could hide a second write."""
    return status.st_mtime_ns % 10**7 == 0 and abs(time.time() - status.st_mtime) < _CLOCK_TICK_SECONDS


def _digest(path: str, size: int) -> tuple[str | None, str | None]:
    """The file's digest, or else the reason why it is skipped."""
    if credentials.has_a_secret_name(path):
        return None, "it looks like a secret; if it is not, copy its text to a file with another name"
    if not formats.can_read(path):
        return None, "its format is not one that Sayso reads; export it as PDF or text"
    try:
        return f"{read_version(path, size)} {formats.VERSION}", None
    except OSError as error:
        return None, f"it cannot be opened ({error.strerror}); check its permissions"


def _rechecked(file: File) -> File:
    """Recheck a file after parsing. If it only grew, keep the text and mark it to be parsed again."""
    stamp = scanning.current_stamp(file.path)
    if stamp == file.stamp and not file.problem:
        return file
    if stamp and not file.problem and has_only_grown(file.path, file.stamp, version_in(file.digest)):
        return replace(
            file, signature=RETRY, stamp=stamp, digest=_digest(file.path, scanning.size_in(stamp))[0]
        )
    return replace(file, digest=None)


def _iso(timestamp: float) -> str:
    """Clamped to what every platform can format, since archives can hold absurd times."""
    return iso(min(max(timestamp, 0), 2**34))
