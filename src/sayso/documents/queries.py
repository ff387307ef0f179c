"""Turning what a person typed into weighted terms, with the help of the collection's own vocabulary."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from sayso import languages
from sayso.documents import terms
from sayso.documents.index import View
from sayso.documents.index.types import Clauses
from sayso.documents.results import Term

# Weights beside an ordinary word's 1.
_PART = 0.7
_WHOLE = 0.7
_ALIAS = 0.7
_PHRASE = 1.0

# Shorter words are too often one slip away from another real word.
_SHORTEST_TYPO = 5
_SHORTEST_WITH_TWO_SLIPS = 9
_SHORTEST_PIECE = 4
_MOST_LANGUAGES = 4
_MOST_WORDS = 64
_QUOTED = re.compile(r'["`“„「]([^"`“”」]+)["`“”」]')


class Vocabulary:
    """What the documents in one caller's scope say about words."""

    def __init__(self, view: View, is_known: Callable[[str], bool]) -> None:
        """`is_known` tells a real word, which is never mended even if the documents lack it."""
        self._view, self._is_known = view, is_known
        self._languages = list(view.summary.languages)[:_MOST_LANGUAGES] or [languages.ENGLISH]

    def terms(self, text: str) -> list[Term]:
        total, language = self._view.size()[1], self._language_of(text)
        found: dict[str, Term] = {}
        for word in self._content_words(text):
            for part in terms.forms(word, language).parts if terms.is_unspaced(word) else terms.parts(word):
                count = self._view.count(self._stems(part)) or self._count(word)
                idf = math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
                stem = languages.stem(part, language)
                found.setdefault(stem, Term(part, stem, count, idf))
        return list(found.values())

    def correct(self, text: str) -> str:
        """The text with each word that the documents lack respelled as they have it, where they do."""
        for word in filter(self._may_be_typo, self._content_words(text)):
            mended = self._respelled(word.lower()) or self._divided(word.lower())
            if mended and not self._is_known(word.lower()):
                text = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", mended, text)
        return text

    def clauses(self, text: str) -> Clauses:
        weights: dict[tuple[str, ...], float] = {}
        for key, weight in self._weighted(text):
            if key:
                weights[key] = max(weight, weights.get(key, 0))
        return weights

    def phrases(self, text: str) -> list[tuple[str, ...]]:
        """The ways in which a text can stand word for word in a passage."""
        written = terms.words(text)
        found = {self._phrase(text, language) for language in self._languages}
        found |= {
            (stem,) for stem in self._stems("".join(part for word in written for part in terms.parts(word)))
        }
        return [phrase for phrase in found if phrase and all(phrase)]

    def _weighted(self, text: str) -> Iterator[tuple[tuple[str, ...], float]]:
        content = self._content_words(text)
        for language in self._languages:
            for word in content:
                parts, wholes = terms.forms(word, language)
                yield from (((part,), _PART if wholes else 1.0) for part in parts)
                yield from (((whole,), _WHOLE / len(wholes)) for whole in wholes)
            yield from ((self._phrase(quoted, language), _PHRASE) for quoted in _QUOTED.findall(text))
        for alias in self._aliases(text, content):
            for language in self._languages:
                phrase = self._phrase(alias, language)
                yield phrase, _ALIAS / max(1, len(phrase))

    def _aliases(self, text: str, content: list[str]) -> Iterator[str]:
        """Other ways to write what was typed: `PDB` spelled out, `time to live` as TTL, `time out` joined."""
        for word in content:
            initials = word.removesuffix("s") if word[:-1].isupper() else word
            meanings = self._view.meanings(initials.lower())[:2]
            if meanings and (initials.isupper() or not self._is_known(word.lower())):
                yield from meanings
        written = [word.lower() for word in terms.words(text)[:_MOST_WORDS] if not terms.is_unspaced(word)]
        yield from (first + second for first, second in pairwise(written) if first in map(str.lower, content))
        for run in (
            written[start : start + size] for size in (2, 3, 4) for start in range(len(written) - size + 1)
        ):
            initials = "".join(word[0] for word in run)
            if any(
                terms.stems(meaning) == terms.stems(" ".join(run))
                for meaning in self._view.meanings(initials)
            ):
                yield initials

    def _may_be_typo(self, word: str) -> bool:
        plain = word.isalpha() and len(word) >= _SHORTEST_TYPO and not terms.is_unspaced(word)
        return plain and not self._count(word)

    def _respelled(self, word: str) -> str | None:
        """The nearest word, and of those the commonest. A slip in the first letter is rare, and left."""
        from rapidfuzz import distance, process

        used = self._view.spellings(word[0])
        slips = 2 if len(word) >= _SHORTEST_WITH_TWO_SLIPS else 1
        near = process.extract(word, list(used), scorer=distance.OSA.distance, score_cutoff=slips, limit=20)
        return min(near, key=lambda one: (one[1], -used[one[0]]))[0] if near else None

    def _divided(self, word: str) -> str | None:
        """`crashlooping` as `crash looping`, if the documents write those two side by side."""
        for cut in range(_SHORTEST_PIECE, min(len(word), 30) - _SHORTEST_PIECE + 1):
            divided = f"{word[:cut]} {word[cut:]}"
            if self._view.match({self._phrase(divided, language): 1 for language in self._languages}, 1):
                return divided
        return None

    def _content_words(self, text: str) -> list[str]:
        """A query of stop words alone, such as `to be or not to be`, keeps them."""
        found = terms.content_words(text, self._language_of(text)) or terms.words(text)
        return list(dict.fromkeys(found))[:_MOST_WORDS]

    def _language_of(self, text: str) -> str:
        written = [word.lower() for word in terms.words(text)]
        counts = Counter({
            language: sum(languages.is_stop_word(word, language) for word in written)
            for language in (*self._languages, languages.ENGLISH)
        })  # fmt: skip
        return counts.most_common(1)[0][0]

    def _count(self, word: str) -> int:
        return self._view.count(self._stems("".join(terms.parts(word))))

    def _stems(self, word: str) -> set[str]:
        return {languages.stem(word, language) for language in self._languages}

    @staticmethod
    def _phrase(text: str, language: str) -> tuple[str, ...]:
        return tuple(part for word in terms.words(text) for part in terms.forms(word, language).parts)
