"""Changing an index's files. A file is replaced in one transaction, so a kill leaves it old or new."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from sayso.core.errors import SaysoError
from sayso.documents import access
from sayso.documents.contents import Content
from sayso.documents.filters import day_number
from sayso.documents.index import vectors, words
from sayso.documents.index.database import Database
from sayso.documents.index.types import File

# What would end or split a `[source]` mark, or steer a terminal.
_UNCITABLE = re.compile(r"[\[\],;`\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_LONGEST_NAME = 120
_WARNINGS_KEPT = 3


class Writer:
    def __init__(self, db: Database, folder: Path) -> None:
        self._db, self._folder = db, folder

    def begin(self, definition: str) -> None:
        """An empty index complies with a new definition at once; any other, only when the work is done."""
        if self._db.state("definition") != definition:
            self._db.set_state(definition=None if self._db.value("SELECT 1 FROM files") else definition)
            self.save()

    def restamp(self, file: File) -> bool:
        """Note a new stamp, if that is all that has changed."""
        updated = self._db.execute(
            """UPDATE files SET signature = :signature, stamp = :stamp, modified = :modified
            WHERE path = :path AND digest = :digest AND audience = :audience
            AND substr(modified, 1, 10) = substr(:modified, 1, 10)""",
            vars(file),
        )
        return updated.rowcount > 0

    def twin(self, file: File) -> str | None:
        """The path of an indexed file with the same bytes: its own, if that is one."""
        query = "SELECT path FROM files WHERE digest = ? ORDER BY path = ? DESC LIMIT 1"
        found: str | None = self._db.value(query, file.digest, file.path)
        return found

    def copy(self, twin: str, file: File) -> None:
        """Index a file from its twin's record, without parsing or embedding anything."""
        original, warning = self._db.execute(
            "SELECT id, warning FROM files WHERE path = ?", (twin,)
        ).fetchone()
        self.put(file, self._contents(original))
        self._db.execute("UPDATE files SET warning = ? WHERE path = ?", (warning, file.path))

    def put(self, file: File, documents: Iterable[Content] = ()) -> None:
        # The old version steps aside and goes last, so that unchanged passages can take over its vectors.
        old = self._db.value("SELECT id FROM files WHERE path = ?", file.path)
        self._db.execute("UPDATE files SET path = '' WHERE id = ?", (old,))
        self._db.execute("UPDATE documents SET address = char(10) || first WHERE file = ?", (old,))
        new = self._db.execute(
            """INSERT INTO files (path, signature, stamp, digest, modified, type, audience, problem)
            VALUES (:path, :signature, :stamp, :digest, :modified, :type, :audience, :problem)""",
            vars(file) | {"type": Path(file.path).suffix[1:].lower()},
        ).lastrowid
        warnings = list(dict.fromkeys(self._add_documents(new, file, documents)))
        if warnings:
            more = f" (and {len(warnings) - _WARNINGS_KEPT} more)" if len(warnings) > _WARNINGS_KEPT else ""
            warning = ". ".join(warnings[:_WARNINGS_KEPT]) + more
            self._db.execute("UPDATE files SET warning = ? WHERE id = ?", (warning, new))
        self._db.execute("DELETE FROM files WHERE id = ?", (old,))

    def remove(self, path: str) -> None:
        self._db.execute("DELETE FROM files WHERE path = ?", (path,))

    def save(self) -> None:
        """Keep the work so far, whatever happens next."""
        if self._db.in_transaction:
            self._db.revise()
            self._db.commit()

    def publish(self, definition: str | None = None) -> None:
        """Make the work so far searchable. With a definition, record that all complies with it."""
        self.save()
        if words.is_behind(self._db, self._folder):
            words.catch_up(self._db, self._folder)
            vectors.update_sketch(self._db, self._folder)
        if definition:
            self._db.set_state(definition=definition)
            self.save()

    def purge(self) -> None:
        """Rewrite every file of the index, so that none keeps a trace of what was removed."""
        self.save()
        words.catch_up(self._db, self._folder, afresh=True)
        vectors.update_sketch(self._db, self._folder, afresh=True)
        self._db.execute("VACUUM")
        if self._db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise SaysoError(f"{self._folder}: a long search kept the purge from finishing; run it again")

    def _add_documents(self, owner: int | None, file: File, documents: Iterable[Content]) -> Iterator[str]:
        """Yields the documents' warnings."""
        for number, content in enumerate(documents):
            yield from content.warnings
            if not content.passages:
                continue
            first = self._add_document(owner, file, content, number)
            rows = [(first + offset, first, *passage) for offset, passage in enumerate(content.passages)]
            self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
            if self._db.state("vectors"):
                vectors.inherit(self._db, first, first + len(rows) - 1)

    def _add_document(self, owner: int | None, file: File, content: Content, number: int) -> int:
        first: int = self._db.state("next_passage")
        audience = access.narrowed(file.audience, content.groups)
        if audience != access.EVERYONE:
            self._db.set_state(ever_restricted=True)
        name, address = _names(file, content, number)
        while self._db.value("SELECT 1 FROM documents WHERE address = ?", address):
            address += f"~{number + 1}"  # The file repeats an id.
        self._db.execute(
            """INSERT INTO documents VALUES (:first, :size, :file, :name, :address, :id, :title, :date, :day,
            :own_groups, :audience, :language)""",
            vars(content)
            | {"first": first, "size": len(content.passages), "file": owner, "name": name, "address": address}
            | {
                "day": _day(content.date, file),
                "own_groups": json.dumps(content.groups),
                "audience": audience,
            },
        )
        return first

    def _contents(self, file: int) -> Iterator[Content]:
        query = "SELECT first, own_id, title, date, own_groups, language FROM documents WHERE file = ?"
        for first, own_id, title, date, groups, language in sorted(self._db.execute(query, (file,))):
            passages = self._db.execute(
                "SELECT digest, body FROM passages WHERE document = ? ORDER BY id", (first,)
            )
            yield Content(own_id, title, date, tuple(json.loads(groups)), language, passages.fetchall())


def _names(file: File, content: Content, number: int) -> tuple[str, str]:
    """A document's short name, and the longer one that says where it is."""
    if own := _citable(content.id or "")[:_LONGEST_NAME]:
        return own, f"{_citable(file.relative)}#{own}"
    stem = _citable(PurePosixPath(file.relative).stem) or "_"
    return stem, _citable(file.relative) + (f"#{number + 1}" if number else "")


def _citable(name: str) -> str:
    return _UNCITABLE.sub("_", name).strip()


def _day(date: str | None, file: File) -> int:
    try:
        return day_number((date or file.modified)[:10])
    except SaysoError:
        return day_number(file.modified[:10])
