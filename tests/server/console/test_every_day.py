"""Documents, History, Gaps, Reports, the inbox and the operator's controls."""

import shutil
from urllib.parse import quote

import pytest
from support.console.site import LOST
from support.console.tabs import Tab
from support.serving import ok, waiting_label

from sayso import Principal, ask
from sayso.documents.collection import Collection


@pytest.fixture
def tab(site):
    return Tab(site, "asker", "approver")


def test_documents_are_listed_searched_read_uploaded_and_removed(tab, site):
    (site.folder / "notes" / "broken.pdf").write_text("not a PDF")
    assert "It is corrupt" in tab.open("/documents").text(".skipped") and "notes/broken.pdf" in tab.html
    assert "notes/backups.md" in tab.text("#documents") and str(site.folder) not in tab.html

    tab.send("/upload", files={"file": ("lift.md", b"# Lift\n\nThe lift is serviced in March.")})
    assert "serviced in March" in tab.open("/documents?query=lift").follow("#hits a").text("article")
    assert "uploads/lift.md" in tab.text() and str(site.home) not in tab.html
    assert "lift" not in tab.open("/documents").send("/remove").text()
    assert "not one that Sayso reads" in tab.send("/upload", files={"file": ("a.exe", b"x")}).text("#uploads")


def test_history_is_ones_own_whole_conversations_searched_and_paged(site):
    ada, bob = site.client("historian", ["asker", "operator"]), site.client("chatter")
    for client, question, conversation in (
        (ada, "Which port does PostgreSQL use?", "a"),
        (ada, "How do I back up SQLite?", "b"),
        (bob, "Which port is it?", "a"),
        (ada, "How do I turn on WAL mode?", "a"),
    ):
        ok(client.post("/v1/questions?wait=60", json={"question": question, "conversation": conversation}))

    def listed(**query):
        page = ok(ada.get("/v1/conversations", params=query))
        return [(each["first_question"][:10], each["turns"]) for each in page["conversations"]], page["next"]

    first, cursor = listed(limit=1)
    assert first == listed(query="5432 PORT")[0] == [("Which port", 2)]
    assert listed(before=cursor) == ([("How do I b", 1)], None)
    site.service.runs.forget("a", principal=Principal("historian"))
    assert listed(query="port")[0] == []


def test_history_skips_nothing_after_a_conversation_whose_last_turn_is_hidden(site):
    for run_id, conversation, groups in (("a1", "a", []), ("b1", "b", []), ("a2", "a", ["board"])):
        asked = {"question": "Which port is it?", "conversation": conversation, "run_id": run_id}
        ok(site.client("mover", groups=groups).post("/v1/questions?wait=60", json=asked))
    moved = site.client("mover")

    first = ok(moved.get("/v1/conversations?limit=1"))
    second = ok(moved.get("/v1/conversations", params={"before": first["next"]}))

    assert [each["run_id"] for page in (first, second) for each in page["conversations"]] == ["a1", "b1"]


def test_past_decisions_say_what_came_of_them(tab, site):
    tab.start("mailer").follow(".list a").send("/approved").settled()
    tab.start("desk").follow(".list a").send("/rejected", reason="no").settled()

    assert tab.open("/history/decisions").texts(".list .badge") == ["Rejected", "Ran"]
    assert "No decisions yet" in Tab(site, "approver").open("/history").text()


def test_a_gap_gathers_its_askers_is_hidden_from_strangers_and_closes_with_an_edit(site, tmp_path):
    (tmp_path / "office.md").write_text("# Office\n\nThe office opens at nine.\n")
    Collection.define("office", tmp_path, tenant="gaps")
    ana, ben = Tab(site, "asker", tenant="gaps"), Tab(site, "asker", tenant="gaps")
    lead = Tab(site, "operator", tenant="gaps")
    ana.ask("How many days of parental leave do we get?")
    ben.ask("How long is parental leave?")
    ben.ask("When does the office open?").send("/review", useful="false")
    Tab(site, "asker", tenant="gaps", groups=["board"]).ask("Who is buying the company?")

    assert lead.open("/gaps").texts("#open h3") == [
        "How long is parental leave?",
        "When does the office open?",
    ]
    assert lead.texts("#open .rank") == ["2", "1"] and "buying" not in lead.html
    assert "How long" not in ana.open("/gaps").html

    (tmp_path / "plants.md").write_text("# Plants\n\nLeave the plants by the window.\n")
    assert not lead.open("/gaps").page.select("#closed")
    (tmp_path / "leave.md").write_text("# Leave\n\nParental leave lasts 90 days.\n")
    assert lead.open("/gaps").texts("#closed h3") == ["How long is parental leave?"]
    site.service.runs.prune(0, principal=Principal("olga", "gaps", roles=["operator"]))
    assert "No open gaps" in lead.open("/gaps").text() and "parental" not in lead.html


