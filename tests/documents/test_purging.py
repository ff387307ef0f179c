"""A purge reaches every copy of removed text, or fails and says what is left."""

import json
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import sayso
from sayso import Agent, Runs, RunStatus, SaysoError, tool
from sayso.cli.index import index
from sayso.cli.investigate import investigate
from sayso.core.errors import IntegrityError
from sayso.documents.purge.quotations import objects
from sayso.research import report, research_tools
from sayso.service import saving
from sayso.store.checkpoints import CheckpointRow
from sayso.store.db import sqlite
from sayso.testing import ScriptedModel, call

SECRET = "The merger code word is pomegranate."
FILES = {
    "deals/gone.md": f"# Quince\n\n{SECRET}\n\n| Buyer | Price |\n|---|---|\n| Tamarind | 7719350 |",
    "office.md": "The office opens at nine.",
}
WORDS = (b"pomegranate", b"quince", b"tamarind", b"7719350")
QUESTION = "What is the merger code word?"


@pytest.fixture
def docs(folder, no_models):
    return folder.write(FILES)


def traces(home):
    files = (path for path in home.rglob("*") if path.is_file())
    return [(path.name, word) for path in files for word in WORDS if word in path.read_bytes().lower()]


def purge(*words):
    return (
        CliRunner()
        .invoke(index, ["--purge", "--no-vectors", *map(str, words)], catch_exceptions=False)
        .output
    )


def remove(docs):
    (docs.path / "deals/gone.md").unlink()


def test_no_byte_of_removed_text_is_left_in_the_home_and_all_else_stays(docs, home, tmp_path):
    runs, saved = Runs(), tmp_path / "brief.md"
    quoting = sayso.ask(QUESTION, docs.path / "deals", conversation="c")
    later = sayso.ask("When does the office open?", docs.path, conversation="c")
    save = saving.propose(runs, quoting, saved).publishing
    runs.approve(save.interruptions[0].id)
    saving.resume(runs, save.id)
    slot = CheckpointRow(runs.host.store, "default", "sdk")
    slot.create("ada", json.dumps({"output": json.dumps(quoting.results[0].value)}))
    before = runs.audit().decisions, [getattr(event, "key", None) for event in runs.get(save.id).events]
    remove(docs)
    docs.open().refresh("none")

    assert f"Not changed, and may hold it: {saved}" in purge(docs.path)

    assert traces(home) == [] and SECRET in saved.read_text()
    assert "[erased]" in runs.get(quoting.id).text and runs.get(quoting.id).input == QUESTION
    assert "The office opens at nine." in runs.get(later.id).text
    assert (
        runs.audit().decisions,
        [getattr(event, "key", None) for event in runs.get(save.id).events],
    ) == before
    assert runs.audit().problems == () and "[erased]" in slot.read()
    assert "from 0 stored runs" in purge(docs.path)


def test_an_edit_blanks_only_the_sentence_that_went_and_a_move_nothing(docs):
    docs.write({"deals/gone.md": f"{SECRET} The merger closes in May."})
    run = sayso.ask(QUESTION, docs.path)
    (docs.path / "deals").rename(docs.path / "moved")
    assert docs.open().purge().runs == ()
    docs.write({"moved/gone.md": "The merger closes in May."})
    assert docs.open().purge().runs == (run.id,)
    (hit,) = [one for one in Runs().get(run.id).results[0].value["passages"] if one["source"] == "gone"]
    assert hit["passage"]["blocks"][0]["text"] == "[erased]. The merger closes in May."


def test_a_models_own_words_for_it_and_a_tool_of_the_users_own_are_reached(docs, home, ada):
    @tool(read_only=True)
    def look() -> str:
        """Give the text alone."""
        return docs.open().read("gone", ada)[0].passage.blocks[1].text

    searches = [call("search_documents", queries=[query]) for query in ("merger", "who chose pomegranate")]
    script = ScriptedModel([*searches, "Say pomegranate to them. That is all."])
    retold = Agent(script, research_tools(docs.path)).run(QUESTION)
    Agent(ScriptedModel([call("look"), "Done."]), [look]).run("Look.")
    remove(docs)
    purge(docs.path)
    assert traces(home) == [] and Runs().get(retold.id).text == "[erased]. That is all."


