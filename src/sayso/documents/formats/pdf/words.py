"""A page's words as PDFium places them, cut wherever a font, a strike or a cell ends inside one."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypdfium2 import raw

from sayso.documents.formats.pdf import right_to_left
from sayso.documents.formats.pdf.drawing import Box, Drawing, Rules, address
from sayso.documents.formats.pdf.visibility import Paint, Visibility
from sayso.documents.formats.symbol_fonts import in_unicode

_LINE_END_HYPHEN = "\x02"
_LINE = re.compile(r"[^\r\n]+")
_WORD = re.compile(rf"[^\s\0{_LINE_END_HYPHEN}]+{_LINE_END_HYPHEN}?")
_BLANK_TO_FILL = re.compile(r"_{3,}|\.{5,}")
_SYMBOL = re.compile("[\x7f\x95\uf000-\uf0ff]")  # A bullet in a symbol font, which has no Unicode.
_SYMBOL_FONT = re.compile(
    r"(?:\w{6}\+)?(symbol|wingdings|cmsy(?=\d))[ -]?(2?)(?:mt|-?regular|(?<=y)\d+)?", re.IGNORECASE
)
_UNMAPPED_SYMBOL = re.compile("[A-Za-z\uf000-\uf0ff]+")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi|bx\d", re.IGNORECASE)
_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|tt\d\d?$|nimbusmon|typewriter", re.IGNORECASE
)
# In font sizes: the narrowest space, more than a letter's usual width, and more than any letter spacing.
_SPACE = 0.15
_WIDE_LETTER = 0.7
_APART = 0.7
# A strike is as long as its words. A line that is mostly elsewhere only passes them, as in a chart.
_STRUCK_SHARE = 0.5


class Style(NamedTuple):
    turn: int | None
    """Quarter turns from upright, or None for text at a slant, which is a watermark."""
    size: float
    paint: Paint
    bold: bool
    monospaced: bool
    symbols: str


@dataclass(slots=True)
class Word:
    """Its place is as it stands once upright."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    order: int
    source: int
    strike: Box | None = None
    spaced: bool = False
    removed: bool = False


