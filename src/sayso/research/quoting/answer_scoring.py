"""Ranking windows as answers, and the thresholds: a quick judge reads many, a careful one the best few."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sayso import languages
from sayso.models.local import Judgement
from sayso.research.question import Question
from sayso.research.quoting.excerpts import Excerpt, Form
from sayso.research.quoting.judges import AnswerJudges
from sayso.research.quoting.overlap import Overlap
from sayso.research.quoting.windows import TextWindow

# Model calls are nearly all of a question's time, and the careful judge takes six times as long as the quick.
READ_QUICKLY, READ_CAREFULLY = 28, 8
# `training/calibrate.py` gives these, for the models as they ship.
CAREFUL_SHARE, SEARCH_WEIGHT = 0.65, 2.0
THRESHOLD, QUICK_THRESHOLD = -2.25, -2.25
# The careful judge stops at a window with the first margin. After its first two windows, it skips any that
# the quick judge puts at or below the second.
SURE_MARGIN, _SKIP_AT = 2.0, -4.0
# For a reranker that we did not train, as outside English. Its logits spread this many times as wide.
_RERANKER_THRESHOLD, _RERANKER_SPREAD = -1.5, 2.0
# With no model: the share of the question's words that an answer must hold, and a share's scale as log-odds.
_MIN_OVERLAP, _OVERLAP_SPREAD, _OWN_WEIGHT = 0.6, 12.0, 0.75
_LONGEST_SPAN, _MIN_WORD_LOGIT = 8, 0.5


@dataclass(frozen=True)
class Candidate:
    window: TextWindow
    margin: float
    """Its log-odds less the threshold for an answer. It answers if this is 0 or more."""
    words: Sequence[float]
    """For each word of the window's text, the log-odds that it is part of the answer."""

    @cached_property
    def shares(self) -> dict[Excerpt, float]:
        """For each excerpt, the chance that it is the one that answers, if the window does."""
        odds = {excerpt: sum(math.exp(logit) for _, logit in words) for excerpt, words in self._by_excerpt()}
        return {excerpt: odd / sum(odds.values()) for excerpt, odd in odds.items()}

    @property
    def lead(self) -> Excerpt:
        return max(self.shares, key=lambda excerpt: (excerpt.form is not Form.CAPTION, self.shares[excerpt]))

    @property
    def span(self) -> str | None:
        """The short answer: a few words of the best excerpt, if the judge marked those and no others."""
        marked = [at for at, logit in enumerate(self.words) if logit > _MIN_WORD_LOGIT]
        if not marked or marked[-1] - marked[0] >= _LONGEST_SPAN:
            return None
        span = " ".join(self.window.text.split()[marked[0] : marked[-1] + 1]).rstrip(".,;:")
        is_whole = span.count("`") % 2 == 0 and span.count("(") == span.count(")")
        crosses_cells = self.lead.form is Form.ROW and "; " in span
        return span if is_whole and not crosses_cells and span in self.lead.text else None

    def _by_excerpt(self) -> Iterator[tuple[Excerpt, list[tuple[str, float]]]]:
        words = list(zip(self.window.text.split(), self.words, strict=True))[
            len(self.window.context.split()) :
        ]
        for excerpt in self.window.excerpts:
            count = len(excerpt.text.split())
            yield excerpt, words[:count]
            words = words[count:]


@dataclass(frozen=True)
class Ranking:
    question: Question
    overlap: Overlap
    candidates: Sequence[Candidate]
    """The best first."""
    by_words_alone: bool = False

    @property
    def answers(self) -> bool:
        return bool(self.candidates) and self.candidates[0].margin >= 0

    @cached_property
    def chances(self) -> dict[Excerpt, float]:
        """For each excerpt, the chance that it is the one that answers. The likeliest first."""
        total = sum(math.exp(candidate.margin) for candidate in self.candidates)
        found: dict[Excerpt, float] = {}
        for candidate in self.candidates:
            for excerpt, share in candidate.shares.items():
                found[excerpt] = found.get(excerpt, 0) + share * math.exp(candidate.margin) / total
        return dict(sorted(found.items(), key=lambda item: -item[1]))