def test_the_cells_of_a_cited_row_are_blanked(docs, home):
    assert "7719350" in sayso.ask("What is the price for buyer Tamarind?", docs.path).text
    remove(docs)
    purge(docs.path)
    assert [word for _, word in traces(home)] == [b"tamarind"]  # The question's own word.


def test_a_run_keeps_the_same_sentence_if_it_had_it_from_another_folder(docs, folder_at, tmp_path):
    other = folder_at(tmp_path / "other").write({"copy.md": SECRET})
    ours, theirs = sayso.ask(QUESTION, docs.path), sayso.ask(QUESTION, other.path)
    remove(docs)
    assert docs.open().purge().runs == (ours.id,) and SECRET in Runs().get(theirs.id).text


def test_a_key_that_a_run_had_from_older_readers_is_blanked_though_its_file_is_unchanged(docs):
    key = "ghp_" + "f4k3" * 9
    docs.write({"deploy.md": f"{'We deploy on Tuesdays, after a review. ' * 3}The token is {key} this year."})
    script = ScriptedModel([call("search_documents", queries=["token"]), "Done."])
    found = json.dumps(Agent(script, research_tools(docs.path)).run("Look.").results[0].value)
    slot = CheckpointRow(Runs().host.store, "default", "older")
    slot.create("ada", found.replace("*" * len(key), key))
    assert key in slot.read()
    purge(docs.path)
    assert key not in slot.read() and "We deploy on Tuesdays" in slot.read()


def test_a_watcher_repeats_a_purge_that_had_to_wait(docs, tmp_path, monkeypatch):
    run = sayso.ask(QUESTION, docs.path)
    waiting = saving.propose(Runs(), run, tmp_path / "brief.md").publishing
    steps = iter([lambda: remove(docs), lambda: Runs().cancel(waiting.id), sys.exit])
    clock = SimpleNamespace(sleep=lambda _: next(steps)(), monotonic=time.monotonic)
    monkeypatch.setattr(sys.modules[index.callback.__module__], "time", clock)
    assert "have not ended" in purge("--watch", docs.path)
    assert SECRET not in Runs().get(run.id).text


def test_a_quote_of_two_words_is_blanked_in_later_turns_too(docs, home):
    docs.write({"deals/gone.md": "Codeword: pomegranate"})
    assert "pomegranate" in sayso.ask("What is the codeword?", docs.path, conversation="c").text
    Agent(ScriptedModel(["Hello."])).run("Hello.", conversation="c")
    remove(docs)
    purge(docs.path)
    assert traces(home) == []


def test_a_short_answer_is_blanked_where_it_was_copied_and_its_words_stay_elsewhere(docs):
    docs.write({"deals/gone.md": "Codeword: quince"})
    assert "quince" in sayso.ask("What is the codeword?", docs.path, conversation="c").text
    later = Agent(ScriptedModel(["Hello."])).run("Hello.", conversation="c")
    other = Agent(ScriptedModel([said := "Our codeword, quince, is gone [gone]."])).run("Hello.")
    remove(docs)
    purge(docs.path)
    assert "quince" in repr(later.events) and "quince" not in repr(Runs().get(later.id).events)
    assert Runs().get(other.id).text == said


def test_the_steps_of_a_removed_runbook_are_blanked_in_investigations(docs, home):
    incident = Path(__file__).parents[2] / "examples/incident"
    shutil.copytree(incident / "runbooks", runbooks := docs.path / "runbooks")
    words = [str(incident), "--runbooks", str(runbooks)]
    CliRunner().invoke(investigate, words, catch_exceptions=False)
    (run,) = Runs().recent()
    (step,) = {
        one["lines"][0] for one in objects([r.value for r in run.results]) if one.get("kind") == "runbook"
    }
    docs.open(runbooks).refresh("none")
    shutil.rmtree(runbooks)
    runbooks.mkdir()
    docs.open(runbooks).refresh("none")
    purge(runbooks)
    assert step[:30] in repr(run.events) and step[:30] not in repr(Runs().get(run.id).events)


