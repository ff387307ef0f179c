import pytest


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def either_store(request, monkeypatch):
    """The test runs once on each."""
    if request.param == "postgres":
        monkeypatch.setenv("SAYSO_DATABASE_URL", request.getfixturevalue("postgres_url"))
