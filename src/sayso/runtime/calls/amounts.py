"""Parsing numbers in text, whatever thousands and decimal separators they use."""

import re
from collections.abc import Iterator

_ALWAYS_GROUPS = "'\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}"
_MINUS = "\N{MINUS SIGN}-"  # The hyphen stands last, or it would make a range in a character class.
NUMBER = re.compile(
    rf"(?<![\w.,{_MINUS}])(?<!\d[€$£{_ALWAYS_GROUPS}])[{_MINUS}]?"
    rf"(?>[1-9]\d{{0,2}}(?: \d{{3}}(?!\d))+|\d+)(?:[.,{_ALWAYS_GROUPS}]\d++)*+(?!\w|[€$£]\d)"
)
"""Matches one number with its separators: 12,50 and 1.250,00 and 1 250 are one match each."""
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
# A whole part, perhaps in groups of three or, as in India, of two and then three; and perhaps decimals.
_FORMATS = [
    re.compile(rf"(\d+|[1-9]\d{{0,2}}([{groups}])(?:\d{{2,3}}\2)*\d{{3}})(?:[{point}](\d+))?")
    for point, groups in ((".", f", {_ALWAYS_GROUPS}"), (",", f". {_ALWAYS_GROUPS}"))
]


def canonical_number(number: str) -> str | None:
    """A decimal without its trailing zeros, or None if the text is not a plain decimal."""
    if not _PLAIN.fullmatch(number):
        return None
    return number.rstrip("0").rstrip(".") if "." in number else number


def meanings(written: str) -> set[str]:
    """Each canonical number that it may mean. 1,250 has two meanings, and 1 250 may be two numbers."""
    found = set(_parse(written))
    if " " in written:
        found.update(number for part in written.split() for number in _parse(part))
    return found


def _parse(written: str) -> Iterator[str]:
    digits = written.lstrip(_MINUS)
    for pattern in _FORMATS:
        if parts := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", parts[1])
            yield from filter(None, [canonical_number(f"{'-' * (digits != written)}{whole}.{parts[3] or 0}")])
