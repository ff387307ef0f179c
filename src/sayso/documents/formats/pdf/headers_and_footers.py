"""Drop running headers, footers and page numbers: what repeats at the edges of pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sayso.documents.formats.pdf.spans import Line

_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"[^\w$€£¥]*(?:(?:page|seite|p\.) ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:/|of|von) ?\d+)?[^\w$€£¥%]*",
    re.IGNORECASE,
)
_MOST_LINES = 3
# In font sizes: furniture stands further from the body than the body's lines do from each other.
_APART = 1.9

_Pattern = tuple[int, str]


def without_furniture(pages: Sequence[Sequence[Line]], body_size: float) -> list[list[Line]]:
    edges = [line for lines in pages for line in _edge_lines(lines, body_size)]
    alike: defaultdict[_Pattern, list[Line]] = defaultdict(list)
    for line in edges:
        alike[_pattern(line)].append(line)
    enough = 2 if len(pages) < 6 else 3
    running = {pattern for pattern, lines in alike.items() if len(lines) >= enough and _repeats(lines)}
    # A header that names the current chapter changes, but stands where the repeated ones stand.
    heights = Counter(pattern[0] for pattern in running for _ in alike[pattern])
    running |= {pattern for pattern in alike if heights[pattern[0]] > max(2, len(pages) / 3)}
    running |= {_pattern(line) for line in edges if _PAGE_NUMBER.fullmatch(line.text)}
    running |= {_pattern(lines[0]) for lines in pages if lines and _is_numbered_title(lines, body_size)}
    return [[line for line in lines if _pattern(line) not in running] for lines in pages]


def _edge_lines(lines: Sequence[Line], body_size: float) -> Iterator[Line]:
    """The few small lines at the top and at the bottom that a gap divides from the rest."""
    for inward in (lines, lines[::-1]):
        for count, line in enumerate(inward[: min(_MOST_LINES, len(lines) - 1)], 1):
            if line.main.size > body_size * 1.15:
                break
            if abs(inward[count].main.baseline - line.main.baseline) > _APART * line.main.size:
                yield from inward[:count]
                break


def _pattern(line: Line) -> _Pattern:
    """The line's height on the page, and its text whatever its numbers."""
    return round(line.main.baseline / 3), _NUMBER.sub("0", line.text)


def _repeats(lines: Sequence[Line]) -> bool:
    """Whether only a page's number varies: one small number that counts up. A total varies otherwise."""
    columns = zip(*(_NUMBER.findall(line.text) for line in lines), strict=True)
    varying = [column for column in columns if len(set(column)) > 1]
    if len(varying) != 1 or any(len(number) > 4 for number in varying[0]):
        return not varying
    numbers = [int(number) for number in varying[0]]
    return numbers == sorted(numbers) and numbers[-1] - numbers[0] <= 3 * len(numbers)


def _is_numbered_title(lines: Sequence[Line], body_size: float) -> bool:
    """A top line in small type, with a title in one corner and a number in the other, needs no repeat."""
    top = lines[0]
    if len(top.spans) != 2 or top.main.size >= body_size or top not in _edge_lines(lines, body_size):
        return False
    return len(top.main.text) > 25 and any(span.text.isdecimal() for span in top.spans)
