"""Turning a query into weighted terms, with typo correction and acronym expansion."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from sayso import languages
from sayso.documents import terms
from sayso.documents.index import View
from sayso.documents.index.types import Clauses, Phrase
from sayso.documents.results import Term

# Weights beside an ordinary word's 1, chosen on the questions of `benchmarks/documents/retrieval.py`.
_WHOLE = 0.5
_NEIGHBOURS = 0.15
_QUOTATION = 1.0
_ALIAS = 0.5

# Shorter words are too often one edit away from another real word.
_SHORTEST_TYPO = 5
_SHORTEST_WITH_TWO_EDITS = 9
_SHORTEST_PIECE = 4
_LONGEST_COMPOUND = 40
_MOST_LANGUAGES = 6
_MOST_WORDS = 64
_QUOTED = re.compile(r'["`“„「]([^"`“”」]+)["`“”」]')


class Vocabulary:
    """Analyses queries using the words of the documents in one caller's scope."""

    def __init__(self, view: View, is_known: Callable[[str], bool]) -> None:
        """`is_known` recognises real words, which are never corrected even if no document has them."""
        self._view, self._is_known = view, is_known
        self._languages = list(view.summary.languages)[:_MOST_LANGUAGES] or [languages.ENGLISH]

    def terms(self, text: str) -> list[Term]:
        total, language = self._view.size()[1], self._language_of(text)
        found: dict[str, Term] = {}
        for word in self._content_words(text):
            for part in terms.forms(word, language).parts if terms.is_unspaced(word) else terms.parts(word):
                count = self._count(part) or self._count(_joined(word))
                idf = terms.idf(count, max(total, count))
                stem = languages.stem(part, language)
                found.setdefault(stem, Term(part, stem, count, idf))
        return list(found.values())

    def correct(self, text: str) -> str:
        """The text with each unknown word replaced by the documents' nearest spelling, if any."""
        for word in filter(self._may_be_typo, self._content_words(text)):
            corrected = self._respelled(word.lower()) or self._split_compound(word.lower())
            if corrected and not self._is_known(word.lower()):
                text = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", corrected, text)
        return text

    def clauses(self, text: str) -> Clauses:
        weights: dict[Phrase, float] = {}
        for phrase, weight in self._weighted(text):
            weights[phrase] = max(weight, weights.get(phrase, 0))
        return {phrase: weight for phrase, weight in weights.items() if phrase}

    def phrases(self, text: str) -> set[Phrase]:
        """The phrases that match a text: word for word, or joined into one word."""
        return self._phrases(text) | self._phrases(_joined(text))

    def _weighted(self, text: str) -> Iterator[tuple[Phrase, float]]:
        content = self._content_words(text)
        for parts, wholes in (terms.forms(word, one) for word in content for one in self._languages):
            yield from (((part,), 1.0) for part in parts)
            yield from (((whole,), _WHOLE / len(wholes)) for whole in wholes)
        pairs = [" ".join(pair) for pair in pairwise(terms.words(text)) if set(pair) <= set(content)]
        for texts, weight in ((pairs, _NEIGHBOURS), (_QUOTED.findall(text), _QUOTATION)):
            yield from ((phrase, weight) for one in texts[:_MOST_WORDS] for phrase in self._phrases(one))
        for typed, alias in self._aliases(text, content):
            # Weighted by how often the documents use it, or a rare spelling would outrank the usual.
            if count := self._count(alias):
                weight = _ALIAS * count / (count + self._count(typed))
                yield from ((phrase, weight / len(phrase)) for phrase in self._phrases(alias))

    def _aliases(self, text: str, content: list[str]) -> Iterator[tuple[str, str]]:
        """Pairs (typed, alias): `PDB` spelled out, `time to live` as TTL, `time out` as `timeout`."""
        for word in content:
            initials = word.removesuffix("s") if word[:-1].isupper() else word
            meanings = self._view.meanings(initials.lower())[:2]
            if meanings and (initials.isupper() or not self._is_known(word.lower())):
                yield from ((word, meaning) for meaning in meanings)
        written = [word for word in terms.words(text)[:_MOST_WORDS] if not terms.is_unspaced(word)]
        for start in (start for start, word in enumerate(written[:-1]) if word in content):
            yield " ".join(written[start : start + 2]), _joined("".join(written[start : start + 2]))
            for run in {tuple(written[start : start + size]) for size in (2, 3, 4)}:
                typed, initials = " ".join(run), "".join(word[0] for word in run).lower()
                if terms.stems(typed) in map(terms.stems, self._view.meanings(initials)):
                    yield typed, initials

    def _may_be_typo(self, word: str) -> bool:
        plain = word.isalpha() and len(word) >= _SHORTEST_TYPO and not terms.is_unspaced(word)
        # The dictionary is quicker than the index, but comes with a model, which only vectors call for.
        if not plain or (self._view.summary.has_vectors and self._is_known(word.lower())):
            return False
        return not self._view.finder.holds(self.phrases(word))

    def _respelled(self, word: str) -> str | None:
        """The nearest word, then the commonest. First-letter typos are rare, and not corrected."""
        from rapidfuzz import distance, process

        used = self._view.spellings(word[0])
        edits = 2 if len(word) >= _SHORTEST_WITH_TWO_EDITS else 1
        near = process.extract(word, list(used), scorer=distance.OSA.distance, score_cutoff=edits, limit=20)
        return min(near, key=lambda one: (one[1], -used[one[0]]))[0] if near else None

    def _split_compound(self, word: str) -> str | None:
        """`crashlooping` as `crash looping`, if the documents write those two side by side."""
        cuts = range(_SHORTEST_PIECE, min(len(word), _LONGEST_COMPOUND) - _SHORTEST_PIECE + 1)
        return next(filter(self._count, (f"{word[:cut]} {word[cut:]}" for cut in cuts)), None)

    def _content_words(self, text: str) -> list[str]:
        """A query of stop words alone, such as `to be or not to be`, keeps them."""
        found = terms.content_words(text, self._language_of(text)) or terms.words(text)
        return list(dict.fromkeys(found))[:_MOST_WORDS]

    def _language_of(self, text: str) -> str:
        """The index's language with most stop words in the query, which is too short for `detect`."""
        written = [word.lower() for word in terms.words(text)]
        candidates = (*self._languages, languages.ENGLISH)
        return max(candidates, key=lambda code: sum(languages.is_stop_word(word, code) for word in written))

    def _count(self, text: str) -> int:
        return self._view.finder.count(self._phrases(text))

    def _phrases(self, text: str) -> set[Phrase]:
        """The text as a phrase in each language, since each passage is stemmed in its own."""
        written = terms.words(text)
        return {
            tuple(part for word in written for part in terms.forms(word, one).parts)
            for one in self._languages
        }


def _joined(text: str) -> str:
    return "".join(part for word in terms.words(text) for part in terms.parts(word))
