"""A folder of exported telemetry: what each of its files holds, and how to open one."""

import csv
import gzip
import io
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from sayso.core.text import clip

ALERT, BASELINE, RUNBOOKS = "alert.json", "baseline", "runbooks"
KUBERNETES_EVENT = r'"(involvedObject|regarding)"\s*:\s*\{'
_OPENING_BYTES = 16_384
_TABLE, _JSON = r"\.[ct]sv", r"\.(json|jsonl|ndjson)"
_CHANGES = r"^(changes|deploys|deployments|releases)"
# The field of `Export`, the end of a file's name, and what its opening must hold. The first fit decides.
_KINDS = (
    ("traces", _JSON, r'"resourceSpans"\s*:|"spans"\s*:\s*\[\s*\{'),
    ("changes", _JSON, KUBERNETES_EVENT),
    ("changes", rf"{_CHANGES}({_TABLE}|{_JSON}|\.(txt|log|md))", ""),
    ("logs", _TABLE, r'(?im)^(?=.*(time|date|\bts\b))(.*[,;\t])?"?(message|msg|line|body)"?([,;\t]|$)'),
    ("tables", _TABLE, ""),
    ("logs", r"(\.(log|jsonl|ndjson|txt|out)|^syslog|^messages|logs?\.json)([.-]\d+)*", ""),
    ("logs", _JSON, r'(?i)"(message|msg|@mt?)"\s*:'),
)
_GENERIC = {"log", "logs", "metrics", "out", "stdout", "stderr", "app", "access", "error", "errors"}


class MalformedError(Exception):
    """A file is not what its name or its opening says."""


UNREADABLE = (OSError, EOFError, zlib.error, csv.Error, MalformedError)


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """Its path relative to the export's folder."""

    @property
    def in_baseline(self) -> bool:
        return self.name.startswith(f"{BASELINE}/")

    @property
    def is_table(self) -> bool:
        return self.ends_in(_TABLE)

    @property
    def service(self) -> str:
        """The service for rows that name none: `db.log` and `db/app.log` are both db's."""
        *folders, stem = self.name.removeprefix(f"{BASELINE}/").split("/")
        own = stem.partition(".")[0]
        names = ["" if own.isdecimal() else own, *reversed(folders)]  # The kubelet writes `db/0.log`.
        return next((name for name in names if name and name.lower() not in _GENERIC), own or stem)

    def cut_by(self, error: Exception) -> str:
        return f"{self.name} could not be read to its end ({clip(str(error), 200)})"

    def ends_in(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i){pattern}(\.gz)?$", self.path.name))

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        from sayso.documents.formats.decoding import encoding_of

        with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as stream:
            encoding = encoding_of(stream.read1(_OPENING_BYTES))
            stream.seek(0)
            yield io.TextIOWrapper(stream, encoding, "replace")

    def opening(self) -> str:
        """Its first text. A fault is left for whatever reads the whole file to report."""
        try:
            with self.open() as text:
                return text.read(_OPENING_BYTES)
        except UNREADABLE:
            return ""


@dataclass(frozen=True)
class Export:
    tables: tuple[File, ...] = ()
    logs: tuple[File, ...] = ()
    traces: tuple[File, ...] = ()
    changes: tuple[File, ...] = ()
    others: tuple[File, ...] = ()
    """Files of no known kind, and links that lead out of the folder."""

    @property
    def is_empty(self) -> bool:
        return not (self.tables or self.logs or self.traces or self.changes)

    @classmethod
    def at(cls, folder: Path) -> "Export":
        """Empty if the folder is missing or cannot be listed."""
        kinds = defaultdict(list)
        try:
            for file in _files_in(folder):
                inside = file.path.is_file() and file.path.resolve().is_relative_to(folder.resolve())
                # A folder that cannot be listed then fails as an unreadable log does, and is named.
                kind = _kind_of(file) if inside else "logs" if _is_closed(file.path) else "others"
                kinds[kind].append(file)
        except OSError:
            return cls()
        return cls(**{kind: tuple(files) for kind, files in kinds.items()})


def _files_in(folder: Path) -> Iterator[File]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        is_telemetry = "/." not in f"/{name}" and name != ALERT and not name.startswith(f"{RUNBOOKS}/")
        if is_telemetry and (path.is_symlink() or path.is_file() or _is_closed(path)):
            yield File(path, name)


def _is_closed(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not os.access(path, os.R_OK | os.X_OK)


def _kind_of(file: File) -> str:
    opening = cache(file.opening)
    named = ((kind, holds) for kind, end, holds in _KINDS if file.ends_in(end))
    return next((kind for kind, holds in named if not holds or re.search(holds, opening())), "others")
