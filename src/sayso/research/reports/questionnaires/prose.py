"""The questions in a file that is not filled in: its lines, or its items, paragraphs and rows."""

import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from sayso.documents import contents, formats
from sayso.documents.formats.blocks import MARKER, has_words, one_line
from sayso.documents.formats.decoding import decode
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.documents.parsing.pool import Parsers
from sayso.documents.passages import Block, BlockKind
from sayso.research.reports.questionnaires.layout import asks, headings_among, layouts_of
from sayso.research.reports.report import Heading, Questionnaire

_LINES = ("", ".txt", ".text")
_WORDS_OF_A_LABEL = 2
_NUMBER = re.compile(r"(Q?\d+(?:\.\d+)+\.?|Q\d+[.:)]?)\s+")


class _Line(NamedTuple):
    text: str
    label: str = ""
    is_listed: bool = False
    is_heading: bool = False
    section: str = ""


def questions_in(file: Questionnaire) -> tuple[list[tuple[str, Heading]], list[str]]:
    """The questions, each after its section's name, and the lines that were taken for something else."""
    if file.suffix in _LINES:
        texts = filter(has_words, map(one_line, decode(file.content).split("\n") if file.content else ()))
        lines = [_line(text, is_heading=text.startswith("#")) for text in texts]
    else:
        lines = list(_lines(_blocks(file)))
    plain = headings_among([line.text for line in lines if not line.is_heading])
    # Beside a list of questions, a paragraph that asks nothing introduces them.
    is_a_list = sum(line.is_listed for line in lines) > sum(
        not (it.is_listed or it.is_heading) for it in lines
    )
    headings, skipped, section = [], [], ""
    for line in lines:
        if asks(line.text) or line.is_listed or not (line.is_heading or line.text in plain or is_a_list):
            headings.append((line.section or section, Heading(line.text, line.text, line.label)))
        elif line.is_heading:
            section = line.text
        else:
            section = line.text if line.text in plain else section
            skipped.append(line.text)
    return headings, skipped


def _blocks(file: Questionnaire) -> list[Block]:
    if file.suffix == ".pdf":
        return list(_pdf_blocks(file.content))
    documents = formats.read_file(io.BytesIO(file.content), file.name)
    return [block for document in documents for block in document.blocks]


def _pdf_blocks(content: bytes) -> Iterator[Block]:
    """Parsed in a process of its own, since a server is sent such files and PDFium is not thread-safe."""
    with tempfile.TemporaryDirectory() as folder, Parsers(None, 1) as parsers:
        (path := Path(folder, "questions.pdf")).write_bytes(content)
        for parsed in filter(None, parsers.parse([str(path)])):
            if parsed.problem:
                raise formats.UnreadableError(parsed.problem)
            passages = (contents.unpack(body) for each in parsed.documents() for _, body in each.passages)
            blocks = (block for each in passages for block in each.blocks)
            # A table's header is in each of its rows already.
            yield from (block for block in blocks if not (block.kind is BlockKind.HEADING and block.cells))


def _line(text: str, *, is_heading: bool = False) -> _Line:
    if is_heading:
        return _Line(text.lstrip("# "), is_heading=True)
    if number := _NUMBER.match(text):
        return _Line(text[number.end() :], number[1], is_listed=True)
    marker = MARKER.match(text)
    return _Line(text[marker.end() :], marker["number"] or "", is_listed=True) if marker else _Line(text)


def _lines(blocks: Sequence[Block]) -> Iterator[_Line]:
    for is_table, run in groupby(blocks, lambda block: bool(block.cells)):
        if is_table:
            yield from _rows(list(run))
            continue
        for block in run:
            if block.kind in (BlockKind.ITEM, BlockKind.STEP):
                first, *rest = _cut(block, [at for at in block.breaks if MARKER.match(block.text, at)])
                yield _Line(first, block.number, is_listed=True)
                yield from map(_line, rest)  # Typed bullets that the format took for the item's own text.
            elif block.kind is not BlockKind.CODE:
                yield from (
                    _line(text, is_heading=block.kind is BlockKind.HEADING) for text in _unwrapped(block)
                )


def _unwrapped(block: Block) -> list[str]:
    """Questions on lines that follow each other make one paragraph, which is split again."""
    ends = [at for at in block.breaks if block.text[:at].rstrip().endswith(("?", "？", "."))]
    return _cut(block, ends)


def _cut(block: Block, ends: Sequence[int]) -> list[str]:
    return [block.text[start:end].strip() for start, end in pairwise((0, *ends, len(block.text)))]


def _rows(blocks: Sequence[Block]) -> Iterator[_Line]:
    table = Sheet("")
    rows = [blocks[0].headers] * any(blocks[0].headers) + [block.cells for block in blocks]
    for row, cells in enumerate(rows, start=1):
        for column, text in enumerate(cells, start=1):
            table.put(row, column, Cell(text))
    layouts = layouts_of([table])
    for layout in layouts:
        for row, it in layout.questions.items():
            yield _Line(it.title, it.label, is_listed=True, section=layout.sections[row])
        yield from (_Line(text) for text in layout.skipped)
    if not layouts:
        longest = (max(block.cells, key=len) for block in blocks)
        yield from (_Line(text) for text in longest if len(text.split()) > _WORDS_OF_A_LABEL)
