import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest
from support.shop import DANA, ELI, command, lose_the_store, ops, ops_json, token_for, work

from sayso import Agent, Principal, Runs, RunStatus, SaysoError
from sayso.store.identities import Identities, Kind
from sayso.testing import Crash, ScriptedModel, call, crash_after

UNGATED = {"needs_approval": False}


def back_up_a_queued_run_that_then_pays(shop, **card):
    agent = shop.agent(**UNGATED, **card)
    agent.submit("A-1", run_id="r")
    ops("backup", "copy")
    work(agent)
    assert shop.orders == ["A-1"]
    ops("restore", "copy")
    return agent


@pytest.mark.parametrize("moment", ["asked", "approved"])
def test_a_write_made_after_the_backup_is_not_repeated_even_if_it_is_approved_again(shop, moment):
    approval = shop.pause("r")
    if moment == "approved":
        Runs().approve(approval)
    ops("backup", "copy")
    shop.agent().resume("r") if moment == "approved" else shop.approve("r")

    ops("restore", "copy")

    assert shop.agent().resume("r").status is RunStatus.AWAITING_APPROVAL
    assert shop.approve("r").status is RunStatus.OUTCOME_UNKNOWN
    assert shop.agent().resume("r").status is RunStatus.OUTCOME_UNKNOWN
    Runs().settle("r", applied=True)
    assert (shop.agent().resume("r").status, shop.orders) == (RunStatus.COMPLETED, ["r"])
    assert ops_json("audit")["intact"]


@pytest.mark.parametrize("card", [{}, {"deduplicates": True}])
def test_a_write_that_needs_no_approval_is_held_too(shop, card):
    work(back_up_a_queued_run_that_then_pays(shop, **card))

    assert (Runs().get("r").status, shop.orders) == (RunStatus.OUTCOME_UNKNOWN, ["A-1"])


def test_a_held_write_whose_receipt_is_found_needs_no_person(shop):
    work(back_up_a_queued_run_that_then_pays(shop, reconcile=shop.look_up))

    assert (Runs().get("r").status, shop.orders) == (RunStatus.COMPLETED, ["A-1"])


def test_no_receipt_releases_nothing_as_the_model_may_now_propose_otherwise(shop):
    agent = back_up_a_queued_run_that_then_pays(shop, reconcile=shop.look_up)
    otherwise = Agent(
        ScriptedModel([call("issue_refund", order="A-1"), "Done."]), agent.tools, name="support"
    )

    assert (otherwise.resume("r").status, shop.orders) == (RunStatus.OUTCOME_UNKNOWN, ["A-1"])


def test_a_childs_write_is_held_though_the_child_began_after_the_restore(shop):
    child = shop.agent(**UNGATED).as_tool("Refund an order.")
    parent = Agent(ScriptedModel([call("support", request="A-1"), "Done."]), [child])
    parent.submit("Refund A-1.", run_id="r")
    ops("backup", "copy")
    work(parent)
    ops("restore", "copy")

    assert (parent.resume("r").status, shop.orders) == (RunStatus.OUTCOME_UNKNOWN, ["A-1"])


def test_a_held_write_that_was_never_made_goes_ahead_once_and_a_later_restore_holds_it_again(shop):
    shop.pause("r")
    ops("backup", "first")
    ops("restore", "first")
    shop.approve("r")
    ops("reconcile", "r", "--not-applied")
    ops("backup", "second")

    assert (shop.agent().resume("r").status, shop.orders) == (RunStatus.COMPLETED, ["r"])
    ops("restore", "second")
    assert (shop.approve("r").status, shop.orders) == (RunStatus.OUTCOME_UNKNOWN, ["r"])


def test_a_crash_while_a_write_is_being_held_sends_nothing(shop):
    agent = back_up_a_queued_run_that_then_pays(shop, deduplicates=True)
    with pytest.raises(Crash):
        agent.resume("r", on_event=crash_after("tool_started", 2))

    assert (agent.resume("r").status, shop.orders) == (RunStatus.OUTCOME_UNKNOWN, ["A-1"])


def test_a_later_run_that_wrote_never_runs_again_and_a_new_one_is_not_held(shop):
    ops("backup", "copy")
    shop.agent(**UNGATED).run("A-1", run_id="r")

    assert ops_json("restore", "copy")["retired"] == ["r"]

    with pytest.raises(SaysoError, match="never runs again"):
        shop.agent(**UNGATED).run("A-1", run_id="r")
    assert (shop.agent(**UNGATED).run("A-2").status, shop.orders) == (RunStatus.COMPLETED, ["A-1", "A-2"])


