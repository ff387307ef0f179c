import asyncio
import json
import sys
import threading
from dataclasses import asdict, dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import Field

from sayso import Call, Context, FailureClass, Principal, Runs, RunStatus, SaysoError, ToolError, tool
from sayso.testing import call, with_faults


@dataclass
class Window:
    start: date
    days: int = 1


@dataclass
class Services:
    database: str


def test_the_schema_comes_from_the_hints_and_the_docstring():
    @tool(read_only=True)
    def logs(
        service: Annotated[str, Field(description="Its name.")], level: Literal["info", "error"] = "info"
    ):
        """Read a service's log."""

    schema = logs.spec.parameters
    assert (logs.spec.name, logs.spec.description) == ("logs", "Read a service's log.")
    assert (schema["required"], schema["additionalProperties"]) == (["service"], False)
    assert schema["properties"]["service"]["description"] == "Its name."
    assert schema["properties"]["level"]["enum"] == ["info", "error"]


def test_a_tool_gets_typed_values_and_may_return_them(make, ran):
    @tool(read_only=True)
    def widen(window: Window) -> Window:
        ran.append(window)
        return Window(window.start, 7)

    run = make([call("widen", window={"start": "2026-03-01"}), "Done."], [widen]).run("Go.")
    assert ran == [Window(date(2026, 3, 1))]
    assert run.results[0].value == {"start": "2026-03-01", "days": 7}


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ({date(2026, 3, 1): 4}, {"2026-03-01": 4}),
        ({1: (2, 3)}, {"1": [2, 3]}),
        ({"mean": float("nan")}, {"mean": "NaN"}),
        (2**70, 2**70),
        ("", ""),
    ],
)
def test_a_result_that_is_not_plain_json_is_converted(make, value, kept):
    run = make([call("give"), "Done."], [tool(lambda: value, name="give", read_only=True)]).run("Go.")
    assert run.results[0].value == Runs().get(run.id).results[0].value == kept


def test_null_for_an_optional_argument_takes_its_default(make, ran):
    @tool(read_only=True)
    def find(query: str, top: int = 5) -> None:
        ran.append((query, top))

    make([call("find", query="wal", top=None), "Done."], [find]).run("Go.")
    assert ran == [("wal", 5)]


@pytest.mark.parametrize(
    ("error", "kind", "attempts"),
    [
        (KeyError("column"), "bug", 1),
        (ConnectionRefusedError(), "transient", 3),
        (TimeoutError(), "timeout", 3),
        (FileNotFoundError("notes.db"), "unavailable", 1),
        (ToolError("no such note", FailureClass.NOT_FOUND), "not_found", 1),
    ],
)
def test_a_bug_and_an_outage_get_different_classes(make, search, error, kind, attempts):
    run = make([call("search", query="wal"), "Sorry."], [with_faults(search, *[error] * 5)]).run("Go.")
    assert (run.results[0].failure.kind, run.spent.tool_attempts) == (kind, attempts)


def test_a_tool_that_calls_exit_is_a_bug_and_not_the_end_of_the_program(make):
    @tool(read_only=True)
    def parse() -> None:
        sys.exit(2)  # As argparse and click do.

    assert make([call("parse"), "Sorry."], [parse]).run("Go.").results[0].failure.kind == "bug"


def test_an_exception_reaches_the_model_without_its_secrets(make, search):
    error = ValueError("ann@example.com cannot open postgresql://app:swordfish@db/main")
    agent = make([call("search", query="wal"), "Sorry."], [with_faults(search, error)])
    agent.run("Go.")
    told = agent.model.requests[-1].messages[-1].text
    assert "ann@example.com" in told and "swordfish" not in told


def test_the_card_says_what_a_failure_code_means(make):
    @tool(read_only=True, failure_codes={"E404": FailureClass.NOT_FOUND})
    def fetch() -> None:
        raise ToolError("gone", code="E404")

    failure = make([call("fetch"), "Nothing."], [fetch]).run("Go.").results[0].failure
    assert (failure.kind, failure.code) == ("not_found", "E404")


def test_the_context_holds_the_dependencies_principal_tenant_and_key(make, ran):
    @tool(read_only=True)
    def who(context: Context[Services]) -> None:
        ran.append(
            (context.deps.database, context.principal.name, context.tenant, bool(context.idempotency_key))
        )

    agent = make([call("who"), "Done."], [who], deps=Services("main"))
    agent.run("Go.", principal=Principal("ann", "acme"))
    agent.run("Go.", principal=Principal("bob"), deps=Services("spare"))
    assert ran == [("main", "ann", "acme", True), ("spare", "bob", "default", True)]


def test_the_model_can_neither_see_nor_set_the_context(make, ran):
    @tool(read_only=True)
    def who(context: Context) -> None:
        ran.append(context)

    agent = make([call("who", context={"tenant": "other"}), call("who", tenant="other")], [who])
    assert (agent.run("Go.", principal=Principal("ann", "acme")).status, ran) == ("malformed", [])
    first = json.dumps(asdict(agent.model.requests[0]))
    assert "context" not in first and "acme" not in first


def test_blocking_reads_proposed_together_run_together(make):
    everyone = threading.Barrier(3, timeout=20)

    @tool(read_only=True)
    def meet(name: str) -> str:
        everyone.wait()
        return name

    run = make([[call("meet", name=name) for name in "xyz"], "Done."], [meet]).run("Go.")
    assert [result.value for result in run.results] == ["x", "y", "z"]


def test_results_reach_the_model_in_the_order_proposed_each_with_an_id_of_its_own(make):
    @tool(read_only=True)
    async def wait(seconds: float) -> float:
        return await asyncio.sleep(seconds, seconds)

    agent = make([[Call("wait", {"seconds": s}, "same") for s in (0.03, 0.0)], "Done."], [wait])
    agent.run("Go.")
    _, reply, *results = agent.model.requests[-1].messages
    assert [result.value for result in results] == [0.03, 0.0]
    assert [result.call for result in results] == list(reply.calls)
    assert reply.calls[0].id != reply.calls[1].id


def test_a_tool_that_declares_nothing_does_not_run_without_approval(make, ran):
    @tool
    def erase() -> None:
        ran.append("erase")

    assert (make([call("erase")], [erase]).run("Go.").status, ran) == (RunStatus.AWAITING_APPROVAL, [])


def test_refused_arguments_may_be_adjusted_once(make, ran):
    @tool(read_only=True)
    def page(number: int) -> None:
        ran.append(number)
        raise ToolError("no such page")

    make([*(call("page", number=number) for number in range(4)), "Sorry."], [page]).run("Go.")
    assert ran == [0, 1]


@pytest.mark.parametrize(
    ("function", "card"),
    [
        (lambda query: None, {}),
        (lambda *words: None, {}),
        (lambda: None, {"timeout": 0}),
        (lambda: None, {"timeout": None}),
        (lambda: None, {"read_only": "no"}),
        (lambda: None, {"name": "two words"}),
        (lambda: None, {"failure_codes": {"E1": "no such class"}}),
        (lambda: None, {"guardrails": print}),
    ],
)
def test_a_faulty_card_is_refused_when_the_tool_is_made(function, card):
    with pytest.raises(SaysoError):
        tool(function, **{"name": "faulty"} | card)
