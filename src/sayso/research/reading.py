"""What the reader makes of each excerpt in the passages that it reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.encoders import Span
from sayso.research.excerpts import Excerpt, Form, trail
from sayso.research.signals import Signals, whole

# Margins run from about -20 to 20, and a span this far behind the best one has no chance.
_LEAST_MARGIN, _FAR_BEHIND = -20.0, 10.0


@dataclass(frozen=True)
class Reading:
    """The spans of each passage that was read, by the passage's id, the best first."""

    spans: dict[str, Sequence[Span]]

    def signals(self, excerpt: Excerpt) -> Signals:
        """The reader seldom thinks an on-call question answered, but its runners-up still point the way."""
        if not (spans := self.spans.get(excerpt.hit.id)):
            return {}
        own = _best_in(excerpt, spans)
        margin = own.margin if own else -math.inf
        best = max(each[0].margin for each in self.spans.values() if each)
        return {
            "was_read": 1,
            "holds_span": own is spans[0],
            "span_margin": max(0, margin - _LEAST_MARGIN) / 8,
            "span_rivals_best": max(0, margin - best + _FAR_BEHIND) / 5,
            "margin": spans[0].margin,
        }

    def answer(self, excerpt: Excerpt) -> str | None:
        """The words that the reader took for its passage's answer, if they are in this excerpt."""
        span = _best_in(excerpt, self.spans.get(excerpt.hit.id, ())[:1])
        return whole(excerpt.hit)[span.start : span.end] if span else None


def _best_in(excerpt: Excerpt, spans: Sequence[Span]) -> Span | None:
    """The first span whose middle falls in one of the excerpt's quotes."""
    text, offset = whole(excerpt.hit), len(trail(excerpt.hit))
    if excerpt.form is Form.ROW:
        offset = max(offset, text.find(excerpt.block.labelled))
    places = [range(at, at + len(quote)) for quote in excerpt.quotes if (at := text.find(quote, offset)) >= 0]
    return next((span for span in spans if any((span.start + span.end) // 2 in p for p in places)), None)
