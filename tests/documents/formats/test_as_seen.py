"""A file reads as a person sees it."""

import io
import re
from email.message import EmailMessage

import docx
import pptx
import pytest
import xlsxwriter
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches
from support.document_writers import WORD, add_word_list, in_word_list, saved

from sayso.documents.formats.tables.number_formats import shown

MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


@pytest.fixture
def said(blocks):
    def read(name, content):
        return [f"{b.number} {b.labelled}".strip() for b in blocks(name, content) if b.kind != "heading"]

    return read


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("10<sup>-3</sup> m<sup>2</sup>", "10⁻³ m²"),
        ("2<sup>n+1</sup> and V<sub>max</sub>", "2^(n+1) and V_max"),
        ("On the 1<sup>st</sup>, Acme<sup>®</sup>", "On the 1st, Acme®"),
        ('It costs 40<sup><a href="#n">2</a></sup> or 50<sup>[3]</sup>', "It costs 40[2] or 50[3]"),
        ('50 <font face="Symbol">W</font>', "50 Ω"),
        ("Take 1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> tablets", "Take 1 1/2 tablets"),
        ("<math><msqrt><mi>a</mi><mo>+</mo><msup><mi>b</mi><mn>2</mn></msup></msqrt></math>", "√(a+b²)"),
        ('<style>.c{text-decoration: line-through}</style>It is <span class="c">30</span>60', "It is 60"),
        ("<style>.c{display:none}</style><p class=c>Old<p style='visibility: hidden'>Older<p>New", "New"),
        ("<style>.c{display:none} .c.on{display:block}</style><div class=c>A tab</div>", "A tab"),
        ("<ul><li hidden>Old<li><input type=checkbox> Insured</ul>", "☐ Insured"),
        ("<ul><li class=checked data-inline-task-id=1>Insured</ul>", "☑ Insured"),
        ("Code: <input value=4471><input type=hidden value=9>", "Code: 4471"),
        ("<ol type=a start=3><li>Sign.</ol>", "c. Sign."),
        ("<pre>cd build<br/>rm -r cache<br></pre>", "cd build\nrm -r cache"),
        ("<table><tr><td>Ports<td>10</br>20</table>", "Ports | 10; 20"),
    ],
)
def test_marks_keep_their_meaning_in_html(said, source, expected):
    assert said("a.html", source) == [expected]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.md", "It takes ~5 min, or ~a day~.\n\n~~Gone.~~", ["It takes ~5 min, or ~a day~."]),
        ("a.md", "- [ ] Insured\n- [x] Paid", ["☐ Insured", "☑ Paid"]),
        ("a.md", "<div hidden>\n\nOne.\n\nTwo.\n\n</div>\n\nThree.", ["Three."]),
        ("a.rst", "It is 10\\ :sup:`6`.\n\n(c) Sign.\n(d) Send.", ["It is 10⁶.", "(c) Sign.", "(d) Send."]),
        ("a.rst", "===  ===\nKey  Use\n===  ===\nrsa  :func:`go`\n===  ===", ["Key: rsa; Use: go"]),
        ("a.rst", "+---+---+\n| a | 10 |\n+---+---+", ["+---+---+\n| a | 10 |\n+---+---+"]),
        ("a.rst", "Pay |fee| for |version|.\n\n.. |fee| replace:: 30 euros", ["Pay 30 euros for |version|."]),
        ("a.txt", "4) Drain it.\n5) Close it.", ["4) Drain it.", "5) Close it."]),
        ("a.tex", "% It was 30.\nIt is 5\\% now. % Or 6.", ["It is 5\\% now."]),
        ("a.adoc", "////\nIt was 30.\n////\n\nIt is 60.", ["It is 60."]),
        ("a.yaml", "# How long to wait.\n# timeout: 30\ntimeout: 60", ["# How long to wait.\n\ntimeout: 60"]),
        ("a.conf", "#Port 22\n;debug=1\nPort 2222", ["Port 2222"]),
        ("a.css", "#header {\n  top: 0;\n}", ["#header {\n  top: 0;\n}"]),
        ("a.sh", "#SBATCH --time=10\nrun", ["#SBATCH --time=10\nrun"]),
        ("a.xml", "<!--\n<port>1</port>\n-->\n<port>2</port>", ["<!-- <port>1</port> -->\n\n<port>2</port>"]),
        ("a.rtf", r"{\rtf1{\fonttbl{\f1\fcharset2 Symbol;}}5 {\f1 W}, \u8364?3\par}", ["5 Ω, €3"]),
        ("a.rtf", r"{\rtf1{\shp{\*\shpinst{\sp{\sn shapeType}{\sv 202}}{\shptxt Boxed.\par}}}}", ["Boxed."]),
        ("a.rtf", r"{\rtf1{\mmathPr\mmathFont34\mbrkBin0}Dear Ann.\par}", ["Dear Ann."]),
        ("a.rtf", r"{\rtf1\ansicpg932 \'83e\'83X\'83g\emspace 1\par}", ["テスト 1"]),
    ],
)
def test_other_text_formats_keep_them_too(said, name, source, expected):
    assert said(name, source) == expected


