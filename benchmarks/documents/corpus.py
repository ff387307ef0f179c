"""Generated passages, vectors and queries: the same for Sayso and for its peer, at any size.

Words follow Zipf's law, less its 30 commonest ranks, which in real text are stop words. Vectors have a
common offset, 2,000 topics and a decaying spectrum, as sentence embeddings do.
"""

import json
import sys
import time
from functools import lru_cache
from itertools import product

import numpy as np

DIMENSIONS = 384
PER_FILE = 50
BLOCK = 1000
WORDS_PER_PASSAGE = 40
TEAMS = 4
READER_TEAMS = ("team0", "team1")
QUERIES = 100

_SYLLABLES = [consonant + vowel for consonant in "bdfgkmprtvz" for vowel in "aiou"]
_WORDS = np.array(["".join(three) for three in product(_SYLLABLES, repeat=3)], object)
_FREQUENCIES = np.cumsum(1 / np.arange(30, len(_WORDS) + 30))

_random = np.random.default_rng(0)
_random.shuffle(_WORDS)
# About as many as the default embedder's vocabulary has whole.
COMMON_WORDS = frozenset(_WORDS[:20_000])
_directions = _random.normal(size=(DIMENSIONS, DIMENSIONS))
_SHAPE = (_directions / np.sqrt(np.arange(DIMENSIONS) + 10)[:, None]).astype(np.float32)
_TOPICS = 0.7 * (_random.normal(size=(2000, DIMENSIONS)) + _random.normal(size=DIMENSIONS)).astype(np.float32)


def texts(block):
    """Passages `block * BLOCK` onward."""
    return _texts(np.random.default_rng([1, block]), BLOCK, WORDS_PER_PASSAGE)


@lru_cache(maxsize=16)
def vectors(block):
    return _vectors(np.random.default_rng([2, block]), BLOCK)


def team(passage):
    return f"team{passage // PER_FILE % TEAMS}"


def queries():
    """Text and vector of each."""
    random = np.random.default_rng(3)
    return list(zip(_texts(random, QUERIES, 5), _vectors(random, QUERIES), strict=True))


def serve(search):
    """Answer each query whose number comes on stdin."""
    asked = queries()
    for line in sys.stdin:
        print(json.dumps(answer(search, *asked[int(line)])), flush=True)


def answer(search, text, vector):
    """Time a hybrid search, and find the nearest by vector alone."""
    started = time.perf_counter()
    search(text, vector)
    return {"ms": 1000 * (time.perf_counter() - started), "nearest": search(None, vector)}


def exact_neighbours(passages, top, teams=READER_TEAMS):
    """For each query, the nearest passages among those of the teams."""
    asked = np.array([vector for _, vector in queries()])
    readable = np.array([team(number) in teams for number in range(passages)])
    cosines = np.hstack([asked @ vectors(block).T for block in range(passages // BLOCK)])
    cosines[:, ~readable] = -1
    return [set(np.argpartition(-row, top)[:top].tolist()) for row in cosines]


def _texts(random, count, length):
    ranks = np.searchsorted(_FREQUENCIES, random.random((count, length)) * _FREQUENCIES[-1])
    return [" ".join(words) for words in _WORDS[ranks]]


def _vectors(random, count):
    noise = random.standard_normal((count, DIMENSIONS), np.float32)
    found = (_TOPICS[random.integers(len(_TOPICS), size=count)] + noise) @ _SHAPE
    return found / np.linalg.norm(found, axis=1, keepdims=True)