def test_a_collection_whose_folder_is_gone_keeps_no_other_from_being_shown(site, tmp_path):
    tab = Tab(site, "asker", tenant="unmounted")
    for name in ("annex", "office"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "hours.md").write_text(f"# Hours\n\nThe {name} opens at nine.\n")
        Collection.define(name, tmp_path / name, tenant="unmounted")
        ask("Who painted Guernica?", name, principal=Principal(tab.name, "unmounted"))
    shutil.rmtree(tmp_path / "annex")

    assert "leaves out annex" in tab.open("/gaps").text() and tab.texts("#open h3") == [
        "Who painted Guernica?"
    ]
    assert "no such file" in tab.open("/documents").text("#problem") and str(tmp_path) not in tab.html
    assert "office/hours.md" in tab.follow(".tabs a:last-child").text("#documents")


def test_a_disagreement_lasts_until_a_side_is_corrected(tab, site):
    tab.ask("How long are audit logs retained?")
    assert "for 7 days" in tab.open("/gaps").text("#disagreements")

    old = site.folder / "notes" / "old.md"
    old.write_text(old.read_text().replace("7 days", "30 days"))
    assert not tab.open("/gaps").page.select("#disagreements")


def test_a_questionnaire_is_uploaded_filled_in_and_downloaded(site):
    tab, form = Tab(site, "asker"), b"Question,Answer\nWhich port does PostgreSQL use?,\n"
    tab.open("/reports").send("/reports", files={"file": ("form.csv", form)}).settled()
    assert "5432" in tab.text("#sections") and tab.text("nav [aria-current]") == "Reports"

    filled = tab.fetch(tab.page.select_one("a[href$=csv]")["href"]).splitlines()[1]
    assert filled.startswith(b"Which port") and b"5432" in filled
    assert "5432" in tab.send("/check/source").text("mark")
    assert tab.open("/reports").texts("#runs a") == ["Answers to form.csv"]


def test_a_reports_passage_that_changed_is_shown_as_it_was_cited(site):
    tab, file = Tab(site, "asker"), site.folder / "notes" / "kettle.md"
    file.write_text("# Kettle\n\nThe office kettle holds two litres.\n")
    tab.open("/reports").send("/reports", questions="How much does the office kettle hold?").settled()
    file.write_text("# Kettle\n\nIt was thrown away last spring.\n")

    assert tab.send("/check/source").text("mark") == "The office kettle holds two litres."
    assert "as it was cited" in tab.text(".notice")


def test_a_report_that_found_nothing_is_downloaded_and_brought_up_to_date(site):
    tab = Tab(site, "asker")
    first = tab.open("/reports").send("/reports", questions="Who painted Guernica?").settled().address

    assert b"Guernica" in tab.fetch(tab.page.select_one("a[href$='=md']")["href"])
    assert tab.send("/refresh").settled().address != first and tab.status == 200
    assert not Tab(site, "operator").open(first).page.select("form[action$=source], form[action$=refresh]")


def test_approvals_are_paged_even_while_they_are_decided(site):
    ada = site.client("ada", ["asker", "approver"], tenant="paged")
    ids = [waiting_label(ada, label)["id"] for label in "abc"]
    first = ok(ada.get("/v1/approvals?limit=2"))
    site.service.runs.reject(first["next"], "no", principal=Principal("ada", "paged"))

    rest = ok(ada.get("/v1/approvals", params={"limit": 2, "after": first["next"]}))
    assert [each["id"] for each in first["approvals"] + rest["approvals"]] == ids and rest["next"] is None


def test_an_operator_switches_a_tool_and_settles_a_write(site):
    tab = Tab(site, "asker", "approver", "operator", tenant="operating")
    tab.start("mailer", LOST).follow(".list a").send("/approved").settled()
    stale = tab.open("/operations").page
    assert (
        tab.send("/settle", applied="true", receipt="no. 7").settled().text("#standing .badge") == "Completed"
    )
    tab.page = stale
    assert "no longer in doubt" in tab.send("/settle", applied="false").text("#problem")

    tab.send("/switch", name="read_ticket")
    assert tab.start("looper").text("#standing .badge") == "Denied"
    assert not tab.open("/operations").send("/switch").page.select("#switches .list")


def test_a_refused_switch_keeps_its_kind(site):
    tab = (
        Tab(site, "operator", tenant="switching")
        .open("/operations")
        .send("/switch", kind="revision", name="desk")
    )

    assert tab.status == 400 and tab.texts("#switch-off [selected]") == ["A revision"]


def test_a_rejection_leads_to_its_redraft(tab):
    tab.ask("How do I back up a SQLite database?").send("/save").settled().follow(".list a")
    rejected = tab.send("/rejected", reason="shorter, please").settled().address

    assert tab.text("#outcome h2") == "The redraft"
    assert tab.follow("#outcome .list a").address != rejected and tab.page.select("form[action$=approved]")


def test_a_sections_run_opens_as_a_brief(site):
    tab = Tab(site, "asker")
    report = tab.open("/reports").send("/reports", questions="Which port does PostgreSQL use?").settled()
    (section,) = site.service.runs.get(
        report.address.rpartition("/")[2], principal=Principal(tab.name)
    ).children

    assert "5432" in tab.open(f"/runs/{quote(section.id)}").follow("#standing .button").text(".brief")
