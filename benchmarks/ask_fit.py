"""Fit the local planner's weights, and print them as the tables of `research/weights.py`.

    python benchmarks/ask_fit.py DATA/qa --cache DIR [--limit 170]

Two small regularised models are fitted for each set of local models that may be at hand: a softmax
that ranks excerpts, and a logistic regression that decides whether to answer. The figures printed
are cross-validated. The `aside` questions are never read. Searches and model calls are kept in the
cache, so only the first run is slow.
"""

import argparse
import hashlib
import os
import pickle
import sqlite3
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import score

from sayso.core.principal import Principal
from sayso.documents.collection import Collection
from sayso.encoders import LocalModels, ModelUnavailableError
from sayso.research import comparing, hops, planner, ranking, tools, weights
from sayso.research.brief import DEFAULT_WORDS
from sayso.research.findings import Answer
from sayso.research.judges import Judges
from sayso.research.question import parts
from sayso.research.selection import Selection
from sayso.research.signals import Wording

HERE = Path(__file__).parent
FOLDS = 4
FIGURES = ("right", "lead", "absent", "trick", "words")
# How much a question of each set counts. The first four are closest to real use.
SETS = {"runbooks": 1, "pagerduty": 1, "aws": 1, "notes": 1, "squad": 0.7, "hotpot": 0.4, "german": 0.7}
# The multilingual models are slow, and these questions are alike.
MOST = {"german": 50}
NEEDS_READER = {
    "was_read",
    "holds_span",
    "span_margin",
    "span_rivals_best",
    "margin",
    "read_in_vain",
    "echoes_every_word",
}
NEEDS_RERANKER = {
    "relevance",
    "most_relevant",
    "passage_relevance",
    "best_passage",
    "passage_vector",
}
# Beside the models these get the wrong sign, and let a question on another subject through.
WITHOUT_MODELS = {"covers_in_context", "unknown_words"}
# These excuse missing words in some questions, which is safe only where a model has judged the meaning.
WITH_MODELS = {"lacks_words", "sets_scene", "asks_yes_no"}
LACKING = {"reading": set(), "ranking": NEEDS_READER, "matching": NEEDS_READER | NEEDS_RERANKER}


class Memo:
    def __init__(self, path):
        self._db = sqlite3.connect(path, isolation_level=None, timeout=60)
        self._db.execute("create table if not exists m(k blob primary key, v blob)")

    def each(self, kind, question, texts, compute):
        keys = {text: hashlib.md5(f"{kind}\0{question}\0{text}".encode()).digest() for text in texts}
        if missing := [text for text in keys if not self._row(keys[text])]:
            rows = zip(map(keys.get, missing), map(pickle.dumps, compute(missing)), strict=True)
            self._db.executemany("insert or replace into m values(?, ?)", rows)
        return [pickle.loads(self._row(keys[text])[0]) for text in texts]

    def _row(self, key):
        return self._db.execute("select v from m where k = ?", (key,)).fetchone()


class RememberedModels(LocalModels):
    def __init__(self, memo):
        super().__init__()
        self._memo = memo

    def reranker(self, multilingual=False):
        real = super().reranker
        return SimpleNamespace(score=self._remembered(f"ce{multilingual}", lambda: real(multilingual).score))

    def reader(self):
        real = super().reader
        return SimpleNamespace(read=self._remembered("read", lambda: real().read))

    def embedder(self, multilingual=False):
        embedder = super().embedder(multilingual)
        real = embedder.closeness
        embedder.closeness = lambda asked, words, text: self._memo.each(
            f"closeness {words}", asked, [text], lambda _: [real(asked, words, text)]
        )[0]
        return embedder

    def _remembered(self, kind, method):
        return lambda asked, texts: self._memo.each(kind, asked, texts, lambda new: method()(asked, new))


class NoModels(LocalModels):
    def _network(self, job):
        raise ModelUnavailableError("switched off")


@dataclass
class Case:
    name: str
    row: dict
    gold: set
    """The ids of the retrieved passages that are from a labelled document."""
    ranking: ranking.Ranking
    hop: hops.Hop | None
    judges: Judges

    @property
    def kind(self):
        return self.row["kind"]

    def answered_by(self, quotes):
        """Each quote comes with its passage's id."""
        return score.holds_answer(
            " ".join(text for at, text in quotes if at in self.gold), self.row["answers"]
        )

    @cached_property
    def answering(self):
        excerpts = (candidate.excerpt for candidate in self.ranking.candidates)
        return {e for e in excerpts if self.answered_by((e.hit.id, quote) for quote in e.quotes)}

    def brief(self):
        answer = Answer(self.ranking.wording.question, ranking=self.ranking, hop=self.hop)
        return planner._outline([answer], Selection(DEFAULT_WORDS)).claims if self.ranking.answers else ()


def docs_of(data, name):
    return HERE.parent / "examples/notes" if name == "notes" else data / name / "docs"


def questions_of(data, name, limit):
    limit = min(limit, MOST.get(name, limit))
    paths = {data / name / "questions.jsonl": limit, HERE / f"questions/{name}-tuning.jsonl": None}
    return [row for path, most in paths.items() if path.exists() for row in score.rows(path, most)]


def case_of(name, row, docs, found, judges):
    wording = Wording(parts(row["question"])[0], found.query, found.terms)
    paths = {(docs / path).resolve() for path in row["docs"]}
    gold = {hit.id for hit in found.passages if Path(hit.path) in paths}
    ranked = ranking.rank(wording, found.passages, judges)
    return Case(name, row, gold, ranked, hops.hop(wording, found.passages), judges)


