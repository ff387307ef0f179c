"""What a Word paragraph or run inherits from its styles, and the numbers that its lists show."""

from functools import cache
from typing import Any

from sayso.documents.formats.numbering import Level, Numbering
from sayso.documents.formats.office.package import SCRIPTS, is_on, value
from sayso.documents.formats.runs import Mark, Run

_NUMBER_STYLES = {"bullet": "", "none": "", "decimalZero": "01", "lowerLetter": "a", "upperLetter": "A"}
_NUMBER_STYLES |= {"lowerRoman": "i", "upperRoman": "I"}
_FIRST_ROW = 0x20
# A few characters that are moved by this many half-points are a script made by hand.
_SHIFT, _SHIFTED_CHARACTERS = 4, 3


class Styles:
    def __init__(self, root: Any) -> None:
        self._styles = {style.get("styleId"): style for style in root.iter("style")}
        self.lineage = cache(self._lineage)
        self._run_settings = cache(self._inherited_run_settings)

    def inherited(self, paragraph: Any, path: str) -> str | None:
        holders = (paragraph, *self.lineage(value(paragraph, "pPr/pStyle")))
        return next(filter(None, (value(holder, f"pPr/{path}") for holder in holders)), None)

    def of_run(self, run: Any, paragraph_style: str | None) -> dict[str, str]:
        own = _settings(run)
        return self._run_settings(paragraph_style) | self._run_settings(own.get("rStyle")) | own

    def look(self, run: Any, paragraph_style: str | None) -> Run:
        """A run's mark and font, with no text."""
        settings = self.of_run(run, paragraph_style)
        if any(is_on(settings.get(name)) for name in ("vanish", "strike", "dstrike")):
            return Run("", Mark.REMOVED)
        mark, shift = SCRIPTS.get(settings.get("vertAlign", "")), settings.get("position", "0")
        is_short = len(run.findtext("t") or "") <= _SHIFTED_CHARACTERS
        if not mark and is_short and shift.lstrip("-").isdigit() and abs(int(shift)) >= _SHIFT:
            mark = Mark.RAISED if int(shift) > 0 else Mark.LOWERED
        return Run("", mark, settings.get("rFonts", ""))

    def heads(self, table: Any) -> bool:
        """Whether the table's style sets its first row apart."""
        if (look := table.find("tblPr/tblLook")) is None:
            return False
        styles = self.lineage(value(table, "tblPr/tblStyle"))
        is_asked = is_on(look.get("firstRow")) or int(look.get("val", "0"), 16) & _FIRST_ROW
        return bool(is_asked) and any(
            each.find("tblStylePr[@type='firstRow']") is not None for each in styles
        )

    def _lineage(self, name: str | None) -> list[Any]:
        """The style, and each that it is based on."""
        lineage: list[Any] = []
        while (style := self._styles.get(name)) is not None and style not in lineage:
            lineage.append(style)
            name = value(style, "basedOn")
        return lineage

    def _inherited_run_settings(self, name: str | None) -> dict[str, str]:
        return {key: each for style in reversed(self.lineage(name)) for key, each in _settings(style).items()}


def _settings(holder: Any) -> dict[str, str]:
    return {each.tag: each.get("val") or each.get("ascii", "") for each in holder.iterfind("rPr/*")}


class Lists:
    """Lists that share a definition share its counters, unless one says where it starts."""

    def __init__(self, root: Any, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in root.iterfind("num")}
        self._definitions = {each.get("abstractNumId"): each for each in root.iterfind("abstractNum")}
        self._linked = {value(each, "styleLink"): each for each in self._definitions.values()}
        self._counters: dict[Any, Numbering] = {}
        self._begun: set[tuple[str, int]] = set()

    def next(self, paragraph: Any) -> tuple[int, str] | None:
        """The paragraph's level and number, which is empty for a bullet. None if it is in no list."""
        name = self._styles.inherited(paragraph, "numPr/numId") or ""
        is_gone = paragraph.find("pPr/rPr/del") is not None or is_on(value(paragraph, "pPr/rPr/vanish"))
        if (own := self._lists.get(name)) is None or is_gone:
            return None
        if (definition := self._definitions.get(value(own, "abstractNumId"))) is None:
            return None
        definition = self._linked.get(value(definition, "numStyleLink") or "", definition)
        levels = {int(each.get("ilvl", 0)): each for each in (*definition.iter("lvl"), *own.iter("lvl"))}
        style = value(paragraph, "pPr/pStyle")
        by_style = (at for at, each in levels.items() if style and value(each, "pStyle") == style)
        level = min(int(self._styles.inherited(paragraph, "numPr/ilvl") or next(by_style, 0)), 8)
        start = value(own, f"lvlOverride[@ilvl='{level}']/startOverride")
        restart = int(start) if start and (name, level) not in self._begun else None
        self._begun.add((name, level))
        counters = self._counters.setdefault(definition, Numbering({}))
        is_legal = level in levels and is_on(value(levels[level], "isLgl"))
        counters.levels = {at: _level(each, is_legal) for at, each in levels.items() if at <= level}
        return level, counters.next(level, restart)


def _level(level: Any, is_legal: bool) -> Level:
    """Legal numbering shows every level in figures: 2.1 under Article II."""
    style = _NUMBER_STYLES.get(value(level, ".//numFmt") or "", "1")
    return Level("1" if is_legal else style, value(level, "lvlText") or "", int(value(level, "start") or 0))
