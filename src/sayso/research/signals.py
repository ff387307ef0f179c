"""Named signals of whether an excerpt answers a question. `weights.py` says what each is worth."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from sayso.documents.passages import BlockKind
from sayso.documents.results import Hit, Term
from sayso.documents.terms import stems, words
from sayso.research import cues
from sayso.research.excerpts import Excerpt, Form, trail
from sayso.research.question import Question, Shape

Signals = dict[str, float]

# These words say what kind of answer is wanted, and an answer need not repeat them.
_FRAME = re.compile(
    r"\b(?:how (?:many|much|long|often|soon|old|far)|what (?:happens|(?:kind|type|sort) of)"
    r"|wie (?:viele?|lange)|differences? between|vs|versus|(?:ok|okay) to)\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def stems_of(text: str, language: str) -> tuple[str, ...]:
    return tuple(stems(text, language))


class Wording:
    """A question's words, each weighed by how rare it is in the collection."""

    def __init__(self, question: Question, query: str, terms: Sequence[Term]) -> None:
        self.question = question
        self.query = query
        """The question with its typos mended."""
        self._topic = _FRAME.sub(" ", query)
        self.terms = [term for term in terms if term.word.lower() in self._topic.lower()]
        # In a handful of passages every word that occurs at all has next to no idf, so each counts one more.
        self._rarity = {term.stem: 1 + term.idf for term in self.terms}
        self._unseen = max(self._rarity.values(), default=1.0)

    def weights(self, language: str) -> dict[str, float]:
        return {stem: self._rarity.get(stem, self._unseen) for stem in stems_of(self._topic, language)}

    def covered(self, text: str, language: str) -> float:
        """The share of the question's weight that `text` holds."""
        weights, held = self.weights(language), set(stems_of(text, language))
        return sum(weight for stem, weight in weights.items() if stem in held) / (sum(weights.values()) or 1)

    def rarest_missing(self, text: str, language: str) -> float:
        """How rare the rarest word is that the collection has and `text` lacks, from 0 to 1."""
        held = set(stems_of(text, language))
        known = {term.stem: term.idf for term in self.terms if term.passages}
        return max((idf for stem, idf in known.items() if stem not in held), default=0) / (
            max(known.values(), default=0) or 1
        )

    def phrased(self, text: str, language: str) -> float:
        """The share of the question's word pairs that `text` holds."""
        pairs = set(pairwise(stems_of(self.query, language)))
        return len(pairs & set(pairwise(stems_of(text, language)))) / (len(pairs) or 1)

    def names(self, text: str, language: str) -> float:
        """The share of the words of `text` that the question holds."""
        held = set(stems_of(text, language))
        return len(held & set(stems_of(self.query, language))) / (len(held) or 1)

    def is_named(self, hit: Hit) -> bool:
        return is_named_in(self.query, hit)

    def asks(self, cue: cues.Cue) -> bool:
        return bool(cue.asks.search(self.query))

    @property
    def is_factual(self) -> bool:
        """Whether it is the kind of question that the reader was trained on."""
        return self.question.shape is Shape.FACT and not cues.FIRST_PERSON.search(self.query)


def is_named_in(text: str, hit: Hit) -> bool:
    """Whether a text holds a document's title, less any qualifier after a bracket or a comma."""
    title = stems_of(re.split(r" \(|, ", hit.title)[0], hit.language)
    return bool(title) and f" {' '.join(title)} " in f" {' '.join(stems_of(text, hit.language))} "


def whole(hit: Hit) -> str:
    return f"{trail(hit)}\n{hit.passage.body}"


def of_passage(hit: Hit, wording: Wording) -> Signals:
    headings = " ".join(h for h in hit.passage.headings if h != hit.title)
    sections = [cue for cue in cues.SECTIONS if cue.gives.search(headings)]
    return {
        "passage_covers": wording.covered(whole(hit), hit.language),
        "passage_misses": wording.rarest_missing(whole(hit), hit.language),
        "title_named": wording.names(hit.title, hit.language),
        "heading_named": wording.names(hit.passage.headings[-1], hit.language) if headings else 0,
        "section_wanted": any(map(wording.asks, sections)),
    }


def of_excerpt(excerpt: Excerpt, wording: Wording) -> Signals:
    text, language = excerpt.text, excerpt.hit.language
    new_words = set(stems_of(text, language)) - set(stems_of(wording.query, language))
    before = excerpt.before.text if excerpt.before else ""
    return {
        "covers": wording.covered(text, language),
        "covers_in_context": wording.covered(excerpt.in_context, language),
        "covers_with_previous": wording.covered(f"{before} {excerpt.in_context}", language),
        "misses": wording.rarest_missing(excerpt.in_context, language),
        "same_phrases": wording.phrased(excerpt.in_context, language),
        "says_more": math.log1p(len(new_words)),
        "opens_passage": excerpt.before is None,
        "points_elsewhere": bool(cues.POINTER.match(text)) or text.endswith("?"),
        "only_introduces": excerpt.form is Form.LEAD_IN,
        "is_fragment": excerpt.words <= 4,
        "is_code": excerpt.form is Form.CODE,
        "defines": bool(cues.DEFINITION.asks.search(wording.query) and cues.DEFINITION.gives.search(text)),
        "is_list": excerpt.form is Form.LIST,
        "is_row": excerpt.block.kind is BlockKind.ROW,
        "gives_quantity": _gives(cues.QUANTITY, excerpt, wording),
        "gives_literal": _gives(cues.LITERAL, excerpt, wording),
        "gives_reason": _gives(cues.REASON, excerpt, wording),
        "gives_ruling": wording.question.shape is Shape.YES_NO and _gives(cues.RULING, excerpt, wording),
        "gives_command": wording.question.shape is Shape.STEPS and "`" in text,
    }


def _gives(cue: cues.Cue, excerpt: Excerpt, wording: Wording) -> bool:
    return wording.asks(cue) and bool(cue.gives.search(excerpt.text))


def of_doubt(best: Sequence[Excerpt], wording: Wording) -> Signals:
    """Ways in which the best excerpts share the question's words and still do not answer it."""
    lead, language = best[0], best[0].hit.language
    weights = wording.weights(language)
    around = set(stems_of(whole(lead.hit), language))
    missing = [weight for stem, weight in weights.items() if stem not in around]
    unknown = [term for term in wording.terms if not term.passages]
    names = {s for word in wording.query.split()[1:] if not word.islower() for s in stems_of(word, language)}
    text = " ".join(excerpt.text for excerpt in best)
    return {
        "unknown_words": sum(term.idf for term in unknown) / (sum(term.idf for term in wording.terms) or 1),
        "rarest_missing": max(missing, default=0) / (max(weights.values(), default=0) or 1),
        "name_missing": language == "en" and bool(names - around),
        "lacks_quantity": wording.asks(cues.QUANTITY) and not cues.QUANTITY.gives.search(text),
        "lacks_name": bool(cues.WANTS_NAME.search(wording.query))
        and not _new_names(lead.text, wording.query),
        "lead_lacks_quantity": wording.asks(cues.QUANTITY) and not cues.QUANTITY.gives.search(lead.text),
        "figure_missing": any(stem.isdigit() and stem not in around for stem in weights),
        "lacks_literal": wording.asks(cues.LITERAL) and not cues.LITERAL.gives.search(text),
        "lacks_negation": wording.is_factual
        and bool(cues.NEGATION.search(wording.query))
        and not cues.NEGATION.search(lead.text),
    }


def _new_names(text: str, question: str) -> set[str]:
    return {word for word in words(text)[1:] if word[0].isupper()} - set(words(question))
