"""Choosing which sentences of the evidence the model reads."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sayso.verify.findings import Evidence, Support
from sayso.verify.quantities import quantities
from sayso.verify.statements import statements
from sayso.verify.words import plain, stems, unmarked

# A longer sentence, such as a table or a log pasted on one line, goes in pieces.
_LONGEST_PIECE = 600
# A sentence bears on a claim if it adds this share of what the closest one shares with it.
_BEARS_ON = 0.3
_MOST_NEAR = 3


@dataclass(frozen=True)
class Piece:
    """A sentence of the evidence."""

    number: int
    place: Support
    text: str
    terms: frozenset[str]


class Windows:
    """The evidence, ranked against one claim. Every sentence takes part, however long the evidence is."""

    def __init__(self, claim: str, evidence: Sequence[Evidence]) -> None:
        self._evidence = evidence
        self.pieces = list(_pieces(evidence))
        holders = Counter(each for piece in self.pieces for each in piece.terms)
        self._weights = {
            each: math.log1p(len(self.pieces) / holders[each]) for each in _terms(claim) if holders[each]
        }
        self._ranked = sorted(self.pieces, key=lambda piece: -self._shared(piece.terms))
        self.near = self._nearest()
        """The few sentences that together cover most of the claim, closest first."""

    def best(self, room: int, count: Callable[[str], int]) -> list[Piece]:
        """The nearest sentences, the one before each, and then the next best, as far as `room` tokens go."""
        before = [self.pieces[piece.number - 1] for piece in self.near if piece.number]
        chosen: list[Piece] = []
        for piece in dict.fromkeys([*self.near, *before, *self._ranked[:room]]):
            starts_passage = all(other.place.evidence != piece.place.evidence for other in chosen)
            heading = self._heading(piece) if starts_passage else ""
            if (size := count(f"{heading} {piece.text}") + 1) <= room:
                chosen.append(piece)
                room -= size
        return chosen

    def premise(self, chosen: Sequence[Piece]) -> str:
        """The sentences in their own order, each passage's after its heading."""
        parts, passage = [], None
        for piece in sorted(chosen, key=lambda piece: piece.number):
            if piece.place.evidence != passage and (heading := self._heading(piece)):
                parts.append(heading)
            parts.append(piece.text if piece.text[-1] in ".!?:;," else f"{piece.text}.")
            passage = piece.place.evidence
        return " ".join(parts)

    def _heading(self, piece: Piece) -> str:
        heading = plain(self._evidence[piece.place.evidence].heading)[:_LONGEST_PIECE]
        return heading and f"{heading}:"

    def _nearest(self) -> list[Piece]:
        near = self._ranked[:1]
        while 0 < len(near) < _MOST_NEAR:
            covered = frozenset().union(*(piece.terms for piece in near), _terms(self._heading(near[0])))
            adds, piece = max(
                ((self._shared(p.terms - covered), p) for p in self._ranked), key=lambda pair: pair[0]
            )
            if not adds or adds < _BEARS_ON * self._shared(near[0].terms):
                break
            near.append(piece)
        return near

    def _shared(self, found: frozenset[str]) -> float:
        return sum(weight for each, weight in self._weights.items() if each in found)


def _terms(text: str) -> frozenset[str]:
    """Its stems and its measures, since "a month" and "30 days" have no word in common."""
    measures = [figure for figure in quantities(text) if figure.dimension]
    keys = (key for each in measures for key in (f"#{each.dimension}", f"#{each.value:g}"))
    return frozenset([*stems(text), *keys])


def _pieces(evidence: Sequence[Evidence]) -> Iterator[Piece]:
    number = 0
    for index, passage in enumerate(evidence):
        readable = unmarked(passage.text)
        for sentence in statements(passage.text):
            for start, end in _stretches(passage.text, sentence.start, sentence.end):
                if text := plain(readable[start:end]):
                    yield Piece(number, Support(index, start, end), text, _terms(text))
                    number += 1


def _stretches(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST_PIECE:
        space = text.rfind(" ", start + _LONGEST_PIECE // 2, start + _LONGEST_PIECE)
        cut = space if space > 0 else start + _LONGEST_PIECE
        yield start, cut
        start = cut
    yield start, end