def test_a_reports_copy_of_a_questionnaire_goes_with_its_questions(folder):
    form = folder.write(FILES | {"form.txt": "When does the office open on holidays?"}).path / "form.txt"
    run = report(folder.path, questions=form)
    remove(folder)
    purge(folder.path)
    assert Runs().get(run.id).settings["request"]["questionnaire"]["name"] == "form.txt"
    form.unlink()
    purge(folder.path)
    assert Runs().get(run.id).settings["request"]["questionnaire"] is None


def test_a_folder_that_is_gone_is_purged_from_its_own_index_and_its_parents(docs, home):
    sayso.ask(QUESTION, docs.path / "deals")
    docs.open().refresh("none")
    shutil.rmtree(docs.path / "deals")
    purge(docs.path / "deals")
    assert traces(home) == []
    with pytest.raises(SaysoError, match="check the spelling"):
        purge(docs.path.parent / "nowhere")


def test_a_run_that_has_not_ended_fails_the_purge_until_it_has(docs, home, tmp_path):
    waiting = saving.propose(Runs(), sayso.ask(QUESTION, docs.path), tmp_path / "brief.md").publishing
    remove(docs)
    with pytest.raises(SaysoError, match=f"have not ended: {waiting.id}"):
        purge(docs.path)
    Runs().cancel(waiting.id)
    purge(docs.path)
    assert traces(home) == [] and Runs().get(waiting.id).status is RunStatus.CANCELLED


@pytest.mark.parametrize("when", ["before", "after"])
def test_tampering_is_caught_before_and_after_a_purge(docs, home, when):
    def tamper():
        with closing(sqlite3.connect(home / "runs.sqlite")) as db, db:
            db.execute("UPDATE events SET payload = replace(payload, 'Sources', 'Lies')")

    run = sayso.ask(QUESTION, docs.path)
    remove(docs)
    if when == "before":
        tamper()
        with pytest.raises(SaysoError, match="was altered"):
            purge(docs.path)
    else:
        purge(docs.path)
        tamper()
    with pytest.raises(IntegrityError):
        Runs().get(run.id)


@pytest.mark.parametrize("how", ["purge", "forget"])
def test_an_open_reader_fails_the_erasure_until_it_has_gone(docs, home, monkeypatch, how):
    monkeypatch.setattr(sqlite, "_SCRUB_SECONDS", 0.05)
    runs = Runs()
    erase = {"purge": lambda: purge(docs.path), "forget": lambda: runs.forget("c")}[how]
    sayso.ask(QUESTION, docs.path, conversation="c")
    remove(docs)
    with closing(sqlite3.connect(home / "runs.sqlite")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM events")
        with pytest.raises(SaysoError, match="write-ahead log"):
            erase()
    assert erase()
    assert not [name for name, _ in traces(home) if name.startswith("runs.")]


def test_forgetting_a_conversation_reaches_the_saves_of_its_briefs(docs, home, tmp_path):
    runs = Runs()
    save = saving.propose(runs, sayso.ask(QUESTION, docs.path, conversation="c"), tmp_path / "brief.md")
    runs.reject(save.publishing.interruptions[0].id, "Too short.")
    runs.cancel(saving.resume(runs, save.publishing.id).publishing.id)
    assert runs.forget("c") >= 3
    assert not [name for name, _ in traces(home) if name.startswith("runs.")]


@pytest.mark.services
def test_on_postgresql_runs_are_blanked_and_a_missing_folder_is_not_taken_for_deleted(
    docs, postgres, monkeypatch
):
    with postgres.database() as url:
        monkeypatch.setenv("SAYSO_DATABASE_URL", url)
        run = sayso.ask(QUESTION, docs.path)
        away = docs.path.rename(docs.path.with_name("away"))
        assert "may be on another machine" in purge(docs.path) and SECRET in Runs().get(run.id).text
        away.rename(docs.path)
        remove(docs)
        purge(docs.path)
        assert "pomegranate" not in repr(Runs().get(run.id).events)
