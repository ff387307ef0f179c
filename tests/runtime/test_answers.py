from dataclasses import dataclass

import pytest

from sayso import Accept, FailureClass, Reply, Revise, RunStatus, ToolError, require_evidence
from sayso.testing import call, with_faults

READ = call("search", query="wal")


@dataclass
class Choice:
    database: str
    confidence: float


GOOD = '{"database": "sqlite", "confidence": 0.9}'


@pytest.mark.parametrize(
    "reply", [GOOD, f"```json\n{GOOD}\n```", Reply(output={"database": "sqlite", "confidence": 0.9})]
)
def test_the_output_is_typed_now_and_when_the_run_is_asked_for_again(make, reply):
    agent = make([reply], output_type=Choice)
    assert agent.run("Go.", run_id="r").output == agent.resume("r").output == Choice("sqlite", 0.9)
    assert agent.model.requests[0].output_schema["required"] == ["database", "confidence"]


def test_output_that_does_not_fit_gets_the_precise_error_and_one_repair(make):
    agent = make(['{"database": "sqlite"}', GOOD], output_type=Choice)
    assert agent.run("Go.").output == Choice("sqlite", 0.9)
    assert "confidence" in agent.model.requests[1].messages[-1].text
    run = make(["SQLite.", "SQLite!", GOOD], output_type=Choice).run("Go.")
    assert (run.status, run.output) == (RunStatus.MALFORMED, None)


def test_a_check_may_supply_the_output(make):
    checks = [lambda draft: Accept(output=Choice(draft.text, 1.0))]
    run = make(["sqlite"], output_type=Choice, checks=checks, output_from_checks=True).run("Go.")
    assert run.output == Choice("sqlite", 1.0)


@pytest.mark.parametrize("verdict", [Accept(output={"database": "sqlite"}), None])
def test_a_check_that_supplies_no_fitting_output_does_not_complete_the_run(make, verdict):
    agent = make(["sqlite"] * 4, output_type=Choice, checks=[lambda draft: verdict], output_from_checks=True)
    assert agent.run("Go.").status is not RunStatus.COMPLETED


def test_a_draft_is_revised_at_most_twice_and_never_given_as_the_answer(make):
    chances = []

    def never(draft):
        chances.append(draft.last_chance)
        return Revise(["Cite a note."])

    agent = make(["Trust me."] * 5, checks=[never])
    run = agent.run("Go.")
    assert (run.status, chances) == (RunStatus.UNVERIFIED, [False, False, True])
    assert "Trust me" not in run.text
    assert agent.model.requests[1].messages[-1].text == "Cite a note."


def test_each_check_sees_the_draft_as_the_one_before_left_it(make):
    async def shout(draft):
        return Accept(draft.text.upper())

    assert make(["yes"], checks=[shout, lambda draft: Accept(draft.text + "!")]).run("Go.").text == "YES!"


@pytest.mark.parametrize("check", [lambda draft: 1 / 0, lambda draft: False, lambda draft: "too short"])
def test_a_check_that_breaks_lets_nothing_through(make, check):
    assert make(["Yes."] * 3, checks=[check]).run("Go.").status is RunStatus.UNVERIFIED


def test_a_failed_read_is_not_evidence(make, search):
    tools = [with_faults(search, KeyError())]
    run = make([READ, *["Yes."] * 3], tools, checks=[require_evidence("search")]).run("Go.")
    assert run.status is not RunStatus.COMPLETED


@pytest.mark.parametrize(
    ("kind", "status"),
    [(FailureClass.NOT_FOUND, "no_evidence"), (FailureClass.UNAVAILABLE, "adapter_failed")],
)
def test_no_evidence_is_only_for_sources_that_were_read(make, search, kind, status):
    tools, checks = [with_faults(search, ToolError("no", kind))], [lambda draft: Accept(status="no_evidence")]
    assert make([READ, "I found nothing."], tools, checks=checks).run("Go.").status == status
