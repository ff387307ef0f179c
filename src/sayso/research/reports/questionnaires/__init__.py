"""Reading a file of questions, and filling in a copy of one that is a table."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from itertools import groupby

from sayso.core.errors import SaysoError
from sayso.core.text import clip, counted
from sayso.documents.formats import UnreadableError
from sayso.documents.formats.archives import open_archive
from sayso.documents.formats.blocks import one_line
from sayso.research.brief import count_words
from sayso.research.reports.questionnaires.entries import Form
from sayso.research.reports.questionnaires.layout import Layout, asks, layouts_of
from sayso.research.reports.report import Heading, Questionnaire, Report, Request

FORMS: dict[str, str] = {
    ".xlsx": "workbook.Workbook",
    ".xlsm": "workbook.Workbook",
    ".docx": "word.WordTables",
    ".csv": "delimited.Delimited",
    ".tsv": "delimited.Delimited",
}
"""The formats that are filled in, each with its `module.Form`. Questions are read from any document."""

# A server reads the file in its own process.
_MOST_UNPACKED = 50_000_000
_SKIPPED_NAMED, _LONGEST_SECTION = 8, 100
# "How long do you keep them?" A later pronoun mostly stands for a word of the question itself.
_HAS_A_PRONOUN = re.compile(r"(?:\S+ ){1,5}(?:it|they|them|this|these|those)\b")


def read(file: Questionnaire) -> tuple[list[Heading], tuple[str, ...]]:
    """The file's questions, and a note on what else it holds, so that none is lost unnoticed."""
    with _naming(file):
        _require_small_when_unpacked(file.content)
        form = _form(file) if file.suffix in FORMS else None
        if form and (layouts := layouts_of(form.tables)):
            headings, skipped = _questions_of(form, layouts)
        else:
            from sayso.research.reports.questionnaires.prose import questions_in

            headings, skipped = questions_in(file)
    named = "; ".join(f'"{clip(text, 50)}"' for text in skipped[:_SKIPPED_NAMED])
    more = "; …" if skipped[_SKIPPED_NAMED:] else ""
    note = f"Not asked: {counted(len(skipped), 'line')} of {file.name} that read as headings or remarks"
    return list(_in_sections(headings)), (f"{note} ({named}{more}).",) if skipped else ()


def fillable_suffix(request: Request) -> str | None:
    """The questionnaire's extension, if a copy of it can be filled in."""
    file = request.questionnaire
    return file.suffix if file and any(heading.row for heading in request.headings) else None


def with_rows_reviewed(request: Request, report: Report) -> Report:
    """The report, also naming the rows that a person must finish because of how the form is made."""
    if not (request.questionnaire and fillable_suffix(request)):
        return report
    with suppress(SaysoError), _naming(request.questionnaire):  # The answers stand, even if no copy can.
        form = _form(request.questionnaire)
        layouts = {(it.number, row): it for it in layouts_of(form.tables) for row in it.questions}
        sections = (
            replace(it, needs_person=form.needs_person(layouts[at], at[1], it)) if (at := asked.row) else it
            for asked, it in zip(request.headings, report.sections, strict=True)
        )
        report = replace(report, sections=tuple(sections))
    return report


def filled_in(request: Request, report: Report) -> bytes:
    file = request.questionnaire
    assert file, "only a request with a fillable suffix is filled in"
    sections = {heading.row: it for heading, it in zip(request.headings, report.sections, strict=True)}
    with _naming(file):
        form = _form(file)
        for number, layouts in groupby(layouts_of(form.tables), lambda layout: layout.number):
            form.fill(list(layouts), {at[1]: it for at, it in sections.items() if at and at[0] == number})
        return form.saved()


def _questions_of(form: Form, layouts: list[Layout]) -> tuple[list[tuple[str, Heading]], list[str]]:
    """The questions, each after its section's name, and the lines that were taken for something else."""
    paragraphs = list(filter(None, map(one_line, form.paragraphs())))
    headings = [(layout.sections[row], it) for layout in layouts for row, it in layout.questions.items()]
    headings += (("", Heading(text, text)) for text in paragraphs if asks(text))
    skipped = [text for layout in layouts for text in layout.skipped]
    skipped += (text for text in paragraphs if not asks(text))
    asking = {layout.number for layout in layouts}
    for table in (table for number, table in enumerate(form.tables) if number not in asking):
        rows = (cells for row, cells in table.cells.items() if row not in table.hidden_rows)
        skipped += (max((cell.text for cell in cells.values()), key=len) for cells in rows)
    return headings, skipped


def _in_sections(found: list[tuple[str, Heading]]) -> Iterator[Heading]:
    """A question is asked with its section's name if it has no subject, or another section asks it too."""
    sections = Counter(title for _, title in {(section, heading.title) for section, heading in found})
    for section, heading in found:
        title, name = heading.title, clip(section, _LONGEST_SECTION).rstrip(": ")
        depends = sections[title] > 1 or count_words(title) <= 2 or _HAS_A_PRONOUN.match(title)
        yield replace(heading, question=f"{name}: {title}") if name and depends else heading


def _form(file: Questionnaire) -> Form:
    """A format's library is imported only for a file of that format, so that `ask` starts quickly."""
    module, _, name = FORMS[file.suffix].partition(".")
    form: Form = getattr(import_module(f"{__name__}.{module}"), name)(file.content)
    return form


def _require_small_when_unpacked(content: bytes) -> None:
    members = open_archive(io.BytesIO(content)).infolist() if content.startswith(b"PK\3\4") else []
    if sum(member.file_size for member in members) > _MOST_UNPACKED:
        raise UnreadableError(f"it unpacks to over {_MOST_UNPACKED // 10**6} MB; keep only the questions")


@contextmanager
def _naming(file: Questionnaire) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise SaysoError(f"{file.name}: {error}") from error
    except Exception as error:  # A parser meets damaged bytes with any exception at all.
        problem = f"it is corrupt, or is not a {file.suffix} file; open it and save it again"
        raise SaysoError(f"{file.name}: {problem}") from error