def test_what_operators_did_after_the_backup_is_done_again_in_every_tenant(shop):
    (token, dana), (_, fay) = token_for("dana"), token_for("fay", "operator")
    elsewhere = Principal("otto", "north", roles=["operator"])
    shop.refund("r-1", who=ELI)
    shop.pause("r-2")
    shop.agent().run("A-3", run_id="r-3", conversation="c")
    shop.approve("r-3")
    ops("disable", "lifted_since")
    ops("backup", "copy")
    for words in (["revoke", token], ["enable", "lifted_since"], ["stop"], ["erase", "eli", "--yes"]):
        ops(*words)
    ops("cancel", "r-2")
    command("tokens", "set", "fay", "--role", "asker")
    Runs().forget("c")
    Runs().prune(30)
    Runs().switch("pay", on=False, principal=elsewhere)

    recovery = ops_json("restore", "copy")["recovery"]

    default, north = recovery["tenants"]
    assert recovery["is_complete"] and ops_json("audit")["intact"]
    assert (default["switches_off"], north["switches_off"]) == ([["intake", ""]], [["tool", "pay"]])
    assert (dana(), fay().roles) == (None, ("asker",))
    assert [Runs().get(run_id).input for run_id in ("r-1", "r-2", "r-3")] == ["", "r-2", ""]
    assert Runs().get("r-2").status is RunStatus.CANCELLED
    assert [action["kind"] for action in default["not_repeated"]] == ["prune"]


@pytest.mark.parametrize("loss", ["deleted", "damaged", "made anew"])
def test_with_the_later_store_gone_it_says_what_may_have_come_back(shop, home, loss):
    token, holder = token_for("dana")
    ops("backup", "copy")
    ops("revoke", token)
    lose_the_store(home)
    if loss == "damaged":
        (home / "runs.sqlite").write_bytes(b"not a database" * 1000)
    if loss == "made anew":
        (home / "stores" / "embedded").unlink()
        command("runs")

    said = ops("restore", "copy")

    assert (
        holder() and f"Tokens that work: {token} (dana)" in said and "A revoked token may work again" in said
    )
    assert len(list(home.glob("replaced-*/runs.sqlite"))) == (loss != "deleted")


def test_an_audit_file_that_was_altered_is_not_acted_on(shop, home):
    ops("backup", "copy")
    ops("disable", "refund")
    Path("audit.json").write_text(json.dumps(ops_json("audit")).replace("refund", "search"))
    lose_the_store(home)

    assert "Switched off: nothing" in ops("restore", "copy", "--audit", "audit.json")
    assert "not an audit" in ops("restore", "copy", "--audit", "copy/backup.json", exit=2)
    Path("audit.json").write_text(json.dumps(ops_json("audit") | {"format": 999}))
    assert "newer release" in ops("restore", "copy", "--audit", "audit.json", exit=2)


def test_a_session_that_was_signed_out_does_not_come_back(shop):
    store = Runs().host.store
    identities = Identities(store.db)
    secret = identities.open(Kind.SESSION, token_for("dana")[1](), 3600)
    assert identities.authenticate(secret, Kind.SESSION)
    ops("backup", "copy")
    identities.close(secret)

    ops("restore", "copy")

    assert identities.authenticate(secret, Kind.SESSION) is None


def test_someone_who_signed_in_and_was_removed_after_the_backup_stays_out(shop):
    store = Runs().host.store
    identities, dana = Identities(store.db), Principal("dana", roles=["asker"])
    ops("backup", "copy")
    assert identities.admit_from_provider(dana, "subject-1")
    ops("revoke", "--user", "dana")

    ops("restore", "copy")

    assert not identities.admit_from_provider(dana, "subject-1")


def test_a_restore_in_place_that_is_cut_short_does_everything_at_the_next_try(shop, home, monkeypatch):
    token, holder = token_for("dana")
    ops("backup", "copy")
    ops("revoke", token)
    Path("audit.json").write_text(ops("audit", "--json"))
    lose_the_store(home)
    shutil.copy("copy/runs.sqlite", home)
    with monkeypatch.context() as patch:
        patch.setattr(Identities, "revoke", Mock(side_effect=OSError("the disk is full")))
        ops("restore", "--in-place", "--audit", "audit.json", exit=2)

    ops("restore", "--in-place", "--audit", "audit.json")

    assert holder() is None and ops_json("audit")["intact"]


def test_a_backups_reason_stays_in_its_authors_tenant(shop):
    otto = Principal("otto", "north", roles=["operator"])
    Runs().switch("pay", on=False, principal=otto)

    ops("backup", "copy", "--reason", "before erasing dana")

    here, there = (Runs().audit(principal=who).actions[-1] for who in (None, otto))
    assert (here.reason, there.kind, there.reason) == ("before erasing dana", "backup", "")


def test_erasing_again_spares_what_the_user_wrote_after_coming_back(shop):
    dana = Principal("dana", roles=["operator"])
    Runs().switch("mail", on=False, reason="before", principal=dana)
    ops("backup", "copy")
    ops("erase", "dana", "--yes")
    Runs().switch("mail", on=True, reason="after", principal=dana)

    ops("restore", "copy")

    assert [action["reason"] for action in ops_json("audit")["actions"] if action["reason"]] == ["after"]


def test_a_restore_can_be_undone(shop):
    ops("backup", "copy")
    shop.refund("r")

    again = ops_json("restore", ops_json("restore", "copy")["replaced"])

    assert again["recovery"]["is_complete"] and Runs().get("r").status is RunStatus.COMPLETED


