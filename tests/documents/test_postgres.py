"""Collections on PostgreSQL: machines that lack the folder, work that is shared, and moving up."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from sayso import Collection, NotFoundError, Principal, SaysoError
from sayso.documents.admin import background_indexing, inventory
from sayso.documents.admin.to_postgres import copy_collections
from sayso.documents.catalog import Catalog
from sayso.documents.index.postgres import search, vectors

pytestmark = pytest.mark.services

NOTES = {"backup.md": "# Backups\n\nBackups run at midnight.", "hr/pay.md": "Pay day is the 25th."}
TICKETS = {
    f"{n}.jsonl": [{"id": f"{n}-{m}", "text": f"Ticket t{n} u{m}."} for m in range(20)] for n in range(16)
}
HR = Principal("hana", groups=["hr"])
# An indexer that says when it has begun one share of the work, and then stays in it.
STUCK = """
import runpy, sys, time
from sayso import Collection
from sayso.documents.ingest import refresh
from sayso.documents.index.postgres import storage

def stay(*arguments, **options):
    print("stuck", flush=True)
    sys.stdin.readline()

storage.LEASE_SECONDS = 1.0
models = runpy.run_path(sys.argv[1])["HashedModels"]()
owner, name = (refresh.Refresh, "_put_parsed") if sys.argv[3] == "files" else (type(models), "embed")
real = getattr(owner, name)
setattr(owner, name, lambda *arguments: stay() or real(*arguments))
Collection(sys.argv[2], models=models).refresh()
"""


@pytest.fixture
def folder(folder, database):
    return folder


@pytest.fixture
def staff(folder):
    Collection.define("staff", folder.write(NOTES).path, title="Staff notes")
    folder.open("staff").refresh()
    return folder


def unplug(folder):
    return folder.path.rename(folder.path.with_name("unplugged"))


def sources(collection, query, who):
    return [hit.source for hit in collection.search(query, who) if hit.lexical]


@contextmanager
def stuck_indexer(folder, work):
    command = [sys.executable, "-c", STUCK, Path(__file__).with_name("conftest.py"), folder.path, work]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "stuck\n"
            yield process
        finally:
            process.kill()


@contextmanager
def worker(folder):
    stop, said = threading.Event(), []
    thread = threading.Thread(
        target=background_indexing.keep_indexing, args=(stop, said.append, folder.models)
    )
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert said == []


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("place", ["missing", "a bare mount point"])
def test_a_machine_that_lacks_the_folder_searches_and_reads_it_and_deletes_nothing(staff, ada, home, place):
    (before,) = staff.open("staff").read("backup", ada)
    unplug(staff)
    if place != "missing":
        staff.path.mkdir()
    collection = staff.open("staff")
    assert (sources(collection, "midnight", ada), collection.notes) == (["backup"], ())
    report = collection.refresh(retry=True)
    collection.purge()
    assert (report.removed, report.embedded, "on this machine" in report.notes[0]) == (0, 2, True)
    assert collection.read("backup", ada) == [before]
    assert inventory.current_version(Catalog("default"), before.path) == before.version
    assert list(home.iterdir()) == []


def test_a_folder_that_is_really_emptied_is_forgotten(staff, ada):
    (hit,) = staff.open("staff").read("backup", ada)
    for name in NOTES:
        (staff.path / name).unlink()
    assert inventory.current_version(Catalog("default"), hit.path) is None
    assert staff.open("staff").refresh().removed == 2


def test_changed_rules_hold_at_once_on_a_machine_that_lacks_the_folder(staff, ada):
    away = unplug(staff)
    Collection.define("staff", staff.path, access={"/hr/": ["hr"]}, exclude=["backup.md"])
    collection = staff.open("staff")
    assert (collection.search("pay", ada), collection.sources(ada)) == ([], [])
    assert [(hit.source, hit.vector > 0) for hit in collection.search("pay", HR)] == [("pay", True)]
    away.rename(staff.path)
    report = collection.refresh()
    assert (report.added, report.changed, report.documents, report.restricted) == (0, 0, 1, 1)


def test_a_rule_holds_for_a_single_file_that_this_machine_lacks(folder, ada):
    path = folder.write(NOTES).path / "backup.md"
    Collection.define("one", path)
    folder.open("one").refresh()
    unplug(folder)
    Collection.define("one", path, access={"/backup.md": ["hr"]})
    assert [sources(folder.open("one"), "midnight", who) for who in (ada, HR)] == [[], ["backup"]]


def test_a_folder_that_no_machine_has_indexed_is_an_error_not_an_empty_collection(folder):
    Collection.define("staff", folder.write(NOTES).path)
    unplug(folder)
    for target in ("staff", folder.path):
        with pytest.raises(NotFoundError, match="run `sayso index` on a machine that has it"):
            folder.open(target)
    assert Catalog("default").indexes() == []


def test_a_worker_indexes_a_new_collection_and_one_without_the_folder_embeds(folder, folder_at, tmp_path):
    other = folder_at(tmp_path / "other").write(NOTES)
    other.open().refresh("none")
    unplug(other)
    Collection.define("tickets", folder.write(TICKETS).path, tenant="acme")
    indexes = Catalog("default").index([str(other.path.resolve())]), Catalog("acme").index(["tickets"])
    with worker(folder):
        wait_until(lambda: [index.summary().vectors for index in indexes] == [2, 320])
    assert len(folder.models.embedded) == 322


def test_two_indexers_share_the_work_and_the_share_of_a_killed_one_is_taken_over(folder):
    index = Catalog("default").index([str(folder.write(TICKETS).path.resolve())])
    with stuck_indexer(folder, "vectors") as other:
        ours = threading.Thread(target=folder.open().refresh)
        ours.start()
        wait_until(lambda: index.summary().vectors == 320 - 63)
        time.sleep(1.5)  # Longer than its lease, which a process that runs keeps.
        assert ours.is_alive() and len(folder.models.embedded) == 320 - 63
        other.kill()
        ours.join()
    assert index.summary().vectors == len(folder.models.embedded) == 320


@pytest.mark.skipif(os.name != "posix", reason="needs SIGSTOP")
def test_a_frozen_indexer_loses_its_share_and_writes_nothing_when_it_thaws(folder):
    with stuck_indexer(folder.write(TICKETS), "files") as other:
        other.send_signal(signal.SIGSTOP)
        report = folder.open().refresh("none")
        assert (report.added, report.documents) == (16, 320)
        for name in TICKETS:
            (folder.path / name).unlink()
        folder.open().refresh("none")
        other.send_signal(signal.SIGCONT)
        assert "cannot be used" in other.communicate()[1]
    assert Catalog("default").index(folder.open().targets).summary().documents == 0


def test_a_large_index_keeps_to_its_scope_through_the_graph_and_among_common_words(
    folder, database, ada, monkeypatch
):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 100)
    monkeypatch.setattr(search, "MOST_SCORED", 100)
    database("CREATE TABLE public.graph (someone_elses int)")
    Collection.define("all", folder.write(TICKETS).path, access={"1*": ["hr"]})
    collection = folder.open("all")
    collection.refresh()
    assert database("SELECT 1 FROM pg_indexes WHERE indexname = 'graph'").fetchall()
    assert collection.search("ticket t12 u7", HR)[0].source == "12-7"
    hits = collection.search("ticket t12 u7", ada, top=200)
    assert len(hits) == 180 and all(hit.lexical and not hit.source.startswith("1") for hit in hits)
    folder.models.name = "another"
    assert collection.refresh().embedded == 320


def test_the_graph_is_built_only_when_every_passage_has_its_vector(folder, database, monkeypatch):
    def has_graph(embed):
        collection.refresh(embed)
        return bool(database("SELECT 1 FROM pg_indexes WHERE indexname = 'graph'").fetchall())

    monkeypatch.setattr(vectors, "EXACT_UP_TO", 100)
    configure(monkeypatch, "maintenance_work_mem=64kB")
    collection = folder.write(TICKETS).open()
    assert has_graph("all")
    folder.write({"one.md": "One more."})
    assert has_graph("none")
    folder.write({"many.jsonl": [{"id": n, "text": f"Note {n}."} for n in range(100)]})
    assert (has_graph("none"), has_graph("all")) == (False, True)


def test_a_search_of_the_graph_that_gives_up_early_loses_no_passage(folder, database, ada, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 100)
    monkeypatch.setattr(vectors, "_WIDEST", 10)
    configure(monkeypatch, "enable_sort=off", "hnsw.max_scan_tuples=1")
    Collection.define("all", folder.write(TICKETS).path, access={"1*": ["hr"]})
    collection = folder.open("all")
    collection.refresh()
    assert len(collection.search("unheard", ada, top=200)) == 180


def configure(monkeypatch, *settings):
    """In the URL, so that no other test's connections get them."""
    options = quote(" ".join(f"-c {setting}" for setting in settings))
    monkeypatch.setenv("SAYSO_DATABASE_URL", f"{os.environ['SAYSO_DATABASE_URL']}?options={options}")


