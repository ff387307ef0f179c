"""Reports on questions, a topic and a folder: their sections, budgets, resuming and refreshing."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sayso import BudgetLimits, Call, Principal, Runs, RunStatus, SaysoError, ToolResult, ask
from sayso.core.events import RunStarted
from sayso.documents.collection import Collection
from sayso.research import refresh_report, report, report_file
from sayso.research.reports.agent import agent_of, report_of
from sayso.research.reports.results import research_in
from sayso.testing import ScriptedModel, call

KEPT, INSURED = "How long are backups kept?", "Do you hold cyber insurance?"
TOLD = "When are affected customers told of an incident?"


@pytest.fixture
def docs(notes, tmp_path):
    return shutil.copytree(notes.parent / "security", tmp_path / "docs")


def test_each_section_is_what_ask_gives_in_the_order_asked_and_a_repeat_is_asked_once(docs):
    run = report(docs, questions=[KEPT, INSURED, KEPT])
    kept, insured, again = run.output.sections
    assert (run.status, run.unanswered) == (RunStatus.COMPLETED, (INSURED,))
    assert [child.agent for child in run.children] == ["research", "research"] and again == kept
    assert kept.brief == ask(KEPT, docs).output and Runs().get(kept.run_id).text == kept.text
    assert (insured.status, insured.brief.sentences) == (RunStatus.NO_EVIDENCE, ()) and insured.brief.nearest
    assert run.text.index(f"- {INSURED}") < run.text.index("35 days") < run.text.index("Nearest, but not")


def test_yes_or_no_is_given_only_where_the_brief_supports_it(docs):
    expected = {
        "Is customer data encrypted at rest?": "yes",
        "Do you sell customer data to third parties?": "no",
        "Are backups encrypted and kept for 35 days in Ireland?": None,
        INSURED: None,
        "Is customer data encrypted at rest? And do you sell it?": None,
    }
    sections = report(docs, questions=list(expected)).output.sections
    assert {section.title: section.yes_no for section in sections} == expected
    assert [bool(section.needs_person) for section in sections] == [False, False, True, True, True]


def test_a_question_that_would_mean_something_else_as_a_statement_gets_no_yes_or_no(folder):
    docs = folder(sites="# Sites\n\nWe can audit our sites. The fire alarm is tested every year.\n")
    asked = ["Can we audit your sites?", "Is it tested every year?", "Is the alarm tested OR audited?"]
    sections = report(docs, questions=asked).output.sections
    assert all(section.needs_person and not section.yes_no for section in sections)


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("We do not share customer data, except with our hosting provider.", "Do you share customer data?"),
        ("We encrypt backups if the customer pays for it.", "Do you encrypt backups?"),
        ("Backups are stored in Germany.", "Are backups stored in Ireland?"),
        ("Status: superseded\n\nWe encrypt backups.", "Do you encrypt backups?"),
        (INSURED, INSURED),
    ],
)
def test_an_answer_that_is_not_outright_gets_no_yes_or_no(folder, said, asked):
    (section,) = report(folder(policy=f"# Policy\n\n{said}\n"), questions=[asked]).output.sections
    assert section.needs_person and not section.yes_no


def test_a_section_that_spends_its_share_leaves_the_others_theirs(docs):
    greedy = f"{KEPT} {TOLD} Which cipher protects data at rest?"
    run = report(docs, questions=[greedy, KEPT], limits=BudgetLimits(max_tool_calls=6))
    assert [it.status for it in run.output.sections] == [RunStatus.BUDGET_EXHAUSTED, RunStatus.COMPLETED]
    assert run.spent.tool_calls <= 6 and run.output.sections[0].run_id == run.children[0].id


def test_a_report_whose_sections_all_ran_out_does_not_say_that_there_is_no_evidence(docs):
    run = report(docs, questions=[KEPT, TOLD], limits=BudgetLimits(max_steps=5))
    assert run.status is RunStatus.UNVERIFIED and "one ended budget_exhausted" in run.stop_reason


def test_an_interrupted_report_is_resumed_by_the_command_without_redoing_a_section(docs, sayso):
    def crash(event):
        if isinstance(event, RunStarted) and event.input == TOLD:
            raise RuntimeError("killed")

    with pytest.raises(RuntimeError, match="killed"):
        report(docs, questions=[KEPT, TOLD], run_id="r", on_event=crash)
    before = Runs().get("r")
    assert [it.status for it in report_of(before).sections] == [RunStatus.COMPLETED, RunStatus.QUEUED]
    with pytest.raises(SaysoError, match="no finished report"):
        report_file(before, ".md")
    result = json.loads(sayso("resume", "r", "--json").stdout)
    assert [result["status"], *(section["status"] for section in result["sections"])] == ["completed"] * 3
    assert Runs().get("r").children[0].events == before.children[0].events


def test_a_refresh_asks_nothing_until_a_file_changes_and_then_says_why(docs):
    first = report(docs, questions=[KEPT, INSURED])
    same = refresh_report(first)
    assert not same.children and [it.change for it in same.output.sections] == ["kept", "kept"]
    assert same.output.sections[0].brief == first.output.sections[0].brief

    (docs / "insurance.md").write_text("# Insurance\n\nWe hold cyber insurance of five million euros.\n")
    kept, insured = (added := refresh_report(same)).output.sections
    assert (kept.change, insured.change, insured.yes_no) == ("same", "changed", "yes")
    assert insured.why_changed == "insurance.md is new among the evidence"

    (docs / "data.md").write_text((docs / "data.md").read_text().replace("35 days", "60 days"))
    kept = refresh_report(added).output.sections[0]
    assert (kept.why_changed, "35" in kept.previous_text, "60" in kept.text) == (
        "data.md was edited",
        True,
        True,
    )


def test_a_refresh_keeps_nothing_that_its_caller_may_no_longer_read(docs):
    Collection.define("policies", docs)
    first = report("policies", questions=[KEPT], principal=(ada := Principal("ada")))
    Collection.define("policies", docs, access={"data.md": ["ops"]})
    (section,) = refresh_report(first, principal=ada).output.sections
    assert section.status is RunStatus.NO_EVIDENCE and "35 days" not in section.text


def test_a_purge_erases_a_removed_file_from_a_report_and_from_its_refresh(docs):
    first = report(docs, questions=[KEPT, TOLD])
    (docs / "data.md").unlink()
    second = refresh_report(first)
    Collection(docs).purge()
    for run in (Runs().get(first.id), Runs().get(second.id)):
        assert "35 days" not in repr(run.events) and "72 hours" in report_of(run).sections[1].text
        assert report_of(run).sections[0].title == KEPT


def test_a_topic_gets_the_parts_that_bear_on_it_and_no_passage_twice(notes):
    sections = report(notes, topic="backing up a database").output.sections
    cited = [passage for it in sections for passage in {each.passage for each in it.brief.citations}]
    assert len(sections) > 1 and len(cited) == len(set(cited))
    assert all(it.status is RunStatus.COMPLETED for it in sections) and "ackup" in sections[0].title


def test_a_sentence_that_two_documents_share_stays_in_the_section_of_each(folder):
    shared = "Stop the service before you start."
    docs = folder(
        mail=f"# Moving the mailer\n\n{shared} Copy the mail queue to the new host.\n",
        wiki=f"# Upgrading the wiki\n\n{shared} Install the latest package of the wiki.\n",
    )
    sections = report(docs).output.sections
    assert [it.brief for it in sections] == [ask(it.question, docs).output for it in sections]
    assert len(sections) == 2


def test_a_topic_that_the_documents_lack_is_not_filled_with_something_else(docs):
    run = report(docs, topic="growing tomatoes")
    assert run.status is RunStatus.NO_EVIDENCE and not run.output.sections[0].brief.sentences


def test_an_llm_plans_a_topic_and_what_a_section_repeats_is_dropped(docs):
    def respond(request):
        if request.messages[0].text.startswith("Topic: backups"):
            return f"Here is a plan:\n1. {KEPT}\n2. For how many days are backups kept?"
        if not request.step:
            return call("search_documents", queries=[KEPT])
        return "Backups are taken every night, and are kept for 35 days. [data]"

    run = report(docs, topic="backups", model=ScriptedModel([respond] * 3))
    assert len(run.children) == 2 and [section.title for section in run.output.sections] == [KEPT]


def test_an_overview_says_what_is_here_and_where_it_disagrees_but_only_of_what_may_be_read(docs):
    (docs / "faq.md").write_text("# FAQ\n\nBackups are taken every night, and are kept for 90 days.\n")
    (docs / "pay.md").write_text(
        "# Zanzibar bonuses\n\nBackups are taken every night, and are kept for 7 days.\n"
    )
    Collection.define("policies", docs, access={"pay.md": ["hr"]})
    run = report("policies", principal=Principal("ada"))
    (conflict,) = run.output.conflicts
    assert {side.source for side in conflict.citations} == {"data", "faq"}
    assert run.output.contents[0] == "3 documents: 3 .md." and len(run.output.sections) == 3
    assert "Zanzibar" not in run.text and "7 days" not in run.text


def test_a_file_of_questions_among_the_documents_is_no_evidence(docs):
    (docs / "asked.txt").write_text(f"{INSURED}\nConfirm that we hold cyber insurance.\n")
    run = report(docs, questions=docs / "asked.txt")
    assert run.status is RunStatus.NO_EVIDENCE and "asked.txt:" not in run.text


@pytest.mark.parametrize("header", ["Question,Answer\n", ""])
def test_a_filled_in_questionnaire_among_the_documents_is_no_evidence(docs, tmp_path, header):
    (asked := tmp_path / "asked.csv").write_text(f"{header}{KEPT},\n{INSURED},\n")
    first = report(docs, questions=asked)
    (docs / "filled.csv").write_bytes(report_file(first, ".csv"))
    (docs / "data.md").unlink()
    again = refresh_report(first)
    assert "35 days" not in again.output.sections[0].text and "[filled]" not in again.text


def test_the_summary_counts_the_rows_that_the_copy_leaves_to_a_person(docs, tmp_path):
    rows = f"Is customer data encrypted at rest?,,\n{KEPT},,\n{TOLD},Yes,\n{INSURED},,\n"
    (asked := tmp_path / "asked.csv").write_text(f"Question,Yes/No,Comments\n{rows}")
    run = report(docs, questions=asked)
    copy = csv.DictReader(io.StringIO(report_file(run, ".csv").decode("utf-8-sig"), newline=""))
    reasons = [section.needs_person for section in run.output.sections]
    assert [row["Needs a person"] for row in copy] == ["No", *(f"Yes: {it}" for it in reasons[1:])]
    assert "3 for a person to finish" in run.text


def test_settings_of_the_first_format_open_and_a_newer_format_is_refused(docs):
    stored = json.loads(
        (Path(__file__).parent / "settings-1.json").read_text().replace("/srv/docs", docs.as_posix())
    )
    agent = agent_of(report(docs, questions=[KEPT]))
    run = agent_of(agent.submit("Answers", settings=stored)).resume(Runs().recent(1)[0].id)
    assert "35 days" in report_file(run, ".csv").decode()
    with pytest.raises(SaysoError, match="newer release"):
        agent_of(agent.submit(Call("plan_report"), settings=stored | {"format": 999}))


def test_a_stored_report_of_the_first_format_opens_with_what_a_refresh_needs(docs):
    stored = json.loads((Path(__file__).parent / "report-1.json").read_text())
    results = tuple(ToolResult(Call(it["tool"], it["arguments"]), it["value"]) for it in stored["results"])
    ended = replace(report(docs, questions=[TOLD]), settings=stored["settings"], results=results)

    assert "35 days" in report_file(replace(ended, output=stored["report"]), ".md").decode()
    assert "35 days" in report_of(replace(ended, output=None)).sections[0].text
    earlier = research_in(results)[KEPT]
    assert earlier.evidence and earlier.files and earlier.calls[0][0] == "search_documents"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report"], "say what to report on"),
        (["report", "docs", "--save", "out.pdf"], "a .pdf file cannot be written"),
        (["report", "docs", "--save", "out.xlsx"], "except as a copy of a questionnaire"),
        (["ask", KEPT, "docs", "--save", "out.odt"], "use one of .md, .html, .docx"),
        (["report", "--questions", "none.txt", "docs"], "none.txt: cannot be opened"),
        (["report", "--questions", "~$asked.xlsx", "docs"], "asked.xlsx: cannot be opened"),
        (["report", "docs", "--save", "~nobody-here/out.md"], "no such folder"),
        (["report", "--refresh", "r", "docs"], "--refresh asks as that report did"),
    ],
)
def test_bad_usage_is_refused_before_any_work(docs, sayso, arguments, message):
    done = sayso(*arguments)
    assert (done.returncode, Runs().recent()) == (2, []) and message in done.stderr
