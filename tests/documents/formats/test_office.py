import datetime
import io
import random
import struct

import docx
import pptx
import pytest
import xlsxwriter
from docx.oxml import OxmlElement
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from support.document_writers import open_document, saved, zipped

from sayso.documents import formats


def fill(table, rows):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).text = text


def word_file():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Restoring", 1)
    document.add_paragraph("Stop it.", "List Number")
    document.add_paragraph("Gently.", "List Bullet 2")
    for line in ("restore \\", "  --now"):
        document.add_paragraph(line, "macro")
    table = document.add_table(3, 2)
    fill(table, [["Site", "Port"], ["west", "80"], ["", "443"]])
    table.cell(1, 0).merge(table.cell(2, 0))
    return saved(document)


def test_a_word_document_keeps_its_structure_and_is_cited_by_heading(blocks):
    found = blocks("a.docx", word_file())
    assert [(block.kind, block.labelled) for block in found] == [
        *(
            ("heading", "Restoring"),
            ("step", "Stop it."),
            ("item", "Gently."),
            ("code", "restore \\\n  --now"),
        ),
        *(("heading", "Site | Port"), ("row", "Site: west; Port: 80"), ("row", "Site: west; Port: 443")),
    ]
    assert {(block.place, block.page) for block in found} == {('under "Restoring"', None)}


def test_pages_that_word_recorded_are_cited_and_tracked_deletions_are_not_read(blocks):
    document = docx.Document()
    paragraph = document.add_paragraph("One ends. Two runs ")
    paragraph.add_run("over. Three")._r.insert(0, OxmlElement("w:lastRenderedPageBreak"))
    for change, text in (("w:del", " is gone"), ("w:ins", " is new.")):
        run = paragraph.add_run(text)._r
        run.addprevious(tracked := OxmlElement(change))
        tracked.append(run)
    assert [(block.text, block.page) for block in blocks("a.docx", saved(document))] == [
        ("One ends. Two runs over.", 1),
        ("Three is new.", 2),
    ]


def test_text_that_word_has_yet_to_merge_is_named(documents):
    document = docx.Document()
    document.add_paragraph("Findings")._p.addnext(OxmlElement("w:altChunk"))
    assert "for Word to merge" in documents("a.docx", saved(document))[0].warnings[0]


def test_an_embedded_object_is_named_and_the_rest_is_read(documents):
    word, deck = docx.Document(), pptx.Presentation()
    word.add_paragraph("Costs")._p.append(OxmlElement("w:OLEObject"))
    shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
    shapes.title.text = "Costs"
    shapes.add_ole_object(io.BytesIO(b"sheet"), "Excel.Sheet.8", 0, 0, 900, 900)
    files = {
        "a.docx": saved(word),
        "a.pptx": saved(deck),
        "a.odt": open_document("<office:text><text:p>Costs<draw:object-ole/></text:p></office:text>"),
        "a.rtf": r"{\rtf1 Costs{\mmath{\*\moMath{\mr x}}}\par}",
    }
    for name, content in files.items():
        [document] = documents(name, content)
        assert [block.text for block in document.blocks] == ["Costs"]
        assert "embedded objects" in document.warnings[0]


def slide_file():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6))
    first.shapes.title.text, first.placeholders[1].text = "Plan", "Hire two"
    first.notes_slide.notes_text_frame.text = "Say it slowly."
    fill(second.shapes.add_table(2, 2, 0, 0, 900, 900).table, [["Team", "Size"], ["Ops", "4"]])
    chart = CategoryChartData()
    chart.categories = ["May"]
    chart.add_series("Sales", [12.5])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 1000, 900, 900, chart)
    return saved(deck)


def test_a_deck_is_cited_by_slide_with_its_notes_tables_and_charts(blocks):
    assert [
        (b.labelled, b.place) for b in blocks("a.pptx", slide_file()) if b.kind != "heading" or b.depth
    ] == [
        *(("Plan", "slide 1"), ("Hire two", "slide 1"), ("Say it slowly.", "slide 1")),
        *(("Team: Ops; Size: 4", "slide 2"), ("May; Sales: 12.5", "slide 2")),
    ]


def workbook_file():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet("Q1")
        sheet.write("B2", "Spending")
        sheet.write_row("B4", ["Item", "Cost", "Count", "Due"])
        sheet.write_row("B6", ["Tea", 0.1 + 0.2, 3, datetime.date(2024, 3, 15)])
        sheet.write_row("B9", ["Person", "Hours", "Rate", "Since"])
        sheet.write_row("B10", ["Ann", 8, 20, 2020])
        hidden = book.add_worksheet("Scratch")
        hidden.write("A1", "Draft")
        hidden.hide()
    return file.getvalue()


def test_a_workbook_is_cited_by_sheet_and_row_with_each_tables_own_header(blocks):
    assert [(b.labelled, b.place) for b in blocks("a.xlsx", workbook_file()) if b.kind != "heading"] == [
        ("Item: Tea; Cost: 0.3; Count: 3; Due: 15/03/2024", "sheet Q1, row 6"),
        ("Person: Ann; Hours: 8; Rate: 20; Since: 2020", "sheet Q1, row 10"),
    ]


