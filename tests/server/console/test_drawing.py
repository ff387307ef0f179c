"""What the console draws itself: outside text as HTML, and a PDF's page."""

import base64
import io
import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.console.site import write_pdf
from support.serving import EXAMPLES

from sayso import RunStatus
from sayso.core.text import visible
from sayso.documents.formats import read
from sayso.documents.parsing.chunking import split
from sayso.documents.results import Hit
from sayso.documents.sources.versions import version_of
from sayso.research.brief import citation_of
from sayso.server.collections import Reading
from sayso.server.console import markup, wording
from sayso.server.console.sources.excerpts import excerpts

hostile = st.lists(st.sampled_from([*"`<>&\"'\n a\u202e\u200bé", "```\n", "\n```", "<b>", "&lt;"])).map(
    "".join
)
LINES = [
    "Open the valve before you light the burn-",
    "er, and wait.",
    "Close the door.",
    "Then rest.",
    "Close the door.",
]


@given(hostile)
def test_prose_makes_no_element_but_code_and_loses_only_its_backticks(text):
    page = BeautifulSoup(markup.prose(text), "html.parser")

    assert {element.name for element in page.find_all()} <= {"code"}
    assert "".join(page.text.replace("`", "").split()) == "".join(text.replace("`", "").split())


@given(hostile)
def test_a_preview_reads_as_it_does_in_a_terminal(text):
    page = BeautifulSoup(f"<pre>.{markup.inert(markup.revealed(text))}</pre>", "html.parser")

    assert page.text == f".{visible(text)}"
    assert len(page.pre.find_all()) == text.count("\u202e") + text.count("\u200b")


def test_only_a_diffs_dashes_are_removals():
    details = "- an item\n--- old\n+++ new\n@@ -1 +1 @@\n-gone\n+come\n kept"

    assert [kind for kind, _ in markup.diff_lines(details)] == ["", *3 * ["hunk"], "removed", "added", ""]


def test_every_status_has_words_and_only_completed_looks_like_success():
    assert [status for status in RunStatus if wording.outcome_of(status) == "completed"] == ["completed"]


def source_of(file, passage, quote, nth=0):
    """What the console shows for the `nth` occurrence of `quote`, in the passage that holds `passage`."""
    (document,) = read(file)
    found = next(each for each in split(document) if passage in each.text)
    hit = Hit("id", "manual", "manual.pdf", "Manual", found, 0, version_of(str(file)), "")
    places = [
        (block, at.span()) for block in found.blocks for at in re.finditer(re.escape(quote), block.text)
    ]
    block, span = places[nth]
    return hit, citation_of(hit, block.part(*span))


def shown(file, hit, citation):
    return excerpts([citation], lambda _: Reading(hit, current=True, file=file))[0]


def marked_lines(page):
    return [round(((top + bottom) / 2 * 800 / page.height - 68) / 24) for _, top, _, bottom in page.marks]


@pytest.fixture
def manual(tmp_path):
    write_pdf(tmp_path / "manual.pdf", [["A cover."], LINES])
    return tmp_path / "manual.pdf"


@pytest.mark.parametrize(
    ("quote", "nth", "lines"),
    [("light the burner, and wait.", 0, [0, 1]), ("Close the door.", 0, [2]), ("Close the door.", 1, [4])],
)
def test_a_quote_is_marked_where_it_was_read_though_its_words_stand_elsewhere_too(manual, quote, nth, lines):
    (page,) = shown(manual, *source_of(manual, "Then rest", quote, nth)).pages

    assert marked_lines(page) == lines


def test_a_cell_is_marked_and_not_the_larger_figure_that_ends_like_it():
    file = EXAMPLES / "handbook" / "travel.pdf"
    hit, _ = source_of(file, "150 USD", "150 USD")
    row = next(block for block in hit.passage.blocks if {"150 USD", "50 USD"} <= set(block.cells))
    hotel, meals = (
        shown(file, hit, citation_of(hit, row.part(at, at + 6)))
        for at in (row.text.index("50 USD"), row.text.rindex("50 USD"))
    )

    (marked,) = (each for each in meals.blocks if each.quotes)
    assert [("50 USD", True)] in marked.cells and [("150 USD", False)] in marked.cells
    (left,), (right,) = hotel.pages[0].marks, meals.pages[0].marks
    assert left[2] < right[0] and left[1] == right[1]


def test_a_quote_that_was_stored_without_a_position_is_marked_only_if_it_has_one_place(manual):
    for quote, lines in (("Then rest.", [3]), ("Close the door.", [])):
        hit, citation = source_of(manual, "Then rest", quote)
        assert marked_lines(shown(manual, hit, replace(citation, offset=None)).pages[0]) == lines


def test_a_quote_over_a_page_break_shows_both_pages(tmp_path):
    pages = [["The valve must stay open while the"], ["burner cools. Then close the door."]]
    write_pdf(file := tmp_path / "two.pdf", pages)
    excerpt = shown(file, *source_of(file, "valve", "The valve must stay open while the burner cools."))

    assert excerpt.place == "pages 1–2" and [marked_lines(page) for page in excerpt.pages] == [[0], [0]]


def test_the_marks_lie_on_the_ink_of_a_rotated_page(tmp_path):
    write_pdf(file := tmp_path / "turned.pdf", [["A cover."], ["Close the door."]], rotation=90)
    (page,) = shown(file, *source_of(file, "Close", "Close the door.")).pages

    image = Image.open(io.BytesIO(base64.b64decode(page.jpeg))).convert("L")
    ink = image.point(lambda shade: 255 * (shade < 128)).getbbox()
    lefts, tops, rights, bottoms = zip(*page.marks, strict=True)
    assert (min(lefts), min(tops), max(rights), max(bottoms)) == pytest.approx(ink, abs=15)


def test_no_page_is_drawn_of_another_version_or_a_broken_file(manual):
    hit, citation = source_of(manual, "Then rest", "Then rest.")
    assert shown(manual, replace(hit, version="older"), citation).pages == []
    manual.write_bytes(b"%PDF-1.4 cut short")
    assert shown(manual, replace(hit, version=version_of(str(manual))), citation).pages == []
