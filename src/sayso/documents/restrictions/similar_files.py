"""Recognising, by text similarity, a restricted file that was both renamed and rewritten."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from sayso.documents import contents, terms
from sayso.documents.index import Index

# The share of the shorter text's word pairs to match. Unrelated pages share a few percent; edits, most.
_SHARED = 0.5
# A new text counts as at least this long, since a long page has most pairs of any everyday sentence.
_FEWEST_PAIRS = 30

_Pair = tuple[str, str]


def lookalikes(
    index: Index, rules_of: Callable[[str], Hashable], lost: list[str], new: list[str]
) -> Iterator[tuple[str, str]]:
    """Pairs (lost, new) that may be one file. If the lost text is unknown, any of its type matches."""
    from sayso.documents.parsing.pool import Parsers

    texts = {path: _word_pairs(index.passages([path])) if index.storage.exists() else set() for path in lost}
    by_name = _grouped({path: [Path(path).name.casefold()] for path in lost})
    # One file stands for all of its type under the same rules, or each new one would get all their names.
    unknown = {(Path(path).suffix, rules_of(path)): path for path in sorted(lost) if not texts[path]}
    by_type = _grouped({path: [suffix] for (suffix, _), path in unknown.items()})
    for path in new:
        alike = (*by_name.get(Path(path).name.casefold(), ()), *by_type.get(Path(path).suffix, ()))
        yield from ((was, path) for was in alike)
    if not any(texts.values()):
        return
    known = _Texts(texts)
    with Parsers(index.storage.scratch, len(new)) as parsers:
        for parsed in filter(None, parsers.parse(new)):
            theirs = _word_pairs(body for content in parsed.documents() for _, body in content.passages)
            yield from ((was, parsed.path) for was in known.resembling(theirs))


class _Texts:
    """A match takes a share of the shorter text, so one of its rarer pairs. Only those are looked up."""

    def __init__(self, texts: Mapping[str, set[_Pair]]) -> None:
        self._texts, self._by_pair = texts, _grouped(texts)
        self._by_rare_pair = _grouped({path: self._rarer(pairs) for path, pairs in texts.items()})

    def resembling(self, theirs: set[_Pair]) -> Iterator[str]:
        candidates = {path for pair in self._rarer(theirs) for path in self._by_pair.get(pair, ())}
        candidates |= {path for pair in theirs for path in self._by_rare_pair.get(pair, ())}
        for path in candidates:
            ours = self._texts[path]
            if len(ours & theirs) >= _SHARED * min(len(ours), max(len(theirs), _FEWEST_PAIRS)):
                yield path

    def _rarer(self, pairs: set[_Pair]) -> list[_Pair]:
        """So many of the rarest that the rest are too few for a match."""
        ordered = sorted(pairs, key=lambda pair: len(self._by_pair.get(pair, ())))
        return ordered[: int(len(pairs) * (1 - _SHARED)) + 1]


def _grouped(keys_of: Mapping[str, Iterable[Hashable]]) -> dict[Hashable, list[str]]:
    paths: dict[Hashable, list[str]] = defaultdict(list)
    for path, keys in keys_of.items():
        for key in keys:
            paths[key].append(path)
    return paths


def _word_pairs(bodies: Iterable[bytes]) -> set[_Pair]:
    return {pair for body in bodies for pair in pairwise(terms.words(contents.unpack(body).text.casefold()))}
