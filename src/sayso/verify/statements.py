"""Splitting a Markdown passage into sentences, across wrapped lines, list items and headings."""

import re
from functools import lru_cache

from sayso.verify.sentences import SentenceSpan, split_sentences

# A line break inside a sentence: before a small letter, or after a long line that stops on a small word.
_WRAP = re.compile(
    r"(?<=[^\s:`])[ \t]*\r?\n(?=[ \t]*(?:[a-z(\[]|`[^`]|\d+[^\d.)]))"
    r"|(?:(?<=[a-z],)|(?<= [a-z]{2})|(?<= [a-z]{3})|(?<= a))[ \t]*\r?\n(?=[ \t]*[A-Z])"
)
# A fence that only names its language says nothing. Any other line with backticks may.
_FENCE = r"[ \t>]*```+ ?[A-Za-z][A-Za-z\d+#_-]*[ \t\r]*$"
_NEVER_WRAPPED = re.compile(rf"^(?:#{{1,6}} .*|{_FENCE})\n", re.MULTILINE)
_LINE = re.compile(rf"^(?!{_FENCE})[ \t>]*(?:#{{1,6}} |[-*+•] |\d{{1,3}}[.)] )?(.+)$", re.MULTILINE)


@lru_cache(maxsize=256)
def statements(text: str) -> tuple[SentenceSpan, ...]:
    """Each sentence, item and heading, less its list mark. `text[start:end]` is the sentence as written."""
    kept_ends = {found.end() for found in _NEVER_WRAPPED.finditer(text)}
    unwrapped = _WRAP.sub(lambda gap: gap[0] if gap.end() in kept_ends else " " * len(gap[0]), text)
    return tuple(
        SentenceSpan(text[start:end], start, end)
        for line in _LINE.finditer(unwrapped)
        for sentence in split_sentences(line[1])
        for start, end in [(line.start(1) + sentence.start, line.start(1) + sentence.end)]
        if any(map(str.isalnum, sentence.text))
    )
