"""A PDF reads as its page looks, whatever else its bytes hold."""

import io
import random
from pathlib import Path

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
BOLD_TOP = ("FONT", (0, 0), (-1, 0), "Helvetica-Bold")


@pytest.fixture
def page():
    canvas = Canvas(io.BytesIO())
    canvas.setFont("Helvetica", 10)
    return canvas


@pytest.fixture
def read(blocks):
    def texts(pdf):
        if isinstance(pdf, Canvas):
            pdf.showPage()
            pdf = pdf.getpdfdata()
        return [block.labelled for block in blocks("a.pdf", pdf) if not block.cells or block.kind == "row"]

    return texts


def by_hand(content, page="", resources="", catalog=""):
    """For what ReportLab cannot write. PDFium rebuilds the missing cross-reference table."""
    fonts = {"H": "Helvetica", "S": "Symbol", "W": "Wingdings"}
    named = "".join(f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for key, name in fonts.items())
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{page}"
        f"/Resources<</Font<<{named}>>{resources}>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/OCG/Name(Draft)>>",
        "<</Type/OCG/Name(Final)>>",
    ]
    body = "".join(f"{number} 0 obj{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.5\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def typeset(*flowables):
    SimpleDocTemplate(file := io.BytesIO()).build(list(flowables))
    return file.getvalue()


def in_rows(page, rows, xs, top=700):
    for row, cells in enumerate(rows):
        for x, text in zip(xs, cells, strict=True):
            page.drawString(x, top - 14 * row, text)


def test_a_footnotes_mark_joins_no_number(read):
    note = "/H 6 Tf 4 Ts (3) Tj /H 10 Tf 0 Ts"
    content = (
        f"BT /H 10 Tf 72 700 Td (The fee is 250) Tj {note} ( a year.) Tj 0 -60 Td {note} (12 at most.) Tj ET"
    )
    assert read(by_hand(content)) == ["The fee is 250³ a year.", "³12 at most."]


def test_a_short_sideways_label_is_read_after_its_page(read):
    label = "BT /H 10 Tf 0 1 -1 0 60 400 Tm (Litres a day) Tj ET"
    content = f"{label} BT /H 10 Tf 72 700 Td (The plant pumps more each year.) Tj ET"
    assert read(by_hand(content)) == ["The plant pumps more each year.", "Litres a day"]


def test_symbol_fonts_give_their_signs(read):
    content = "BT /H 10 Tf 72 700 Td (Under 5 k) Tj /S 10 Tf (W) Tj /H 10 Tf ( is ) Tj /W 10 Tf (x) Tj ET"
    assert read(by_hand(content)) == ["Under 5 kΩ is ☒"]


@pytest.mark.parametrize(
    ("drawn", "annotation", "is_struck"),
    [
        ("114 703 m 125 703 l S", "", True),
        ("114 702.5 11 0.6 re f", "", True),
        ("", "/Subtype/StrikeOut/QuadPoints[114 709 125 709 114 698 125 698]", True),
        ("", "/Subtype/Underline/QuadPoints[114 709 125 709 114 698 125 698]", False),
        ("114 698.5 m 125 698.5 l S", "", False),
        ("0 703 m 600 703 l S", "", False),
    ],
)
def test_a_line_through_words_strikes_them_and_no_other_line_does(read, drawn, annotation, is_struck):
    content = f"BT /H 10 Tf 72 700 Td (Notice is 3060 days.) Tj ET {drawn}"
    page = f"/Annots[<</Rect[114 698 125 709]{annotation}>>]" * bool(annotation)
    assert read(by_hand(content, page)) == [f"Notice is {'60' if is_struck else '3060'} days."]


@pytest.mark.parametrize(
    ("before", "after", "is_seen"),
    [
        ("3 Tr", "", False),
        ("1 g", "", False),
        ("1 0 0 1 -400 0 cm", "", False),
        ("60 590 200 30 re f", "", False),
        ("", "1 g 60 590 200 30 re f", False),
        ("60 590 200 30 re f 1 g", "", True),
        ("0.8 g", "", True),
        ("", "/Clear gs 1 1 0 rg 60 590 200 30 re f", True),
    ],
)
def test_text_that_leaves_no_mark_on_the_page_is_dropped(read, before, after, is_seen):
    content = f"BT /H 10 Tf 72 700 Td (Plain.) Tj ET {before} BT 72 600 Td (Doubtful.) Tj ET {after}"
    pdf = by_hand(content, resources="/ExtGState<</Clear<</ca 0.4>>>>")
    assert read(pdf) == ["Plain.", *["Doubtful."] * is_seen]


def test_a_hidden_layer_is_dropped_even_under_one_that_is_shown(read):
    content = " ".join(
        f"/OC /{layer} BDC BT /H 10 Tf 72 700 Td ({text}) Tj ET EMC"
        for layer, text in (("A", "The fee is 90."), ("B", "Entry is free of charge."))
    )
    layers = "/OCProperties<</OCGs[5 0 R 6 0 R]/D<</OFF[5 0 R]>>>>"
    pdf = by_hand(content, resources="/Properties<</A 5 0 R/B 6 0 R>>", catalog=layers)
    assert read(pdf) == ["Entry is free of charge."]


def test_a_scans_own_text_layer_is_kept(read, page):
    sentence = "The scanner has read this sentence already, and set it unpainted on its picture."
    page.drawImage(ImageReader(Image.new("L", (8, 8), 250)), 0, 0, 595, 842)
    page.drawString(72, 700, sentence, mode=3)
    assert read(page) == [sentence]


def test_a_forms_values_stand_beside_their_labels(read, page):
    form, small = page.acroForm, {"width": 100, "height": 16}
    in_rows(page, [["Name: ______________", "City"]], (72, 300))
    form.textfield(value="Ann Lee", x=105, y=696, **small)
    form.textfield(value="Truro", x=330, y=696, **small)
    page.drawString(72, 660, "Cost centre")
    form.choice(value="h", options=[("Harbour", "h"), ("Depot", "d")], x=72, y=640, **small)
    for x, label in ((72, "Laptop"), (172, "Phone")):
        form.checkbox(checked=label == "Phone", x=x, y=598, size=10)
        page.drawString(x + 15, 600, label)
        form.radio(name="term", value=label, selected=label == "Laptop", x=x, y=558, size=10)
        page.drawString(x + 15, 560, {"Laptop": "Loan", "Phone": "Gift"}[label])
    form.textfield(value="hunter", fieldFlags="password", x=72, y=500, **small)
    form.textfield(value="unseen", annotationFlags="hidden", x=72, y=450, **small)
    assert read(page) == [
        "Name: Ann Lee; City: Truro",
        "Cost centre: Harbour",
        "☐ Laptop; ☑ Phone",
        "☑ Loan; ☐ Gift",
    ]


def test_what_is_typed_on_a_page_is_read_where_it_stands_and_splits_no_sentence(read):
    def typed(text, x, entries=""):
        return f"/Annots[<</Subtype/FreeText/Rect[{x} 696 {x + 90} 711]/Contents({text}){entries}>>]"

    form = "BT /H 10 Tf 72 700 Td (Name: ________) Tj ET"
    assert read(by_hand(form, typed("Ann Lee", 110))) == ["Name: Ann Lee"]
    lines = ["The fee for the first year is due within thirty days of the", "date on the invoice."]
    prose = "BT /H 10 Tf 72 700 Td ({}) Tj 0 -12 Td ({}) Tj ET".format(*lines)
    assert read(by_hand(prose, typed("Paid in May.", 400))) == [" ".join(lines), "Paid in May."]
    assert read(by_hand(prose, typed("Why?", 400, "/IT/FreeTextCallout"))) == [" ".join(lines)]


def test_a_page_that_only_stands_in_for_a_dynamic_form_or_for_attached_files_is_named(documents, refusal):
    cover = "BT /H 10 Tf 72 700 Td (Open this in another viewer.) Tj ET"
    form = by_hand(cover, catalog="/AcroForm<</Fields[]/XFA[]>>/NeedsRendering true")
    assert refusal("a.pdf", form).startswith("it is a dynamic XFA form")
    files = "/Names<</EmbeddedFiles<</Names[(a.txt)<</Type/Filespec/F(a.txt)>>]>>>>"
    [portfolio] = documents("a.pdf", by_hand(cover, catalog=files))
    assert portfolio.warnings == ("the files attached to it are not read; save them beside it",)


def test_fields_under_headings_are_a_table(read, page):
    page.setFont("Helvetica-Bold", 10)
    in_rows(page, [["Item", "Count"]], (72, 200))
    for row, values in enumerate([("Rope", "4"), ("Flare", "12")]):
        for x, value in zip((72, 200), values, strict=True):
            page.acroForm.textfield(value=value, x=x, y=678 - 18 * row, width=100, height=16)
    assert read(page) == ["Item: Rope; Count: 4", "Item: Flare; Count: 12"]


@pytest.mark.services
@pytest.mark.parametrize(
    ("as_it_stands", "as_it_is_read"),
    [
        (".לקש 1,250 אוה Acme Ltd לש ריחמה", "המחיר של Acme Ltd הוא 1,250 שקל."),
        ("25% (םויה) החנה", "הנחה (היום) 25%"),
        ("The sign says רוגס דרשמה on Fridays.", "The sign says המשרד סגור on Fridays."),
    ],
)
def test_a_right_to_left_line_is_in_reading_order(read, page, as_it_stands, as_it_is_read):
    pdfmetrics.registerFont(ttfonts.TTFont("Hebrew", next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"))))
    page.setFont("Hebrew", 11)
    page.drawString(72, 700, as_it_stands)
    assert read(page) == [as_it_is_read]


def test_cells_that_nearly_touch_are_kept_apart_by_their_lines(read):
    tight = [(side, (0, 0), (-1, -1), 0.5) for side in ("LEFTPADDING", "RIGHTPADDING")]
    table = Table([["A", "B", "C"], ["14", "22", "11"], ["17", "", "12"]], style=[GRID, BOLD_TOP, *tight])
    assert read(typeset(table)) == ["A: 14; B: 22; C: 11", "A: 17; C: 12"]


def test_figures_set_apart_by_letter_spacing_are_two_cells(read, page):
    in_rows(page, [["Depot", "Vans", "Boats"], ["Leeds", "14", "22"], ["Truro", "", ""]], (72, 132, 192))
    page.drawString(132, 672, "30", charSpace=54.44)
    assert read(page)[-1] == "Depot: Truro; Vans: 3; Boats: 0"


def test_figures_set_to_the_right_keep_their_heading_on_a_page_with_an_empty_column(read, page):
    in_rows(page, [["Depot", "Staff", "Note", "State"]], (72, 200, 300, 400), top=714)
    for rows in ([("Leeds", "7", "new"), ("Derby", "12", "old")], [("Truro", "9", ""), ("Perth", "31", "")]):
        in_rows(page, [(name, note, "open") for name, _, note in rows], (72, 300, 400))
        for row, (_, staff, _) in enumerate(rows):
            page.drawRightString(280, 700 - 14 * row, staff)
        page.showPage()
        page.setFont("Helvetica", 10)
    assert read(page)[1:3] == [
        "Depot: Derby; Staff: 12; Note: old; State: open",
        "Depot: Truro; Staff: 9; State: open",
    ]


@pytest.mark.parametrize("lines", [[], [GRID]])
@pytest.mark.parametrize("repeated", [0, 2])
def test_a_header_of_two_rows_labels_every_page(read, lines, repeated):
    header = [["Depot", "2024", "", "2025", ""], ["", "Orders", "Returns", "Orders", "Returns"]]
    rows = [[f"Yard {n}", *(str(n * times) for times in (2, 3, 4, 5))] for n in range(60)]
    merged = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, 0), "CENTER")]
    assert read(typeset(Table(header + rows, style=merged + lines, repeatRows=repeated))) == [
        "Depot: {}; 2024 Orders: {}; 2024 Returns: {}; 2025 Orders: {}; 2025 Returns: {}".format(*row)
        for row in rows
    ]


