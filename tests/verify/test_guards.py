"""The verifier on an agent that is not Sayso's own."""

import pytest

from sayso import Agent, AgentConfig, RunStatus, tool
from sayso.testing import ScriptedModel, call
from sayso.verify import require_support, support_guardrail

TRUE, FALSE = "The order weighs 4 kg.", "The order weighs 9 kg."


@tool(read_only=True)
def look_up(note: str) -> dict:
    """Find an order."""
    return {"order": {"weight": "4 kg", "status": "shipped"}}


def run(replies, **config):
    return Agent(ScriptedModel(replies), [look_up], config=AgentConfig(**config)).run("How heavy is it?")


def test_an_answer_that_misstates_a_tool_result_is_revised():
    done = run([call("look_up", note=""), FALSE, TRUE], checks=[require_support()])
    assert (done.status, done.text) == (RunStatus.COMPLETED, TRUE)


def test_the_models_own_arguments_are_no_evidence():
    done = run([call("look_up", note=FALSE), FALSE, FALSE, FALSE], checks=[require_support()])
    assert done.status is RunStatus.UNVERIFIED


def test_the_guardrail_blocks_an_unsupported_answer_without_repeating_it():
    guardrails = [support_guardrail(lambda sentence: [TRUE])]
    assert run([TRUE], output_guardrails=guardrails).status is RunStatus.COMPLETED
    blocked = run([f"{TRUE} {FALSE}"], output_guardrails=guardrails)
    assert blocked.status is RunStatus.BLOCKED and "9 kg" not in blocked.text + blocked.stop_reason


@pytest.mark.parametrize("form", ["```{}```", "``` {}", "```text\n{}\n```", "```text\r\n{}\r\n```"])
def test_a_sentence_after_three_backticks_is_checked(form):
    true, false = (form.format(sentence.lower()) for sentence in (TRUE, FALSE))
    assert support_guardrail([true])(true) is None and support_guardrail([true])(false)
