import random
import re
import subprocess
import sys

import pytest

from sayso.documents import formats

NOISE = random.Random(0).randbytes(5000)


@pytest.mark.parametrize("known", formats.FORMATS, ids=lambda known: known.name)
def test_every_format_refuses_an_empty_file_and_noise_with_a_remedy(refusal, known):
    name = f"a{known.endings.split()[0]}"
    assert refusal(name, b"") == "it is empty; fill it in or remove it"
    assert re.search(r"(it is binary|it is corrupt|its format is not read).*; ", refusal(name, NOISE))


@pytest.mark.parametrize("name", ["a.md", "a.csv", "a.pdf", "a.docx"])
def test_a_pointer_to_git_lfs_is_named_as_one(refusal, name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
    assert "git lfs pull" in refusal(name, pointer)


def test_a_file_of_only_markup_holds_no_text(refusal):
    assert refusal("a.md", "---\ntitle: Stub\n---\n\n<!-- later -->\n").startswith("it holds no text")


def test_an_oversized_file_is_refused_with_the_limit(tmp_path):
    with (tmp_path / "a.py").open("wb") as file:
        file.truncate(21_000_000)
    with pytest.raises(formats.UnreadableError, match=r"too large \(21 MB; the limit .* is 20 MB\)"):
        list(formats.read(tmp_path / "a.py"))


def test_a_missing_file_is_unreadable(tmp_path):
    with pytest.raises(formats.UnreadableError, match="cannot be opened"):
        list(formats.read(tmp_path / "gone.md"))


def test_formats_are_known_by_name_in_any_case():
    assert all(map(formats.can_read, ["a b/Report.PDF", "Makefile", "README", "x.tar.md"]))
    assert not any(map(formats.can_read, ["a.exe", "md", "a.md.bak"]))


def test_reading_markdown_loads_no_other_formats_library(tmp_path):
    (tmp_path / "a.md").write_text("Hello.")
    script = (
        "import sys; from sayso.documents import formats; list(formats.read('a.md')); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "pyromark" in done.stdout.split()
    assert not {"pypdfium2", "docx", "pptx", "python_calamine", "docutils", "rapidocr"} & set(
        done.stdout.split()
    )
