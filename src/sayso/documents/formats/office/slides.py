"""PowerPoint: each shown slide's title, text, tables, charts, diagrams and speaker's notes."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from sayso.documents.formats import blocks
from sayso.documents.formats.errors import EMBEDDED
from sayso.documents.formats.numbering import Level, Numbering
from sayso.documents.formats.office import charts, drawings
from sayso.documents.formats.office.package import Package, is_on
from sayso.documents.formats.office.reading_order import Box, in_reading_order
from sayso.documents.formats.tables import labelling
from sayso.documents.formats.tables.grid import Cell, Row, run_together, spread
from sayso.documents.passages import Block, BlockKind, Document

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("ftr", "sldNum", "dt", "hdr", "sldImg")
_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_TEMPLATES = {"ParenBoth": "({})", "ParenR": "{})"}


def read(file: BinaryIO) -> Iterator[Document]:
    package = Package(file)
    made: list[Block] = []
    has_objects = False
    for number, listed in enumerate(package.xml(package.main).iterfind("sldIdLst/sldId"), 1):
        part = package.related(package.main, listed.get("id"))
        if is_on(package.xml(part).get("show", "1")):
            made += blocks.at(_Slide(package, part).blocks(), page=number, place=f"slide {number}")
            has_objects |= package.xml(part).find(".//oleObj") is not None
    title = next((block.text for block in made[:1] if block.kind is BlockKind.HEADING), None)
    yield Document(tuple(made), title=title, warnings=(EMBEDDED,) if has_objects else ())


class _Slide:
    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part
        layout = package.related(part, "slideLayout")
        self._templates = [package.xml(layout), package.xml(package.related(layout, "slideMaster"))]

    def blocks(self) -> Iterator[Block]:
        shapes = list(_shapes(self._package.xml(self._part).iterfind("cSld/spTree/*")))
        for title in (shape for shape in shapes if _role(shape) in _TITLES):
            yield from blocks.prose(
                BlockKind.HEADING, " ".join(map(drawings.text_of, title.iter("p"))), depth=1
            )
        yield from self._in_order([shape for shape in shapes if _role(shape) not in _TITLES])
        for shape in _shapes(self._related("notesSlide").iterfind("cSld/spTree/*")):
            for paragraph in shape.iter("p"):
                yield from blocks.prose(BlockKind.PARAGRAPH, drawings.text_of(paragraph))

    def _related(self, kind_or_id: str) -> Any:
        return self._package.xml(self._package.related(self._part, kind_or_id))

    def _in_order(self, shapes: list[Any]) -> Iterator[Block]:
        read = ((shape, list(self._shape(shape))) for shape in shapes)
        boxes = [Box(made, *self._bounds(shape), made[0].text) for shape, made in read if made]
        return (block for made in in_reading_order(boxes) for block in made)

    def _bounds(self, shape: Any) -> tuple[float, float, float, float]:
        """A placeholder that was not moved stands where its layout, or else its master, has it."""
        holders = [shape]
        if (own := shape.find("*/nvPr/ph")) is not None:
            layout, master = (
                list(each.iterfind("cSld/spTree/*/*/nvPr/ph/../../..")) for each in self._templates
            )
            holders += [each for each in layout if each.find("*/nvPr/ph").get("idx") == own.get("idx")]
            holders += [each for each in master if _role(each) == "body"]
        for frame in (frame for each in holders for frame in each.xpath("(xfrm|*/xfrm)[off and ext]")):
            corner, size = frame.find("off"), frame.find("ext")
            return (
                float(corner.get("x")),
                float(corner.get("y")),
                float(size.get("cx")),
                float(size.get("cy")),
            )
        return 0, 0, 0, 0

    def _shape(self, shape: Any) -> Iterator[Block]:
        if shape.tag == "grpSp":
            yield from self._in_order(list(_shapes(shape)))
        elif (table := shape.find(".//tbl")) is not None:
            yield from _table(table)
        elif (chart := shape.find(".//graphicData/chart")) is not None:
            yield from charts.blocks_of(self._related(chart.get("id")))
        elif (diagram := shape.find(".//relIds")) is not None:
            yield from drawings.diagram(self._related(diagram.get("dm")))
        else:
            yield from _paragraphs(shape)


def _shapes(elements: Any) -> Iterator[Any]:
    for element in elements:
        if element.tag == "AlternateContent":
            yield from _shapes(element.iterfind("Choice[1]/*"))
        elif (name := element.find("*/cNvPr")) is None or is_on(name.get("hidden")):
            continue
        elif _role(element) not in _FURNITURE:
            yield element


def _role(shape: Any) -> str:
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else str(placeholder.get("type", "body"))


def _paragraphs(shape: Any) -> Iterator[Block]:
    levels: dict[int, Level] = {}
    counters = Numbering(levels)
    for paragraph in shape.iterfind("txBody/p"):
        if not blocks.has_words(text := drawings.text_of(paragraph)):
            continue
        depth = min(int(next(iter(paragraph.xpath("pPr/@lvl")), 0)), 8)
        level = _level(paragraph.find("pPr/buAutoNum"), depth)
        restart, levels[depth] = None if levels.get(depth) == level else level.start, level
        is_bulleted = _role(shape) in ("body", "obj") and paragraph.find("pPr/buNone") is None
        if number := counters.next(depth, restart):
            yield from blocks.prose(BlockKind.STEP, text, depth=depth, number=number)
        elif is_bulleted or paragraph.find("pPr/buChar") is not None:
            yield from blocks.prose(BlockKind.ITEM, text, depth=depth)
        else:
            yield from blocks.typed(text, depth=depth)


def _level(numbered: Any, depth: int) -> Level:
    if numbered is None:
        return Level("")
    scheme = numbered.get("type", "")
    template = next((form for ending, form in _TEMPLATES.items() if scheme.endswith(ending)), "{}.")
    style = _NUMBER_STYLES.get(scheme[:7], "1")
    return Level(style, template.format(f"%{depth + 1}"), int(numbered.get("startAt", 1)))


def _table(table: Any) -> Iterator[Block]:
    def cells(row: Any, is_header: bool) -> Iterator[tuple[Cell, int, int]]:
        for each in row.iterfind("tc"):
            if not is_on(each.get("hMerge")) and not is_on(each.get("vMerge")):
                is_bold = not each.xpath(".//r[not(rPr/@b='1')]")
                cell = Cell(run_together(list(map(drawings.text_of, each.iter("p")))), is_header or is_bold)
                yield cell, int(each.get("gridSpan", 1)), int(each.get("rowSpan", 1))

    is_headed = bool(table.xpath("tblPr[@firstRow='1' or @firstRow='true']"))
    rows = (cells(row, is_headed and not at) for at, row in enumerate(table.iterfind("tr")))
    return labelling.blocks_of(map(Row, spread(rows)))
