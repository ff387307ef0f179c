"""Reading files of questions as people make them, and filling in copies."""

import csv
import io
import zipfile

import docx
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from reportlab.pdfgen.canvas import Canvas
from support import document_writers as writers

from sayso import RunStatus, SaysoError
from sayso.research import Citation, Report, Section, Sentence
from sayso.research.brief import Brief
from sayso.research.reports.questionnaires import filled_in, with_rows_reviewed
from sayso.research.reports.report import Questionnaire
from sayso.research.reports.requests import request_for

ASKED = ["Do you encrypt data?", "Describe your backup process.", "Who is on call?"]
A, B, C = ASKED
TABLE = [("ID", "Question", "Response"), ("1.1", A, ""), ("1.2", B, ""), ("1.3", C, "")]


def request(name, content):
    return request_for(
        questions=Questionnaire(name, content.encode() if isinstance(content, str) else content)
    )


def filled(name, content, text="We do."):
    """The copy in which every question has this answer, and the first a yes."""
    asked = request(name, content)
    brief = Brief((Sentence(text, "quoted", (Citation("data", "docs/data.md", text, lines=(3, 3)),)),))
    sections = tuple(
        Section(it.title, it.question, status=RunStatus.COMPLETED, brief=brief, yes_no=None if at else "yes")
        for at, it in enumerate(asked.headings)
    )
    return filled_in(asked, with_rows_reviewed(asked, Report(asked.kind, asked.title, sections)))


def word_table(rows):
    document = docx.Document()
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        cells = table.add_row().cells
        for cell, text in zip(cells, row, strict=False):
            cell.text = text
        if len(row) == 1:
            cells[0].merge(cells[-1])
    return writers.saved(document)


def word_paragraphs(revisions=()):
    document = docx.Document(io.BytesIO(word_table(revisions)) if revisions else None)
    document.add_heading("Security")
    document.add_paragraph("Please answer each of these in full.")
    for question in ASKED:
        document.add_paragraph(question, "List Number")
    return writers.saved(document)


def pdf():
    page = Canvas(content := io.BytesIO())
    for number, question in enumerate(ASKED, start=1):
        page.drawString(72, 700 - 30 * number, f"{number}. {question}")
    page.save()
    return content.getvalue()


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        cover = book.add_worksheet("Read me")
        cover.write_column("A1", ["Supplier questions", "Fill in both sheets, and send them back."])
        cover.write_row("A4", ["Questions to", "ada@example.org"])
        cover.insert_textbox("D1", "Confidential")
        first, second = book.add_worksheet("Data"), book.add_worksheet("People")
        first.merge_range("A1:D1", "Security questions")
        first.write_row("A3", ["Question ID", "Question", "Answer", "Comments", "Reviewer notes"])
        first.merge_range("A4:D4", "All about the data that you hold for us")
        first.write_row("A5", ["D-1", A])
        first.write_row("A6", ["D-2", B])
        first.data_validation("C5:C6", {"validate": "list", "source": ["Y", "N"]})
        first.write_formula("D6", '=IF(C6="N","Explain","")', value="")
        first.set_column("E:XFD", 12)
        second.write_row("A1", ["Question", "Response"])
        second.write_row("A2", [C, "Ada"])
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", "\n".join(ASKED)),
        ("q.txt", f"Security review\r\n\r\n1. {A}\r\n2) {B}\r\n- {C}\r\n".encode("utf-16")),
        ("q.md", f"# Review\n\nAnswer all of these by Friday.\n\n- {A}\n- {B}\n\n## People\n\n- {C}\n"),
        ("q.md", "\n".join(ASKED)),
        ("q.md", f"- {A}\n-\xa0{B}\n- {C}\n"),
        ("q.md", "|ID|Question|Response|\n|-|-|-|\n" + "\n".join(f"|{'|'.join(row)}|" for row in TABLE[1:])),
        ("q.csv", "\n".join(ASKED)),
        (
            "q.csv",
            "Supplier questions;;\n;;\n" + "\n".join(map(";".join, [TABLE[0], ("", "Data", ""), *TABLE[1:]])),
        ),
        ("q.csv", "\n".join(map(",".join, [("Nr", "Otázka", "Odpověď"), *TABLE[1:]]))),
        ("q.docx", word_table([TABLE[0], ("Data",), *TABLE[1:]])),
        ("q.docx", word_paragraphs()),
        (
            "q.docx",
            word_paragraphs([("Version", "Date", "Description"), ("1", "May", "The very first draft")]),
        ),
        (
            "q.csv",
            "Question,Question guidance,Answer\n" + "\n".join(f"{it},{'Say more. ' * 9}," for it in ASKED),
        ),
        ("q.csv", "Requirement,ISO 27001 ref,Response\n" + "\n".join(f"{it},A.8," for it in ASKED)),
        ("q.xlsx", workbook()),
        ("q.pdf", pdf()),
    ],
    ids=lambda value: value if value[:2] == "q." else "",
)
def test_the_same_questions_are_found_however_the_file_is_laid_out(name, content):
    assert [heading.question for heading in request(name, content).headings] == ASKED