def test_a_sentence_is_whole_across_what_is_left_out_and_each_stretch_has_its_lines(blocks):
    [block] = blocks("a.md", "Press ![the gear](g.png) to <!-- and\nthen -->\nopen it.")
    assert block.text == "Press to open it."
    assert [(each.text, each.lines) for each in block.stretches()] == [
        *(("Press", (1, 1)), ("to", (1, 1)), ("open it.", (3, 3)))
    ]


def test_word_gives_equations_symbols_and_check_boxes(said):
    document = docx.Document()
    one, two = (f"<m:r><m:t>{n}</m:t></m:r>" for n in (1, 2))
    for markup in (
        f"<m:oMath {MATH}><m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f></m:oMath>",
        f'<w:r {WORD}><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>',
        f"<w:r {WORD}><w:fldChar><w:ffData><w:checkBox/></w:ffData></w:fldChar></w:r>",
    ):
        document.add_paragraph("Dose ")._p.append(parse_xml(markup))
    assert said("a.docx", saved(document)) == ["Dose 1/2", "Dose μg", "Dose ☐"]


def test_clauses_keep_their_numbers_and_a_struck_one_still_counts(blocks):
    document = docx.Document()
    name = add_word_list(
        document, 90, [(7, "decimal", "%1."), (1, "decimal", "%1.%2"), (1, "lowerRoman", "(%3)")]
    )
    in_word_list(document.add_heading("Ending", 1), name, 0)
    for text, level in (("Old.", 1), ("Return the data:", 1), ("soon;", 2), ("whole.", 2), ("Pay.", 1)):
        in_word_list(paragraph := document.add_paragraph(), name, level)
        paragraph.add_run(text).font.strike = text == "Old."
    assert [f"{b.number} {b.text}".strip() for b in blocks("a.docx", saved(document))] == [
        *("7. Ending", "7.2 Return the data:", "(i) soon;", "(ii) whole.", "7.3 Pay.")
    ]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        *((0.035, "0.0%", "3.5%"), (1850.5, '"€"#,##0.00', "€1,850.50"), (2134, "00000", "02134")),
        *((1850.5, "#,##0.00\\ [$€-407]", "1,850.50 €"), (-5, "0;(0)", "(5)"), (-5, "0;[Red]0", "-5")),
        *((2.5, "0", "3"), (1.005, "0.00", "1.01"), (1250000, '0.0,,"M"', "1.3M"), (5, ";;;", "")),
        *((5551234, "000\\-0000", "555-1234"), (1.5, "# ?/?", "1 1/2"), (12000, "0.0E+00", "1.2E+04")),
        *((0, '0;-0;"nil"', "nil"), (45366, "d mmm yyyy", "15 Mar 2024"), (45366, "mmm-yy", "Mar-24")),
        *((0.5625, "h:mm AM/PM", "1:30 PM"), (1.5, "[h]:mm", "36:00"), (0.1 + 0.2, "General", "0.3")),
        *((0.5, "#.##", "0.5"), (7, '0 "days"', "7 days"), (2000, '[>999]0,"k";0', "2k"), (7, "@", "7")),
        *((-5, '"USD "0;[Red]"USD "0', "-USD 5"), (-5, '0" DR";0" CR"', "5 CR"), (-0.0625, "h:mm", "-1:30")),
        (83.45 / 86400, "mm:ss.00", "01:23.45"),
    ],
)
def test_a_number_is_shown_in_its_format(value, code, expected):
    assert shown(value, code) == expected


@given(
    st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;/"\\[]_*$E+-dmyhs@ <>=1', max_size=12)
)
def test_any_format_code_gives_some_text(value, code):
    assert isinstance(shown(value, code), str)


def sheet_with(fill):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        fill(book, book.add_worksheet())
    return file.getvalue()


