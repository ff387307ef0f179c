import codecs
import csv
import io
import json
import unicodedata
from email.message import EmailMessage

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

SENTENCE = "Die Sicherung läuft täglich um zwei Uhr, fragen Sie José Müller in Zürich."
SAMPLES = {
    "a.md": f"# Plan\n\n{SENTENCE}\n",
    "a.txt": f"Plan\n====\n\n{SENTENCE}\n",
    "a.rst": f"Plan\n====\n\n{SENTENCE}\n",
    "a.html": f"<h1>Plan</h1>\n<p>{SENTENCE}</p>\n",
    "a.csv": f'Plan,Text\n1,"{SENTENCE}"\n',
    "a.jsonl": f'{{"title": "Plan", "text": "{SENTENCE}"}}\n',
    "a.yaml": f"plan: 1\ntext: {SENTENCE}\n",
}
SAVED = {
    "UTF-8 with a mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CR line ends": lambda text: text.replace("\n", "\r").encode(),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_reads_the_same_however_it_was_saved(blocks, name, saved):
    clean = blocks(name, SAMPLES[name])
    assert SENTENCE in clean[-1].text
    assert blocks(f"Копия {name.upper()}", SAVED[saved](SAMPLES[name])) == clean


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_that_are_too_many_to_hold_read_the_same(blocks, monkeypatch, encoding):
    source = SAMPLES["a.jsonl"] * 20
    held = blocks("a.jsonl", source)
    monkeypatch.setattr("sayso.documents.formats.decoding._LARGEST_HELD", 500)
    assert blocks("a.jsonl", source.encode(encoding)) == held


def test_a_japanese_code_page_is_recognised(outline):
    assert (
        outline("a.csv", "名前,住所\n佐藤太郎,名古屋\n".encode("cp932"))[1]
        == "row: 名前: 佐藤太郎; 住所: 名古屋"
    )


@pytest.mark.parametrize("text", ["BM25 ranks.", "a +AOk- b", 'Write <meta charset="shift_jis"> in a café.'])
def test_valid_utf8_is_never_taken_for_something_else(outline, text):
    assert outline("a.txt", text) == [f"paragraph: {text}"]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [("iso-8859-1", "cp1252", "It’s €10–20."), ("iso-2022-jp", "iso-2022-jp", "会議は四月です。")],
)
def test_a_mail_is_decoded_as_mail_programs_decode_it(outline, label, encoding, text):
    source = f"Content-Type: text/plain; charset={label}\n\n{text}".encode(encoding)
    assert outline("a.eml", source) == [f"paragraph: {text}"]


def test_text_is_unwrapped_but_lines_ended_on_purpose_are_not(outline):
    source = """\
The backup runs every night at two, and takes about an hour in
Frankfurt.

Owner: Ann
Room: 4

To restore:
1. Stop it
   and wait.
$ restore --now
"""
    assert outline("notes.txt", source) == [
        "paragraph: The backup runs every night at two, and takes about an hour in Frankfurt.",
        *("paragraph: Owner: Ann", "paragraph: Room: 4", "paragraph: To restore:"),
        *("step: Stop it and wait.", "code: $ restore --now"),
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(["word ", "Word. ", "\n", "\n\n", "\n- ", "\n    ", "\n====\n", "\n$ ", "\t"]))
)
@example(pieces=["\n- ", "\n", "word "])
def test_every_word_of_a_text_file_is_kept_on_its_line(blocks, pieces):
    source = "Word " + "".join(pieces)
    found = blocks("a.txt", source)
    assert sum(block.text.count("ord") for block in found) == source.count("ord")
    for block in found:
        assert "".join(source.split("\n")[block.lines[0] - 1 : block.lines[1]]).count(
            "ord"
        ) == block.text.count("ord")