def gather(data, limit, models, memo):
    for name in SETS:
        collection = Collection(docs_of(data, name), models=models)
        collection.refresh("if_quick")

        def search(asked, collection=collection):
            return [
                tools._search(collection, parts(q)[0].queries, Principal("fit"), None, False) for q in asked
            ]

        for row in questions_of(data, name, limit):
            [found] = memo.each("search " + type(models).__name__, name, [row["question"]], search)
            yield case_of(name, row, docs_of(data, name), found, Judges(models))


def fit_excerpts(cases, names):
    """Newton's method on the log of the share that goes to excerpts that answer."""
    cases = [case for case in cases if case.answering]
    signals = np.zeros((len(cases), ranking.EXCERPTS_JUDGED, len(names)))
    present, right = np.zeros((2, *signals.shape[:2]))
    for i, case in enumerate(cases):
        for j, candidate in enumerate(case.ranking.candidates):
            signals[i, j] = [candidate.signals.get(name, 0) for name in names]
            present[i, j], right[i, j] = 1, candidate.excerpt in case.answering
    counts, fitted = np.array([SETS[case.name] for case in cases]), np.zeros(len(names))
    for _ in range(20):
        shares = np.exp(signals @ fitted) * present
        shares /= shares.sum(1, keepdims=True)
        wanted = shares * right / (shares * right).sum(1, keepdims=True)
        spread = signals - np.einsum("ij,ijk->ik", shares, signals)[:, None]
        spread = (spread * np.sqrt(shares * counts[:, None])[..., None]).reshape(-1, len(names))
        slope = np.einsum("i,ij,ijk->k", counts, shares - wanted, signals) + fitted
        step = np.linalg.solve(spread.T @ spread + np.eye(len(names)), slope)
        fitted -= step / max(1, abs(step).max())  # A long step can overshoot for good.
    return dict(zip(names, fitted.tolist(), strict=True))


def fit_confidence(cases, names):
    """Questions that were answered rightly, against those that have no answer."""
    cases = [
        case for case in cases if case.ranking.candidates and (case.kind != "answerable" or is_right(case))
    ]
    signals = np.array([[case.ranking.doubts.get(name, 0) for name in names] for case in cases], float)
    wanted = np.array([case.kind == "answerable" for case in cases])
    counts = np.array([SETS[case.name] for case in cases])
    counts *= np.where(wanted, 1, counts[wanted].sum() / counts[~wanted].sum())
    fitted = np.zeros(len(names))
    for _ in range(15):
        chance = 1 / (1 + np.exp(-signals @ fitted))
        curve = (signals.T * counts * chance * (1 - chance)) @ signals + np.eye(len(names))
        fitted -= np.linalg.solve(curve, signals.T @ (counts * (chance - wanted)) + fitted)
    return dict(zip(names, fitted.tolist(), strict=True))


def is_right(case, among=3):
    return any(candidate.excerpt in case.answering for candidate in case.ranking.candidates[:among])


def weighed(case, fitted):
    ranked = ranking.weigh(case.ranking.wording, case.ranking.candidates, fitted, case.judges)
    ranked = replace(ranked, reserve=case.ranking.reserve)
    spans = case.hop or comparing.has_both_documents(ranked)
    return replace(case, ranking=ranked.spanning() if spans else ranked)


def fit(cases, regime):
    current = getattr(weights, regime.upper())
    excerpt = fit_excerpts(cases, [name for name in weights.EXCERPT if name not in LACKING[regime]])
    cases = [weighed(case, replace(current, excerpt=excerpt)) for case in cases]
    unused = LACKING[regime] | (WITH_MODELS if regime == "matching" else WITHOUT_MODELS)
    confidence = fit_confidence(cases, [name for name in weights.CONFIDENCE if name not in unused])
    return replace(current, excerpt=excerpt, confidence=confidence)


def cross_validated(cases, regime):
    judged = []
    for fold in range(FOLDS):
        fitted = fit([case for i, case in enumerate(cases) if i % FOLDS != fold], regime)
        judged += [weighed(case, fitted) for case in cases[fold::FOLDS]]
    return judged


def figures_of(case):
    if case.kind != "answerable":
        return {case.kind: not case.ranking.answers}
    claims = case.brief()
    right = case.answered_by((claim.passage, quote) for claim in claims for quote in claim.quotes)
    figures = {"right": right, "lead": right and score.holds_answer(claims[0].text, case.row["answers"])}
    return figures | ({"words": sum(len(claim.text.split()) for claim in claims)} if claims else {})


def report(cases):
    for name in dict.fromkeys(case.name for case in cases):
        rows = [figures_of(case) for case in cases if case.name == name]
        columns = {key: [row[key] for row in rows if key in row] for key in FIGURES}
        print(
            f"  {name:10}", *(f"{key} {np.mean(each):.2f}" for key, each in columns.items() if each), sep="  "
        )


def tables(fitted):
    for table, part in (("EXCERPT", "excerpt"), ("CONFIDENCE", "confidence")):
        yield f"{table} = {{"
        for name in getattr(weights, table):
            yield f'    "{name}": {tuple(round(getattr(each, part).get(name, 0.0), 2) for each in fitted)},'
        yield "}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--limit", type=int, default=170, help="questions to take from each set in DATA")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    os.environ["SAYSO_HOME"] = str(args.cache / "home")
    memo = Memo(args.cache / "memo.db")
    with_models = list(gather(args.data, args.limit, RememberedModels(memo), memo))
    regimes = {
        "reading": [case for case in with_models if case.ranking.weights is weights.READING],
        "ranking": with_models,
        "matching": list(gather(args.data, args.limit, NoModels(), memo)),
    }
    for regime, cases in regimes.items():
        print(regime)
        report(cross_validated(cases, regime))
    print(*tables([fit(cases, regime) for regime, cases in regimes.items()]), sep="\n")


if __name__ == "__main__":
    main()
