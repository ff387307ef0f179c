"""Finding a table's questions: its header, the column that asks, and the columns that wait for answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from statistics import mode

from sayso.documents.formats.blocks import one_line
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.research.reports.report import Heading


def _naming(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})", re.IGNORECASE)


_ASKS = _naming(r"questions?\b|frage|pregunta|vraag|domanda")
_DEMANDS = _naming("requirement|control|criteri|query|request|description|item")
_NUMBERS = re.compile(r"\b(?:id|no|nr|num|number|ref|reference|code)\.?$|#", re.IGNORECASE)
_ANSWERS = _naming("answer|response|reply|antwo|r[ée]ponse|respuesta|risposta")
_YES_OR_NO = _naming(r"y(?:es)? ?(?:/|or) ?no?\b")
# Not "Compliant (Y/N)": to "Do you sell data?", the compliant answer is no.
_ONLY_YES_OR_NO = re.compile(r"(?i)\W*(?:(?:y|yes|n|no|n?a|or|implemented|in place|status)\b\W*)+")
_COMMENTS = _naming("comment|notes?|remark|expla|detail|additional info|kommentar")
# Such a column is for whoever reads the answers, or says how to give them.
_NOT_OURS = _naming(
    "review|assessor|auditor|internal|guidance|instruction|example|expected|type|format|score"
)
_LABEL = re.compile(r"[\w&.()/ -]{0,15}\d[a-z.)]{0,3}")
_REVISIONS = _naming("version|revision|date|author")
_HEADER_ROWS, _HEADER_WORDS, _HEADING_WORDS = 40, 6, 4
_MOST_TABLES = 1000


@dataclass
class Layout:
    """Rows and columns count from 1."""

    table: Sheet
    """Only this table's rows, where a sheet holds several."""
    number: int
    header: int | None
    column: int
    answers: list[int] = field(default_factory=list)
    """The columns headed for an answer."""
    yes_or_no: list[int] = field(default_factory=list)
    """Those of them whose header asks for just that."""
    comments: list[int] = field(default_factory=list)
    questions: dict[int, Heading] = field(default_factory=dict)
    """By row."""
    sections: dict[int, str] = field(default_factory=dict)
    """By row, the heading that a question stands under or beside."""
    skipped: list[str] = field(default_factory=list)

    @property
    def last_column(self) -> int:
        used = (column for row in self.table.cells.values() for column in row)
        return max([*used, *(right for *_, right in self.table.merged)])


def layouts_of(sheets: Sequence[Sheet]) -> list[Layout]:
    """A sheet with no sign of questions, such as a cover sheet, is left out."""
    return [layout for number, sheet in enumerate(sheets) for layout in _layouts(sheet, number)]


def asks(text: str) -> bool:
    return "?" in text or "？" in text


def headings_among(texts: Sequence[str]) -> set[str]:
    """Where most lines end as sentences do, the few words with no stop are a heading."""
    unstopped = [text for text in texts if not asks(text) and not text.endswith((".", ":", "。"))]
    is_rare = len(unstopped) <= len(texts) / 2
    return {text for text in unstopped if is_rare and len(text.split()) <= _HEADING_WORDS}


def _layouts(sheet: Sheet, number: int) -> list[Layout]:
    if not (first := _layout(sheet, number)):
        return []
    layouts = [layout for table in _stacked(sheet, first.header) if (layout := _layout(table, number))]
    for layout in layouts:
        _find_answer_columns(layout)
        _find_questions(layout)
    _find_sections(sheet, layouts)
    return layouts if any(layout.questions for layout in layouts) else []


