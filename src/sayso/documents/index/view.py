"""Reading an index. Every query carries the caller's scope, so nothing outside it is ever ranked."""

import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from sayso.documents import access, contents
from sayso.documents.filters import Filters
from sayso.documents.index import vectors, words
from sayso.documents.index.database import Database, listed
from sayso.documents.index.types import Clauses, Faults, Phrase, Scope, Stored, Summary, Vectors
from sayso.documents.results import Hit, Skip

_MASKS_KEPT = 16
FAULTY = "(problem IS NOT NULL OR warning IS NOT NULL)"
_JOINED = "documents JOIN files ON files.id = documents.file"
_AMONG = "IN (SELECT value FROM json_each({}))"
_READABLE = "documents.audience " + _AMONG.format(":audiences")
_IN_FILTERS = """(:types = '[]' OR type IN (SELECT value FROM json_each(:types)))
    AND (:folders = '[]' OR EXISTS (
        SELECT 1 FROM json_each(:folders) WHERE instr(files.path || :separator, value) = 1))"""
_IN_SCOPE = f"{_READABLE} AND day BETWEEN :since AND :until AND {_IN_FILTERS}"
# A short name is used only if it is unique among what the caller may read, so it betrays no other.
_SOURCE = f"""CASE WHEN EXISTS (
    SELECT 1 FROM documents AS other WHERE other.first != documents.first
    AND (other.name = documents.name COLLATE NOCASE OR other.address = documents.name)
    AND other.audience {_AMONG.format(":audiences")}) THEN address ELSE name END"""


class Snapshot:
    """What is worth keeping from one call to the next, for as long as the index does not change."""

    def __init__(self, db: Database, folder: Path) -> None:
        self.folder, self.revision = folder, db.state("revision")
        self.words = words.Words(folder, expected=bool(db.state("words_until")))
        self.neighbours: vectors.Neighbours | None = None
        self.masks: dict[Scope, vectors.Mask] = {}


def summary(db: Database) -> Summary:
    tallies = db.execute("SELECT audience, language, documents, passages FROM tallies").fetchall()
    languages: Counter[str] = Counter()
    for _, language, _, passages in tallies:
        languages[language] += passages
    return Summary(
        documents=sum(documents for _, _, documents, _ in tallies),
        restricted=sum(documents for audience, _, documents, _ in tallies if audience != access.EVERYONE),
        languages=dict(languages.most_common()),
        vectors=db.state("vectors"),
        embedder=db.state("embedder"),
        definition=db.state("definition"),
    )


def faults(rows: Iterable[tuple[str, str | None, str | None]]) -> Faults:
    """From rows of path, problem and warning."""
    rows = sorted(rows)
    return Faults(
        tuple(Skip(path, problem) for path, problem, _ in rows if problem),
        tuple(Skip(path, warning) for path, _, warning in rows if warning),
    )


