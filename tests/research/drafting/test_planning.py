"""How an LLM searches, what it is shown, and what happens when it cannot."""

import json

import pytest
from support.llm.server import Whole
from support.llm.wire_formats import READ, WRITTEN, Say

from sayso import Call, Reply, RunStatus, SaysoError, ToolResult, ask
from sayso.research.agent import agent_of, redraft
from sayso.testing import ScriptedModel, call

QUESTION = "How many writers does SQLite allow?"
DRAFT = "SQLite allows only one writer at a time. [concurrency]"
SEARCH = Say(calls=(("search_documents", {"queries": [QUESTION, "SQLite concurrent writes"]}),))


def search(*queries):
    return call("search_documents", queries=list(queries))


def shown(request):
    return [message.text for message in request.messages if isinstance(message, ToolResult)]


def test_every_provider_searches_and_drafts(notes, server, provider):
    run = ask(QUESTION, notes, model=server.model(provider, SEARCH, Say(DRAFT)))
    assert run.text.startswith(DRAFT) and run.output.first_pass
    assert run.spent.tokens == 2 * (READ + WRITTEN)
    assert "<data>\\n[concurrency] Concurrent writes\\nSQLite allows" in json.dumps(server.requests[1].body)


def test_a_second_search_shows_only_new_passages_and_leaves_the_first_as_it_was(notes):
    model = ScriptedModel([search(QUESTION), search("SQLite writers and readers"), DRAFT])
    run = ask(QUESTION, notes, model=model)
    (first,), (again, second) = map(shown, list(model.requests)[1:])
    assert run.status is RunStatus.COMPLETED and first == again
    assert "only one writer" in first and "only one writer" not in second
    assert str(notes) not in first and len(first) < len(run.results[0].text) / 2


@pytest.mark.parametrize(
    "fumble",
    [
        Whole(400, {"error": "m does not support tools"}),
        Say("From memory: Zebras allow 16."),
        Say("On and on", ending="truncated"),
        Say(calls=(("search_documents", {"queries": ["one", "two", "three", "four"]}),)),
    ],
    ids=["has no tools", "ignores them", "rambles", "misuses them"],
)
def test_a_model_that_cannot_search_drafts_from_what_the_local_planner_found(notes, server, fumble):
    run = ask(QUESTION, notes, model=server.model("ollama", fumble, Say(DRAFT)))
    _, drafting = (request.body for request in server.requests)
    assert run.text.startswith(DRAFT) and run.output.first_pass
    assert "tools" not in drafting and [turn["role"] for turn in drafting["messages"]] == ["system", "user"]
    assert "<data>\n[concurrency]" in drafting["messages"][1]["content"] and "Zebras" not in str(drafting)


@pytest.mark.parametrize("queries", [["writers"] * 5, ["writers", "backups", "ports", "roles", "files"]])
def test_a_model_that_would_search_for_ever_is_made_to_draft(notes, queries):
    model = ScriptedModel([lambda r, query=query: search(query) if r.tools else DRAFT for query in queries])
    run = ask(QUESTION, notes, model=model)
    assert run.status is RunStatus.COMPLETED and run.spent.tool_calls <= 3


def test_a_draft_that_the_model_cannot_revise_is_salvaged(notes, server):
    def echo(request):
        return Say(request.body["messages"][-1]["content"])

    uncited = Say("The passage states that SQLite allows only one writer at a time.")
    model = server.model("compatible", SEARCH, uncited, echo, Say("On and on", ending="truncated"))
    run = ask(QUESTION, notes, model=model)
    assert run.text.startswith(DRAFT) and "replaced by a quote" in run.text


def test_a_tool_outside_the_registry_is_denied(notes):
    run = ask(
        QUESTION, notes, model=ScriptedModel([search(QUESTION), Call("save_brief", {"path": "x"}), DRAFT])
    )
    assert (run.status, run.changed) == (RunStatus.DENIED, ())


def test_an_empty_folder_gives_no_evidence_whatever_the_model_knows(tmp_path):
    run = ask(QUESTION, tmp_path, model=ScriptedModel([DRAFT] * 4))
    assert run.status is RunStatus.NO_EVIDENCE and "writer" not in run.text


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ([Say()], RunStatus.INTERRUPTED),
        ([SEARCH, Say()], RunStatus.INTERRUPTED),
        ([SEARCH, Say("No.", ending="refused")], RunStatus.ADAPTER_FAILED),
    ],
)
def test_an_empty_or_refused_reply_is_a_model_fault_and_not_missing_evidence(notes, server, script, status):
    run = ask(QUESTION, notes, model=server.model("compatible", *script))
    assert run.status is status and "the model" in run.stop_reason


def test_passages_are_fitted_whole_to_a_small_context(notes):
    model = ScriptedModel([search(QUESTION), DRAFT], context_tokens=400)
    assert ask(QUESTION, notes, model=model).status is RunStatus.COMPLETED
    (listing,) = shown(model.requests[1])
    assert len(listing) < 800 and listing.endswith("more)") and "typically 100 by default." in listing


def test_an_overflow_is_met_with_fewer_passages(notes, server):
    too_long = Whole(400, {"error": {"type": "exceed_context_size_error"}})
    run = ask(QUESTION, notes, model=server.model("compatible", SEARCH, too_long, Say(DRAFT)))
    before, after = (request.body["messages"][-1]["content"] for request in server.requests[1:])
    assert run.status is RunStatus.COMPLETED and len(after) < len(before) and "only one writer" in after


def test_a_follow_up_cannot_cite_what_only_an_earlier_run_retrieved(notes):
    ask(QUESTION, notes, conversation="c")
    model = ScriptedModel([call("read_document", source="backups"), DRAFT, "No matching evidence"])
    run = ask("And in WAL mode?", notes, model=model, conversation="c")
    assert model.requests[0].messages[0].text == QUESTION
    assert run.status is RunStatus.NO_EVIDENCE and not run.output.first_pass


def test_a_structured_draft_cannot_carry_unchecked_notes(notes):
    output = {"claims": [{"text": DRAFT.split(" [")[0], "sources": ["concurrency"]}], "notes": ["Zebras"]}
    run = ask(QUESTION, notes, model=ScriptedModel([search(QUESTION), Reply(DRAFT, output=output)]))
    assert run.status is RunStatus.COMPLETED and "Zebras" not in run.text


def test_the_setting_names_the_model_and_local_overrides_it(notes, server, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "compatible:m")
    monkeypatch.setenv("SAYSO_COMPATIBLE_URL", server.url("compatible"))
    local = ask(QUESTION, notes, model="local")
    assert server.requests == [] and agent_of(local).model.name == "local planner"
    server.script = [SEARCH, Say(DRAFT)]
    assert ask(QUESTION, notes).events[0].model == "compatible:m"


def test_a_stored_run_goes_on_with_the_same_server_or_not_at_all(notes, server, monkeypatch):
    run = ask(QUESTION, notes, model=server.model("compatible", SEARCH, Say(DRAFT), SEARCH, Say(DRAFT)))
    monkeypatch.setenv("SAYSO_COMPATIBLE_URL", server.url("compatible") + "/elsewhere")
    with pytest.raises(SaysoError, match="the settings now say"):
        agent_of(run)
    monkeypatch.setenv("SAYSO_COMPATIBLE_URL", server.url("compatible"))
    assert redraft(run, "too technical", run_id="again").status is RunStatus.COMPLETED
    assert "too technical" in server.requests[-1].body["messages"][0]["content"]