@pytest.mark.parametrize(
    "source",
    [
        'name,city,owed\nAnn,Leeds,"1,5"\nBo,York,2\n',
        "name;city;owed\nAnn;Leeds;1,5\nBo;York;2\n",
        "sep=;\nname;city;owed\nAnn;Leeds;1,5\nBo;York;2\n",
        "Debts, by name\n\nname\tcity\towed\n\t\t\nAnn\tLeeds\t1,5\n\nBo\tYork\t2\n",
        "Exported:;today;\nname;city;owed\nAnn;Leeds;1,5\nname;city;owed\nBo;York;2\n",
        "Who;;Money\nname;city;owed\nAnn;Leeds;1,5\nBo;York;2\n",
    ],
)
def test_rows_find_their_header_in_any_dialect(outline, source):
    assert outline("a.csv", source)[-2:] == [
        "row: name: Ann; city: Leeds; owed: 1,5",
        "row: name: Bo; city: York; owed: 2",
    ]


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(blocks):
    assert blocks("a.csv", 'part,size\npipe,"3\nbolt,4\n')[-1].labelled == "part: bolt; size: 4"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.text('ab,;"\n ', max_size=5).map("x{}1".format), min_size=3, max_size=3), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_cells_come_back_as_they_were_written(blocks, rows, delimiter):
    csv.writer(written := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(
        [["A", "B", "C"], *rows]
    )
    assert [list(block.cells) for block in blocks("a.csv", written.getvalue())[1:]] == [
        [" ".join(cell.split()) for cell in row] for row in rows
    ]


RECORDS = [
    {"_id": 7, "title": "Keys", "text": "Rotate them.", "groups": ["ops"], "date": "2024-03-15T10:00:00"},
    {"id": "b", "text": "Second."},
]
LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.jsonl", LINES),
        ("a.json", LINES),
        ("a.json", json.dumps({"documents": RECORDS})),
        ("a.jsonl", json.dumps(RECORDS)),
        ("a.jsonl", json.dumps(RECORDS, indent=1)),
    ],
)
def test_each_record_is_a_document(documents, name, source):
    assert [(d.id, d.title, d.groups, d.date, d.blocks[-1].text) for d in documents(name, source)] == [
        ("7", "Keys", ("ops",), "2024-03-15", "Rotate them."),
        ("b", None, (), None, "Second."),
    ]


def test_the_keys_beside_a_list_of_records_are_read_or_named(documents):
    public, restricted = (json.dumps({"timeout": 30, "menu": [record]}) for record in reversed(RECORDS))
    assert [d.blocks[0].text for d in documents("a.json", public)] == ["Second.", '{\n  "timeout": 30\n}']
    for _, rest in (documents("a.json", restricted), documents("a.jsonl", public)):
        assert not rest.blocks and "beside its records" in rest.warnings[0]


def test_a_broken_line_is_named_and_costs_only_itself(documents):
    *read, rest = documents("a.jsonl", f'{LINES}\n{{"text": "cut')
    assert len(read) == 2
    assert rest.warnings == ("line 3 is not valid JSON; correct or remove it",)


def test_faulty_records_are_never_read_without_their_groups(refusal):
    assert "not valid JSON" in refusal("a.json", '[{"text": "Secret.", "groups": ["hr"]},]')
    assert "not a list of names" in refusal("a.jsonl", '{"text": "Secret.", "groups": {"hr": true}}')


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_restricted_record_that_is_nested_too_deep_costs_only_itself(documents, name):
    [document] = documents(name, json.dumps({"data": {"documents": RECORDS}}))
    assert "Second." in document.blocks[0].text and "Rotate" not in repr(document)
    assert "nested too deep" in document.warnings[0]


@pytest.mark.parametrize(
    "value",
    [
        {"groups": [{"name": "disks", "rules": [{"alert": "Full", "annotations": {"text": "It is full."}}]}]},
        {"schemas": {"Post": {"properties": {"text": {"type": "string"}, "groups": {"type": "array"}}}}},
        {"users": [{"name": "ann", "groups": ["admins"]}]},
    ],
)
def test_groups_of_other_things_restrict_nothing(documents, value):
    [document] = documents("a.json", source := json.dumps(value))
    assert (document.blocks[0].text, document.groups, document.warnings) == (source, (), ())


@pytest.mark.parametrize(
    ("name", "source"), [("a.json", '{\n  "port": 80\n}'), ("Dockerfile", "FROM x\n  RUN y")]
)
def test_code_and_configuration_are_kept_as_written(outline, name, source):
    assert outline(name, source) == [f"code: {source}"]


def test_a_web_page_is_read_without_its_navigation(documents):
    source = """<html><head><title>Guide</title><style>p {}</style></head><body>
<header>Acme</header><nav><a href="/">Home</a></nav><div class="sidebar"><div>Menu</div>More</div>
<main><h1>Keys<a class="headerlink" href="#k">#</a></h1>
<p>Rotate &amp; store<script>track()</script>
<ol><li>Make one<li>Use it</ol><pre>keygen \\
  --new</pre></main><footer>Legal</footer>"""
    [document] = documents("a.html", source)
    assert document.title == "Guide"
    assert [(block.kind, block.text, block.lines) for block in document.blocks] == [
        ("heading", "Keys", (3, 3)),
        ("paragraph", "Rotate & store", (4, 4)),
        ("step", "Make one", (5, 5)),
        ("step", "Use it", (5, 5)),
        ("code", "keygen \\\n  --new", (5, 6)),
    ]


def test_a_section_about_navigation_and_a_question_that_folds_open_are_read(outline):
    source = "<section id=navigation><h2><button aria-expanded=false>Where?</button></h2>North.<button>Copy"
    assert outline("a.html", source) == ["heading: Where?", "paragraph: North."]


def test_a_dotted_list_is_navigation_only_where_it_names_the_headings(blocks):
    source = "2 Drinks ....... 4\n\n# Drinks\n\nPay at the bar.\n\nCoffee ....... 4"
    assert [block.navigation for block in blocks("a.txt", source)] == [True, False, False, False]


