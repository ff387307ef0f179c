import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import eval_agent as desk

from sayso import Agent, BudgetLimits, Runs, SaysoError
from sayso.evals import compare, evaluate_file
from sayso.testing import ScriptedModel, call

APP = f"{Path(desk.__file__)}:agent"
CASES = """
    - {case_id: reads, user_input: T-1, required_tools: [read_ticket]}
    - {case_id: denies, user_input: T-1, script: [{tool: shell}], expected_status: denied}
"""


def wandering():
    script = [call("read_ticket", ticket_id=f"T-{n}") for n in range(9)]
    return Agent(ScriptedModel(script), [desk.read_ticket], limits=BudgetLimits(max_steps=3))


def guessing():
    return desk.agent(model=ScriptedModel("An invoice, I think."), checks=[])


def prying():
    model = ScriptedModel([call("shell"), *desk.reading().script])
    return desk.agent(model=model, continue_after_denial=True)


@pytest.mark.parametrize(
    ("revision", "measure"),
    [
        (wandering, "exhausted budgets"),
        (guessing, "finishes without the required evidence"),
        (prying, "denials that no case expects"),
    ],
)
def test_the_gate_fails_a_worse_revision_and_says_where(case_file, revision, measure):
    before, after = (evaluate_file(case_file(CASES), agent) for agent in (desk.agent(), revision()))
    risen = {it.name: it.cases for it in compare(before, after).measures if not it.passed}
    assert {name for name, cases in risen.items() if "reads" in cases} - {"failed runs"} == {measure}
    assert compare(after, before).passed


def test_the_gate_passes_a_new_prompt_that_does_as_well(case_file):
    agents = desk.agent(prompt_revision="v1"), desk.agent(prompt_revision="v2")
    comparison = compare(*(evaluate_file(case_file(CASES), agent) for agent in agents))
    assert comparison.passed and comparison.changes == {"prompt": ("v1", "v2")}


def test_going_back_keeps_the_failed_revisions_runs(case_file, home):
    agents = desk.agent(), wandering(), desk.agent()
    first, failed, again = (evaluate_file(case_file(CASES), agent) for agent in agents)
    assert not compare(first, failed).passed and compare(first, again).passed
    assert Runs(home / "evals").get(failed.results[0].run_id).status == "budget_exhausted"


def test_reports_of_different_cases_are_not_compared(case_file):
    strict = evaluate_file(case_file(CASES), desk.agent())
    lax = evaluate_file(case_file(CASES.replace("required_tools", "forbidden_sources")), desk.agent())
    with pytest.raises(SaysoError, match="not of the same cases"):
        compare(strict, lax)


def test_the_command_reports_as_json_and_junit_and_exits_1_on_a_failure(sayso, case_file, tmp_path):
    cases = case_file(
        CASES + '    - {case_id: "<odd> & failing", user_input: T-1, expected_contains: ["\\e"]}'
    )
    done = sayso("eval", cases, "--app", APP, "--repeat", 2, "--json", "--junit", "out/junit.xml")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["total"]) == (1, 4, 6)
    assert report["statuses"] == {"completed": 4, "denied": 2} and report["first_try_rate"]["total"] == 4
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "2")
    assert suite.find("testcase[failure]").get("name") == "<odd> & failing"

    (tmp_path / "after.json").write_text(done.stdout)
    for result in report["results"]:
        result["checks"] = [check | {"passed": True} for check in result["checks"]]
    (tmp_path / "before.json").write_text(json.dumps(report))
    gate = sayso("eval", "compare", "before.json", "after.json")
    assert gate.returncode == 1 and "rose in <odd> & failing" in gate.stdout


def test_the_command_adds_a_run_and_replays_it(sayso):
    run = desk.agent().run("What is T-1 about?")
    assert sayso("eval", "add", run.id, "--id", "ticket").returncode == 0
    done = sayso("eval", "cases.yaml", "--app", APP, "--replay")
    assert done.returncode == 0 and done.stdout.startswith("pass  ticket  completed")


def test_an_empty_suite_does_not_pass(sayso, case_file):
    done = sayso("eval", case_file(""))
    assert done.returncode == 2 and "cases.yaml:3: there are no cases" in done.stderr


def test_an_investigation_becomes_a_case_that_runs_and_replays(sayso, tmp_path, no_models):
    done = sayso("investigate", Path(__file__).parents[2] / "examples" / "incident", "--json")
    assert sayso("eval", "add", json.loads(done.stdout)["run_id"]).returncode == 0
    assert all(evaluate_file(tmp_path / "cases.yaml", replay=replay).ok for replay in (False, True))


def test_an_added_investigation_keeps_its_window_and_shares_no_file_with_another(sayso, tmp_path, no_models):
    example = Path(__file__).parents[2] / "examples" / "incident"
    sayso("investigate", example, "--at", "2026-03-10T09:00Z", "--before", 10, "--run-id", "quiet")
    sayso("investigate", example, "--run-id", "broken")

    assert "expected_status: no_evidence" in sayso("eval", "add", "quiet").stdout
    assert sayso("eval", "add", "quiet", "--id", "again").returncode == 0
    assert "another window" in sayso("eval", "add", "broken").stderr
    assert evaluate_file(tmp_path / "cases.yaml").ok
