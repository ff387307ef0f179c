"""Tokenising text for a local model."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.core.text import storable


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
        # The special tokens around a pair differ by model family, so they are read from an example.
        (word,), example = self.ids(["a"])[0], (encoded := self._tokenizer.encode(("a", "a"))).ids
        first = example.index(word)
        last = example.index(word, first + 1)
        self._open, self._between, self._close = (
            example[:first],
            example[first + 1 : last],
            example[last + 1 :],
        )
        self.pair_special_tokens = len(example) - 2
        self.second_type: int = encoded.type_ids[last]
        alone = self._tokenizer.encode("a").ids
        self._before, self._after = alone[: alone.index(word)], alone[alone.index(word) + 1 :]

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one token. Some vocabularies keep the space before it."""
        return any(len(ids) == 1 for ids in self.ids([word, f" {word}"]))

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's token ids, with no special tokens. A `[SEP]` in a document stays plain text."""
        encoded = self._tokenizer.encode_batch(
            [storable(text) for text in texts], add_special_tokens=False, encode_special_tokens=True
        )
        return [each.ids for each in encoded]

    def single(self, ids: list[int], window: int) -> Tokens:
        """One text with its special tokens, cut to fit."""
        room = window - len(self._before) - len(self._after)
        return Tokens(self._before + ids[:room] + self._after, window)

    def pair(self, first: list[int], second: list[int]) -> Tokens:
        lead = self._open + first + self._between
        return Tokens(lead + second + self._close, len(lead))


_loaded: dict[bytes, Vocabulary] = {}
_loading: dict[bytes, threading.Lock] = {}


def load_vocabulary(path: Path) -> Vocabulary:
    """Models with the same tokenizer share it. The multilingual one takes 300 MB."""
    # In one piece: beside a busy thread, each piece would wait its turn for the interpreter.
    key = hashlib.sha256(path.read_bytes()).digest()
    with _loading.setdefault(key, threading.Lock()):
        if key not in _loaded:
            _loaded[key] = Vocabulary(path)
        return _loaded[key]
