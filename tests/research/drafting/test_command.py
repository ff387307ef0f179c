"""`sayso ask --model`, from the command line to a server and back, on the five notes."""

import json

import pytest
from support.llm.server import Server
from support.llm.wire_formats import READ, WRITTEN, Say

QUESTION = "SQLite or PostgreSQL for a small internal tool?"
FACT = "SQLite keeps a whole database in one file"
SEARCH = Say(calls=(("search_documents", {"queries": [QUESTION, "SQLite one file"]}),))


@pytest.fixture
def ask(sayso, server, notes):
    def run(question, *script, flags=(), **env):
        server.script = list(script)
        env["SAYSO_COMPATIBLE_URL"] = server.url("compatible")
        return sayso("ask", question, notes, "--model", "compatible:m", *flags, env=env)

    return run


def test_an_invented_half_fails_the_revision_passes_and_no_file_exists_before_approval(
    ask, sayso, server, tmp_path
):
    drafts = Say(f"{FACT} and is the industry standard. [sqlite]"), Say(f"{FACT}. [sqlite]")
    prices = {"SAYSO_LLM_INPUT_PRICE": "1000", "SAYSO_LLM_OUTPUT_PRICE": "0"}
    done = ask(QUESTION, SEARCH, *drafts, flags=["--save", "brief.md", "--json"], **prices)
    result = json.loads(done.stdout)
    assert "industry standard" in server.requests[2].body["messages"][-1]["content"]
    assert "industry standard" not in done.stdout + done.stderr
    assert [(s["text"], s["verdict"]) for s in result["sentences"]] == [(f"{FACT}.", "supported")]
    assert (result["first_pass"], result["conflicts"]) == (False, [])
    assert (result["tokens"], result["cost"]) == (3 * (READ + WRITTEN), pytest.approx(0.3))
    assert (done.returncode, (tmp_path / "brief.md").exists()) == (3, False)

    assert sayso("approve", result["publishing"]["approval_id"]).returncode == 0
    assert f"{FACT}. [sqlite]" in (tmp_path / "brief.md").read_text()
    assert len(server.requests) == 3


def test_with_an_outdated_note_the_brief_shows_both_sides_and_is_flagged(ask, notes):
    outdated = "Each major version is supported for three years."
    (notes / "old.md").write_text(f"---\ndate: 2009-03-01\n---\n# PostgreSQL\n\n{outdated}\n")
    question = "How long is a major version of PostgreSQL supported?"
    search = Say(calls=(("search_documents", {"queries": [question]}),))
    done = ask(question, search, Say("Support for each major version lasts five years. [postgresql][old]"))
    assert f"lasts five years. [postgresql]\n{outdated} [old]\n" in done.stdout
    assert "Conflict:" in done.stdout and "2009-03-01" in done.stdout
    assert "240 tokens, no price set" in done.stderr


def test_every_role_contacts_only_the_local_endpoint_and_without_the_hosted_key(ask, server):
    with Server() as hosted:
        keys = {
            "OPENAI_API_KEY": "hosted",
            "ANTHROPIC_API_KEY": "hosted",
            "OPENAI_BASE_URL": hosted.url("openai"),
        }
        script = SEARCH, Say(f"{FACT}. [sqlite]"), Say("SUPPORTED")
        done = ask(QUESTION, *script, flags=["--judge", "compatible:judge"], **keys)
    assert (done.returncode, hosted.requests) == (0, [])
    assert [request.body["model"] for request in server.requests] == ["m", "m", "judge"]
    assert not any("hosted" in str(request.headers) for request in server.requests)


def test_a_model_that_is_not_named_properly_is_a_usage_error(sayso, notes):
    done = sayso("ask", QUESTION, notes, "--model", "llama3")
    assert done.returncode == 2 and "write provider:name" in done.stderr