class View:
    def __init__(self, db: Database, snapshot: Snapshot, scope: Scope) -> None:
        self._db, self._snapshot, self._scope = db, snapshot, scope
        self.summary = summary(db)
        present = [audience for (audience,) in db.execute("SELECT DISTINCT audience FROM tallies")]
        audiences = [audience for audience in present if access.admits(audience, scope.groups)]
        # Only an index that never held a restricted passage may skip the check: the word index can lag.
        restricted = audiences if db.state("ever_restricted") else None
        self._within = words.restriction(restricted, scope.filters)
        self._parameters = {
            "audiences": listed(audiences),
            "types": listed(scope.filters.types),
            "folders": listed(folder.rstrip(os.sep) + os.sep for folder in scope.filters.folders),
            "separator": os.sep,
            "since": scope.filters.days[0],
            "until": scope.filters.days[1],
        }

    def size(self) -> tuple[int, int]:
        """How many documents and passages are in scope."""
        query = f"SELECT count(*), total(passages) FROM {_JOINED} WHERE {_IN_SCOPE}"
        if self._scope.filters == Filters():
            query = f"SELECT total(documents), total(passages) FROM tallies AS documents WHERE {_READABLE}"
        documents, passages = self._rows(query).fetchone()
        return int(documents), int(passages)

    def faults(self) -> Faults:
        """A file with any document that the caller may not read is left out."""
        rows = self._rows(
            f"""SELECT audience, path, problem, warning FROM files WHERE {FAULTY} AND {_IN_FILTERS}
            AND NOT EXISTS (SELECT 1 FROM documents WHERE file = files.id AND NOT {_READABLE})"""
        )
        return faults(row[1:] for row in rows if access.admits(row[0], self._scope.groups))

    def match(self, clauses: Clauses, limit: int) -> dict[int, float]:
        return self._snapshot.words.best(clauses, self._within, limit) if clauses else {}

    def holders(self, phrases: Collection[Phrase]) -> list[tuple[int, int]]:
        return self._snapshot.words.holders(phrases, self._within)

    def count(self, phrases: Iterable[Phrase]) -> int:
        """How many passages hold any of the phrases."""
        return self._snapshot.words.count(phrases, self._within)

    def spellings(self, prefix: str) -> dict[str, int]:
        """The words that start so, and how many documents use each."""
        return self._snapshot.words.starting("spellings", prefix, self._within)

    def meanings(self, initials: str) -> list[str]:
        """What the documents let an acronym stand for, the commonest first."""
        found = self._snapshot.words.starting("acronyms", f"{initials}=", self._within)
        return [entry.partition("=")[2] for entry in found]

    def nearest(self, query: Vectors, limit: int) -> dict[int, Vectors]:
        snapshot = self._snapshot
        snapshot.neighbours = snapshot.neighbours or vectors.Neighbours(self._db, snapshot.folder)
        return snapshot.neighbours.nearest(self._db, query, self._mask(), limit)

    def vectors_of(self, passages: Iterable[int]) -> dict[int, Vectors]:
        ids, found = vectors.fetch(self._db, passages)
        return dict(zip(ids.tolist(), found, strict=True))

    def digests(self, passages: Iterable[int]) -> dict[int, bytes]:
        """Equal for passages that read the same, and far cheaper than loading them."""
        return dict(
            self._rows(
                f"SELECT id, digest FROM passages WHERE id {_AMONG.format(':ids')}", ids=listed(passages)
            )
        )

    def load(self, passages: Iterable[int]) -> dict[int, Stored]:
        """The record has the last word: a passage that is gone or out of scope is left out."""
        return self._load(f"passages.id {_AMONG.format(':ids')}", ids=listed(passages))

    def document(self, source: str) -> list[Stored]:
        first = self._rows(
            f"""SELECT first FROM documents WHERE (name = :source COLLATE NOCASE OR address = :source)
            AND {_READABLE} AND (address = :source OR {_SOURCE} = :source)""",
            source=source,
        ).fetchone()
        return list(self._load("document = :first", first=first[0]).values()) if first else []

    def withholds(self, source: str) -> bool:
        """Whether a source names nothing that the caller may read, and something else."""
        named = "SELECT 1 FROM documents WHERE (name = :source COLLATE NOCASE OR address = :source)"
        hidden = self._rows(f"{named} AND NOT {_READABLE}", source=source).fetchone()
        return bool(hidden) and not self.document(source)

    def sources(self) -> list[tuple[str, str, str | None]]:
        """The source, path and title of each document."""
        return self._rows(
            f"SELECT {_SOURCE}, path, title FROM {_JOINED} WHERE {_IN_SCOPE} ORDER BY path, first"
        ).fetchall()

    def _load(self, condition: str, **parameters: object) -> dict[int, Stored]:
        rows = self._rows(
            f"""SELECT passages.id, first, body, passages.digest, {_SOURCE} AS source, path, title, date,
                language, documents.audience, files.digest AS version, modified, stamp
            FROM passages CROSS JOIN documents ON first = document CROSS JOIN files ON files.id = file
            WHERE {condition} AND {_IN_SCOPE} ORDER BY passages.id""",
            **parameters,
        )
        rows.row_factory = sqlite3.Row
        return {row["id"]: _stored(row) for row in rows}

    def _mask(self) -> vectors.Mask:
        masks = self._snapshot.masks
        if (mask := masks.get(self._scope)) is None:
            in_scope = self._rows(f"SELECT first, passages FROM {_JOINED} WHERE {_IN_SCOPE}")
            mask = vectors.mask_of(self._db, in_scope)
            if len(masks) >= _MASKS_KEPT:
                masks.clear()
            masks[self._scope] = mask
        return mask

    def _rows(self, query: str, **parameters: object) -> sqlite3.Cursor:
        return self._db.execute(query, self._parameters | parameters)


def _stored(row: sqlite3.Row) -> Stored:
    passage, position = contents.unpack(row["body"]), row["id"] - row["first"]
    hit = Hit(
        id=f"{row['source']}:{position}:{row['digest'].hex()[:8]}",
        source=row["source"],
        path=row["path"],
        title=row["title"] or Path(row["path"]).stem,
        passage=passage,
        position=position,
        version=row["version"] or "",
        modified=row["modified"],
        date=row["date"],
        groups=access.named_groups(row["audience"]),
        language=row["language"],
    )
    return Stored(hit, row["stamp"], row["first"], contents.in_context(row["title"], passage))
