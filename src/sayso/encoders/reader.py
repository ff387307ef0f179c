"""The stretches of a text that may answer a question."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sayso.encoders.network import Network

# In tokens, as such models are trained on SQuAD.
_WINDOW, _OVERLAP, _LONGEST_QUESTION, _LONGEST_ANSWER = 384, 128, 64, 30


@dataclass(frozen=True)
class Span:
    """Characters `start:end` of a text, and by how many logits they beat "there is no answer"."""

    start: int
    end: int
    margin: float


class Reader:
    def __init__(self, network: Network) -> None:
        self._network = network

    def read(self, question: str, texts: Sequence[str]) -> list[list[Span]]:
        """For each text, the best span that starts at each token, the best first.

        A long text is read whole, in windows that overlap.
        """
        vocabulary = self._network.vocabulary
        asked = vocabulary.ids([question.strip()])[0][:_LONGEST_QUESTION]
        room = min(_WINDOW, self._network.manifest.window) - vocabulary.pair_marks - len(asked)
        windows = [
            (number, vocabulary.pair(asked, ids[part]), places[part])
            for number, (ids, places) in enumerate(map(vocabulary.located, texts))
            for part in _windows(len(ids), room)
        ]
        found: list[list[Span]] = [[] for _ in texts]
        outputs = self._network.run([tokens for _, tokens, _ in windows])
        for (number, tokens, places), logits in zip(windows, outputs, strict=True):
            found[number] += _spans(logits[tokens.second :][: len(places)], places, float(logits[0].sum()))
        return [sorted(spans, key=lambda span: -span.margin) for spans in found]


def _windows(length: int, room: int) -> Iterator[slice]:
    for start in range(0, length, max(room - _OVERLAP, room // 2)):
        yield slice(start, start + room)
        if start + room >= length:
            return


def _spans(logits: NDArray[np.float32], places: list[tuple[int, int]], no_answer: float) -> list[Span]:
    starts, ends = np.array(places).T
    extra = np.arange(len(places)) - np.arange(len(places))[:, None]
    allowed = (extra >= 0) & (extra < _LONGEST_ANSWER) & (ends > starts[:, None])
    scores = np.where(allowed, logits[:, :1] + logits[:, 1], -np.inf)
    best = zip(
        starts.tolist(), ends[scores.argmax(1)].tolist(), (scores.max(1) - no_answer).tolist(), strict=True
    )
    return [Span(*each) for each in best if math.isfinite(each[2])]
