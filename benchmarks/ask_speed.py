"""`sayso ask` beside sentence-transformers and transformers with the same models, in one run.

    python benchmarks/ask_speed.py DATA/qa --peer PYTHON [--questions 12]

PYTHON has torch, transformers and sentence-transformers. The two take turns, so both meet the same load.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import score

from sayso.encoders import catalog

SAYSO = [sys.executable, "-m", "sayso", "ask"]
MODELS = [job.default.name for job in (catalog.EMBEDDER, catalog.RERANKER, catalog.READER)]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
EMBEDDED_SAMPLE = 128


def timed(command, stdin=""):
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def warm(ours, theirs, questions):
    """The median seconds that each takes over a question, after a first that loads its models."""
    seconds = ([], [])
    with subprocess.Popen(ours, **PIPES) as sayso, subprocess.Popen(theirs, **PIPES) as peer:
        for question in questions:
            lines = (json.dumps({"id": "", "question": question}), question)
            for process, line, times in zip((sayso, peer), lines, seconds, strict=True):
                start = time.perf_counter()
                print(line, file=process.stdin, flush=True)
                if not process.stdout.readline():
                    sys.exit(f"{process.args} gave no answer")
                times.append(time.perf_counter() - start)
    return [median(times[1:]) for times in seconds]


def compare(what, ours, theirs):
    print(f"{what}: sayso {ours:.2f} s, peer {theirs:.2f} s, {theirs / ours:.1f} times as fast", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--questions", type=int, default=12)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SAYSO_HOME"] = home

        def peer(docs):
            return [args.peer, Path(__file__).with_name("ask_peer.py"), docs, Path(home, "peer.npy"), *MODELS]

        def questions(name):
            return [
                row["question"]
                for row in score.rows(args.data / name / "questions.jsonl", args.questions + 1)
            ]

        large, small = args.data / "aws/docs", args.data / "pagerduty/docs"
        first, _ = timed([*SAYSO, questions("aws")[0], large])
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
        print(f"peak memory of that first `sayso ask`: {peak / 1e6:.0f} MB")
        asked = questions("pagerduty")
        compare("warm question", *warm([*SAYSO, "-", small], peer(small), asked))
        whole = timed(peer(small), asked[0])[0]
        compare("whole process", timed([*SAYSO, asked[0], small])[0], whole)
        embedding = float(timed([*peer(large), "--sample", str(EMBEDDED_SAMPLE)])[1])
        compare(
            "first answer on aws (the peer's embedding is scaled up from a sample)", first, whole + embedding
        )


if __name__ == "__main__":
    main()