def test_text_that_postgresql_cannot_hold_or_index_costs_nothing(folder, ada):
    record = {
        "id": "a",
        "title": "Nul\0here",
        "text": "A lantern\0.",
        "groups": [f"g{n}" * 9 for n in range(200)],
    }
    collection = folder.write({"r.jsonl": [record]}).open()
    assert sources(collection, "lantern", Principal("ada", groups=["g7" * 9])) == ["a"]
    with pytest.raises(NotFoundError):
        collection.read("a\0", ada)


def test_a_purge_leaves_no_trace_of_removed_text_in_the_tables_files(folder, database):
    def traces():
        database("CHECKPOINT")
        return database(
            """SELECT relname FROM pg_class WHERE relnamespace::regnamespace::text LIKE 'sayso_index_%'
            AND position('xqzjvk' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"""
        ).fetchall()

    collection = folder.write(NOTES | {"xqzjvk.md": "The code word is xqzjvk."}).open()
    collection.refresh()
    (folder.path / "xqzjvk.md").unlink()
    collection.refresh()
    assert traces()
    collection.purge()
    assert traces() == []


def test_embedded_collections_are_copied_whole_and_score_the_same(folder, shared_url, monkeypatch):
    def found():
        collection = folder.open("staff", tenant="acme")
        return [
            collection.search("backups pay t3", Principal("x", "acme", groups)) for groups in ([], ["hr"])
        ]

    monkeypatch.delenv("SAYSO_DATABASE_URL")
    Collection.define("staff", folder.write(NOTES | TICKETS).path, tenant="acme", access={"hr/": ["hr"]})
    before = found()
    assert [copy_collections(shared_url) for _ in range(2)] == [1, 0]

    monkeypatch.setenv("SAYSO_DATABASE_URL", shared_url)
    monkeypatch.setenv("SAYSO_PARSE_SECONDS", "0.000001")  # Any parsing would fail.
    folder.models.embedded.clear()
    for old, new in zip(before, found(), strict=True):
        assert [hit.id for hit in new] == [hit.id for hit in old]
        assert [hit.lexical or 0 for hit in new] == pytest.approx([hit.lexical or 0 for hit in old], rel=1e-3)
    monkeypatch.delenv("SAYSO_PARSE_SECONDS")
    assert folder.write({"new.md": "New."}).open("staff", tenant="acme").refresh().added == 1
    assert folder.models.embedded == ["New."]

    Collection.define("staff", folder.path, tenant="acme")
    with pytest.raises(SaysoError, match="defines that collection differently"):
        copy_collections(shared_url)