def test_a_formula_that_was_never_calculated_is_named(documents):
    def fill(book, sheet):
        sheet.write("A1", "Total")
        sheet.write_formula("B1", "=1+1", None, "")

    [document] = documents("a.xlsx", sheet_with(fill))
    assert document.warnings == ("some of its formulas have no saved value; open it and save it again",)


def test_a_sheets_text_box_and_a_documents_diagram_are_read(said):
    boxed = sheet_with(lambda _, sheet: sheet.insert_textbox("B2", "Prices are before tax."))
    assert said("a.xlsx", boxed) == ["Prices are before tax."]
    document, data = docx.Document(), b"<dataModel><p><r><t>Approve</t></r></p></dataModel>"
    part = Part(PackURI("/word/diagrams/data1.xml"), "application/xml", data, document.part.package)
    link = document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.DIAGRAM_DATA)
    drawing = f'<w:r {WORD}><w:drawing><relIds dm="{link}"/></w:drawing></w:r>'
    document.add_paragraph("The steps:")._p.append(parse_xml(drawing))
    assert said("a.docx", saved(document)) == ["The steps:", "Approve"]


def test_hidden_and_struck_cells_are_dropped_and_the_rest_keep_their_formats(said):
    def fill(book, sheet):
        for y, row in enumerate([["Item", "Cost", "Rate"], ["Old", 1, 2], ["Tea", 9], ["Jam", 8]]):
            sheet.write_row(y, 0, row)
        sheet.write("C3", 0.035, book.add_format({"num_format": "0.0%"}))
        sheet.write("C4", 7, book.add_format({"font_strikeout": True}))
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})

    assert said("a.xlsx", sheet_with(fill)) == ["Item: Tea; Rate: 3.5%", "Item: Jam"]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.csv", "Item,Cost,,Person,Hours\nTea,3,,Ann,8\n", ["Item: Tea; Cost: 3", "Person: Ann; Hours: 8"]),
        ("a.csv", "Item,Q1,Q2\n", ["Item | Q1 | Q2"]),
        ("a.csv", "Item,Q1,,Q3,Q4\nTea,1,,-,4\n", ["Item: Tea; Q1: 1; Q3: -; Q4: 4"]),
        (
            "a.csv",
            "Item,Q1,Q2\nTea,1,2\nAll of these are before tax.\n",
            ["Item: Tea; Q1: 1; Q2: 2", "All of these are before tax."],
        ),
        ("a.csv", "Item,Q1,,Q3,Q4\nTea,1,,3,4\n", ["Item: Tea; Q1: 1; Q3: 3; Q4: 4"]),
        (
            "a.csv",
            "Item,Cost\nTea,3\n\nStaff\nName,Hours\nAnn,8\n",
            ["Item: Tea; Cost: 3", "Name: Ann; Hours: 8"],
        ),
        (
            "a.csv",
            "Item,Cost\nTea,3\n\nJam,free\n\nOil,4\n",
            ["Item: Tea; Cost: 3", "Item: Jam; Cost: free", "Item: Oil; Cost: 4"],
        ),
        (
            "a.csv",
            ",2024,,2025,\nSite,In,Out,In,Out\nA,1,,3,4\n",
            ["Site: A; 2024 In: 1; 2025 In: 3; 2025 Out: 4"],
        ),
        ("a.html", "<table><tr><td>Name<td>Ann<tr><td>Role<td>Cook</table>", ["Name | Ann", "Role | Cook"]),
        (
            "a.csv",
            "In euros,,2025\n,Sales,Costs\nTea,1,2\nIn euros,,2024\nTea,3,4\n",
            [
                "In euros 2025",
                "Tea; Sales: 1; Costs: 2",
                "In euros 2024",
                "In euros 2024: Tea; Sales: 3; Costs: 4",
            ],
        ),
        (
            "a.html",
            "<table><tr><th>Kent<th>A-12<tr><td>(Home county)<td>(Tax code)</table>",
            ["Kent | A-12", "(Home county) | (Tax code)"],
        ),
        ("a.html", "<table><tr><th>Name<th>Role</table>", ["Name | Role"]),
        (
            "a.html",
            "<table><tr><th>Item<th>Basic<th>Pro<tr><td>Mail<td colspan=2>Free</table>",
            ["Item: Mail; Basic: Free; Pro: Free"],
        ),
        (
            "a.html",
            "<table><tr><th>Item<th colspan=2>2025<tr><td colspan=3>Europe<tr><td>Tea<td>$<td>40</table>",
            ["Europe", "Europe: Item: Tea; 2025: $ 40"],
        ),
    ],
)
def test_a_value_keeps_its_row_and_its_headings_or_gets_none(said, name, source, expected):
    assert said(name, source) == expected