def test_a_line_that_is_not_asked_is_named_and_a_follow_up_is_asked_with_its_question():
    asked = request("q.txt", f"Company name\n{A}\nIf yes, with which cipher?\n")
    assert [heading.question for heading in asked.headings] == [A, f"{A} If yes, with which cipher?"]
    assert '"Company name"' in asked.notes[0]


SECTIONS = {
    "Backups": ["How long are they kept?", A, B],
    "Laptops": [A, "Screen lock?", "If so, after how long?"],
}


def word_sections():
    document = docx.Document()
    for name, questions in SECTIONS.items():
        document.add_heading(name)
        table = document.add_table(0, 2)
        for text in ("Question", *questions):
            table.add_row().cells[0].text = text
    return writers.saved(document)


def in_sections(opening, each):
    lines = (
        [opening.format(name), *(each.format(it, name) for it in asked)] for name, asked in SECTIONS.items()
    )
    return "\n".join(map("\n".join, lines))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", in_sections("{}", "{}")),
        ("q.md", in_sections("\n## {}\n", "- {}")),
        ("q.csv", "ID,Question,Answer\n" + in_sections("{},,", '1,"{}",')),
        ("q.csv", "Area,Question,Answer\n" + in_sections(",,", '{1},"{0}",')),
        ("q.docx", word_sections()),
    ],
    ids=["lines", "headings", "rows", "column", "tables"],
)
def test_a_question_that_depends_on_its_section_is_asked_with_its_name(name, content):
    assert [heading.question for heading in request(name, content).headings] == [
        "Backups: How long are they kept?",
        f"Backups: {A}",
        B,
        f"Laptops: {A}",
        "Laptops: Screen lock?",
        "Laptops: Screen lock? If so, after how long?",
    ]


def test_what_stands_outside_the_tables_of_questions_is_asked_or_named():
    document = docx.Document(io.BytesIO(word_table(TABLE[:2])))
    document.add_paragraph(B)
    document.add_paragraph(C)
    document.add_table(1, 2).cell(0, 1).text = "List your subprocessors."
    asked = request("q.docx", writers.saved(document))
    assert [heading.question for heading in asked.headings] == [A, C]
    assert B in asked.notes[0] and "List your subprocessors." in asked.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.txt", " \n", "holds no questions"),
        ("q.csv", "ID,Question,Answer\n1.1,,\n1.2,,\n", "holds no questions"),
        ("q.csv", "ID,Question,Answer\n", "holds no questions"),
        ("q.xlsx", "Do you?", "corrupt, or is not a .xlsx file"),
        ("q.csv", f"Question,Answer{',' * 2000}x\n" + f"{A},\n" * 1000, "spans over"),
        ("q.exe", "Do you?", "its format is not one"),
        ("q.txt", "Why is it so?\n" * 1001, "over 1,000 questions"),
        ("q.txt", f"{A}\n{'why ' * 600}?", "question 2: the question has"),
        ("q.txt", "x" * 5_000_001, "over 5 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(name, content, message):
    with pytest.raises(SaysoError, match=f"^{name}.*{message}"):
        request(name, content)


def test_a_workbook_keeps_all_that_it_had_and_gains_no_formula():
    original = workbook()
    copy = filled("q.xlsx", original, text="=1+1")
    book = CalamineWorkbook.from_filelike(io.BytesIO(copy))
    data, people = (book.get_sheet_by_name(name).to_python() for name in ("Data", "People"))
    source = "[data] docs/data.md:3"
    assert data[2][5:] == ["Answer", "Sources", "Needs a person"]
    assert data[4] == ["D-1", A, "Y", "Yes.\n=1+1", "", "", source, "No"]
    assert data[5] == ["D-2", B, "", "", "", "=1+1", source, "Yes: nothing could be chosen from its list"]
    assert people[1] == [C, "Ada", "=1+1", source, "Yes: it was already filled in, and is left as it was"]
    before, after = (zipfile.ZipFile(io.BytesIO(content)) for content in (original, copy))
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert sorted(changed) == ["xl/styles.xml", "xl/worksheets/sheet2.xml", "xl/worksheets/sheet3.xml"]
    sheet = after.read("xl/worksheets/sheet2.xml")
    assert (sheet.count(b"<f>"), sheet.count(b"<dataValidation "), sheet.count(b"<mergeCell ")) == (1, 1, 2)
    assert {member.date_time[0] for member in after.infolist()} == {1980}


@pytest.mark.parametrize(
    ("source", "chosen"),
    [
        ("='Our lists'!$A$1:$A$2", "YES"),
        ("=Choices", "YES"),
        ("='Our lists'!$B$1:$B$2", ""),
        ("=INDIRECT(A9)", ""),
    ],
)
def test_a_dropdown_that_lists_other_cells_gets_only_one_of_those(source, chosen):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet, lists = book.add_worksheet("Data"), book.add_worksheet("Our lists")
        sheet.write_row("A1", ["Question", "Mandatory", "Answer"])
        sheet.write_row("A2", [A, "Y"])
        sheet.data_validation("C2", {"validate": "list", "source": source})
        lists.write_row("A1", ["YES", "Fully"])
        lists.write_row("A2", ["NO", "Partly"])
        lists.hide()
        book.define_name("Choices", "='Our lists'!$A$1:$A$2")
    copy = CalamineWorkbook.from_filelike(io.BytesIO(filled("q.xlsx", content.getvalue())))
    row = copy.get_sheet_by_name("Data").to_python()[1]
    assert (row[2], row[-1]) == (chosen, "No" if chosen else 'Yes: its list has no "yes"')


@pytest.mark.parametrize("own", ["Response (Y/N)", "Yes / No / N/A"])
def test_only_the_answers_own_column_takes_the_verdict(own):
    header = f"Question,Mandatory (Y/N),Non-compliant (Y/N),{own},Evidence attached (Y/N)"
    copy = filled("q.csv", f"{header}\n{A},Y,,,\n").decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(copy)))[1][:5] == [A, "Y", "", "Yes", ""]


