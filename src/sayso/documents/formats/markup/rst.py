"""reStructuredText, through docutils. Sphinx's directives and roles are read for their text alone."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from sayso.documents.formats import blocks
from sayso.documents.formats.decoding import read_text
from sayso.documents.formats.numbering import written
from sayso.documents.formats.runs import Mark, removed, script
from sayso.documents.formats.tables import labelling
from sayso.documents.formats.tables.grid import Cell, Row, run_together, spread
from sayso.documents.passages import Block, BlockKind, Document

_SETTINGS = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False, "raw_enabled": False}
_UNREAD = (nodes.comment, nodes.substitution_definition, nodes.target, nodes.label, nodes.raw, nodes.pending)
_ROLE = re.compile(r":[\w:.+-]+:`[~!]?([^`<]*?)\s*(?:<[^`]*>)?`")
_CODE_DIRECTIVE = re.compile(
    r"^([ ]*\.\. )(?:code-block|sourcecode|code)::.*((?:\n[ ]+:[\w-]+:.*)*)", re.MULTILINE
)
_DIRECTIVE = re.compile(r"\.\. ([\w:-]+)::(.*)((?:\n[ ]+:[\w-]+:.*)*)")
_MARKS = {"superscript": Mark.RAISED, "subscript": Mark.LOWERED, "footnote_reference": Mark.NOTE}
_STRUCK = {"strike", "del", "line-through", "strikethrough"}  # Roles that authors define for themselves.
_NUMBER_STYLES = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_NO_TEXT = {"toctree", "index", "include", "literalinclude", "raw", "highlight", "module", "currentmodule"}


def read(file: BinaryIO) -> Iterator[Document]:
    source = _CODE_DIRECTIVE.sub(
        lambda found: f"{found[1]}code::" + "\n" * found[2].count("\n"), read_text(file)
    )
    yield Document(tuple(_Reader(blocks.clean(source)).read()))


def _parse(source: str) -> Any:
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS, syntax_highlight="none", line_length_limit=len(source) + 1)
    document = utils.new_document("", settings)
    Parser().parse(source, document)
    return document


class _Reader:
    """docutils numbers lines unevenly, so each block's line is found by looking for its source."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._lines = [" ".join(line.split()) for line in source.split("\n")]
        self._cursor = 0

    def read(self) -> Iterator[Block]:
        return self._children(_parse(self._source), 0, 0)

    def _children(self, parent: Any, level: int, depth: int) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, nodes.system_message):
                yield from self._unparsed(node, level, depth)
            elif isinstance(node, nodes.title) and isinstance(parent, nodes.section):
                yield from blocks.prose(BlockKind.HEADING, _text(node), self._line(node), level)
            elif isinstance(node, nodes.FixedTextElement) and not isinstance(node, _UNREAD):
                yield from blocks.code(node.astext(), self._line_of(node.astext()), depth)
            elif isinstance(node, nodes.tgroup):
                yield from self._table(node)
            elif isinstance(node, nodes.TextElement) and not isinstance(node, _UNREAD):
                yield from self._paragraph(node, depth)
            elif not isinstance(node, (*_UNREAD, nodes.Text)):
                inner = level + isinstance(node, nodes.section), depth + isinstance(node, nodes.list_item)
                yield from self._children(node, *inner)

    def _paragraph(self, node: Any, depth: int) -> Iterator[Block]:
        if isinstance(node.parent, nodes.list_item) and node.parent[0] is node:
            kind = BlockKind.STEP if (number := _number(node.parent)) else BlockKind.ITEM
            return blocks.prose(kind, _text(node), self._line(node), depth - 1, number)
        return blocks.prose(BlockKind.PARAGRAPH, _text(node), self._line(node), depth)

    def _table(self, group: Any) -> Iterator[Block]:
        rows = [row for part in group.children for row in part.children if isinstance(row, nodes.row)]
        spans = [self._lines_of_row(row) for row in rows]
        grid = spread([_cell(cell, span[0]) for cell in row] for row, span in zip(rows, spans, strict=True))
        placed = (Row(cells, first, last_line=last) for cells, (first, last) in zip(grid, spans, strict=True))
        return labelling.blocks_of(placed, labelling.Unmarked.DATA)

    def _lines_of_row(self, row: Any) -> tuple[int, int]:
        top = self._cursor
        lines: list[int] = []
        for paragraph in (each for each in row.findall(nodes.paragraph) if each.rawsource):
            self._cursor = lines[0] - 1 if lines else top
            lines += [first := self._line(paragraph), first + paragraph.rawsource.count("\n")]
        self._cursor = max(lines, default=top)
        return min(lines, default=top + 1), max(lines, default=top + 1)

    def _unparsed(self, message: Any, level: int, depth: int) -> Iterator[Block]:
        """docutils hands back what it cannot read, such as `.. deprecated::` or a crooked table."""
        for literal in message.findall(nodes.literal_block):
            found = _DIRECTIVE.match(source := literal.astext())
            if found and found[1] not in _NO_TEXT:
                yield from blocks.prose(BlockKind.PARAGRAPH, found[2], self._line_of(found[2]), depth)
                inner = _parse(source[found.end() :])
                inner.substitution_defs.update(message.document.substitution_defs)
                yield from self._children(inner, level, depth)
            elif message["type"] in ("ERROR", "SEVERE") and not source.startswith(".."):
                yield from blocks.code(source, self._line_of(source), depth)

    def _line(self, node: Any) -> int:
        return self._line_of(node.rawsource or node.astext())

    def _line_of(self, source: str) -> int:
        opening = " ".join(source.split("\n", 1)[0].split())
        ahead = range(self._cursor, len(self._lines))
        found = next((index for index in ahead if opening in self._lines[index]), None)
        if found is None:
            return self._cursor + 1
        self._cursor = found + source.count("\n")
        return found + 1


