"""Ranking excerpts as answers to one question, and judging whether the best one answers it at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sayso.documents.passages import BlockKind
from sayso.documents.results import Hit
from sayso.languages import ENGLISH
from sayso.research import cues, signals
from sayso.research.excerpts import Excerpt, Form, excerpts
from sayso.research.judges import Judges
from sayso.research.reading import Reading
from sayso.research.signals import Signals, Wording, whole
from sayso.research.weights import MATCHING, RANKING, READING, Weights

# Model calls are nearly all of a question's time. On the tuning questions, judging 24 excerpts
# would put about one answer in a hundred more within reach.
EXCERPTS_JUDGED = 14
_PASSAGES_READ = 2
# Set by hand: it only has to keep the answer among the excerpts that are judged.
_SHORTLIST = {
    "passage_relevance": 2,
    "passage_score": 2,
    "covers": 1.5,
    "covers_in_context": 2,
    "section_wanted": 1,
    "gives_quantity": 1,
    "gives_literal": 1,
    "gives_reason": 0.5,
    "gives_ruling": 0.5,
    "points_elsewhere": -1.5,
    "says_more": 0.3,
}
# Logits run from about -11 to 11; dividing brings them to the scale of the other signals.
_LOGIT_SCALE = 5.0
# These stand in where there is no embedder, so that its absence is no evidence either way.
_USUAL_COSINE, _USUAL_ECHO = 0.5, 0.35


@dataclass(frozen=True)
class Candidate:
    excerpt: Excerpt
    signals: Signals
    share: float = 0.0
    """The chance that, of all the candidates, this is the one that answers."""
    span: str | None = None
    """The words in it that the reader took for the answer."""


@dataclass(frozen=True)
class Ranking:
    wording: Wording
    candidates: list[Candidate]
    """The best first."""
    weights: Weights
    doubts: Signals
    reserve: Sequence[Excerpt] = ()
    """The excerpts that were not worth a model's time, the likeliest first."""

    @property
    def excerpts(self) -> list[Excerpt]:
        return [*(candidate.excerpt for candidate in self.candidates), *self.reserve]

    @property
    def confidence(self) -> float:
        """The chance that the documents answer the question."""
        return _logistic(_weighed(self.doubts, self.weights.confidence)) if self.candidates else 0.0

    def spanning(self) -> "Ranking":
        """The same, given that the answer spans two documents, so that no one passage holds all of it."""
        return replace(self, doubts=self.doubts | {"spans_documents": 1})

    @property
    def answers(self) -> bool:
        """Never where the place for the answer is still a placeholder."""
        is_unwritten = any(cues.PLACEHOLDER.fullmatch(excerpt.text) for excerpt in self.excerpts[:1])
        return self.confidence >= self.weights.threshold and not is_unwritten


def rank(wording: Wording, hits: Sequence[Hit], judges: Judges) -> Ranking:
    """Cheap signals pick the excerpts that the reranker judges; the reader reads the best passages."""
    english = all(hit.language == ENGLISH for hit in hits[:1])
    likeliest = _likeliest(_pool(wording, hits))
    pool, reserve = likeliest[:EXCERPTS_JUDGED], [c.excerpt for c in likeliest[EXCERPTS_JUDGED:]]
    weights = MATCHING
    logits = (
        judges.relevance(wording.query, tuple(c.excerpt.in_context for c in pool), english) if pool else None
    )
    if logits:
        pool, weights = _with_relevance(pool, logits), RANKING
        if english and (read := _with_spans(pool, wording, judges)):
            pool, weights = read, READING
    return replace(weigh(wording, pool, weights, judges), reserve=reserve)


def weigh(wording: Wording, pool: Sequence[Candidate], weights: Weights, judges: Judges) -> Ranking:
    odds = [math.exp(_weighed(candidate.signals, weights.excerpt)) for candidate in pool]
    shared = [
        Candidate(c.excerpt, c.signals, odd / sum(odds), c.span) for c, odd in zip(pool, odds, strict=True)
    ]
    ranked = sorted(shared, key=lambda candidate: -candidate.share)
    return Ranking(wording, ranked, weights, _doubts(ranked, wording, weights, judges) if ranked else {})


