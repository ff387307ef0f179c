"""Texts to vectors that lie close when the texts mean much the same."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sayso.encoders.network import Network

# Every token's vector is held until its text is pooled, so a long list goes in pieces.
_TEXTS_AT_ONCE = 128


class Embedder:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.name = network.identity  # Changes whenever the vectors would.
        self.dimensions = network.manifest.width

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """A unit vector for each text, from as much of its start as the model was trained on."""
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            vectors[start : start + _TEXTS_AT_ONCE] = self._pooled(
                texts[start : start + _TEXTS_AT_ONCE], query
            )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def closeness(self, query: str, words: Sequence[str], text: str) -> list[float]:
        """For each of these words of the query, its cosine with what comes nearest to it in the text.

        Both are read in context, so "hacked" comes close to "compromised".
        """
        vocabulary, window = self._network.vocabulary, self._network.manifest.window
        asked, places = vocabulary.located(query)
        states = self._network.run(
            [vocabulary.single(ids, window) for ids in (asked, *vocabulary.ids([text]))]
        )
        ours, theirs = (rows[1:-1] / np.linalg.norm(rows[1:-1], axis=1, keepdims=True) for rows in states)
        nearest = list(zip(places, (ours @ theirs.T).max(axis=1, initial=0).tolist(), strict=False))
        found = []
        for word in words:
            at = query.lower().find(word.lower())
            if pieces := [near for (start, end), near in nearest if 0 <= at < end and start < at + len(word)]:
                found.append(sum(pieces) / len(pieces))
        return found

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one token of the vocabulary."""
        return len(self._network.vocabulary.ids([word])[0]) == 1

    def _pooled(self, texts: Sequence[str], query: bool) -> list[NDArray[np.float32]]:
        manifest, vocabulary = self._network.manifest, self._network.vocabulary
        prefix = manifest.query_prefix if query else manifest.passage_prefix
        encoded = vocabulary.ids([prefix + text for text in texts])
        states = self._network.run([vocabulary.single(ids, manifest.window) for ids in encoded])
        return [rows[0] if manifest.pool_first else rows.mean(axis=0) for rows in states]