class Words:
    def __init__(self, page: Any, text_page: Any, strikes: list[Box], has_fields: bool) -> None:
        self._page, self._has_fields = text_page, has_fields
        drawing = Drawing(page)
        self._visibility = Visibility(page, drawing)
        self.rules = [
            Rules((line.turned(turn) for line in drawing.lines), (box.turned(turn) for box in strikes))
            for turn in range(4)
        ]
        """The page's lines, for text at each quarter turn."""
        self._styles: dict[int, Style] = {}
        self._first, self._last = raw.FS_RECTF(), raw.FS_RECTF()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def read(self) -> list[Word]:
        codes = (raw.FPDFText_GetUnicode(self._page, i) for i in range(raw.FPDFText_CountChars(self._page)))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        if self._has_fields:
            text = _BLANK_TO_FILL.sub(lambda blank: " " * len(blank[0]), text)
        words: list[Word] = []
        for line in _LINE.finditer(text):
            is_mixed = right_to_left.is_in(line[0])
            found = _WORD.finditer(text, *line.span())
            pieces = [piece for each in found for piece in self._pieces(each, is_mixed)]
            for word in sorted(pieces, key=lambda piece: piece.left) if is_mixed else pieces:
                # PDFium also breaks the line after a superscript, where there is no space.
                is_apart = not words or abs(word.left - words[-1].right) > word.style.size * _SPACE
                if is_mixed and words:  # Joined letters can reach over a gap between their boxes.
                    between = text[slice(*sorted((words[-1].order, word.order)))]
                    word.spaced = is_apart and (between.split() != [between] or word.text.isdigit())
                    word.text = right_to_left.ligature(word.text)
                else:
                    word.spaced = is_apart or text[word.order - 1] in " \t\xa0"
                words.append(word)
        self._mark_removed(words)
        return words

    def _mark_removed(self, words: list[Word]) -> None:
        struck: Counter[Box] = Counter()
        for word in words:
            if word.strike:
                struck[word.strike] += math.ceil(word.right - word.left)
        for word in words:
            size, line = word.style.size, word.strike
            inset = min((word.right - word.left) / 3, size / 5)  # Clear of its neighbours' ink.
            box = Box(word.left + inset, word.baseline - size * 0.7, word.right - inset, word.baseline + 1)
            is_struck = line and struck[line] >= (line.right - line.left) * _STRUCK_SHARE
            on_page = box.turned(-(word.style.turn or 0) % 4)
            word.removed = is_struck or not self._visibility.shows(
                word.text, on_page, word.source, word.style.paint
            )
            word.text = _spelled(word.text, word.style.symbols)

    def _pieces(self, found: re.Match[str], by_letter: bool) -> Iterator[Word]:
        word = self._word(found[0], found.start())
        if word.style.turn is None:
            return
        rules, size = self.rules[word.style.turn], word.style.size
        is_whole = (
            word.right - word.left < len(word.text) * size * _WIDE_LETTER
            and self._source(found.end() - 1) == word.source
            and not rules.through(word.left, word.right, word.baseline, size)
            and not rules.divide(word.left, word.right, word.baseline - size / 3)
        )
        if is_whole and not by_letter:
            yield word
            return
        piece = None
        for at, character in enumerate(found[0], found.start()):
            letter = self._word(character, at)
            middle = (letter.left + letter.right) / 2
            letter.strike = rules.through(middle, middle, letter.baseline, letter.style.size)
            if piece and (_is_one_sign(piece, letter) or (not by_letter and _goes_on(piece, letter, rules))):
                piece.text, piece.right = piece.text + character, max(piece.right, letter.right)
                continue
            if piece:
                yield piece
            piece = letter
        if piece:
            yield piece

    def _word(self, text: str, start: int) -> Word:
        source = self._source(start)
        style = self._styles.get(source) or self._styles.setdefault(source, self._style(start, source))
        first, last = self._first, self._last
        raw.FPDFText_GetLooseCharBox(self._page, start, first)
        raw.FPDFText_GetLooseCharBox(self._page, start + len(text) - 1, last)
        raw.FPDFText_GetCharOrigin(self._page, start, self._x, self._y)
        left, right, baseline = min(first.left, last.left), max(first.right, last.right), -self._y.value
        if style.turn:
            box = Box.around(left, min(first.bottom, last.bottom), right, max(first.top, last.top))
            left, _, right, _ = box.turned(style.turn)
            baseline = Box(self._x.value, baseline, self._x.value, baseline).turned(style.turn).top
        return Word(text, left, right, baseline, style, start, source)

    def _source(self, at: int) -> int:
        return address(raw.FPDFText_GetTextObject(self._page, at))

    def _style(self, at: int, source: int) -> Style:
        matrix, font = raw.FS_MATRIX(), ctypes.create_string_buffer(256)
        raw.FPDFText_GetMatrix(self._page, at, matrix)
        raw.FPDFText_GetFontInfo(self._page, at, font, len(font), None)
        turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        size = abs(raw.FPDFText_GetFontSize(self._page, at)) * math.hypot(matrix.c, matrix.d)
        turn = round(turns) % 4 if abs(turns - round(turns)) < 0.15 else None
        paint = self._visibility.paint(source)
        return Style(turn, max(round(size, 1), 1), paint, *_font(font.value.decode("latin-1")))


def _font(name: str) -> tuple[bool, bool, str]:
    symbols = " ".join(found.groups()).strip().lower() if (found := _SYMBOL_FONT.fullmatch(name)) else ""
    return bool(_BOLD.search(name)), bool(_MONOSPACED.search(name)), symbols


def _is_one_sign(piece: Word, letter: Word) -> bool:
    """A ligature's letters and a surrogate pair share one place, and an accent belongs to its letter."""
    return (piece.left, piece.right) == (letter.left, letter.right) or bool(
        unicodedata.combining(letter.text)
    )


def _goes_on(piece: Word, letter: Word, rules: Rules) -> bool:
    size, gap = piece.style.size, letter.left - piece.right
    if gap > size * 0.05 and rules.divide(piece.right, letter.left, letter.baseline - size / 3):
        return False
    is_level = abs(piece.baseline - letter.baseline) < size * 0.05
    return is_level and gap < size * _APART and (piece.style, piece.strike) == (letter.style, letter.strike)


def _spelled(word: str, symbols: str) -> str:
    if symbols == "symbol":  # PDFium has mapped what it could, and Symbol has no Latin letters.
        word = _UNMAPPED_SYMBOL.sub(lambda found: in_unicode(found[0], symbols), word)
    elif symbols:
        word = in_unicode(word, symbols)
    if _SYMBOL.fullmatch(word):
        return "•"
    word = word.replace(_LINE_END_HYPHEN, "-")
    return word if word.isascii() else word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