def test_rows_that_no_line_divides_are_still_rows(read):
    lines = [("BOX", *GRID[1:]), ("LINEAFTER", *GRID[1:]), ("LINEBELOW", (0, 0), (-1, 0), 1, "black")]
    table = Table([["Depot", "Vans"], ["Leeds", "14"], ["Derby", "17"]], style=lines)
    assert read(typeset(table)) == ["Depot: Leeds; Vans: 14", "Depot: Derby; Vans: 17"]


def test_a_figure_that_nearly_touches_the_next_cell_stays_in_its_own(read, page):
    for row, (plan, price, note) in enumerate([("Plan", "Price", "Notes"), ("Basic", "10", "Mail")]):
        page.drawString(72, 700 - 16 * row, plan)
        page.drawRightString(296 if row else 230, 700 - 16 * row, price)
        page.drawString(300, 700 - 16 * row, note)
    assert read(page) == ["Plan: Basic; Price: 10; Notes: Mail"]


def test_a_row_that_a_page_break_cuts_keeps_its_name(read):
    rows = [["Host", "Role", "Port"], ["db1", Paragraph("It keeps the ledger safe. " * 30), "5001"]]
    found = read(
        typeset(
            Spacer(0, 500),
            Table(
                rows,
                (60, 120, 60),
                style=[GRID, BOLD_TOP, ("VALIGN", (0, 0), (-1, -1), "TOP")],
                splitInRow=1,
                splitByRow=0,
            ),
        )
    )
    assert [text[:17] for text in found] == ["Host: db1; Role: "] * 2


def test_however_a_page_is_ruled_no_word_is_lost(blocks):
    for seed in range(60):
        chance, page, words = random.Random(seed), Canvas(io.BytesIO()), set()
        for number in range(3):
            for column, row in ((column, row) for column in range(4) for row in range(5)):
                x, y = 72 + 90 * column, 600 + 20 * row
                page.lines([line for line in ((x, y, x + 90, y), (x, y, x, y + 20)) if chance.random() < 0.8])
                if chance.random() < 0.7:
                    words.add(word := f"{chance.choice('Ww')}{'abc'[number]}{column}{row}")
                    page.setFont(chance.choice(["Helvetica", "Helvetica", "Helvetica-Bold"]), 10)
                    page.drawString(x + 4, y + 6, word)
            page.showPage()
        found = {word for block in blocks("a.pdf", page.getpdfdata()) for word in block.text.split()}
        assert found >= words, seed


def test_each_clause_opens_with_its_number(read, page):
    clauses = {"7.1": "Either party may end this agreement.", "7.2": "The supplier must return the data."}
    in_rows(page, clauses.items(), (72, 100))
    assert read(page) == [f"{number} {text}" for number, text in clauses.items()]
