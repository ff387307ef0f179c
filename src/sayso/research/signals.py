"""Named signals of whether an excerpt answers a question. `weights.py` says what each is worth."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from sayso.documents.passages import BlockKind
from sayso.documents.results import Hit, Term
from sayso.documents.terms import stems
from sayso.languages import ENGLISH
from sayso.research import cues
from sayso.research.excerpts import Excerpt, Form, trail
from sayso.research.question import Question, Shape

Signals = dict[str, float]

# These words say what kind of answer is wanted, and an answer need not repeat them.
_FRAME = re.compile(
    r"\b(?:how (?:many|much|long|often|soon|old|far)|what (?:happens|(?:kind|type|sort) of)"
    r"|how (?:to|(?:do|can) (?:i|we)) (?:get|make|find(?: out)?|see|tell|know)|actually|really"
    r"|usually|normally|typically"
    r"|wie (?:viele?|lange)|differences? between|mean(?=\W*$)|vs|versus|(?:ok|okay) to)\b",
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
        self._weights: dict[str, dict[str, float]] = {}

    def weights(self, language: str) -> dict[str, float]:
        if language not in self._weights:
            topic = stems_of(self._topic, language)
            self._weights[language] = {stem: self._rarity.get(stem, self._unseen) for stem in topic}
        return self._weights[language]

    def covered(self, text: str, language: str) -> float:
        """The share of the question's weight that `text` holds."""
        return self.covered_by((text,), language)

    def covered_by(self, texts: Sequence[str], language: str) -> float:
        weights, held = self.weights(language), set().union(*(stems_of(text, language) for text in texts))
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


def is_wanted_section(hit: Hit, wording: Wording) -> bool:
    """Whether its headings promise what is asked for, as "Mitigation" does a fix."""
    headings = " ".join(heading for heading in hit.passage.headings if heading != hit.title)
    return any(wording.asks(cue) and cue.gives.search(headings) for cue in cues.SECTIONS)


def of_excerpt(excerpt: Excerpt, wording: Wording) -> Signals:
    text, language = excerpt.text, excerpt.hit.language
    new_words = set(stems_of(text, language)) - set(stems_of(wording.query, language))
    before, in_context = excerpt.before.text if excerpt.before else "", excerpt.in_context
    return {
        "covers": wording.covered(text, language),
        "covers_in_context": wording.covered(in_context, language),
        "covers_with_previous": wording.covered_by((before, in_context), language),
        "misses": wording.rarest_missing(in_context, language),
        "same_phrases": wording.phrased(in_context, language),
        "says_more": math.log1p(len(new_words)),
        "length": math.log1p(excerpt.words),
        "opens_passage": excerpt.before is None,
        "points_elsewhere": bool(cues.POINTER.match(text)) or text.endswith("?"),
        "defines": bool(cues.DEFINITION.asks.search(wording.query) and cues.DEFINITION.gives.search(text)),
        "is_list": excerpt.form is Form.LIST,
        "is_row": excerpt.block.kind is BlockKind.ROW,
        "names_row": wording.names(excerpt.quotes[0], language) ** 2 if excerpt.form is Form.ROW else 0,
        "gives_quantity": _gives(cues.QUANTITY, excerpt, wording),
        "gives_literal": _gives(cues.LITERAL, excerpt, wording),
        "gives_reason": _gives(cues.REASON, excerpt, wording),
        "gives_person": wording.asks(cues.PERSON)
        and not all(wording.names(name, language) for name in cues.PERSON.gives.findall(text)),
        "gives_ruling": wording.question.shape is Shape.YES_NO and _gives(cues.RULING, excerpt, wording),
        "gives_command": wording.question.shape is Shape.STEPS and "`" in text,
    }


def _gives(cue: cues.Cue, excerpt: Excerpt, wording: Wording) -> bool:
    return wording.asks(cue) and bool(cue.gives.search(excerpt.text))


def _spelled_out(word: str, hit: Hit) -> bool:
    """Whether it is an acronym that the passage gives in full, as "Incident Commander" does "IC"."""
    found = re.fullmatch(r"([A-Z]{2,6})s?\W*", word)
    return bool(found and re.search(r"[a-z]+ ?".join(found[1]) + "[a-z]", whole(hit)))


def of_doubt(lead: Excerpt, wording: Wording) -> Signals:
    """Ways in which the best excerpt can share the question's words and not answer it, or the reverse."""
    language, query = lead.hit.language, wording.query
    around = set(stems_of(whole(lead.hit), language))
    unknown = sum(term.idf for term in wording.terms if not term.passages)
    named = (word for word in query.split()[1:] if not (word.islower() or _spelled_out(word, lead.hit)))
    names = {stem for word in named for stem in stems_of(word, language)}
    negates = wording.is_factual and cues.NEGATION.search(query)
    covered = wording.covered(whole(lead.hit), language)
    # A ruling or a reason may well be in other words. A particular thing is usually called by its name.
    is_particular = wording.question.shape in (Shape.FACT, Shape.STEPS)
    # The form of a question earns it an allowance only so far as the passage is on its subject.
    on_subject = min(1, 2 * covered)
    return {
        "lacks_words": is_particular * (1 - covered) * 2,
        "sets_scene": on_subject * bool(cues.SETS_SCENE.search(query)),
        "asks_yes_no": on_subject * (wording.question.shape is Shape.YES_NO),
        "section_wanted": on_subject * is_wanted_section(lead.hit, wording),
        "unknown_words": unknown / (sum(term.idf for term in wording.terms) or 1),
        "name_missing": language == ENGLISH and bool(names - around),
        "lacks_quantity": wording.asks(cues.QUANTITY) and not cues.QUANTITY.gives.search(lead.text),
        "lacks_negation": bool(negates) and not cues.NEGATION.search(lead.text),
    }
