"""What a sentence may only copy from its passage: links, images, markup and unseen characters.

A planted instruction could otherwise have a true sentence carry a reader, or their data, elsewhere.
"""

import re
from collections.abc import Iterator

from sayso.core.text import visible

_MARKUP = re.compile(r"!\[[^\]]*\]?|\]\s?\([^)]*\)?|\]\[[^\]]*\]?|<[A-Za-z/!?][^>]*>?")
_ADDRESS = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:)?//\S+|\b(?:mailto|data|javascript|file|tel):\S+"
    r"|(?<![\w.@+-])[\w.@+-]*[\w-]\.[^\W\d_]{2,}\b(?:[/:?#]\S+)?(?!\.?\w)|\b\d+(?:\.\d+){3}\S*",
    re.IGNORECASE,
)
_AFTER_AN_ADDRESS = ".,;:!?)]>}'\"`*’”"


def foreign_part(sentence: str, source: str) -> str | None:
    """The first such thing in `sentence` that is not in `source`, spelled so that it can be seen."""
    known = set(_addresses(source))
    foreign = (
        *(markup for markup in _MARKUP.findall(sentence) if markup not in source),
        *(address for address in _addresses(sentence) if address not in known),
        *(c for c in sentence if visible(c) != c and c not in source),
    )
    return visible(foreign[0]) if foreign else None


def _addresses(text: str) -> Iterator[str]:
    """Whole, so that neither a longer nor a shorter address passes for one in the source."""
    return (found.rstrip(_AFTER_AN_ADDRESS) for found in _ADDRESS.findall(text))
