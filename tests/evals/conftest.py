import textwrap

import pytest


@pytest.fixture
def case_file(tmp_path):
    """Write these cases, in YAML, as a case file."""

    def write(cases, header="agent: desk"):
        path = tmp_path / "cases.yaml"
        path.write_text(f"format: 1\n{header}\ncases:\n{textwrap.dedent(cases).strip()}\n", "utf-8")
        return path

    return write


@pytest.fixture
def no_models(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
