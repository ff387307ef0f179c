"""Rich Text Format. The libraries for it drop raised, struck and hidden marks, so it is read here."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from sayso.documents.formats.errors import EMBEDDED
from sayso.documents.formats.office.flow import Flow
from sayso.documents.formats.runs import Mark, Run, spell
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.passages import BlockKind, Document

_TOKEN = re.compile(
    r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}\r\n]+)+)|\\(.)|([{}])", re.DOTALL
)
_BYTE = re.compile(r"\\'(..)")
_EMBEDDED = re.compile(r"\\(?:mmath|objdata)\b")
_UNREAD = {"colortbl", "stylesheet", "info", "pict", "fldinst", "nonshppict", "objdata", "mmath"}
_UNREAD |= {"sp", "shprslt"}  # A shape's settings, and its copy for old programs.
_UNREAD |= {f"{part}{page}" for part in ("header", "footer") for page in ("", "l", "r", "f")}
_SIGNS = {"tab": " ", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’"}
_SIGNS |= {"ldblquote": "“", "rdblquote": "”", "nestcell": ", ", "nestrow": "\n", "~": " ", "_": "-"}
_SIGNS |= {"\\": "\\", "{": "{", "}": "}", "emspace": " ", "enspace": " ", "qmspace": " "}
_SCRIPTS = {"super": Mark.RAISED, "up": Mark.RAISED, "sub": Mark.LOWERED, "dn": Mark.LOWERED}
_REMOVING = ("strike", "striked", "v", "deleted")
_CODE_PAGES = {2: "latin-1", 77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950"}
_CODE_PAGES |= {161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257"}
_CODE_PAGES |= {204: "cp1251", 222: "cp874", 238: "cp1250"}


@dataclass
class _Group:
    """What holds until the closing brace."""

    target: str = "text"
    """Where its text goes: text, number, note, font, or nowhere."""
    script: Mark | None = None
    removed: frozenset[str] = frozenset()
    is_bold: bool = False
    font: int = -1
    stand_ins: int = 1
    """How many characters follow each Unicode one, for programs that cannot read it."""


def read(file: BinaryIO) -> Iterator[Document]:
    source = file.read().decode("latin-1")
    if "{\\rtf" not in source[:100]:
        raise ValueError("it has no RTF header")
    warnings = (EMBEDDED,) if _EMBEDDED.search(source) else ()
    yield Document(tuple(_Reader().read(source).blocks()), warnings=warnings)


class _Reader:
    def __init__(self) -> None:
        self._flow, self._groups = Flow(), [_Group()]
        self._runs: dict[str, list[Run]] = {"text": [], "number": [], "note": []}
        self._is_bold, self._to_skip, self._notes = True, 0, 0
        self._paragraph: dict[str, int] = {}
        self._code_page = "cp1252"
        self._font_names: dict[int, str] = {}
        self._code_pages: dict[int, str] = {}
        self._table = _Table()

    def read(self, source: str) -> Flow:
        is_optional = False
        for word, number, text, sign, brace in _TOKEN.findall(source):
            group = self._groups[-1]
            if brace:
                self._groups = (
                    [*self._groups, replace(group)] if brace == "{" else self._groups[:-1] or [group]
                )
            elif is_optional and word not in ("footnote", "shpinst"):
                group.target = ""
            elif text and group.target:
                self._write_bytes(text)
            elif group.target and sign != "*":
                self._control(word or ("par" if sign in "\r\n" else sign), int(number) if number else None)
            is_optional = sign == "*"
        self._end_paragraph()
        return self._flow

    def _control(self, word: str, number: int | None) -> None:
        group, is_on = self._groups[-1], number != 0
        targets = {"fonttbl": "font", "listtext": "number", "pntext": "number", "footnote": "note"}
        match word:
            case _ if word in _UNREAD or word in targets:
                group.target = targets.get(word, "")
            case _ if word in _SIGNS:
                self._write(_SIGNS[word])
            case _ if word in _SCRIPTS or word == "nosupersub":
                group.script = _SCRIPTS.get(word) if is_on else None
            case _ if word in _REMOVING:
                group.removed = group.removed | {word} if is_on else group.removed - {word}
            case "b":
                group.is_bold = is_on
            case "plain":
                self._groups[-1] = _Group(group.target, stand_ins=group.stand_ins)
            case "f":
                group.font = number or 0
            case "fcharset" if number in _CODE_PAGES:
                self._code_pages[group.font] = _CODE_PAGES[number]
            case "ansicpg" if number:
                self._code_page = codecs.lookup(f"cp{number}").name
            case "uc":
                group.stand_ins = number or 0
            case "u":
                self._write(chr((number or 0) % 0x10000))
                self._to_skip = group.stand_ins
            case "chftn" if group.target == "text":
                self._notes += 1
                self._runs["text"].append(Run(str(self._notes), Mark.NOTE))
            case "par" | "sect" if group.target == "note" or "intbl" in self._paragraph:
                self._write("\n")
            case _ if group.target == "text":
                self._structure(word, number or 0)

    def _structure(self, word: str, number: int) -> None:
        if word in ("par", "sect"):
            self._end_paragraph()
        elif word == "pard":
            self._paragraph = {}
        elif word in ("intbl", "outlinelevel", "ilvl"):
            self._paragraph[word] = number
        elif word == "cell":
            is_bold = self._is_bold
            self._table.cells.append(Cell(f"{self._take('number')} {self._take('text')}", is_bold))
        else:
            self._table.control(word, number)

    def _write_bytes(self, text: str) -> None:
        """A character of two bytes may have one escaped and one bare."""
        data = _BYTE.sub(lambda found: chr(int(found[1], 16)), text).encode("latin-1")
        data, self._to_skip = data[self._to_skip :], max(self._to_skip - len(data), 0)
        self._write(data.decode(self._code_pages.get(self._groups[-1].font, self._code_page), "replace"))

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if group.target == "font":
            self._font_names[group.font] = self._font_names.get(group.font, "") + text.rstrip(";")
            return
        mark = Mark.REMOVED if group.removed else group.script
        self._runs[group.target].append(Run(text, mark, self._font_names.get(group.font, "")))
        self._is_bold &= group.is_bold or group.target != "text" or not text.strip()

    def _take(self, target: str) -> str:
        runs, self._runs[target] = self._runs[target], []
        self._is_bold |= target == "text"
        return spell(runs).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _end_paragraph(self) -> None:
        if self._table.rows:
            self._flow.add_table(self._table.grid())
            self._table = _Table()
        is_bold, marker, text = self._is_bold, self._take("number").strip(), self._take("text")
        number = marker if any(map(str.isalnum, marker)) and marker != "o" else ""
        if (level := self._paragraph.get("outlinelevel", 9)) < 9:
            self._flow.add(BlockKind.HEADING, text, level + 2, number)
        elif marker:
            self._flow.add_item(text, self._paragraph.get("ilvl", 0), number)
        else:
            self._flow.add_paragraph(text, is_bold)
        self._flow.add(BlockKind.PARAGRAPH, self._take("note"))


class _Table:
    """RTF has only rows, each of which says where its cells end. Columns are found from all those edges."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.rows: list[list[tuple[Cell, int, str]]] = []
        self._edges: list[tuple[int, str]] = []
        self._merge, self._is_header = "", False

    def control(self, word: str, number: int) -> None:
        if word == "trowd":
            self._edges, self._is_header = [], False
        elif word == "trhdr":
            self._is_header = True
        elif word in ("clvmrg", "clmrg"):
            self._merge = word
        elif word == "cellx":
            self._edges.append((number, self._merge))
            self._merge = ""
        elif word == "row":
            edges = self._edges + [(10**6 + at, "") for at in range(len(self.cells) - len(self._edges))]
            for cell in self.cells:
                cell.header |= self._is_header
            self.rows.append([(cell, *edge) for cell, edge in zip(self.cells, edges, strict=False)])
            self.cells = []

    def grid(self) -> Iterator[list[Cell]]:
        edges = sorted({edge for row in self.rows for _, edge, _ in row})
        columns = [
            edge for edge, next_edge in zip(edges, [*edges[1:], 10**9], strict=True) if next_edge - edge > 30
        ]
        above: list[Cell] = []
        for row in self.rows:
            places: list[Cell] = []
            for cell, edge, merge in row:
                joined = {"clvmrg": above[len(places) :], "clmrg": places[-1:]}.get(merge) or [cell]
                places += joined[:1] * max(sum(each <= edge + 30 for each in columns) - len(places), 1)
            yield (above := places)
