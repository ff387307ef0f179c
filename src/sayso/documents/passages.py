"""What a file becomes: documents, made of blocks, grouped into passages."""

from dataclasses import dataclass
from enum import StrEnum


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    STEP = "step"
    CODE = "code"
    ROW = "row"


@dataclass(frozen=True)
class Block:
    """One unbroken stretch of a document, less its markup. Inline code keeps its backticks."""

    kind: BlockKind
    text: str
    lines: tuple[int, int] | None = None
    """First and last line, from 1, in text files."""
    page: int | None = None
    place: str | None = None
    """The position in the format's own terms where that is neither line nor page: `slide 3`."""
    depth: int = 0
    """A heading's level, or how deeply an item or step is nested."""
    cells: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    """A row's cells, and the header above each."""
    navigation: bool = False
    """Part of a table of contents, an index or a bibliography, and so not evidence."""


@dataclass(frozen=True)
class Document:
    """A file, or one record of a file."""

    blocks: tuple[Block, ...]
    id: str | None = None
    title: str | None = None
    date: str | None = None
    """The ISO date that the document gives for itself."""
    groups: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Parts that could not be read, such as a scanned page."""


@dataclass(frozen=True)
class Passage:
    """Neighbouring blocks under one heading, on one page: the unit of search."""

    headings: tuple[str, ...]
    blocks: tuple[Block, ...]

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @property
    def lines(self) -> tuple[int, int] | None:
        spans = [block.lines for block in self.blocks if block.lines]
        return (spans[0][0], spans[-1][1]) if spans else None

    @property
    def page(self) -> int | None:
        return self.blocks[0].page

    @property
    def place(self) -> str | None:
        return self.blocks[0].place