def test_a_backup_taken_while_runs_are_stored_is_whole(shop):
    agent, done = shop.agent(**UNGATED), threading.Event()

    def keep_running():
        while not done.is_set():
            agent.run("A-1")

    agent.run("A-1")
    (thread := threading.Thread(target=keep_running)).start()
    try:
        counts = [ops_json("backup", f"copy-{number}")["runs"] for number in range(4)]
    finally:
        done.set()
        thread.join()

    assert counts[0] < len(shop.paid)
    for number, count in enumerate(counts):
        ops("restore", f"copy-{number}")
        assert len(Runs().recent(10**6)) == count and ops_json("audit")["intact"]


def test_a_new_machine_needs_the_key_and_gets_the_collections_with_their_rules(shop, tmp_path, monkeypatch):
    from sayso.documents.catalog import Catalog

    Path("notes").mkdir()
    Catalog("default").define("notes", ["notes"], access={"hr/": ["hr"]})
    shop.refund("r")
    assert "the definitions of 1 collection," in ops("backup", "bare")
    ops("backup", "keyed", "--with-key")
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "new"))

    assert "signing key" in ops("restore", "bare", exit=2) and not Path("bare/signing.key").exists()
    command("runs")
    assert "lacks signing key" in ops("restore", "bare", exit=2)
    ops("restore", "keyed")

    assert Runs().get("r").status is RunStatus.COMPLETED
    assert Catalog("default").definition("notes").roots[0].access == {"hr/": ("hr",)}
    Catalog("default").define("notes", ["notes"], access={"*": ["hr"]})
    assert len(ops_json("restore", "bare")["left"]) == 2  # The definition, and its restricted files.
    assert Catalog("default").definition("notes").roots[0].access == {"*": ("hr",)}


def test_a_restore_brings_back_lost_uploads_and_not_removed_ones(shop, home, tmp_path):
    from sayso.documents.catalog import Catalog

    catalog, targets = Catalog("default"), [str(tmp_path)]
    for name in ("kept.md", "removed.md"):
        catalog.uploads(targets).add(name, name.encode(), "ada", 0)
    ops("backup", "copy")
    catalog.uploads(targets).remove("removed.md")
    next(home.glob("indexes/*/*.upload-*")).unlink()

    assert len(ops_json("restore", "copy")["put_back"]) == 1

    copy = Path(catalog.uploads(targets).root().path)
    assert [file.read_text() for file in copy.iterdir()] == ["kept.md"]
    assert len(list(home.glob("indexes/*/*.upload-*"))) == 1


def test_a_bad_backup_is_refused_and_nothing_is_lost(shop, home):
    ops("backup", "copy")
    shop.refund("r")
    for name in ("newer", "cut", "keyed"):
        shutil.copytree("copy", name)
    Path("keyed/signing.key").write_bytes(b"\xff not a key")
    Path("newer/backup.json").write_text('{"format": 2}')
    Path("cut/runs.sqlite").write_bytes(Path("copy/runs.sqlite").read_bytes()[:9000])

    assert "upgrade Sayso" in ops("restore", "newer", exit=2)
    assert "damaged" in ops("restore", "cut", exit=2)
    assert "signing key is damaged" in ops("restore", "keyed", exit=2)
    assert "not a backup" in ops("restore", "nowhere", exit=2)
    assert "--in-place" in ops("restore", exit=2)
    assert "overwrites nothing" in ops("backup", "copy", exit=2)
    assert Runs().get("r").status is RunStatus.COMPLETED and not list(home.glob("replaced-*"))


def test_a_store_that_another_process_has_open_is_not_replaced(shop):
    ops("backup", "copy")
    program = "import sayso; runs = sayso.Runs(); print(runs.recent(), flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert "stop the server" in ops("restore", "copy", exit=2)
        other.communicate(b"\n")

    ops("restore", "copy")


@pytest.mark.parametrize("page_bytes", [512, 4096])
def test_a_backup_is_restored_over_a_store_whose_pages_are_of_another_size(shop, page_bytes):
    shop.refund("r")
    ops("backup", "copy")
    with closing(sqlite3.connect("copy/runs.sqlite")) as db:
        db.executescript(f"PRAGMA page_size={page_bytes}; VACUUM")
    shop.pause("later")

    ops("restore", "copy")

    assert [run.id for run in Runs().recent()] == ["r"] and ops_json("audit")["intact"]


def test_a_backup_of_format_1_is_restored(shop):
    """Its database is of the store's format, which has a fixture of its own."""
    shop.refund("r", who=DANA)
    ops("backup", "copy")
    with closing(sqlite3.connect("copy/runs.sqlite")) as db:
        (key_id,) = db.execute("SELECT key_id FROM runs").fetchone()
    manifest = Path(__file__).with_name("backup-1.json").read_text("utf-8")
    Path("copy/backup.json").write_text(manifest.replace("5f0c2a91", key_id), "utf-8")

    assert "Restored to 2027-01-15T08:00:00Z" in ops("restore", "copy")