def _cell(entry: Any, line: int) -> tuple[Cell, int, int]:
    parts = entry.findall(lambda node: isinstance(node, nodes.paragraph | nodes.literal_block | nodes.line))
    # docutils puts its complaint about a Sphinx role in the cell too.
    texts = [_text(it).replace("\n", " ") for it in parts if not isinstance(it.parent, nodes.system_message)]
    cell = Cell(run_together(texts), isinstance(entry.parent.parent, nodes.thead), line)
    return cell, entry.get("morecols", 0) + 1, entry.get("morerows", 0) + 1


def _number(item: Any) -> str:
    if not isinstance(listed := item.parent, nodes.enumerated_list):
        return ""
    count = written(listed.get("start", 1) + listed.index(item), _NUMBER_STYLES.get(listed["enumtype"], "1"))
    return f"{listed['prefix']}{count}{listed['suffix']}"


def _substituted(reference: Any) -> str:
    """One that is defined elsewhere, as Sphinx's `|version|` is, keeps its bars."""
    name = reference["refname"]
    definition = reference.document.substitution_defs.get(name)
    return f"|{name}|" if definition is None else " ".join(definition.astext().split())


def _text(node: Any) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if mark := _MARKS.get(node.tagname):
        text = node.astext() or "*"
        return blocks.GAP + (f"[{text}]" if mark is Mark.NOTE else script(text, mark)) + blocks.GAP
    if _STRUCK.intersection(node["classes"]):
        return removed(node.astext())
    if isinstance(node, nodes.problematic):
        text = _ROLE.sub(r"\1", node.astext())
    elif isinstance(node, nodes.substitution_reference):
        text = _substituted(node)
    elif isinstance(node, nodes.literal):
        text = f"`{node.astext()}`"
    elif isinstance(node, nodes.target) and not node.children:
        return ""
    else:
        text = "".join(map(_text, node.children))
    wraps = getattr(node, "rawsource", "").count("\n") - text.count("\n")
    return text + "\n" * wraps * isinstance(node, nodes.Inline)