def _stacked(sheet: Sheet, found: int | None) -> Iterator[Sheet]:
    """The tables that stand one under another. A header that differs from the one before opens the next."""
    rows = sorted(sheet.cells)
    headers = (
        (at, {column: cell.text for column, cell in sheet.cells[row].items()})
        for at, row in enumerate(rows)
        if row == found
        or (
            row not in sheet.hidden_rows
            and _opens_a_table(sheet.cells[row])
            and not _repeats_a_neighbour(sheet, rows, at)
        )
    )
    starts = [next(alike)[0] for _, alike in groupby(headers, lambda header: header[1])]
    for start, end in pairwise([0, *starts[1:_MOST_TABLES], len(rows)]):
        yield replace(sheet, cells={row: sheet.cells[row] for row in rows[start:end]})


def _repeats_a_neighbour(sheet: Sheet, rows: Sequence[int], at: int) -> bool:
    """Whether a cell is the same above or below, as in a column of "Yes/No". A header's never is."""
    own = {(column, cell.text) for column, cell in sheet.cells[rows[at]].items()}
    near = (sheet.cells[row] for row in rows[max(at - 1, 0) : at + 2] if row != rows[at])
    return any((column, cell.text) in own for cells in near for column, cell in cells.items())


def _opens_a_table(row: dict[int, Cell]) -> bool:
    """Stricter than for a sheet's one header, since "General questions | Company name" may be a question."""
    waits = any(_ANSWERS.search(cell.text) or _YES_OR_NO.search(cell.text) for cell in row.values())
    kinds = (_ASKS, _DEMANDS) if waits else (_ASKS,)
    named = (at for names in kinds for at in _columns_named(names, row) if names.match(row[at].text))
    return any(at < max(row) and _is_header(row, at) for at in named)


def _layout(table: Sheet, number: int) -> Layout | None:
    rows = sorted(table.cells.keys() - table.hidden_rows)
    for names in (_ASKS, _DEMANDS):
        for row in rows[:_HEADER_ROWS]:
            named = _columns_named(names, table.cells[row])
            if named and (names is _ASKS or _waits_for_answers(table, row, named)):
                return Layout(table, number, row, max(named, key=lambda at: _length(table, at, row)))
    marks = [(column, row) for row in rows for column, cell in table.cells[row].items() if _is_asked(cell)]
    if not marks:
        return None
    column = mode(column for column, _ in marks)
    first = next(row for at, row in marks if at == column)
    above = (row for row in rows if row < first and _is_header(table.cells[row], column))
    return Layout(table, number, max(above, default=None), column)


def _waits_for_answers(table: Sheet, header: int, columns: Sequence[int]) -> bool:
    """Whether a table headed "Description" or the like is a form, and no list of revisions."""
    texts = [cell.text for at, cell in table.cells[header].items() if at > min(columns)]
    if any(names.search(text) for text in texts for names in (_ANSWERS, _YES_OR_NO)):
        return True
    below = (cell for row, cells in table.cells.items() if row > header for cell in cells.values())
    is_dated = any(_REVISIONS.search(cell.text) for cell in table.cells[header].values())
    return not is_dated or any(map(_is_asked, below))


def _is_asked(cell: Cell) -> bool:
    return asks(cell.text) and len(cell.text.split()) > 2


def _columns_named(names: re.Pattern[str], row: dict[int, Cell]) -> list[int]:
    """A title, such as "Security questions", stands alone in its row. A lone header is one word."""
    labels = {at: cell.text for at, cell in row.items() if _is_label(cell)}
    is_header = len(labels) > len(row) / 2 and (len(row) > 1 or " " not in "".join(labels.values()))
    # "Questions to | ada@example.org" on a cover sheet is a field, and no header.
    is_a_field = any(re.search(r"\d{2}|@|:$", text) for text in labels.values())
    if not is_header or (is_a_field and not (len(row) > 2 and any(map(_ANSWERS.search, labels.values())))):
        return []
    named = [at for at, text in labels.items() if names.search(text) and not _NUMBERS.search(text)]
    return [at for at in named if not _NOT_OURS.search(labels[at])] or named


def _is_label(cell: Cell) -> bool:
    return len(cell.text.split()) <= _HEADER_WORDS and not _is_asked(cell) and not _is_sentence(cell.text)


