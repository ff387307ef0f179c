"""A weak model is the test: its briefs may be poor, and they must still keep the promises."""

from pathlib import Path

import pytest
from support.llm.llama_server import llama_server
from support.llm.requests import respond

from sayso import FailureClass, RunStatus, UserMessage, ask, llm
from sayso.verify import Verifier

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def url():
    with llama_server("--ctx-size", "4096") as address:
        yield f"{address}/v1"


def test_a_real_model_streams_an_answer_with_its_usage(url):
    heard = []
    question = UserMessage("What is the capital of France? Answer in one short sentence.")
    reply = respond(llm("compatible:smol", url=url), messages=(question,), on_text=heard.append)
    assert "Paris" in reply.text == "".join(heard)
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 0


def test_a_real_truncation_and_a_real_overflow_are_classed(url):
    model = llm("compatible:smol", url=url, max_output_tokens=2)
    assert respond(model, messages=(UserMessage("Tell me a long story."),)).code == "truncated"
    assert respond(model, messages=(UserMessage("word " * 5000),)).kind is FailureClass.TOO_LONG


def test_a_weak_model_drafts_and_only_checked_sentences_come_out(url, notes):
    model = llm("compatible:smol", url=url, max_output_tokens=120)
    run = ask("How many writers does SQLite allow?", notes, model=model)
    assert run.status in ("completed", "unverified", "no_evidence", "malformed"), run.stop_reason
    sentences = run.output.sentences if run.output else ()
    assert run.spent.tokens > 500 and run.results
    assert bool(sentences) == (run.status is RunStatus.COMPLETED)
    for sentence in sentences:
        sources = [" ".join(Path(citation.path).read_text().split()) for citation in sentence.citations]
        assert all(c.quote in source for c, source in zip(sentence.citations, sources, strict=True))
        assert sentence.verdict == "quoted" or Verifier().verify(sentence.text, sources).passed