def test_each_table_of_a_sheet_is_read_and_filled_by_its_own_columns():
    tables = f"Question,Answer,Owner\n{A},,\n\nRequirement,Owner,Response\n{B},,\nID,Question,Due\n1,{C},\n"
    rows = list(csv.reader(io.StringIO(filled("q.csv", tables).decode("utf-8-sig"))))
    assert [row[:4] for row in rows if any(row)] == [
        ["Question", "Answer", "Owner", "Answer"],
        [A, "Yes.\nWe do.", "", ""],
        ["Requirement", "Owner", "Response", "Answer"],
        [B, "", "We do.", ""],
        ["ID", "Question", "Due", "Answer"],
        ["1", C, "", "We do."],
    ]


def test_a_question_that_reads_like_a_header_opens_no_table():
    asked = [A, "Control of removable media", C]
    table = "Question,Kind,Answer\n" + "".join(f"{question},Yes/No,\n" for question in asked)
    assert asked[1] in request("q.csv", table).notes[0]
    assert f"{C},Yes/No,We do." in filled("q.csv", table).decode()


def test_spaces_after_the_commas_leave_a_csv_its_columns():
    assert [it.question for it in request("q.csv", f"ID, Question, Applicable?\n1, {A}, \n").headings] == [A]


def test_a_category_opens_no_table_and_a_question_outside_the_table_is_named():
    asked = request("q.csv", f"{C},\nArea,Question\nGeneral questions,Name your auditors in full\nData,{A}\n")
    assert [heading.title for heading in asked.headings] == ["Name your auditors in full", A]
    assert C in asked.notes[0]


def test_a_word_table_is_filled_in_where_it_is_empty_and_keeps_its_width():
    original = word_table([TABLE[0], ("Data",), TABLE[1], ("1.2", B, "Nightly")])
    before, after = (docx.Document(io.BytesIO(it)).tables[0] for it in (original, filled("q.docx", original)))
    _, heading, first, second = ([cell.text for cell in row.cells] for row in after.rows)
    assert heading == ["Data"] * 4
    assert first[2:] == ["Yes.\nWe do.", "Sources: [data] docs/data.md:3\nNeeds a person: No"]
    assert second[2] == "Nightly" and "already filled in" in second[3]
    widths = [sum(column.width for column in table.columns) for table in (before, after)]
    assert widths[1] == pytest.approx(widths[0], rel=0.01)


@given(st.text(min_size=1), st.sampled_from(",;\t"))
def test_any_answer_goes_into_a_csv_as_text_and_every_cell_stays(answer, delimiter):
    copy = filled("q.csv", "\n".join(map(delimiter.join, TABLE)), text=answer)
    rows = list(csv.reader(io.StringIO(copy.decode("utf-8-sig"), newline=""), delimiter=delimiter))
    assert [row[:2] for row in rows] == [list(row[:2]) for row in TABLE]
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for row in rows for cell in row)


@given(
    st.lists(
        st.lists(st.sampled_from(["", "Question", "Answer", "1.1", "Data", *ASKED]), max_size=4), max_size=6
    )
)
def test_in_any_table_a_question_under_the_header_is_found_and_each_is_read_from_its_own_row(rows):
    rows = [row for row in rows if "Question" not in row[1:]]  # That would head a table of its own.
    rows = [["Question", "Answer"], *([*row, "", ""] for row in rows), ["Is it the last one?", ""]]
    headings = request("q.csv", "\n".join(map(",".join, rows))).headings
    assert headings[-1].title == rows[-1][0]
    assert all(heading.title == rows[heading.row[1] - 1][0] for heading in headings)


def test_a_comma_does_not_cut_a_question_in_a_csv_of_one_column():
    asked = request("q.csv", f"Question\n{A}\nWho is on call, and when?\n")
    assert asked.headings[1].question == "Who is on call, and when?"
    lines = ["Do you encrypt data, including backups?", "Who is on call, and when?"]
    for header in ("", "Question\n"):
        assert [it.question for it in request("q.csv", header + "\n".join(lines)).headings] == lines
