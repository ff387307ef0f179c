"""`sayso ask` beside the usual stack on torch, or beside another release, in one run.

    python -m benchmarks answers.speed DATA/qa --peer PYTHON [--questions 12]
    python -m benchmarks answers.speed DATA/qa --release SAYSO [--questions 12]

PYTHON has torch, transformers and sentence-transformers, and SAYSO is the other release's command. The two
take turns, so both meet the same load.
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
from statistics import mean

from benchmarks import score
from sayso.models.local import catalog

PEER = Path(__file__).with_name("torch_peer.py")
SAYSO = [sys.executable, "-m", "sayso", "ask"]
MODELS = [catalog.EMBEDDER.default.name, catalog.RERANKER.default.name, "deepset/tinyroberta-squad2"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
EMBEDDED_SAMPLE = 128


def timed(command, stdin=""):
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def warm(ours, theirs, questions):
    """The mean seconds that each takes over a question, after a first that loads its models."""
    seconds = ([], [])
    with subprocess.Popen(ours, **PIPES) as sayso, subprocess.Popen(theirs, **PIPES) as peer:
        for question in questions:
            as_json = json.dumps({"id": "", "question": question})
            lines = (as_json, as_json if "ask" in theirs else question)
            for process, line, times in zip((sayso, peer), lines, seconds, strict=True):
                start = time.perf_counter()
                print(line, file=process.stdin, flush=True)
                if not process.stdout.readline():
                    sys.exit(f"{process.args} gave no answer")
                times.append(time.perf_counter() - start)
    return [mean(times[1:]) for times in seconds]


def whole(commands, questions, docs):
    """The mean seconds that each command's process takes over a question, after a first that is not timed."""
    turns = [[timed([*command, question, docs])[0] for command in commands] for question in questions]
    return map(mean, zip(*turns[1:], strict=True))


def compare(what, ours, theirs):
    print(f"{what}: sayso {ours:.2f} s, peer {theirs:.2f} s, {theirs / ours:.1f} times as fast", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    other = parser.add_mutually_exclusive_group(required=True)
    other.add_argument("--peer")
    other.add_argument("--release")
    parser.add_argument("--questions", type=int, default=12)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SAYSO_HOME"] = home
        # Both keep their bytecode, as an installed package does.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{home}/bytecode")

        def peer(docs):
            return [args.peer, PEER, docs, Path(home, "peer.npy"), *MODELS]

        def questions(name):
            return [
                row["question"]
                for row in score.rows(args.data / name / "questions.jsonl", args.questions + 1)
            ]

        large, small = args.data / "aws/docs", args.data / "pagerduty/docs"
        if args.release:
            theirs = ["env", f"SAYSO_HOME={home}/release", args.release, "ask"]
            asked = questions("pagerduty")
            compare("warm question", *warm([*SAYSO, "-", small], [*theirs, "-", small], asked))
            compare("whole process", *whole([SAYSO, theirs], asked, small))
            return
        first, _ = timed([*SAYSO, questions("aws")[0], large])
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
        print(f"peak memory of that first `sayso ask`: {peak / 1e6:.0f} MB")
        asked = questions("pagerduty")
        compare("warm question", *warm([*SAYSO, "-", small], peer(small), asked))
        started = timed(peer(small), asked[0])[0]
        compare("whole process", timed([*SAYSO, asked[0], small])[0], started)
        embedding = float(timed([*peer(large), "--sample", str(EMBEDDED_SAMPLE)])[1])
        compare(
            "first answer on aws (the peer's embedding is scaled up from a sample)",
            first,
            started + embedding,
        )


if __name__ == "__main__":
    main()