def test_a_table_used_for_layout_is_read_as_a_page(outline):
    source = "<table><tr><td><h2>Keys</h2><p>One.</p><p>Two.</p></td></tr></table>"
    assert outline("a.html", source) == ["heading: Keys", "paragraph: One.", "paragraph: Two."]


def test_restructured_text_keeps_sphinx_content_and_includes_no_other_file(blocks, tmp_path):
    (tmp_path / "secret").write_text("Leaked")
    source = f"""\
Keys
====

Call :func:`rotate` with
``--now``.

.. code-block:: shell
   :caption: Example

   keygen --new

.. deprecated:: 2.0
   Use the vault.

.. include:: {tmp_path / "secret"}

====  ====
Name  Bits
====  ====
rsa   4096
====  ====

#. Last.
"""
    assert [(block.labelled, block.lines) for block in blocks("a.rst", source)] == [
        ("Keys", (1, 1)),
        ("Call rotate with `--now`.", (4, 5)),
        ("keygen --new", (10, 10)),
        ("2.0", (12, 12)),
        ("Use the vault.", (13, 13)),
        ("Name | Bits", (18, 18)),
        ("Name: rsa; Bits: 4096", (20, 20)),
        ("Last.", (23, 23)),
    ]


def test_a_notebook_is_cited_by_cell(blocks):
    cells = [
        {"cell_type": "markdown", "source": ["# Loss\n", "It *falls*."]},
        {"cell_type": "code", "source": "fit()", "outputs": [{"text": ["\x1b[32m0.25\x1b[0m"]}]},
    ]
    assert [(block.text, block.place) for block in blocks("a.ipynb", json.dumps({"cells": cells}))] == [
        *(("Loss", "cell 1"), ("It falls.", "cell 1"), ("fit()", "cell 2"), ("0.25", "cell 2"))
    ]


def test_a_notebooks_output_that_is_cut_is_named(documents):
    cells = [{"cell_type": "code", "source": "fit()", "outputs": [{"text": "loss 0.25\n" * 500}]}]
    (notebook,) = documents("a.ipynb", json.dumps({"cells": cells}))
    assert notebook.warnings == ("cell 1: its output is read only to 4,000 characters",)


def mail(subject, body):
    message = EmailMessage()
    message["Subject"], message["Date"] = subject, "Fri, 15 Mar 2024 10:00:00 +0000"
    message.set_content(body, charset="iso-8859-1")
    return message


def test_an_email_is_read_with_its_attachments_and_names_the_unreadable(documents):
    message = mail("Büro", "The café is shut.")
    message.add_attachment(b"item,cost\ntea,3\n", "text", "csv", filename="costs.csv")
    message.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="plan.pdf")
    message.add_attachment(mail("Earlier", "It opens in May."))
    [document] = documents("a.eml", bytes(message))
    places = {block.labelled: block.place for block in document.blocks}
    assert (document.title, document.date) == ("Büro", "2024-03-15")
    assert places["The café is shut."] == "body"
    assert places["item: tea; cost: 3"] == "attachment costs.csv"
    assert places["It opens in May."] == "attachment forwarded.eml, body"
    assert [warning[:34] for warning in document.warnings] == ["attachment plan.pdf: it is corrupt"]


def test_what_is_written_below_an_attachment_is_read(blocks):
    message = mail("Costs", "Here they are.")
    message.add_attachment(b"item,cost\ntea,3\n", "text", "csv", filename="costs.csv")
    message.add_attachment("They are before tax.", disposition="inline")
    body = [block.text for block in blocks("a.eml", bytes(message)) if block.place == "body"]
    assert body == ["Here they are.", "They are before tax."]


def test_each_message_of_a_mailbox_is_a_document(documents):
    source = b"".join(b"From ann Fri Mar 15 10:00:00 2024\n" + bytes(mail(name, "Hello.")) for name in "AB")
    assert [(d.title, d.blocks[-1].place) for d in documents("a.mbox", source)] == [
        ("A", "message 1, body"),
        ("B", "message 2, body"),
    ]


def test_a_malformed_message_costs_only_itself_and_an_escaped_line_is_no_quotation(blocks):
    messages = ["To: <\n\nOne.", "Content-Type: multipart/mixed\n\nTwo.", "Subject: Rent\n\n>From May, 90."]
    source = "".join(f"From ann Fri Mar 15 10:00:00 2024\n{each}\n\n" for each in messages)
    places = {block.text: block.place for block in blocks("a.mbox", source)}
    assert (places["Two."], places["From May, 90."]) == ("message 2, body", "message 3, body")


def test_rich_text_gives_its_paragraphs(outline):
    source = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}The caf\'e9 is {\b shut}.\par Sorry.\par}"
    assert outline("a.rtf", source) == ["paragraph: The café is shut.", "paragraph: Sorry."]
