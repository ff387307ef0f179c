"""Text to token ids, and each token back to its place in the text."""

import hashlib
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.core.text import storable

_WORD = re.compile(r"\s*\S+")


@dataclass(frozen=True)
class Tokens:
    """One sequence as a network takes it."""

    ids: list[int]
    second: int  # Where the second text of a pair starts; past the end if there is none.


class Vocabulary:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(path)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        # The marks around a pair differ by family, so they are read off an example.
        (word,), example = self.ids(["a"])[0], self._tokenizer.encode(("a", "a")).ids
        first = example.index(word)
        last = example.index(word, first + 1)
        self._open, self._between, self._close = (
            example[:first],
            example[first + 1 : last],
            example[last + 1 :],
        )
        self.pair_marks = len(example) - 2

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens, without marks. A `[SEP]` that a document spells out stays plain text."""
        encoded = self._tokenizer.encode_batch(
            [storable(text) for text in texts], add_special_tokens=False, encode_special_tokens=True
        )
        return [each.ids for each in encoded]

    def single(self, ids: list[int], window: int) -> Tokens:
        """One text with its marks, cut to fit."""
        room = window - len(self._open) - len(self._close)
        return Tokens(self._open + ids[:room] + self._close, window)

    def pair(self, first: list[int], second: list[int]) -> Tokens:
        lead = self._open + first + self._between
        return Tokens(lead + second + self._close, len(lead))

    def located(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """A text's tokens, and the characters that each covers. The tokenizer keeps no offsets."""
        words = list(_WORD.finditer(text))
        encoded = self.ids([word[0] for word in words])
        places = [
            place for word, ids in zip(words, encoded, strict=True) for place in self._places(word, ids)
        ]
        return [token for ids in encoded for token in ids], places

    def _places(self, word: re.Match[str], ids: list[int]) -> list[tuple[int, int]]:
        """Where each piece of a word lies. One that was normalised past recognition covers the rest."""
        start, end = word.end() - len(word[0].lstrip()), word.end()
        if len(ids) == 1:
            return [(start, end)]
        places = []
        for token in ids:
            piece = self._tokenizer.decode([token]).strip().removeprefix("##")
            found = word.string[start : start + len(piece)].lower() == piece.lower()
            places.append((start, start + len(piece) if found else end))
            start += len(piece) if found else 0
        return places


_loaded: dict[bytes, Vocabulary] = {}
_loading: dict[bytes, threading.Lock] = {}


def load_vocabulary(path: Path) -> Vocabulary:
    """Models with the same tokenizer share it. The multilingual one takes 300 MB."""
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256").digest()
    with _loading.setdefault(key, threading.Lock()):
        if key not in _loaded:
            _loaded[key] = Vocabulary(path)
        return _loaded[key]
