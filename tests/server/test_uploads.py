"""Uploads: allowed by the operator, under the access rules, and kept wherever the store is."""

import base64
import shutil
from functools import partial
from pathlib import Path

import pytest
from support.serving import ok, serving
from support.shop import ops

from sayso import Principal, ask
from sayso.documents.catalog import Catalog
from sayso.documents.collection import Collection

CHANGES = {"largest_upload": 1000}


def upload(client, name, text="The lift is serviced in March."):
    return client.post(
        "/v1/uploads", json={"name": name, "content": base64.b64encode(text.encode()).decode()}
    )


def paths(client):
    return [each["path"] for each in ok(client.get("/v1/documents"))["documents"]]


def test_nobody_uploads_unless_the_operator_allows_it(tmp_path):
    with serving(tmp_path) as site:
        assert upload(site.client("ada"), "lift.md").status_code == 403


@pytest.mark.parametrize(
    "name", ["../a.md", "/a.md", "a\\b.md", ".hidden.md", "a.exe", "a\u202e.md", "a//b.md", "a/pyvenv.cfg"]
)
def test_a_name_that_is_not_plain_is_refused(site, name):
    assert upload(site.client("ada"), name).status_code == 400


def test_an_upload_is_limited_and_only_its_owner_replaces_or_removes_it(site):
    ada, bob = site.client("ada"), site.client("bob")
    assert upload(ada, "big.md", "x" * 1001).status_code == 413
    added = ok(upload(ada, "lift.md"))
    assert set(added) == {"name", "digest", "size", "owner", "at"}
    assert added in ok(ada.get("/v1/documents"))["uploads"]

    (found, *_) = ok(bob.post("/v1/documents/search", json={"query": "lift serviced"}))["passages"]
    assert found["path"] == "uploads/lift.md"
    assert upload(bob, "LIFT.md", "Never.").status_code == 409
    assert bob.post("/v1/uploads/remove", json={"name": "lift.md"}).status_code == 403
    assert ada.post("/v1/uploads/remove", json={"name": "backups.md"}).status_code == 404

    ok(ada.post("/v1/uploads/remove", json={"name": "lift.md"}))
    assert "uploads/lift.md" not in paths(bob) and "notes/backups.md" in paths(bob)
    assert not [file for file in site.home.rglob("*") if "lift" in file.name or ".upload-" in file.name]


def test_the_collections_rules_cover_uploads(site, tmp_path):
    (tmp_path / "hr").mkdir()
    for name in ("hr/old.md", "open.md"):
        (tmp_path / name).write_text(f"This is {name}.")
    Collection.define("staff", tmp_path, tenant="staff", access={"hr/": ["hr"]})
    hana, eve = site.client("hana", groups=["hr"], tenant="staff"), site.client("eve", tenant="staff")
    ok(upload(hana, "hr/pay.md", "Salaries rise in April."))

    assert "uploads/hr/pay.md" in paths(hana)
    assert "pay" not in eve.get("/v1/documents").text
    assert "Salaries" not in eve.post("/v1/documents/search", json={"query": "salaries"}).text
    assert upload(eve, "hr/pay.md").status_code == upload(eve, "hr/other.md").status_code == 403

    Collection.define("staff", tmp_path, tenant="staff")
    assert "uploads/hr/pay.md" in paths(hana) and "pay" not in eve.get("/v1/documents").text
    ok(upload(hana, "HR/pay.md", "Salaries rise in May."))
    assert "pay" not in eve.get("/v1/documents").text


def test_an_upload_to_a_folder_inside_a_restricted_one_is_restricted(tmp_path):
    with serving(tmp_path, **CHANGES) as site:
        Collection.define("all", site.folder, access={"notes/": ["hr"]})
        audience = Catalog("default").upload_audience([str(site.folder / "notes")])
        assert audience("pay.md") == '[["hr"]]'


def test_a_purge_reaches_the_last_upload_and_removing_a_collection_spares_uploads(tmp_path, sayso):
    with serving(tmp_path, **CHANGES) as site:
        ok(
            upload(
                ada := site.client("ada"), "lift.md", "The lift is serviced by Hoist and Sons every March."
            )
        )
        run = ask("Who services the lift?", notes := site.folder / "notes")
        assert "Hoist" in run.text and "--with-uploads" in sayso("collections", "remove", notes).stderr
        ok(ada.post("/v1/uploads/remove", json={"name": "lift.md"}))
        assert Collection(notes).purge().runs == (run.id,)


def test_a_backup_brings_uploads_to_another_home(site, tmp_path, monkeypatch):
    ok(upload(site.client("ada"), "kept.md"))
    ops("backup", tmp_path / "backup", "--with-key")
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "new"))
    ops("restore", tmp_path / "backup")

    assert Collection(site.folder / "notes").read("kept", Principal("ada"))[0].passage.text.endswith("March.")


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_restore_names_an_uploads_removal_only_if_the_upload_is_back(tmp_path, monkeypatch, is_lost):
    with serving(tmp_path, **CHANGES) as site:
        ok(upload(ada := site.client("ada"), "lift.md"))
        ops("backup", tmp_path / "backup", "--with-key")
        ok(ada.post("/v1/uploads/remove", json={"name": "lift.md"}))
    (tmp_path / "audit.json").write_text(ops("audit", "--json"))
    if not is_lost:
        (listing,) = site.home.glob("indexes/*/*.uploads.json")
        (folder := tmp_path / "new" / listing.parent.relative_to(site.home)).mkdir(parents=True)
        shutil.copy(listing, folder)
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "new"))

    said = ops("restore", tmp_path / "backup", "--audit", tmp_path / "audit.json")

    assert bool(Catalog("default").uploads([str(site.folder / "notes")]).files()) == is_lost
    assert ("NOT done again" in said and "remove upload" in said) == is_lost


def test_the_first_format_opens(home, tmp_path):
    uploads = partial(Catalog("default").uploads, [str(tmp_path)])
    uploads().add("any.md", b"hi", "ada", 0)
    shutil.copy(
        Path(__file__).parents[1] / "documents/uploads-1.json", next(home.glob("indexes/*/*.uploads.json"))
    )

    assert Path(uploads().root().path, "hr/pay.md").read_text() == "hi"


def test_an_upload_that_restricts_itself_is_not_named_to_others(site):
    ok(upload(site.client("ada"), "merger.json", '{"groups": ["board"], "text": "We buy them in May."}'))

    assert "merger" not in site.client("bob").get("/v1/documents").text
    assert site.client("bob").post("/v1/uploads/remove", json={"name": "merger.json"}).status_code == 404
