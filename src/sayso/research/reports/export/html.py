"""One HTML page, which loads nothing and runs nothing."""

from collections.abc import Sequence
from itertools import groupby

from sayso.html_page import render_page
from sayso.research.reports.export.parts import Part


def write(parts: Sequence[Part]) -> bytes:
    runs = [(style, list(alike)) for style, alike in groupby(parts, lambda part: part.style)]
    return render_page(__package__, title=parts[0].text, runs=runs).encode()