def _pool(wording: Wording, hits: Sequence[Hit]) -> list[Candidate]:
    logits = [hit.rerank for hit in hits if hit.rerank is not None]
    lexical = max((hit.lexical or 0 for hit in hits), default=0) or 1
    pool = []
    for hit in hits:
        wanted = signals.is_wanted_section(hit, wording)
        logit = min(logits, default=0) if hit.rerank is None else hit.rerank
        siblings = sum(other.score**4 for other in hits if other.source == hit.source)
        shared = {
            "passage_relevance": logit / _LOGIT_SCALE,
            "document_score": math.log(siblings + 0.001) / 2,
            "passage_score": hit.score,
            "passage_lexical": (hit.lexical or 0) / lexical,
            "passage_vector": _USUAL_COSINE if hit.vector is None else hit.vector,
            "section_wanted": wanted,
            "section_of_best": wanted and hit.source == hits[0].source,
        }
        usable = filter(_can_answer, excerpts(hit))
        pool += [Candidate(excerpt, shared | signals.of_excerpt(excerpt, wording)) for excerpt in usable]
    return pool


def _can_answer(excerpt: Excerpt) -> bool:
    """A caption cannot, and a bare name in a short list is better given with its list."""
    is_in_list = excerpt.parent is not None and excerpt.parent.form is Form.LIST
    return excerpt.form is not Form.CAPTION and not (is_in_list and excerpt.words <= 2)


def _likeliest(pool: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest by the signals that cost nothing. Text that several documents repeat counts once."""
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(pool, key=lambda c: -_weighed(c.signals, _SHORTLIST)):
        distinct.setdefault(candidate.excerpt.text, candidate)
    return list(distinct.values())


def _with_relevance(pool: Sequence[Candidate], logits: Sequence[float]) -> list[Candidate]:
    return [
        Candidate(
            c.excerpt, c.signals | {"relevance": logit / _LOGIT_SCALE, "most_relevant": logit == max(logits)}
        )
        for c, logit in zip(pool, logits, strict=True)
    ]


def _with_spans(pool: Sequence[Candidate], wording: Wording, judges: Judges) -> list[Candidate] | None:
    by_relevance = sorted(pool, key=lambda c: -c.signals["relevance"] - c.signals["passage_relevance"])
    hits = list({c.excerpt.hit.id: c.excerpt.hit for c in by_relevance}.values())[:_PASSAGES_READ]
    if not (spans := judges.spans(wording.query, tuple(map(whole, hits)))):
        return None
    reading = Reading({hit.id: found for hit, found in zip(hits, spans, strict=True)})
    return [
        Candidate(c.excerpt, c.signals | reading.signals(c.excerpt), span=reading.answer(c.excerpt))
        for c in pool
    ]


def _doubts(ranked: Sequence[Candidate], wording: Wording, weights: Weights, judges: Judges) -> Signals:
    lead, hit = ranked[0], ranked[0].excerpt.hit
    margin = max(c.signals.get("margin", -math.inf) for c in ranked[:3])
    sure = math.tanh(margin / (2 * _LOGIT_SCALE))
    # Prose that has a factual question's words and no answer to it means a false premise. Elsewhere,
    # in tables, lists, talk of code and other kinds of question, the reader's silence means little.
    is_prose = lead.excerpt.block.kind is BlockKind.PARAGRAPH and "`" not in lead.excerpt.in_context
    is_readable = wording.is_factual and is_prose
    return (
        lead.signals
        | signals.of_doubt(lead.excerpt, wording)
        | {
            "bias": 1,
            "lead_score": _weighed(lead.signals, weights.excerpt) / _LOGIT_SCALE,
            "best_passage": max(c.signals["passage_relevance"] for c in ranked),
            "margin": sure,
            "echoes_every_word": _echo(lead.excerpt, wording, judges)
            if weights.confidence.get("echoes_every_word")
            else 0,
            "read_in_vain": is_readable * wording.covered(whole(hit), hit.language) ** 2 * (1 - sure) / 2,
        }
    )


def _echo(lead: Excerpt, wording: Wording, judges: Judges) -> float:
    """How near the excerpt comes to the question's word that it is farthest from.

    A question in other words has a near neighbour for each. One with no answer has a word with none.
    """
    words = tuple(term.word for term in wording.terms)
    return 3 * min(judges.closeness(wording.query, words, lead.in_context) or [_USUAL_ECHO])


def _weighed(values: Signals, weights: Signals) -> float:
    return sum(weight * values.get(name, 0) for name, weight in weights.items())


def _logistic(logit: float) -> float:
    return 0.5 + math.tanh(logit / 2) / 2
