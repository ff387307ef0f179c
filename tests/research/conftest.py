from pathlib import Path

import pytest


@pytest.fixture
def notes():
    return Path(__file__).parents[2] / "examples" / "notes"


@pytest.fixture
def folder(tmp_path):
    """Write documents, named by keyword, into a folder of the test's own."""

    def write(**documents):
        path = tmp_path / "docs"
        path.mkdir(exist_ok=True)
        for name, text in documents.items():
            (path / f"{name}.md").write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def offline(tmp_path):
    """The environment of a machine with no network and no models."""
    return {"HF_HUB_OFFLINE": "1", "SAYSO_CACHE": str(tmp_path / "no-models")}