def test_a_binary_workbooks_hidden_rows_and_columns_are_not_read(outline):
    def record(kind, data=b""):
        return bytes([kind, len(data)] if kind < 128 else [kind, 1, len(data)]) + data

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def link(kind, target):
        return f'<Relationships><Relationship Id="r1" Type="/{kind}" Target="{target}"/></Relationships>'

    size, hidden_column = struct.pack("<4I", 0, 2, 1, 3), struct.pack("<4IH", 2, 2, 0, 0, 1)
    sheet = record(129) + record(148, size) + record(60, hidden_column) + record(145)
    for y, row in enumerate([("Item", "Cost", "Price"), ("Old", "1", "2"), ("Tea", "3", "4")]):
        sheet += record(0, struct.pack("<I7xB5x", y, 0x10 * (y == 1)))
        sheet += b"".join(record(6, struct.pack("<I4x", x) + string(text)) for x, text in enumerate(row, 1))
    parts = {
        "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link("worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": record(156, bytes(8) + string("r1") + string("Q1")) + record(144) + record(132),
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    assert outline("a.xlsb", zipped(parts)) == [
        "heading: Q1",
        "heading: Item | Price",
        "row: Item: Tea; Price: 4",
    ]


def text_file():
    cells = "<table:table-cell><text:p>{}</text:p></table:table-cell>" * 2
    rows = "".join(
        f"<table:table-row>{cells.format(*row)}</table:table-row>" for row in [("Site", "Port"), ("west", 80)]
    )
    return open_document(
        '<office:text><text:h text:outline-level="1">Keys</text:h>'
        "<text:p>Keep<text:s/><text:span>them</text:span>"
        "<office:annotation><text:p>Why?</text:p></office:annotation>.</text:p>"
        '<text:list text:style-name="L"><text:list-item>'
        "<text:p>Make one.</text:p></text:list-item></text:list>"
        f"<table:table>{rows}</table:table></office:text>"
    )


def test_open_document_text_keeps_its_structure(outline):
    assert outline("a.odt", text_file()) == [
        *("heading: Keys", "paragraph: Keep them.", "step: Make one."),
        *("heading: Site | Port", "row: Site: west; Port: 80"),
    ]


def test_an_open_document_presentation_is_cited_by_slide(blocks):
    pages = "".join(
        f"<draw:page><draw:frame><text:p>{text}</text:p></draw:frame></draw:page>" for text in "AB"
    )
    found = blocks("a.odp", open_document(f"<office:presentation>{pages}</office:presentation>"))
    assert [(block.text, block.place) for block in found] == [("A", "slide 1"), ("B", "slide 2")]


def book_file():
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
            "OPS/book.opf": "<package><title>Tides</title>"
            '<item id="a" href="z%201.xhtml"/><item id="b" href="a.xhtml"/>'
            '<item id="n" href="nav.xhtml" properties="nav"/>'
            '<itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></package>',
            "OPS/a.xhtml": "<header><h1>Ebb</h1></header><aside><div class='sidebar'>It falls.</div></aside>",
            "OPS/z 1.xhtml": "<h1>Flood</h1><p>It rises.</p>",
            "OPS/nav.xhtml": "<p>Contents</p>",
        }
    )


def test_a_book_is_read_in_the_order_of_its_spine(documents):
    [book] = documents("a.epub", book_file())
    assert book.title == "Tides"
    assert [block.text for block in book.blocks] == ["Flood", "It rises.", "Ebb", "It falls."]
    assert book.blocks[-1].place == 'under "Ebb"'


ARCHIVES = {
    "a.docx": word_file,
    "a.pptx": slide_file,
    "a.xlsx": workbook_file,
    "a.odt": text_file,
    "a.epub": book_file,
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_bomb_is_refused_before_it_is_unpacked(refusal, name):
    assert "archive bomb" in refusal(name, zipped({"content.xml": bytes(60_000_000)}))


def test_a_document_with_a_password_is_named_as_encrypted(refusal):
    office = b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le")
    assert refusal("a.docx", office) == "it is encrypted; save a copy without a password"
    assert "encrypted" in refusal("a.odt", zipped({"META-INF/manifest.xml": "<manifest:encryption-data/>"}))


def test_an_xml_entity_reads_no_other_file(outline, tmp_path):
    (tmp_path / "secret").write_text("Leaked")
    doctype = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    content = f"{doctype}<d><body><p>Plain &e;</p></body></d>"
    assert outline("a.odt", zipped({"content.xml": content})) == ["paragraph: Plain"]


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_damaged_file_is_read_or_refused_and_nothing_else(documents, refusal, name):
    whole, chance = ARCHIVES[name](), random.Random(0)
    assert "corrupt" in refusal(name, whole[: len(whole) // 2])
    for _ in range(15):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 0xFF
        try:
            assert documents(name, bytes(damaged))[0].blocks
        except formats.UnreadableError as error:
            assert "; " in str(error)