def test_collections_are_listed_and_removed_from_any_machine(staff, sayso, database):
    unplug(staff)
    (listed,) = json.loads(sayso("collections", "--json").stdout)["collections"]
    assert (listed["title"], listed["documents"], listed["size"] > 0) == ("Staff notes", 2, True)
    inventory.remove(Catalog("default"), ["staff"])
    assert not database("SELECT 1 FROM pg_namespace WHERE nspname LIKE 'sayso_index_%'").fetchall()


def test_collections_of_a_newer_release_are_refused(staff, database, shared_url, monkeypatch):
    database("UPDATE sayso_collections.format SET format = format + 1")
    with monkeypatch.context() as patch, pytest.raises(SaysoError, match="newer release"):
        patch.setenv("SAYSO_DATABASE_URL", f"{shared_url}?application_name=another")
        staff.open("staff")
    database("UPDATE sayso_collections.format SET format = format - 1")


def test_collections_of_format_1_still_open(postgres_url, folder_at, tmp_path, ada, monkeypatch):
    with psycopg.connect(postgres_url) as connection:
        connection.execute((Path(__file__).with_name("format-1") / "postgres.sql").read_text("utf-8"))
    monkeypatch.setenv("SAYSO_DATABASE_URL", postgres_url)
    collection = folder_at(tmp_path).open("notes")
    assert [sorted(sources(collection, "midnight", who)) for who in (ada, HR)] == [
        ["backup"],
        ["backup", "pay"],
    ]
    assert collection.search("Backups They run at midnight", ada)[0].vector > 0.99
