"""Running a converted model on sequences of tokens."""

import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.encoders import cache
from sayso.encoders.tokens import Tokens, Vocabulary

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
# Tokens in a batch. A CPU is quickest while a batch's activations stay in its cache.
_CPU_BATCH, _GPU_BATCH = 256, 8192


class Network:
    """A loaded model. Any number of threads may run it at once."""

    def __init__(self, model: cache.Converted) -> None:
        self.identity, self.manifest = model.identity, model.manifest
        self.vocabulary = Vocabulary(model.folder / cache.TOKENIZER)
        self._words = _WordTable(model)
        self._threads = _threads()
        self._session = _session(model, self._threads)
        self._on_cpu = self._session.get_providers()[0] == _CPU

    def run(self, sequences: Sequence[Tokens]) -> list[NDArray[np.float32]]:
        """Each sequence's rows of output: one for each token, or one in all from a classifier."""
        batches = list(_batches(sequences, _CPU_BATCH if self._on_cpu else _GPU_BATCH))
        work = [[sequences[index] for index in batch] for batch in batches]
        if self._on_cpu and self._threads > 1 and len(work) > 1:
            with ThreadPoolExecutor(self._threads) as pool:
                outputs = list(pool.map(self._run, work))
        else:
            outputs = [self._run(batch) for batch in work]
        rows = {
            index: output[row, : len(sequences[index].ids)]
            for batch, output in zip(batches, outputs, strict=True)
            for row, index in enumerate(batch)
        }
        return [rows[index] for index in range(len(sequences))]

    def _run(self, batch: list[Tokens]) -> NDArray[np.float32]:
        lengths = np.array([len(each.ids) for each in batch])
        positions = np.arange(lengths.max())
        mask = positions < lengths[:, None]
        words = np.zeros((*mask.shape, self.manifest.width), np.float32)
        words[mask] = self._words.rows([token for each in batch for token in each.ids])
        inputs = {"words": words, "mask": mask.astype(np.int32)}
        if self.manifest.buckets:
            inputs |= _distances(len(positions), self.manifest.buckets, self.manifest.reach)
        else:
            segments = positions >= np.array([each.second for each in batch])[:, None]
            inputs |= {"positions": positions.astype(np.int64), "segments": segments.astype(np.int64)}
        output: NDArray[np.float32] = self._session.run(None, inputs)[0]
        return output


class _WordTable:
    """Word vectors, read from disk as they are used. Mapping the file would count it all as memory."""

    def __init__(self, model: cache.Converted) -> None:
        self._type = np.dtype(model.manifest.word_type)
        self._row_bytes = model.manifest.width * self._type.itemsize
        self._lock = threading.Lock()
        self._file = (model.folder / cache.WORDS).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def rows(self, ids: list[int]) -> NDArray[Any]:
        found = {}
        with self._lock:
            for token in set(ids):
                self._file.seek(token * self._row_bytes)
                found[token] = self._file.read(self._row_bytes)
        return np.frombuffer(b"".join(found[token] for token in ids), self._type).reshape(len(ids), -1)


def _batches(sequences: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Indexes of sequences of like length, longest first, so that little is padded."""
    order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index].ids))
    start = 0
    while start < len(order):
        size = max(1, budget // len(sequences[order[start]].ids))
        yield order[start : start + size]
        start += size


def _distances(length: int, buckets: int, reach: int) -> dict[str, NDArray[Any]]:
    """DeBERTa's bucket for each pair of tokens: exact when they are near, logarithmic when far."""
    apart, near = np.arange(1 - length, length), buckets // 2
    far = (
        np.ceil(np.log(np.maximum(abs(apart), near) / near) / np.log((reach - 1) / near) * (near - 1)) + near
    )
    bucket = np.where(abs(apart) <= near, apart, far * np.sign(apart)).astype(np.int64)
    used, index = np.unique(np.clip(bucket + buckets, 0, 2 * buckets - 1), return_inverse=True)
    positions = np.arange(length)
    return {"buckets": used, "distances": index[positions[:, None] - positions + length - 1].astype(np.int64)}


def _threads() -> int:
    named = settings.setting("threads")
    if named is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cores or 1
    if not named.isdecimal() or int(named) < 1:
        raise SaysoError(f"SAYSO_THREADS is {named!r}; set it to a whole number from 1, or unset it")
    return int(named)


def _session(model: cache.Converted, threads: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read at import; official builds report by default.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graph is written fused, and no two batches have one shape.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    gpus = [name for name in _GPUS if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(str(model.folder / cache.GRAPH), options, providers=[*gpus, _CPU])