PIECES = "<table> </table> <tr> <td> <th> </td> <p> </p> <ol> <li> </ol> <b> <sup> </sup>"
PIECES += " <br> <pre> </pre> <h2> </h2>"


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*PIECES.split(), "<td colspan=2>", "<td rowspan=2>", "\n", *["@"] * 9])))
def test_however_its_tags_are_nested_each_word_of_a_page_is_read_on_its_line(blocks, pieces):
    source = "w0x " + "".join(piece.replace("@", f" w{at}x ") for at, piece in enumerate(pieces, 1))
    found, lines = blocks("a.html", source), source.split("\n")
    assert {word for block in found for word in re.findall(r"w\d+x", block.text)} == {
        *re.findall(r"w\d+x", source)
    }
    for block in found:
        cited = "".join(lines[block.lines[0] - 1 : block.lines[1]])
        assert all(word in cited for word in re.findall(r"w\d+x", block.text))


def test_slides_are_read_a_column_at_a_time_and_hidden_ones_not_at_all(blocks):
    deck = pptx.Presentation()
    hidden, slide = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    hidden.shapes.add_textbox(0, 0, 9, 9).text_frame.text = "Draft"
    hidden.element.set("show", "0")
    boxes = {"Our plans": (0, 0, 9), "Basic": (0, 2, 4), "3 days": (0, 3, 4), "Premium": (5, 2, 4)}
    boxes |= {"1 hour": (5, 3, 4), "Both have mail": (0, 5, 9)}
    for text, (x, y, width) in sorted(boxes.items()):
        slide.shapes.add_textbox(Inches(x), Inches(y), Inches(width), Inches(0.5)).text_frame.text = text
    assert [(block.text, block.place) for block in blocks("a.pptx", saved(deck))] == [
        (text, "slide 2") for text in boxes
    ]


def test_every_kind_of_chart_gives_its_data(said):
    deck, shares, points = pptx.Presentation(), CategoryChartData(number_format="0%"), XyChartData()
    shares.categories = ["May"]
    shares.add_series("Share", [0.25])
    points.add_series("Load").add_data_point(2, 7)
    for kind, data in ((XL_CHART_TYPE.COLUMN_CLUSTERED, shares), (XL_CHART_TYPE.XY_SCATTER, points)):
        chart = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(kind, 0, 0, 9, 9, data).chart
        for flat in chart._chartSpace.xpath("//c:barChart"):
            flat.tag = flat.tag.replace("barChart", "bar3DChart")
    assert said("a.pptx", saved(deck)) == ["May; Share: 25%", "Load x: 2; Load y: 7"]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("plain", "It is 21 April.\n\nAm Montag schrieb Bob:\n> It is 3 April.\n"),
        ("plain", "It is 21 April.\n\n-----Original Message-----\nFrom: Bob\n\nIt is 3 April.\n"),
        ("html", "<p>It is 21 April.<div>Bob wrote:</div><blockquote><p>It is 3 April.</blockquote>"),
        ("html", "<p>It is 21 April.<hr><p>Von: b@example.com<br>An: Ann<br>Betreff: Day<p>It is 3 April."),
    ],
)
def test_a_quoted_earlier_message_is_marked_as_that(blocks, kind, body):
    (message := EmailMessage()).set_content(body, kind)
    reply, *rest = blocks("a.eml", bytes(message))
    assert (reply.text, reply.earlier, rest[-1].text) == ("It is 21 April.", False, "It is 3 April.")
    assert {(block.earlier, block.place) for block in rest} == {(True, "quoted earlier message")}


@pytest.mark.parametrize("name", ["a.doc", "a.XLS"])
def test_a_web_page_that_was_exported_under_an_office_name_is_read(blocks, name):
    page = "<html><h1>Keys</h1><p>Ask José.</html>"
    wrapped = EmailMessage()
    wrapped["Subject"], wrapped["MIME-Version"] = "Exported From Confluence", "1.0"
    wrapped.set_content(page, "html", cte="quoted-printable")
    wrapped.add_related(b"GIF89a", "application", "octet-stream")
    for content in (page, bytes(wrapped)):
        assert [(block.text, block.place) for block in blocks(name, content)] == [
            *(("Keys", 'under "Keys"'), ("Ask José.", 'under "Keys"'))
        ]


def test_an_old_office_file_names_the_program_that_it_needs(refusal, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    assert "needs LibreOffice" in refusal("a.doc", b"\xd0\xcf\x11\xe0" + bytes(600))
