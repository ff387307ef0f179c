import io
import subprocess
import sys
import textwrap

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, Preformatted, SimpleDocTemplate, Spacer, Table

from sayso.documents.formats.pdf import layout
from sayso.documents.formats.pdf.spans import Span

STYLES = getSampleStyleSheet()
FIRST = (
    "The northern plant pumps water from the river into three tanks, where it settles for a "
    "full day before anyone tests it for lead and iron."
)
SECOND = (
    "The southern plant draws from deep wells instead, so its water needs softening but is "
    "clear enough to skip the settling tanks altogether."
)


def drawn(*pages, **options):
    """A PDF from lists of `(x, y, text)`, or from a picture for a page."""
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        canvas.setFont("Helvetica", 10)
        for x, y, text in page if isinstance(page, list) else ():
            canvas.drawString(x, y, text)
        if not isinstance(page, list):
            canvas.drawImage(ImageReader(page), 0, 0, 595, 842)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def typeset(*flowables):
    SimpleDocTemplate(file := io.BytesIO()).build(list(flowables))
    return file.getvalue()


def column(text, x=72, top=700, width=42):
    return [(x, top - 12 * row, line) for row, line in enumerate(textwrap.wrap(text, width))]


def test_headings_lists_commands_and_tables_are_recovered(outline):
    body = STYLES["BodyText"]
    cells = [["Plant", "Method", "Staff"], ["North", Paragraph(FIRST, body), "12"], ["South", "", "4"]]
    pdf = typeset(
        Paragraph("Water", STYLES["Heading1"]),
        Paragraph(FIRST, body),
        Paragraph(SECOND, body, bulletText="•"),
        Paragraph("Open the valve.", body, bulletText="1."),
        Preformatted("pump --start \\\n  --slow", STYLES["Code"]),
        Paragraph("Plants", STYLES["Heading2"]),
        Table(cells, colWidths=(80, 220, 60)),
    )
    assert outline("a.PDF", pdf) == [
        *("heading: Water", f"paragraph: {FIRST}", f"item: {SECOND}", "step: Open the valve."),
        *("code: pump --start \\\n  --slow", "heading: Plants", "heading: Plant | Method | Staff"),
        *(f"row: Plant: North; Method: {FIRST}; Staff: 12", "row: Plant: South; Staff: 4"),
    ]


def test_a_table_keeps_its_headers_on_later_pages(blocks):
    rows = [["Host", "Zone", "Port"], *([f"db{n}", "west", str(5000 + n)] for n in range(100))]
    found = blocks("a.pdf", typeset(Table(rows)))[1:]
    assert [block.labelled for block in found] == [
        f"Host: db{n}; Zone: west; Port: {5000 + n}" for n in range(100)
    ]
    assert found[-1].page == 3


@pytest.mark.parametrize("order", [lambda line: line[0], lambda line: -line[0], lambda line: -line[1]])
def test_columns_are_read_in_order_however_they_were_drawn(blocks, order):
    page = sorted(column(FIRST) + column(SECOND, x=320), key=order)
    assert [block.text for block in blocks("a.pdf", drawn(page))] == [FIRST, SECOND]


def test_running_headers_and_footers_are_dropped_and_a_broken_sentence_is_mended(blocks):
    bodies = [f"{FIRST} It then flows", f"downhill to the town. {SECOND}", "The end."]
    pages = [
        [(72, 800, "Acme Water"), *column(body), (280, 30, f"Report, page {number} of 3")]
        for number, body in enumerate(bodies, 1)
    ]
    assert [(block.text, block.page) for block in blocks("a.pdf", drawn(*pages))] == [
        *((f"{FIRST} It then flows downhill to the town.", 1), (SECOND, 2), ("The end.", 3))
    ]


def test_a_total_that_ends_each_page_is_not_a_footer(blocks):
    pages = [[*column(FIRST), (72, 60, f"Total due: {total}")] for total in (120, 4300, 75)]
    assert sum(block.text.startswith("Total") for block in blocks("a.pdf", drawn(*pages))) == 3


@pytest.mark.parametrize("amount", ["$120", "15%"])
def test_an_amount_at_the_foot_of_a_page_is_not_its_number(blocks, amount):
    assert blocks("a.pdf", drawn([*column(FIRST), (72, 60, amount)]))[-1].text == amount


def test_a_word_broken_at_the_margin_is_mended_and_a_real_hyphen_is_kept(blocks):
    lines = [
        "An on-call engineer will now be investi-",
        "gating this fault along with the next on-",
        "call engineer.",
    ]
    [block] = blocks("a.pdf", drawn([(72, 700 - 12 * row, line) for row, line in enumerate(lines)]))
    assert (
        block.text
        == "An on-call engineer will now be investigating this fault along with the next on-call engineer."
    )


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_sideways_text_is_read_and_a_watermark_is_not(blocks, degrees):
    canvas = Canvas(file := io.BytesIO(), pagesize=(800, 800))
    canvas.translate(400, 400)
    canvas.rotate(degrees)
    for x, y, line in column(FIRST, x=-100, top=0):
        canvas.drawString(x, y, line)
    canvas.rotate(45)
    canvas.drawString(0, 0, "DRAFT")
    canvas.save()
    assert [block.text for block in blocks("a.pdf", file.getvalue())] == [FIRST]


