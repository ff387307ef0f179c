"""Each tutorial is followed as written: its files are saved, its commands run, and their output compared.

In the output, `...` stands for anything, and an approval's id for whichever one this run made.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STEP = re.compile(
    r"^(?:Save this as `(?P<file>[^`]+)`:\n\n```\w+|```console)\n(?P<body>.*?)^```$", re.M | re.S
)
APPROVAL = re.compile(r"(ap-[0-9a-f]{10})")


def pattern_of(shown):
    def literal(text):
        pieces = APPROVAL.split(text)
        return "".join(APPROVAL.pattern if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))

    return ".*".join(map(literal, re.split(r"^\.\.\.\n|\.\.\.", shown, flags=re.M)))


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorials/*.md")), ids=lambda p: p.stem)
def test_following_the_page_gives_what_it_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ids, steps = {}, list(STEP.finditer(page.read_text("utf-8")))
    assert steps
    for step in steps:
        if step["file"]:
            (tmp_path / step["file"]).write_text(step["body"], "utf-8")
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", step["body"], re.M):
            done = subprocess.run(
                APPROVAL.sub(lambda found: ids[found[0]], command),
                shell=True,
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                encoding="utf-8",
            )
            matched = re.fullmatch(pattern_of(shown), done.stdout, re.S)
            assert matched, f"$ {command}\n{done.stdout}{done.stderr}"
            ids.update(zip(APPROVAL.findall(shown), matched.groups(), strict=True))
