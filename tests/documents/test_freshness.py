"""The index follows the folder, at the cost of what changed."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from sayso.core.errors import NotFoundError, SaysoError
from sayso.documents import embedding, formats
from sayso.documents.catalog import Catalog
from sayso.documents.filters import Filters
from sayso.documents.index import Index, vectors
from sayso.documents.index.types import Scope

NOTES = {
    "backup.md": "# Backups\n\n## When\n\nBackups run at midnight.\n\n## Where\n\nThey go to the vault.",
    "rota.md": "The rota changes on Mondays.",
}


def changes(report):
    return report.added, report.changed, report.moved, report.removed


def index_of(folder):
    return Catalog("default").index_folder([str(folder.path.resolve())])


def stored(folder, query):
    with closing(sqlite3.connect(index_of(folder) / "record.sqlite")) as db, db:
        return db.execute(query).fetchone()


def test_old_text_is_never_given_though_nobody_reindexes(folder, ada):
    collection = folder.write(NOTES).open()
    assert "midnight" in collection.search("backups run", ada)[0].passage.text
    folder.write({"backup.md": "Backups run at noon."})
    (folder.path / "rota.md").unlink()
    assert [hit.passage.text for hit in collection.search("backups rota", ada)] == ["Backups run at noon."]
    with pytest.raises(NotFoundError):
        collection.read("rota", ada)


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(folder):
    folder.write(NOTES).open().refresh()
    before = (folder.path / "rota.md").stat()
    folder.write({"rota.md": "The rota changes on Fridays."})
    os.utime(folder.path / "rota.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert folder.found("Fridays") == ["rota"]


def test_only_changed_passages_are_embedded_again(folder):
    assert changes(folder.write(NOTES).open().refresh()) == (2, 0, 0, 0)
    folder.models.embedded.clear()
    folder.write({"backup.md": NOTES["backup.md"].replace("vault", "attic"), "rota.md": NOTES["rota.md"]})
    assert changes(folder.open().refresh()) == (0, 1, 0, 0)
    assert folder.models.embedded == ["Backups - Where\nThey go to the attic."]


def test_a_moved_or_copied_file_is_neither_parsed_nor_embedded(folder, monkeypatch):
    folder.write(NOTES).open().refresh()
    folder.models.embedded.clear()
    monkeypatch.setenv("SAYSO_PARSE_SECONDS", "0.000001")  # Any parsing would fail.
    (folder.path / "rota.md").rename(folder.path / "shifts.md")
    shutil.copy(folder.path / "backup.md", folder.path / "spare.md")
    report = folder.open().refresh()
    assert (changes(report), report.skipped, folder.models.embedded) == ((1, 0, 1, 0), (), [])
    assert folder.found("shifts") == ["shifts"]


def test_a_file_edited_fifty_times_has_as_many_vectors_as_passages(folder):
    collection = folder.write(NOTES).open()
    for edit in range(50):
        folder.write({"rota.md": f"This is edition {edit}."})
        report = collection.refresh()
    assert stored(folder, "SELECT count(*) FROM vectors") == (report.passages,) == (report.embedded,) == (3,)


def test_a_subfolder_borrows_the_vectors_of_its_indexed_parent(folder):
    folder.write({"a/one.md": "First.", "b/two.md": "Second."}).open().refresh()
    folder.models.embedded.clear()
    assert (folder.open(folder.path / "a").refresh().embedded, folder.models.embedded) == (1, [])


def test_another_embedding_model_is_noticed(folder):
    folder.write(NOTES).open().refresh()
    folder.models.name, folder.models.embedded = "another", []
    assert (folder.open().refresh("if_quick").embedded, len(folder.models.embedded)) == (3, 3)


def test_a_new_version_of_the_readers_reads_files_again(folder, monkeypatch):
    folder.write(NOTES).open().refresh()
    monkeypatch.setattr(formats, "VERSION", "next")
    assert changes(folder.open().refresh()) == (0, 2, 0, 0)


def test_a_big_folder_is_searched_by_words_until_it_is_indexed_and_says_so(folder, ada):
    count = embedding._QUICK_PASSAGES + 1
    collection = folder.write({"all.jsonl": [{"id": n, "text": f"Ticket {n}."} for n in range(count)]}).open()
    (note,) = collection.refresh("if_quick").notes
    assert "words alone" in note and "sayso index" in note
    best = collection.search("ticket 77", ada)[0]
    assert (best.source, best.vector, best.rerank, folder.models.embedded) == ("77", None, 0, [])
    assert collection.refresh().notes == ()
    assert collection.search("ticket 77", ada)[0].vector > 0.99

    folder.models.name = "another"
    report = collection.refresh("if_quick")
    assert "model has changed" in report.notes[0] and report.embedded == count
    assert collection.search("ticket 77", ada)[0].vector is None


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


def test_a_damaged_record_is_named_with_its_remedy(folder):
    folder.write(NOTES).open().refresh()
    (index_of(folder) / "record.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(SaysoError, match=r"damaged.*delete that folder"):
        folder.open().refresh()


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
    assert changes(collection.refresh()) == (0, 0, 0, 0)


def test_an_index_and_a_definition_of_format_1_still_open(folder):
    fixture, catalog = Path(__file__).with_name("format-1"), Catalog("default")
    catalog.define("notes", [folder.path])
    (definition,) = catalog.index_folder(["notes"]).parent.glob("*.json")
    shutil.copy(fixture / "definition.json", definition)
    assert catalog.definition("notes").roots[0].access == {"hr/": ("hr",)}

    index = Index(catalog.index_folder(["notes"]))
    index.folder.mkdir()
    with closing(sqlite3.connect(index.folder / "record.sqlite")) as db:
        db.executescript((fixture / "record.sql").read_text("utf-8"))
    with index.writing(["notes"], None) as writer:
        writer.publish()
    for groups, sources in (((), ["backup"]), (("hr",), ["backup", "pay"])):
        with index.reading(Scope(groups, Filters())) as view:
            found = view.load(view.match({("midnight",): 1}, 10)).values()
            assert [one.hit.source for one in found] == sources
            assert view.document("backup")[0].hit.passage.lines == (1, 3)
            query = folder.models.embed(["Backups\nThey run at midnight."])[0]
            assert [vector @ query > 0.99 for vector in view.nearest(query, 1).values()] == [True]
