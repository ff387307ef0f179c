"""The interfaces that an index backend implements. All other index code is shared."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from sayso.core.errors import SaysoError
from sayso.documents.index.connection import IndexConnection
from sayso.documents.index.scope import ScopeSql
from sayso.documents.index.types import Clauses, Nearest, Phrase, Vectors

Work = Literal["files", "vectors"]
Lexicon = Literal["spellings", "acronyms"]

SHARES = 32
"""How many shards indexing is split into: enough for many processes, few enough to try each in turn."""


class IndexBusyError(SaysoError):
    def __init__(self, place: object) -> None:
        super().__init__(f"{place}: another process is indexing; try again when it is done")


class IndexDamagedError(SaysoError):
    def __init__(self, place: object, cause: object) -> None:
        super().__init__(f"{place}: the index is damaged ({cause}); `sayso index` builds it again")
        self.cause = cause


class Finder(Protocol):
    """Word and vector search over one snapshot, within one caller's scope."""

    def best(self, clauses: Clauses, limit: int) -> dict[int, float]:
        """Passage -> BM25, for the best matches."""

    def passages_with(self, phrases: Collection[Phrase]) -> list[tuple[int, int]]:
        """Every passage that holds one of the phrases, with its document, the best match first."""

    def count(self, phrases: Iterable[Phrase]) -> int:
        """How many passages hold any of the phrases."""

    def holds(self, phrases: Collection[Phrase]) -> bool:
        """Whether `count` is above zero, without counting. For a common word that is far quicker."""

    def with_prefix(self, lexicon: Lexicon, prefix: str) -> dict[str, int]:
        """Entry -> count, for those with the prefix, the commonest first."""

    def start_nearest(self, query: Vectors, limit: int) -> Nearest:
        """Start a search by vector, which may go on while the caller searches by words."""


_Connection = TypeVar("_Connection", bound=IndexConnection)


class Storage(ABC, Generic[_Connection]):
    """One index's storage, created on first use. Uncommitted work is rolled back."""

    key: str
    place: str
    """Its folder or schema, for messages."""
    is_shared: bool
    """Whether machines that lack its files may use it."""
    scratch: Path | None
    """A folder for temporary files that hold document text."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def remove(self) -> None: ...

    def damage(self) -> str | None:
        """Read it all, and describe any corruption. A database server checks its own files."""
        return None

    def discard_damage(self) -> str | None:
        """Delete corrupt parts, for the next refresh to rebuild, and describe the corruption."""
        return None

    @abstractmethod
    def connect(self) -> AbstractContextManager[_Connection]:
        """A connection for short reads."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[_Connection]:
        """A connection to a consistent snapshot. It never waits for a writer."""

    @abstractmethod
    def exclusively(self, work: Work, timeout: float | None) -> AbstractContextManager[_Connection]:
        """A connection under a lock that is freed if its holder dies. None waits for ever."""

    def sharing(self, work: Work) -> AbstractContextManager[Iterable[tuple[int, _Connection]]]:
        """Claim each free share of the work in turn. `exclusively` waits until all are released.

        Only a shared index has shares, since one process already keeps one machine busy.
        """
        return nullcontext(())

    @abstractmethod
    def finder(self, db: _Connection, scope_sql: ScopeSql) -> Finder: ...

    @abstractmethod
    def words_are_behind(self, db: _Connection) -> bool: ...

    @abstractmethod
    def update_words(self, db: _Connection) -> None:
        """Update the word index from the passage tables."""

    @abstractmethod
    def update_vector_index(self, db: _Connection, *, afresh: bool = False) -> None:
        """Update the approximate index behind `nearest` from the stored vectors."""

    @abstractmethod
    def scrub(self, db: _Connection) -> None:
        """Rewrite all stored data, so that no bytes of deleted text remain."""


class CatalogStore(Protocol):
    """One tenant's definitions and indexes, each under a key that is safe as a file's name."""

    key: str

    def prepare(self) -> None: ...
    def place(self, key: str) -> str: ...
    def read(self, key: str) -> bytes | None: ...
    def read_all(self) -> dict[str, bytes]:
        """Key -> definition. Keys with a dot, which hold restriction records, are left out."""

    def write(self, key: str, definition: bytes) -> None: ...
    def forget(self, key: str) -> None: ...
    def storage(self, key: str) -> Storage[Any]: ...
    def storages(self) -> Sequence[Storage[Any]]: ...
