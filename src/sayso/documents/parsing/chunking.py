"""Splitting (chunking) a document into passages, along its structure.

A passage never crosses a heading or a page. Inside a section it ends at the loosest joint that its
size allows, so a list stays with its lead-in and a command with the sentence that introduces it.
Sizes are in UTF-8 bytes, which track a model's tokens across scripts far better than characters do.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from sayso.documents.passages import MAIL_HEADER, Block, BlockKind, Document, Passage

# About 200 tokens of English, which leaves room for the headings in a 256-token embedder.
TARGET = 1000
# What belongs together may run this far over the target.
STRETCHED = 1400
# One block stays whole up to what a 512-token cross-encoder can read; most abstracts fit.
WHOLE = 2200
# A citation should fit a screen.
MOST_LINES = 50

_REPLY_CHARACTERS = 250
# A row's first cell is its name if it is this short. A judgement, not a tuned figure.
_NAME_CHARACTERS = 100
_LISTED = (BlockKind.ITEM, BlockKind.STEP)
_PROSE_ENDS = (r"(?<=[^\sA-Z.]{2}[.!?])[\"'”’)\]]*\s+(?![a-z])|[。！？]+[」』]?", r"[;:,|，、]\s*", r"\s+")
_ROW_ENDS = (r" \| ", *_PROSE_ENDS)
_CODE_ENDS = (r"\n\s*\n", r"(?<!\\)\n", r"\n", r"\s+")
_ENDS = {BlockKind.ROW: _ROW_ENDS, BlockKind.CODE: _CODE_ENDS}


class _Joint(IntEnum):
    """How strongly a block belongs with the one before it."""

    LOOSE = 0
    SIBLING = 1
    NESTED = 2
    LEAD_IN = 3


class _Ending(NamedTuple):
    """A place where a passage could end. The one that sorts first is best."""

    too_short: bool
    penalty: int
    off_target: int
    index_after: int


def split(document: Document) -> list[Passage]:
    """Every block of the document, in order, in passages of a size that the models can read."""
    blocks = (part for block in document.blocks for part in _split_if_large(block))
    passages = [Passage(trail, tuple(run)) for trail, section in _sections(blocks) for run in _runs(section)]
    return list(map(_with_offsets, _with_replies(passages)))


def _with_offsets(passage: Passage) -> Passage:
    offsets = accumulate((len(block.text) for block in passage.blocks), initial=0)
    placed = (replace(block, offset=offset) for block, offset in zip(passage.blocks, offsets, strict=False))
    return Passage(passage.headings, tuple(placed))


def _with_replies(passages: Iterable[Passage]) -> Iterator[Passage]:
    """What a mail quotes is never found without the opening of the reply, which may correct it."""
    reply: list[Block] = []
    for passage in passages:
        if all(block.earlier for block in passage.blocks):
            passage = Passage(passage.headings, (*reply, *passage.blocks))
        else:
            for block in passage.blocks:
                if (block.place or "").endswith(MAIL_HEADER):
                    reply = []
                elif not block.earlier and sum(len(each.text) for each in reply) < _REPLY_CHARACTERS:
                    reply.append(block)
        yield passage


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    trail: list[Block] = []
    section: list[Block] = []
    for block in blocks:
        if section and _starts_section(section[-1], block):
            yield tuple(heading.text for heading in trail), section
            section = []
        if _is_title(block):
            trail = [*(heading for heading in trail if heading.depth < block.depth), block]
        section.append(block)
    if section:
        yield tuple(heading.text for heading in trail), section


def _starts_section(last: Block, block: Block) -> bool:
    if last.page != block.page:
        return True
    return not _is_title(last) and (_is_title(block) or last.navigation != block.navigation)


def _is_title(block: Block) -> bool:
    return block.kind is BlockKind.HEADING and block.depth > 0


def _runs(section: Sequence[Block]) -> Iterator[Sequence[Block]]:
    sizes = [0 if block.kind is BlockKind.HEADING else _size(block.labelled) + 1 for block in section]
    start = 0
    while start < len(section):
        end = _run_end(section, sizes, start)
        yield section[start:end]
        start = end


def _run_end(section: Sequence[Block], sizes: Sequence[int], start: int) -> int:
    """Where the passage that begins at `start` ends: the best ending that its size allows."""
    endings: list[_Ending] = []
    size = 0
    for end in range(start + 1, len(section) + 1):
        size += sizes[end - 1]
        # A lead-in is no use alone, so it joins the next block whatever that block's size.
        if size > STRETCHED and not all(ending.too_short for ending in endings):
            break
        is_last = end == len(section)
        if is_last and (size <= TARGET or sizes[-1] < TARGET // 4):
            return end
        joint = _Joint.LOOSE if is_last else _joint(section[end - 1], section[end])
        too_short = size < (TARGET // 10 if joint is _Joint.LOOSE else TARGET // 4)
        endings.append(_Ending(too_short, joint + (size < TARGET // 3), abs(size - TARGET * 4 // 5), end))
    return min(endings).index_after


def _joint(last: Block, block: Block) -> _Joint:
    is_label = last.kind is BlockKind.PARAGRAPH and len(last.text) < 60 and last.text[-1] not in ".!?。"
    if last.kind is BlockKind.HEADING or last.text.endswith((":", "：")) or is_label:
        return _Joint.LEAD_IN
    if block.earlier != last.earlier or (block.kind is BlockKind.CODE and last.kind is not BlockKind.CODE):
        return _Joint.LEAD_IN
    if block.kind in _LISTED and not block.depth:
        return _Joint.SIBLING if last.kind in _LISTED or last.depth else _Joint.NESTED
    if block.depth:
        return _Joint.NESTED
    return _Joint.SIBLING if block.kind is last.kind is BlockKind.ROW else _Joint.LOOSE


def _split_if_large(block: Block) -> Iterator[Block]:
    """The block, or its parts if it is too large to read or too tall to cite."""
    size, text = _size(block.text), block.text
    if size <= WHOLE and len(block.breaks) < MOST_LINES:
        yield block
        return
    parts = -(-size // TARGET)
    reach = len(text) // parts * 5 // 4 + 1
    cuts, line = [0], 0
    while cuts[-1] < len(text):
        while line < len(block.breaks) and block.breaks[line] <= cuts[-1]:
            line += 1
        too_tall = block.breaks[line + MOST_LINES - 1 : line + MOST_LINES]
        cuts.append(_cut(block, cuts[-1], min(cuts[-1] + reach, len(text), *too_tall)))
    for start, end in pairwise(cuts):
        if stretch := text[start:end].rstrip():
            indent = len(stretch) - len(stretch.lstrip("\n" if block.kind is BlockKind.CODE else None))
            yield _labelled_part(block, start + indent, start + len(stretch))


def _labelled_part(block: Block, start: int, end: int) -> Block:
    """A row's part keeps the labels of the cells in it, and the first of those says which row it is."""
    part, cells, done = block.part(start, end), [], 0
    for cell in block.cells:
        if (at := block.text.find(cell, done)) < 0:
            return part
        cells.append(cell[max(start - at, 0) : max(end - at, 0)])
        done = at + len(cell)
    if not block.headers or not any(cells):
        return part
    headers = [header if cell else "" for header, cell in zip(block.headers, cells, strict=True)]
    if not cells[0] and 0 < len(block.cells[0]) <= _NAME_CHARACTERS:
        first = next(at for at, cell in enumerate(cells) if cell)
        name = ": ".join(filter(None, (block.headers[0], block.cells[0])))
        headers[first] = "; ".join(filter(None, (name, headers[first])))
    return replace(part, cells=tuple(cells), headers=tuple(headers))


def _cut(block: Block, start: int, limit: int) -> int:
    """The last good place to cut before `limit`: a sentence's end, or failing that a lesser pause."""
    if limit == len(block.text):
        return limit
    for pattern in _ENDS.get(block.kind, _PROSE_ENDS):
        found = re.compile(pattern).finditer(block.text, start + (limit - start) // 4, limit + 1)
        if ends := [match.end() for match in found if match.end() <= limit]:
            return ends[-1]
    return limit


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
