"""Indexing and filtered first-stage search as one folder grows, beside LanceDB.

    python -m benchmarks documents.scale WORK grow 100000         write that many passages, and index them
    python -m benchmarks documents.scale WORK peer-build PYTHON   index them with that Python's LanceDB
    python -m benchmarks documents.scale WORK compare PYTHON      search both, as a reader who may see half
    python -m benchmarks documents.scale WORK search              Sayso alone, in scopes of three sizes

Vectors are generated, so no model runs. Memory is the peak of a step's processes together. With
SAYSO_DATABASE_URL the collection is on PostgreSQL, whose own CPU time and memory are not counted.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean, median, quantiles

import numpy as np
import psutil

from benchmarks.documents import corpus

PEER = ("-m", "benchmarks.documents.lancedb_peer")
# LanceDB's probes and refine factor.
PEER_SETTINGS = {"defaults": (0, 0), "100 probes, refine 10": (100, 10)}


class GeneratedModels:
    """Stands in for the embedder: a passage's heading gives its number, and so its vector."""

    name = "generated"
    query_vector = None

    def embedder(self, multilingual=False):
        return self

    def knows(self, word):
        return word in corpus.COMMON_WORDS

    def embed(self, texts, *, query=False):
        if query:
            return np.array([self.query_vector])
        places = (divmod(int(text.partition("\n")[0]), corpus.BLOCK) for text in texts)
        return np.array([corpus.vectors(block)[row] for block, row in places])


def grow(work, passages):
    for block in range(size(work) // corpus.BLOCK, int(passages) // corpus.BLOCK):
        write_block(work / "docs", block)
    figures = measure(sys.executable, "-m", __spec__.name, work, "index")
    with (work / "steps.jsonl").open("a+") as steps:
        print(json.dumps(figures), file=steps)
        steps.seek(0)
        so_far = [json.loads(line) for line in steps]
    totals = {key: round(sum(step[key] for step in so_far), 1) for key in ("seconds", "cpu_seconds")}
    peak = max(step["megabytes"] for step in so_far)
    print(json.dumps({"engine": "sayso", "passages": size(work), **totals, "megabytes": peak}))


def write_block(docs, block):
    texts = corpus.texts(block)
    for start in range(0, corpus.BLOCK, corpus.PER_FILE):
        first = block * corpus.BLOCK + start
        sections = (f"## {first + n}\n\n{texts[start + n]}.\n\n" for n in range(corpus.PER_FILE))
        path = docs / corpus.team(first) / f"{first:08}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(sections))


def peer_build(work, python):
    figures = measure(python, *PEER, "build", work / "lancedb", size(work))
    print(json.dumps({"engine": "lancedb", "passages": size(work), **figures}))


def compare(work, python):
    """The engines take turns at each query, so that whatever else the machine does falls on both."""
    exact = corpus.exact_neighbours(size(work), 10)
    warm(work / "home", work / "lancedb")
    commands = {"sayso": (sys.executable, "-m", __spec__.name, work, "serve")}
    for name, settings in PEER_SETTINGS.items():
        commands[f"lancedb, {name}"] = (python, *PEER, "serve", work / "lancedb", *settings)
    engines = {
        name: psutil.Popen([*map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for name, command in commands.items()
    }
    turns = [
        {name: ask(engine, query) for name, engine in engines.items()} for query in range(corpus.QUERIES)
    ]
    for name, engine in engines.items():
        engine.communicate()
        report(name, [turn[name] for turn in turns], exact)


def search_alone(work):
    for teams in (corpus.TEAMS, 2, 1):
        search = searcher(groups := [f"team{number}" for number in range(teams)])
        answers = [corpus.answer(search, *query) | memory(psutil.Process()) for query in corpus.queries()]
        exact = corpus.exact_neighbours(size(work), 10, groups)
        report(f"sayso, {teams} of {corpus.TEAMS} teams", answers, exact)


def warm(*folders):
    """Read both engines' files once, or the figures would show which of them the system happens to cache."""
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with path.open("rb", buffering=0) as stream:
            while stream.read(2**24):
                pass


def ask(engine, query):
    print(query, file=engine.stdin, flush=True)
    return json.loads(engine.stdout.readline()) | memory(engine)


def memory(process):
    return {"megabytes": process.memory_info().rss / 1e6}


def report(engine, answers, exact):
    first, *later = (answer["ms"] for answer in answers)
    recall = mean(
        len(true & set(one["nearest"])) / len(true) for true, one in zip(exact, answers, strict=True)
    )
    figures = {"first_ms": first, "median_ms": median(later), "p95_ms": quantiles(later, n=20)[-1]}
    figures["megabytes"] = max(answer["megabytes"] for answer in answers)
    print(
        json.dumps(
            {"engine": engine, "recall": round(recall, 3)} | {key: round(n) for key, n in figures.items()}
        )
    )


def index(work):
    from sayso.documents.catalog import Catalog

    rules = {f"team{number}/": [f"team{number}"] for number in range(corpus.TEAMS)}
    Catalog("default").define("scale", [work / "docs"], access=rules)
    done = collection(GeneratedModels()).refresh()
    assert done.passages == done.embedded == size(work), done


def serve(work):
    corpus.serve(searcher(corpus.READER_TEAMS))


def searcher(groups):
    from sayso.core.principal import Principal

    models, reader = GeneratedModels(), Principal("reader", groups=groups)
    searched = collection(models)

    def search(text, vector):
        models.query_vector = vector
        return [int(hit.passage.headings[-1]) for hit in searched.search(text or "?", reader, rerank=0)]

    return search


def collection(models):
    from sayso.documents.collection import Collection

    return Collection("scale", models=models)


def size(work):
    return corpus.PER_FILE * sum(1 for _ in work.glob("docs/*/*.md"))


def measure(*command):
    """Run a step in a process of its own. Returns its cost."""
    started, peak, cpu = time.perf_counter(), 0, {}
    process = psutil.Popen([*map(str, command)])
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children()]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = {"seconds": round(time.perf_counter() - started, 1), "cpu_seconds": round(sum(cpu.values()), 1)}
    return seconds | {"megabytes": round(peak / 1e6)}


if __name__ == "__main__":
    steps = {"grow": grow, "peer-build": peer_build, "compare": compare, "search": search_alone}
    steps |= {"index": index, "serve": serve}
    if len(sys.argv) < 3 or sys.argv[2] not in steps:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    # Idle threads of the numeric libraries spin, which would slow the engine whose turn it is.
    os.environ.update(SAYSO_HOME=str(folder / "home"), LANCEDB_LOG="error", LANCE_LOG="error")
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    steps[sys.argv[2]](folder, *sys.argv[3:])