def rank(
    question: Question,
    overlap: Overlap,
    windows: Sequence[TextWindow],
    judges: AnswerJudges,
    carefully: int = READ_CAREFULLY,
) -> Ranking:
    """Score and sort `windows`, which must come with the likeliest first."""
    windows = windows[:READ_QUICKLY]
    english = all(window.hit.language == languages.ENGLISH for window in windows[:1])
    english = english and languages.detect(question.typed) == languages.ENGLISH
    quick = judges.quick(question.text, _texts(windows)) if english and windows else None
    if quick:
        scored = [
            _candidate(window, each, QUICK_THRESHOLD) for window, each in zip(windows, quick, strict=True)
        ]
    else:
        scored = _by_reranker(question, windows, judges, english)
    by_words = not scored
    candidates = _best_first(scored or [_by_words(window, question, overlap) for window in windows])
    careful = (
        _read_carefully(question, candidates[:carefully], judges, CAREFUL_SHARE if quick else 1)
        if english
        else []
    )
    # One that was not read carefully cannot outrank one that was.
    least = min((candidate.margin for candidate in careful), default=math.inf)
    others = [replace(each, margin=min(each.margin, least - 1)) for each in candidates[len(careful) :]]
    return Ranking(question, overlap, [*_best_first(careful), *others], by_words and not careful)


def _candidate(window: TextWindow, judgement: Judgement, bar: float) -> Candidate:
    return Candidate(window, judgement.logit + SEARCH_WEIGHT * (window.hit.score - 1) - bar, judgement.words)


def _read_carefully(
    question: Question, candidates: Sequence[Candidate], judges: AnswerJudges, share: float
) -> list[Candidate]:
    """Rescore with the careful judge, two at a time in parallel, until one is a sure answer."""
    read: list[Candidate] = []
    while len(read) < len(candidates) and all(each.margin < SURE_MARGIN for each in read):
        pair = [each for each in candidates[len(read) : len(read) + 2] if not read or each.margin > _SKIP_AT]
        if not pair or not (judged := judges.careful(question.text, _texts([each.window for each in pair]))):
            break
        for quick, judgement in zip(pair, judged, strict=True):
            careful = _candidate(quick.window, judgement, THRESHOLD)
            words = [
                share * ours + (1 - share) * theirs
                for ours, theirs in zip(careful.words, quick.words, strict=True)
            ]
            read.append(Candidate(quick.window, share * careful.margin + (1 - share) * quick.margin, words))
    return read


def _by_reranker(
    question: Question, windows: Sequence[TextWindow], judges: AnswerJudges, english: bool
) -> list[Candidate]:
    """Score by the reranker. It marks no words, so the best two windows' excerpts are scored singly."""
    logits = judges.relevance(question.query, _texts(windows), english) if windows else None
    found: list[Candidate] = []
    for logit, window in sorted(zip(logits or (), windows, strict=False), key=lambda pair: -pair[0]):
        alone = _texts([TextWindow((excerpt,)) for excerpt in window.excerpts])
        each = judges.relevance(question.query, alone, english) if len(found) < 2 and alone[1:] else None
        margin = (logit - _RERANKER_THRESHOLD) / _RERANKER_SPREAD
        found.append(Candidate(window, margin, _per_word(window, each or [0.0] * len(alone))))
    return found


def _by_words(window: TextWindow, question: Question, overlap: Overlap) -> Candidate:
    """Score by word overlap. The latest question counts most, so a new subject is not lost to the old."""
    own, language = Overlap(question.typed, overlap.terms), window.hit.language

    def share(text: str) -> float:
        return _OWN_WEIGHT * own.share(text, language) + (1 - _OWN_WEIGHT) * overlap.share(text, language)

    each = [_OVERLAP_SPREAD * share(excerpt.text) for excerpt in window.excerpts]
    return Candidate(window, _OVERLAP_SPREAD * (share(window.text) - _MIN_OVERLAP), _per_word(window, each))


def _per_word(window: TextWindow, logits: Sequence[float]) -> list[float]:
    """Share each excerpt's logit among its words. None scores high enough to be in a short answer."""
    words = [0.0] * len(window.context.split())
    for excerpt, logit in zip(window.excerpts, logits, strict=True):
        count = len(excerpt.text.split())
        words += [logit - max(logits) - math.log(count)] * count
    return words


def _texts(windows: Sequence[TextWindow]) -> tuple[str, ...]:
    return tuple(window.text for window in windows)


def _best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.margin)
