"""What is written beside each question, and `Form`, a file whose tables can take it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sayso.documents.formats.tables.sheets import Sheet
from sayso.research.brief import source_lines
from sayso.research.reports.export.parts import writable
from sayso.research.reports.questionnaires.layout import Layout
from sayso.research.reports.report import Section

ANSWER, SOURCES, NEEDS_A_PERSON = "Answer", "Sources", "Needs a person"


@dataclass(frozen=True)
class Entry:
    cells: dict[int, str]
    """By column, for the form's own empty cells."""
    added: dict[str, str]
    """By header, for the columns that are added."""

    def labelled(self) -> "Entry":
        """For where no header says what a text is. A bare "No" would read as the answer."""
        added = {
            name: f"{name}: {text}".removeprefix(f"{ANSWER}: ") for name, text in self.added.items() if text
        }
        return Entry(self.cells, added)


class Form(ABC):
    tables: list[Sheet]

    @abstractmethod
    def __init__(self, content: bytes) -> None: ...

    @abstractmethod
    def write(
        self, layout: Layout, headers: Sequence[str], header_rows: set[int], entries: Mapping[int, Entry]
    ) -> None:
        """Add columns with these headers to a sheet, and write each row's entry."""

    @abstractmethod
    def saved(self) -> bytes:
        """The file as it is now. The same entries always give the same bytes."""

    def paragraphs(self) -> list[str]:
        """The text that stands in no table."""
        return []

    def choices(self, layout: Layout, row: int, column: int) -> Sequence[str] | None:
        """What a cell's dropdown allows. None if it takes any text."""
        return ("Yes", "No") if column in layout.yes_or_no else None

    def is_free(self, layout: Layout, row: int, column: int) -> bool:
        """Whether a cell is empty, and not hidden under a merged one."""
        covering = (it for it in layout.table.merged if it[0] <= row <= it[2] and it[1] <= column <= it[3])
        is_own = all((top, left, bottom) == (row, column, row) for top, left, bottom, _ in covering)
        return is_own and column not in layout.table.cells.get(row, {})

    def fill(self, layouts: Sequence[Layout], sections: Mapping[int, Section]) -> None:
        """The layouts are one sheet's. Each has its own cells, and they share the added columns."""
        rows = ((layout, row) for layout in layouts for row in layout.questions if row in sections)
        entries = {row: self._entry(layout, row, sections[row]) for layout, row in rows}
        has_no_place = any(ANSWER in entry.added for entry in entries.values())
        whole = replace(layouts[0], table=self.tables[layouts[0].number])
        header_rows = {layout.header for layout in layouts if layout.header}
        self.write(whole, [*[ANSWER] * has_no_place, SOURCES, NEEDS_A_PERSON], header_rows, entries)

    def needs_person(self, layout: Layout, row: int, section: Section) -> str | None:
        """The section's own reason, with any that its row adds."""
        reasons = [section.needs_person] if section.needs_person else []
        if self._is_answered(layout, row):
            reasons.insert(0, "it was already filled in, and is left as it was")
        elif (chosen := self._chosen(layout, row, section)) and not any(chosen.values()):
            if section.yes_no:
                reasons.append(f'its list has no "{section.yes_no}"')
            elif not reasons:
                reasons.append("nothing could be chosen from its list")
        return "; ".join(reasons) or None

    def _is_answered(self, layout: Layout, row: int) -> bool:
        return not all(self.is_free(layout, row, column) for column in layout.answers)

    def _chosen(self, layout: Layout, row: int, section: Section) -> dict[int, str]:
        """The first answer column that has a list, and the choice that fits, which may be none."""
        for column in layout.answers:
            if (choices := self.choices(layout, row, column)) is not None:
                return {column: next((it for it in choices if _means(it, section.yes_no)), "")}
        return {}

    def _entry(self, layout: Layout, row: int, section: Section) -> Entry:
        """If the row has an answer already, ours goes only into the added columns, for comparing."""
        text = _answer(section)
        cells: dict[int, str] = {}
        if not self._is_answered(layout, row):
            cells = self._chosen(layout, row, section)
            free = (it for it in (*layout.answers, *layout.comments) if self.is_free(layout, row, it))
            if prose := next((it for it in free if self.choices(layout, row, it) is None), None):
                cells[prose], text = text, ""
        added = {
            SOURCES: "\n".join(source_lines(section.brief.citations)),
            NEEDS_A_PERSON: f"Yes: {section.needs_person}" if section.needs_person else "No",
        } | ({ANSWER: text} if text else {})
        return Entry(
            {at: writable(it) for at, it in cells.items() if it}, {k: writable(v) for k, v in added.items()}
        )


def _means(choice: str, yes_no: str | None) -> bool:
    return yes_no is not None and choice.strip().lower() in (yes_no, yes_no[0])


def _answer(section: Section) -> str:
    sentences = (
        f"{it.bullet} {it.text.replace('```', '').strip()}".strip() for it in section.brief.sentences
    )
    return "\n".join([*([f"{section.yes_no.title()}."] if section.yes_no else []), *sentences])
