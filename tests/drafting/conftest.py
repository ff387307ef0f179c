import shutil
from pathlib import Path

import pytest
from providers.conftest import no_real_account, provider, server  # noqa: F401

FIVE_NOTES = Path(__file__).parents[2] / "examples" / "notes"


@pytest.fixture
def notes(tmp_path):
    return shutil.copytree(FIVE_NOTES, tmp_path / "notes")
