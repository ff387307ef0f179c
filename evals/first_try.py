"""How often a real, weak LLM's first draft passes the brief's check. Needs llama.cpp's `llama-server`.

python evals/first_try.py [CASE_ID]...
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.llm.llama_server import llama_server  # noqa: E402

CASES = ("a-figure", "an-owner")
# Greedy decoding would make five repeats one run five times. A second slot keeps the passages cached.
FLAGS = ("--temp", "0.7", "--ctx-size", "8192", "--parallel", "2", "--slot-prompt-similarity", "0.7")


def main(cases):
    command = ["eval", HERE / "research.yaml", "--model", "compatible:smollm2-135m", "--repeat", "5"]
    with llama_server(*FLAGS) as address:
        settings = {"SAYSO_COMPATIBLE_URL": f"{address}/v1", "SAYSO_LLM_MAX_OUTPUT_TOKENS": "120"}
        chosen = [f"--case={case}" for case in cases]
        return subprocess.call([sys.executable, "-m", "sayso", *command, *chosen], env=os.environ | settings)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or CASES))
