"""Noticing a run that asks the same thing again and learns nothing."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from sayso.core.model import Call, ToolResult
from sayso.core.values import Json

_FILLER = frozenset(
    [
        "a",
        "about",
        "again",
        "an",
        "any",
        "are",
        "do",
        "does",
        "for",
        "how",
        "i",
        "in",
        "is",
        "it",
        "me",
        "more",
        "now",
        "of",
        "on",
        "please",
        "some",
        "the",
        "what",
    ]
)
_EDGES = re.compile(r"^[\"'(]+|[\"'),.:;!?]+$")


@dataclass
class Repeats:
    """Counts by call, not by position, so alternating calls and trimmed history hide nothing."""

    _seen: dict[Hashable, tuple[int, int]] = field(default_factory=dict)

    def note(self, result: ToolResult) -> None:
        gist, outcome = _gist(result.call), hash(result.text)
        last, times = self._seen.get(gist, (None, 0))
        self._seen[gist] = (outcome, times + 1 if outcome == last else 1)

    def is_stuck_on(self, call: Call) -> bool:
        """Whether nearly this call gave the same result the last two times."""
        return self._seen.get(_gist(call), (None, 0))[1] >= 2

    def reset(self) -> None:
        """The world changed, so any read may now say something new."""
        self._seen.clear()


def _gist(call: Call) -> Hashable:
    return call.tool, _blur(call.arguments)


def _blur(value: Json) -> Hashable:
    """Drop what does not change a request: case, spacing, word order, filler words, a plural s."""
    if isinstance(value, dict):
        return frozenset((name, _blur(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_blur, value))
    if isinstance(value, str):
        words = {_EDGES.sub("", word) or word for word in value.casefold().split()}
        return frozenset(
            word.removesuffix("s") if len(word) > 3 else word for word in words - _FILLER or words
        )
    scalar: Hashable = value
    return scalar
