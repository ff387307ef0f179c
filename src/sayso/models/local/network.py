"""Running a converted model on sequences of tokens."""

import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso import settings
from sayso.core.text import clip
from sayso.models.local import engine
from sayso.models.local.catalog import ModelUnavailableError
from sayso.models.local.checkpoint import Floats
from sayso.models.local.converted import GRAPH, TOKENIZER, WORDS, ConvertedModel, PublishedManifest
from sayso.models.local.tokens import Tokens, load_vocabulary


class Network:
    """A loaded model. Any number of threads may run it at once."""

    def __init__(self, model: ConvertedModel) -> None:
        self.identity, self.manifest = model.identity, model.manifest
        self._threads = settings.threads()
        try:
            self.vocabulary = load_vocabulary(model.folder / TOKENIZER)
            self._load(model)
        except Exception as error:  # The two libraries' errors have no other base.
            raise ModelUnavailableError(
                f"{model.folder} cannot be loaded ({clip(str(error), 120)}); if it is damaged, delete it"
            ) from error
        self._no_update = {
            each.name: np.zeros([1 if size == "rank" else size for size in each.shape], np.float32)
            for each in self._session.get_inputs()
            if "rank" in each.shape
        }

    def _load(self, model: ConvertedModel) -> None:
        self._words = _WordTable(model)
        self._session = engine.session(model.folder / GRAPH)

    def run(self, sequences: Sequence[Tokens]) -> list[NDArray[np.float32]]:
        """Each sequence's rows of output: one for each token, or one in all from a classifier.

        Sequences run side by side and never in a batch. Nothing is padded, attention needs no mask,
        and a result does not depend on what else was asked.
        """
        return [outputs[0] for outputs in self._run_each(sequences, self._no_update)]

    def run_updated(self, sequences: Sequence[Tokens], update: dict[str, Floats]) -> list[list[Floats]]:
        """Under a low-rank update: for each sequence, the classifier's input and the tokens' states."""
        matrices = {name: update[name] for name in self._no_update}
        return [outputs[1:] for outputs in self._run_each(sequences, matrices)]

    def _run_each(self, sequences: Sequence[Tokens], update: dict[str, Floats]) -> list[list[Floats]]:
        if self._threads == 1 or len(sequences) < 2:
            return [self._run(tokens, update) for tokens in sequences]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._run, sequences, repeat(update)))

    def _run(self, tokens: Tokens, update: dict[str, Floats]) -> list[Floats]:
        positions = np.arange(len(tokens.ids), dtype=np.int64)
        inputs: dict[str, NDArray[Any]] = {"words": self._words.rows(tokens.ids).astype(np.float32)[None]}
        if self.manifest.buckets:
            inputs |= distances(len(positions), self.manifest.buckets, self.manifest.reach)
        else:
            inputs |= {"positions": positions, "segments": (positions >= tokens.second).astype(np.int64)}
        return [output[0] for output in self._session.run(None, inputs | update)]


class PublishedNetwork(Network):
    """A model that runs on its publisher's graph, which is given whichever inputs it declares."""

    manifest: PublishedManifest

    def _load(self, model: ConvertedModel) -> None:
        self._session = engine.session(model.folder / GRAPH, optimise=True)

    def _run(self, tokens: Tokens, update: dict[str, Floats]) -> list[Floats]:
        try:
            inputs = {each.name: self._input(each, tokens) for each in self._session.get_inputs()}
            (output,) = self._session.run([self.manifest.output], inputs)
            rows = np.atleast_2d(output[0]).astype(np.float32)
            if rows.ndim > 2 or not np.isfinite(rows).all():
                raise ValueError(f"{self.manifest.output} is not rows of finite numbers")
        except Exception as error:  # ONNX Runtime's errors have no other base.
            raise ModelUnavailableError(
                f"{self.identity} failed on a text ({clip(str(error), 200)})"
            ) from error
        return [rows[-1:] if self.manifest.pool_last else rows]

    def _input(self, declared: Any, tokens: Tokens) -> NDArray[Any]:
        kind = {"float": "float32"}.get(name := declared.type.removeprefix("tensor(").removesuffix(")"), name)
        if declared.name.startswith("past_key_values"):  # A decoder's cache, which starts empty.
            return np.zeros([1, *(size if isinstance(size, int) else 0 for size in declared.shape[1:])], kind)
        positions = np.arange(len(tokens.ids))
        known = {
            "input_ids": tokens.ids,
            "attention_mask": np.ones_like(positions),
            "position_ids": positions,
            "token_type_ids": (positions >= tokens.second) * self.vocabulary.second_type,
        }
        if declared.name not in known:
            raise ValueError(f"it takes {declared.name}, which Sayso cannot supply")
        return np.array([known[declared.name]], kind)


class _WordTable:
    """Word vectors, read from disk as they are used. Mapping the file would count it all as memory."""

    def __init__(self, model: ConvertedModel) -> None:
        self._type = np.dtype(model.manifest.word_type)
        self._row_bytes = model.manifest.width * self._type.itemsize
        self._lock = threading.Lock()
        self._file = (model.folder / WORDS).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def rows(self, ids: list[int]) -> NDArray[Any]:
        found = {}
        with self._lock:
            for token in set(ids):
                self._file.seek(token * self._row_bytes)
                found[token] = self._file.read(self._row_bytes)
        return np.frombuffer(b"".join(found[token] for token in ids), self._type).reshape(len(ids), -1)


def distances(length: int, buckets: int, reach: int) -> dict[str, NDArray[Any]]:
    """DeBERTa's bucket for each pair of tokens: exact when they are near, logarithmic when far."""
    apart, near = np.arange(1 - length, length), buckets // 2
    far = (
        np.ceil(np.log(np.maximum(abs(apart), near) / near) / np.log((reach - 1) / near) * (near - 1)) + near
    )
    bucket = np.where(abs(apart) <= near, apart, far * np.sign(apart)).astype(np.int64)
    bucket, positions = np.clip(bucket + buckets, 0, 2 * buckets - 1), np.arange(length)
    table = (bucket - bucket[0]).astype(np.int32)[positions[:, None] - positions + length - 1]
    return {"from_bucket": bucket[:1], "to_bucket": bucket[-1:] + 1, "distances": table}
