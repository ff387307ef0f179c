"""Drop running headers, footers and page numbers: what repeats at the edges of pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sayso.documents.formats.spans import Line

_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|seite|p\.) ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:/|of|von) ?\d+)?\W*", re.I
)
_MOST_LINES = 3
# In font sizes: furniture stands further from the body than the body's lines do from each other.
_APART = 1.9


def without_furniture(pages: Sequence[Sequence[Line]], body_size: float) -> list[list[Line]]:
    edges = [list(_edge_lines(lines, body_size)) for lines in pages]
    alike: defaultdict[tuple[int, str], list[Line]] = defaultdict(list)
    for line in (line for edge in edges for line in edge):
        alike[_slot(line), _NUMBER.sub("0", line.text)].append(line)
    enough = 2 if len(pages) < 6 else 3
    running = {
        id(line) for lines in alike.values() if len(lines) >= enough and _same(lines) for line in lines
    }
    # A header that names the current chapter changes, but stands where the repeated ones stand.
    slots = Counter(_slot(line) for edge in edges for line in edge if id(line) in running)
    running |= {id(line) for edge in edges for line in edge if slots[_slot(line)] > max(2, len(pages) / 3)}
    running |= {id(line) for edge in edges for line in edge if _is_page_number(line)}
    return [[line for line in lines if id(line) not in running] for lines in pages]


def _edge_lines(lines: Sequence[Line], body_size: float) -> Iterator[Line]:
    """The few small lines at the top and at the bottom that a gap divides from the rest."""
    for inward in (lines, lines[::-1]):
        for count, line in enumerate(inward[: min(_MOST_LINES, len(lines) - 1)], 1):
            if line.main.size > body_size * 1.15:
                break
            if abs(inward[count].main.baseline - line.main.baseline) > _APART * line.main.size:
                yield from inward[:count]
                break


def _is_page_number(line: Line) -> bool:
    """Alone on its line, or in a corner far from a running title."""
    if len(line.spans) != 2:
        return bool(_PAGE_NUMBER.fullmatch(line.text))
    left, right = line.spans
    is_far = right.left - left.right > 2 * left.size and len(line.main.text) > 25
    return is_far and any(span.text.isdecimal() and len(span.text) < 4 for span in line.spans)


def _slot(line: Line) -> int:
    return round(line.main.baseline / 3)


def _same(lines: Sequence[Line]) -> bool:
    """Whether only a page's number varies: a small whole number that never falls. Totals vary otherwise."""
    columns = zip(*(_NUMBER.findall(line.text) for line in lines), strict=True)
    varying = [column for column in columns if len(set(column)) > 1]
    if len(varying) != 1 or any(len(number) > 4 for number in varying[0]):
        return not varying
    numbers = [int(number) for number in varying[0]]
    return numbers == sorted(numbers) and numbers[-1] - numbers[0] <= 3 * len(numbers)
