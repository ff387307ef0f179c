"""Fit the local planner's weights, and print them as the tables of `research/weights.py`.

    python benchmarks/ask_fit.py DATA/qa --cache DIR [--limit 220]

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
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import score

from sayso.core.principal import Principal
from sayso.documents.collection import Collection
from sayso.encoders import LocalModels, ModelUnavailableError
from sayso.research import comparing, hops, ranking, tools, weights
from sayso.research.judges import Judges
from sayso.research.question import parts
from sayso.research.signals import Wording

HERE = Path(__file__).parent
FOLDS = 4
# How much a question of each set counts. The first four are closest to real use.
SETS = {"runbooks": 1, "pagerduty": 1, "aws": 1, "notes": 1, "squad": 0.7, "hotpot": 0.4, "german": 0.7}
NEEDS_READER = {"holds_span", "holds_sure_span", "passage_sure", "margin", "read_in_vain"}
NEEDS_RERANKER = {"relevance", "passage_relevance", "best_passage", "passage_vector"}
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

    def _remembered(self, kind, method):
        return lambda asked, texts: self._memo.each(kind, asked, texts, lambda new: method()(asked, new))


class NoModels(LocalModels):
    def _network(self, job):
        raise ModelUnavailableError("switched off")


@dataclass
class Case:
    name: str
    kind: str
    ranking: ranking.Ranking
    answering: set
    """The excerpts that hold the labelled answer."""
    spans: bool


def docs_of(data, name):
    return HERE.parent / "examples/notes" if name == "notes" else data / name / "docs"


def questions_of(data, name, limit):
    paths = (data / name / "questions.jsonl", HERE / f"questions/{name}-tuning.jsonl")
    return [row for path in paths if path.exists() for row in score.rows(path, limit)]


def case_of(name, row, docs, found, judges):
    wording = Wording(parts(row["question"])[0], found.query, found.terms)
    hits = found.passages[: tools.PASSAGES_FOUND]
    ranked = ranking.rank(wording, hits, judges)
    gold = {(docs / path).resolve() for path in row["docs"]}
    answering = {
        c.excerpt
        for c in ranked.candidates
        if Path(c.excerpt.hit.path) in gold and score.holds_answer(" ".join(c.excerpt.quotes), row["answers"])
    }
    spans = bool(hops.hop(wording, hits)) or comparing.has_both_documents(ranked)
    return Case(name, row["kind"], ranked, answering, spans)


def gather(data, limit, models, memo):
    for name in SETS:
        collection = Collection(docs_of(data, name), models=models)
        collection.refresh("if_quick")

        def search(asked, collection=collection):
            return [
                tools._search(collection, parts(q)[0].queries, Principal("fit"), None, False) for q in asked
            ]

        rows = questions_of(data, name, limit)
        results = memo.each(
            "search " + type(models).__name__, name, [row["question"] for row in rows], search
        )
        for row, found in zip(rows, results, strict=True):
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
        fitted -= np.linalg.solve(spread.T @ spread + np.eye(len(names)), slope)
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
    ranked = ranking.weigh(case.ranking.wording, case.ranking.candidates, fitted)
    ranked = replace(ranked, reserve=case.ranking.reserve)
    return replace(case, ranking=ranked.spanning() if case.spans else ranked)


def fit(cases, regime):
    current = getattr(weights, regime.upper())
    excerpt = fit_excerpts(cases, [name for name in weights.EXCERPT if name not in LACKING[regime]])
    cases = [weighed(case, replace(current, excerpt=excerpt)) for case in cases]
    confidence = fit_confidence(cases, [name for name in weights.CONFIDENCE if name not in LACKING[regime]])
    return replace(current, excerpt=excerpt, confidence=confidence)


def cross_validated(cases, regime):
    judged = []
    for fold in range(FOLDS):
        fitted = fit([case for i, case in enumerate(cases) if i % FOLDS != fold], regime)
        judged += [weighed(case, fitted) for case in cases[fold::FOLDS]]
    return judged


def report(cases):
    for name in SETS:
        figures = {"first": [], "in three": [], "absent": [], "trick": []}
        for case in (case for case in cases if case.name == name):
            if case.kind == "answerable":
                figures["first"].append(case.ranking.answers and is_right(case, 1))
                figures["in three"].append(case.ranking.answers and is_right(case))
            else:
                figures[case.kind].append(not case.ranking.answers)
        print(
            f"  {name:10}",
            *(f"{key} {np.mean(flags):.2f}" for key, flags in figures.items() if flags),
            sep="  ",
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
    parser.add_argument("--limit", type=int, default=170, help="questions to take from each file")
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