@pytest.mark.parametrize(("title", "is_navigation"), [("Contents", True), ("Prices", False)])
def test_a_printed_table_of_contents_is_navigation_and_a_price_list_is_not(blocks, title, is_navigation):
    page = [(72, 760, title), (72, 700, "Pumps " + ". " * 30 + "4"), (72, 600, "Pumps move water.")]
    assert [block.navigation for block in blocks("a.pdf", drawn(page))] == [False, is_navigation, False]


def test_encrypted_and_corrupt_files_are_told_apart(refusal):
    assert refusal("a.pdf", drawn(column(FIRST), encrypt="password")).startswith("it is encrypted")
    assert refusal("a.pdf", drawn(column(FIRST))[:200]).startswith("it is corrupt")


def picture(text):
    return pypdfium2.PdfDocument(drawn(column(text)))[0].render(scale=2).to_pil()


def test_a_scanned_page_and_a_picture_are_read_by_ocr(blocks):
    found = blocks("a.pdf", drawn(column(FIRST), picture(SECOND)))
    assert [(block.text, block.page) for block in found] == [(FIRST, 1), (SECOND, 2)]
    picture(FIRST).save(file := io.BytesIO(), "PNG")
    assert [block.text for block in blocks("a.png", file.getvalue())] == [FIRST]


def test_a_scan_with_a_long_stamp_in_its_margin_is_still_a_scan(blocks):
    canvas = Canvas(file := io.BytesIO())
    canvas.drawImage(ImageReader(picture(SECOND)), 0, 0, 595, 842)
    canvas.drawString(72, 815, "Case 24-cv-01234, Document 12-3, Filed 15 March 2024, Page 1 of 10")
    canvas.save()
    assert "deep wells" in " ".join(block.text for block in blocks("a.pdf", file.getvalue()))


def test_without_ocr_a_scan_is_reported_with_the_remedy(tmp_path):
    (tmp_path / "part.pdf").write_bytes(drawn(column(FIRST), picture(SECOND)))
    (tmp_path / "whole.pdf").write_bytes(drawn(picture(SECOND)))
    script = """
import sys
sys.modules["rapidocr"] = None
from sayso.documents import formats
print(*next(formats.read("part.pdf")).warnings)
try:
    next(formats.read("whole.pdf"))
except formats.UnreadableError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    remedy = "is a scan; to read scans, activate Sayso's environment and run: pip install 'sayso[ocr]'"
    assert done.stdout.splitlines() == [f"page 2 {remedy}", f"it {remedy}"]


PLACED = st.tuples(
    st.sampled_from(["word", "Word.", "• word", "1. word", "word and so on, at some length, un-"]),
    st.sampled_from([50, 60, 200, 350]),
    st.integers(0, 25),
    st.sampled_from([10, 10, 16]),
    st.booleans(),
    st.booleans(),
)


@given(st.lists(PLACED, max_size=40))
def test_no_arrangement_of_a_page_loses_or_repeats_a_word(placed):
    spans = [
        Span(text, x, x + 4 * len(text), row * 12, size, order, bold, monospaced)
        for order, (text, x, row, size, bold, monospaced) in enumerate(placed)
    ]
    assert sum(block.text.count("ord") for block in layout.blocks_of([spans])) == len(spans)


def test_a_large_bold_line_is_a_heading_even_as_a_command_or_a_sentence(blocks):
    command = STYLES["Heading1"].clone("command", fontName="Courier-Bold")
    sentence = "Decide who tests the water before the tanks are filled again."
    body = [Paragraph(text, STYLES["Normal"]) for text in (FIRST, SECOND)]
    file = typeset(
        Paragraph("pump --drain", command), body[0], Paragraph(sentence, STYLES["Heading1"]), body[1]
    )
    assert [block.text for block in blocks("a.pdf", file) if block.kind == "heading"] == [
        "pump --drain",
        sentence,
    ]


def test_a_sentences_bold_opening_at_the_foot_of_a_page_is_no_heading(blocks):
    opening, rest = "Test every tank for lead", "before the water goes to the town."
    flowables = [Paragraph(text, STYLES["Normal"]) for text in (FIRST, f"<b>{opening}</b>", rest)]
    _, last = blocks("a.pdf", typeset(flowables[0], Spacer(0, 20), flowables[1], PageBreak(), flowables[2]))
    assert (last.kind, last.text, last.page) == ("paragraph", f"{opening} {rest}", 1)