def _is_sentence(text: str) -> bool:
    return text.endswith(".") and len(text.split()) > 2


def _is_header(row: dict[int, Cell], column: int) -> bool:
    has_no_number = not any(_LABEL.fullmatch(cell.text) for cell in row.values())
    return column in row and len(row) > 1 and has_no_number and all(map(_is_label, row.values()))


def _length(table: Sheet, column: int, header: int) -> int:
    return sum(
        len(cells[column].text) for row, cells in table.cells.items() if row > header and column in cells
    )


def _find_answer_columns(layout: Layout) -> None:
    """Only one column takes the verdict: "Evidence attached (Y/N)" asks something else."""
    header, verdicts = layout.table.cells.get(layout.header or 0, {}), []
    for column, cell in sorted(header.items()):
        if column <= layout.column or column in layout.table.hidden_columns or _NOT_OURS.search(cell.text):
            continue
        if _YES_OR_NO.search(cell.text):
            verdicts += [column] * bool(_ANSWERS.search(cell.text) or _ONLY_YES_OR_NO.fullmatch(cell.text))
        elif _COMMENTS.search(cell.text):
            layout.comments.append(column)
        elif _ANSWERS.search(cell.text):
            layout.answers.append(column)
    layout.yes_or_no = verdicts[:1]
    layout.answers = sorted([*layout.answers, *layout.yes_or_no])


def _find_questions(layout: Layout) -> None:
    table, column, header = layout.table, layout.column, layout.header or 0
    shown = sorted(table.cells.keys() - table.hidden_rows)
    rows = (row for row in shown if row > header)
    repeated = table.cells[header][column].text if header else None
    cells = {row: cell for row in rows if (cell := table.cells[row].get(column)) and cell.text != repeated}
    plain = headings_among([cell.text for cell in cells.values()])
    bold_is_rare = sum(cell.header for cell in cells.values()) <= len(cells) / 2
    merged = {top for top, left, _, right in table.merged if left <= column <= right and left < right}
    merged_is_rare = len(merged & cells.keys()) <= len(cells) / 2
    # A question elsewhere may belong to a table whose header was not recognised.
    beside = (
        cell for row in shown if row not in cells and row != header for cell in table.cells[row].values()
    )
    layout.skipped += (cell.text for cell in beside if _is_asked(cell))
    for row, cell in cells.items():
        label = next(
            (it.text for at, it in table.cells[row].items() if at < column and _LABEL.fullmatch(it.text)), ""
        )
        stands_out = (cell.header and bold_is_rare) or (row in merged and merged_is_rare)
        is_bare = cell.text in plain and not (label and not label.rstrip(".").isdigit())
        if not asks(cell.text) and (stands_out or is_bare):
            layout.skipped.append(cell.text)
        else:
            layout.questions[row] = Heading(text := one_line(cell.text), text, label, (layout.number, row))


def _find_sections(sheet: Sheet, layouts: Sequence[Layout]) -> None:
    """A section is named to the left of its question, or alone in a row above it, or by the sheet."""
    asking = {row: layout for layout in layouts for row in layout.questions}
    headers = {layout.header for layout in layouts}
    section = sheet.name if _is_name(Cell(sheet.name)) else ""
    for row in sorted(sheet.cells.keys() - sheet.hidden_rows):
        names = {at: cell.text for at, cell in sheet.cells[row].items() if _is_name(cell)}
        if layout := asking.get(row):
            left = (
                text for at, text in names.items() if at < layout.column and at not in sheet.hidden_columns
            )
            layout.sections[row] = section = ", ".join(left) or section
        elif len(names) == 1 and row not in headers:
            (section,) = names.values()


def _is_name(cell: Cell) -> bool:
    """Not a number, such as "iii", "A.1" or "Sheet1"."""
    return len(cell.text) > len("iii") and _is_label(cell) and not _LABEL.fullmatch(cell.text)
