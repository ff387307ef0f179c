"""What is particular to an index in a folder: its files, and harm to them."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from sayso.core.errors import NotFoundError, SaysoError
from sayso.documents.admin import inventory
from sayso.documents.catalog import Catalog
from sayso.documents.filters import Filters
from sayso.documents.index.embedded import database, storage, vectors
from sayso.documents.index.types import Scope

NOTES = {
    "backup.md": "# Backups\n\n## When\n\nBackups run at midnight.\n\n## Where\n\nThey go to the vault.",
    "rota.md": "The rota changes on Mondays.",
}


def index_of(folder):
    return Path(Catalog("default").index([str(folder.path.resolve())]).storage.place)


def stored(folder, query):
    with closing(sqlite3.connect(index_of(folder) / "record.sqlite")) as db, db:
        return db.execute(query).fetchone()


@pytest.mark.skipif(not vectors._faiss_can_filter(), reason="with this Faiss there is no sketch")
def test_a_large_index_forgets_removed_files_and_finds_new_ones_through_its_sketch(folder, ada, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 100)
    files = {
        f"{part}.jsonl": [{"id": f"{part}{n}", "text": f"{part} w{n} x{n % 7} y{n}"} for n in range(1700)]
        for part in "ab"
    }
    collection = folder.write(files | NOTES).open()
    collection.refresh()
    assert (index_of(folder) / "sketch.faiss").exists()
    (folder.path / "rota.md").unlink()
    folder.write({"new.md": "Lanterns hang here."})
    assert collection.refresh().embedded == 3403
    assert collection.terms("rota", ada)[0].passages == 0
    for query in ("Lanterns hang here.", "b w900 x4 y900"):
        assert collection.search(query, ada)[0].vector > 0.99
    (folder.path / "a.jsonl").unlink()
    size = (index_of(folder) / "sketch.faiss").stat().st_size
    collection.refresh()
    assert (index_of(folder) / "sketch.faiss").stat().st_size < 0.6 * size
    assert inventory.problems(Catalog("default")) == []
    (index_of(folder) / "sketch.faiss").write_bytes(bytes(size))
    assert "sketch.faiss" in collection.refresh(retry=True).notes[0]
    assert inventory.problems(Catalog("default")) == [] and (index_of(folder) / "sketch.faiss").exists()


def test_with_a_faiss_that_cannot_filter_a_large_index_is_searched_exactly(folder, ada, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 0)
    monkeypatch.setattr("faiss.__version__", "1.15.1")
    collection = folder.write(NOTES | {"new.md": "Lanterns hang here."}).open()
    collection.refresh()
    assert not (index_of(folder) / "sketch.faiss").exists()
    assert collection.search("Lanterns hang here.", ada)[0].vector > 0.99


def test_a_large_index_gives_a_restricted_reader_the_same_matches_by_its_quicker_way(folder, monkeypatch):
    def matches(groups):
        with Catalog("default").index(collection.targets).reading(Scope(groups, Filters())) as view:
            best = [view.match({(word,): 1}, limit) for word in words for limit in (1, 10, 500)]
            return [[round(score, 4) for score in one.values()] for one in best], [
                view.finder.holds([(word,)]) for word in words
            ]

    words = ["salari", "open", "hidden", "absent"]
    hidden = [{"id": n, "groups": ["hr"], "text": "hidden " + "salary " * (2 + n % 9)} for n in range(60)]
    shown = [{"id": 100 + n, "text": "salary " + "open " * (1 + n % 7)} for n in range(40)]
    collection = folder.write({"all.jsonl": hidden + shown}).open()
    collection.refresh("none")
    usual = [matches(groups) for groups in ((), ("hr",))]
    monkeypatch.setattr(storage, "_LARGE", 0)
    assert [matches(groups) for groups in ((), ("hr",))] == usual
    assert usual[0][1] == [True, True, False, False]


def test_a_kept_connection_sees_changes_and_does_not_outlive_its_index(folder, ada, monkeypatch):
    def sources():
        return [one.source for one in collection.sources(ada)]

    monkeypatch.setattr(database, "_PAGES_WORTH_KEEPING", 0)
    collection = folder.write(NOTES).open()
    assert sources() == ["backup", "rota"]
    (folder.path / "rota.md").unlink()
    folder.open().purge()
    assert sources() == ["backup"]
    if os.name == "posix":  # Elsewhere an open file cannot be deleted.
        shutil.rmtree(index_of(folder))
        folder.write({"new.md": "New."}).open().refresh()
        assert sources() == ["backup", "new"]


def test_a_purge_leaves_no_trace_of_removed_text_in_any_overlapping_index(folder, home):
    def traces():
        return [path for path in home.rglob("*") if path.is_file() and b"xqzjvk" in path.read_bytes().lower()]

    filler = [{"id": n, "text": f"Ticket {n}."} for n in range(3100)]
    folder.write({"sub/xqzjvk.md": "The code word is xqzjvk. " * 300, "all.jsonl": filler})
    folder.open().refresh("none")
    folder.open(folder.path / "sub").refresh("none")
    (folder.path / "sub/xqzjvk.md").unlink()
    folder.open().refresh("none")
    assert traces()
    folder.open().purge()
    assert traces() == []
    assert folder.open().refresh("none").documents == 3100


@pytest.mark.parametrize("harm", ["lost", "garbled", "truncated"])
def test_a_harmed_word_index_is_built_again_from_the_record(folder, harm):
    folder.write(NOTES).open().refresh()
    words = index_of(folder) / "words"
    if harm == "lost":
        shutil.rmtree(words)
    for path in words.glob("meta.json" if harm == "garbled" else "*.term"):
        path.write_bytes(b"{")
    assert folder.found("vault") == ["backup"]


@pytest.mark.parametrize("kind", ["idx", "term", "pos", "fast"])
def test_junk_inside_the_word_index_costs_one_clear_error_at_most(folder, kind):
    folder.write(NOTES).open().refresh()
    for path in (index_of(folder) / "words").glob(f"*.{kind}"):
        content = path.read_bytes()
        path.write_bytes(b"\xfe" * (len(content) // 3) + content[len(content) // 3 :])
    with suppress(SaysoError):
        folder.found("backups run")
    assert folder.found("backups run") == ["backup"]


HARMS = {
    "deleted": lambda content: None,
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "zeroed inside": lambda content: content[: (n := len(content) // 3)] + bytes(n) + content[2 * n :],
}


@pytest.mark.parametrize("harm", HARMS)
def test_damage_to_any_file_of_an_index_is_named_and_mended(folder, tmp_path, harm):
    folder.write(NOTES).open().refresh()
    index, catalog = index_of(folder), Catalog("default")
    assert inventory.problems(catalog) == []
    whole = shutil.copytree(index, tmp_path / "whole")
    for file in [
        path.relative_to(whole) for path in whole.rglob("*") if path.is_file() and path.stat().st_size
    ]:
        shutil.rmtree(index)
        shutil.copytree(whole, index)
        content = HARMS[harm]((index / file).read_bytes())
        (index / file).unlink() if content is None else (index / file).write_bytes(content)
        (problem,) = inventory.problems(catalog)
        assert file.name in problem and "`sayso index` builds it again" in problem
        assert "was damaged" in folder.open().refresh(retry=True).notes[0]
        assert (inventory.problems(catalog), folder.found("vault")) == ([], ["backup"])


def test_text_that_is_altered_inside_the_record_is_noticed_by_a_question(folder, ada):
    folder.write(NOTES).open().refresh()
    record = index_of(folder) / "record.sqlite"
    record.write_bytes(record.read_bytes().replace(b"Mondays", bytes(7)))
    assert folder.open().read("rota", ada)[0].passage.text == NOTES["rota.md"]


def test_an_index_from_a_newer_release_is_refused(folder):
    folder.write(NOTES).open().refresh()
    stored(folder, "PRAGMA user_version = 999")
    with pytest.raises(SaysoError, match="newer release"):
        folder.open().refresh()


def test_a_folder_that_vanishes_is_an_error_and_keeps_its_index(folder):
    collection = folder.write(NOTES).open()
    collection.refresh()
    away = folder.path.rename(folder.path.with_name("unplugged"))
    with pytest.raises(NotFoundError, match="no such file, folder or collection"):
        collection.refresh()
    away.rename(folder.path)
    assert (collection.refresh().added, collection.refresh().documents) == (0, 2)


def test_an_index_and_a_definition_of_format_1_still_open(folder):
    fixture, catalog = Path(__file__).with_name("format-1"), Catalog("default")
    catalog.define("notes", [folder.path])
    (definition,) = Path(catalog.index(["notes"]).storage.place).parent.glob("*.json")
    shutil.copy(fixture / "definition.json", definition)
    assert catalog.definition("notes").roots[0].access == {"hr/": ("hr",)}

    index = catalog.index(["notes"])
    Path(index.storage.place).mkdir()
    with closing(sqlite3.connect(Path(index.storage.place, "record.sqlite"))) as db:
        db.executescript((fixture / "record.sql").read_text("utf-8"))
    with index.writing(["notes"], None) as writer:
        writer.publish()
    for groups, sources in (((), ["backup"]), (("hr",), ["backup", "pay"])):
        with index.reading(Scope(groups, Filters())) as view:
            found = view.load(view.match({("midnight",): 1}, 10)).values()
            assert [one.hit.source for one in found] == sources
            assert view.document("backup")[0].hit.passage.lines == (1, 3)
            query = folder.models.embed(["Backups\nThey run at midnight."])[0]
            (vector,) = view.finder.start_nearest(query, 1)().values()
            assert vector @ query > 0.99
