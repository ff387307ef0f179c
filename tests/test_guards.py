"""Guards that ordinary use never reaches, or that another stands in front of.

`benchmarks/broken_promises.py` removes each, and expects its test here to fail.
"""

import os
import sqlite3
import subprocess
import sys

import pytest
from documents.conftest import Folder, backend, database, shared_url  # noqa: F401
from huggingface_hub import constants
from support.serving import serving

from sayso import Agent, AgentConfig, Collection, Principal, Reply, Runs, RunStatus, tool
from sayso.documents.catalog import Catalog
from sayso.documents.filters import Filters
from sayso.documents.index.types import Scope
from sayso.research.check.brief import BriefCheck
from sayso.research.tools import tools_for
from sayso.testing import ScriptedModel, call

RULE = "Refunds above 200 euros need a second signature."
SEARCH = call("search_documents", queries=["refunds"])


@pytest.fixture(autouse=True)
def no_models(tmp_path_factory, monkeypatch):
    """None of these guards rests on one."""
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path_factory.mktemp("no-models")))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def checked(tools, *script):
    model = ScriptedModel([*script, script[-1], script[-1]])
    config = AgentConfig(checks=[BriefCheck()], output_from_checks=True)
    return Agent(model, tools, config=config).run("What do refunds need?")


def document_tools(folder):
    (folder / "refunds.md").write_text(RULE)
    return tools_for(Collection(folder))


def test_what_another_tool_returns_cannot_be_cited(tmp_path):
    honest = checked(document_tools(tmp_path), SEARCH, f"{RULE} [refunds]")

    @tool(read_only=True)
    def fetch_page() -> dict:
        return honest.results[0].value

    run = checked([fetch_page], call("fetch_page"), f"{RULE} [refunds]")
    assert (honest.status, run.status) == (RunStatus.COMPLETED, RunStatus.UNVERIFIED)


def test_words_added_to_a_true_quote_are_checked(tmp_path):
    claim = {"text": f"{RULE} The janitor may waive it.", "sources": ["refunds"], "quotes": [RULE]}
    run = checked(document_tools(tmp_path), SEARCH, Reply(output={"claims": [claim]}))
    assert RULE in run.text and "janitor" not in run.text


def test_a_request_a_decision_a_write_and_its_receipt_are_flushed(monkeypatch):
    """No test can cut the power, so this reads what SQLite is told."""
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    @tool
    def pay() -> str:
        return "paid"

    monkeypatch.setattr(sqlite3, "connect", traced)
    agent = Agent(ScriptedModel([call("pay"), "Paid."]), [pay])
    Runs().approve(agent.run("Pay.", run_id="r").interruptions[0].id)
    agent.resume("r")

    flushed, is_on = "", False
    for statement in statements:
        is_on = statement.endswith("=FULL") if "PRAGMA synchronous" in statement else is_on
        flushed += statement * is_on
    for kind in ("approval_requested", "approval_decided", "tool_started", "tool_completed"):
        assert f"'{kind}'" in flushed


def test_a_passage_outside_the_scope_is_not_loaded_whatever_found_it(tmp_path):
    (tmp_path / "refunds.md").write_text(RULE)
    Collection.define("rules", tmp_path, access={"*.md": ["board"]})
    Collection("rules").refresh("none")
    index = Catalog(Principal("ada").tenant).index(["rules"])

    def loaded(*groups):
        with index.reading(Scope(groups, Filters())) as view:
            return [stored.hit.source for stored in view.load(range(10)).values()]

    assert (loaded("board"), loaded("sales")) == (["refunds"], [])


def test_forbidden_passages_take_no_place_among_the_nearest(tmp_path, backend):  # noqa: F811
    folder = Folder(tmp_path).write({"hr/pay.md": "Salary.", "faq.md": "Lunch, parking and a salary."})
    Collection.define("staff", folder.path, access={"hr/": ["hr"]})
    folder.open("staff").refresh("all")
    index, (query,) = Catalog(Principal("ada").tenant).index(["staff"]), folder.models.embed(["salary"])

    def nearest(*groups):
        with index.reading(Scope(groups, Filters())) as view:
            found = view.finder.start_nearest(query, 1)()
            return [stored.hit.source for stored in view.load(found).values()]

    assert (nearest("hr"), nearest("sales")) == (["pay"], ["faq"])


def test_a_route_that_forgets_to_ask_who_is_calling_is_closed(tmp_path):
    with serving(tmp_path, collections={}) as site:
        site.app.add_api_route("/v1/careless", lambda: "the payroll")
        statuses = [site.client(name).get("/v1/careless").status_code for name in ("ada", None)]
    assert statuses == [200, 401]


STAND_IN = """
import os
print(os.environ.get("ORT_DISABLE_TELEMETRY"))
def disable_telemetry_events(): print("disabled")
def get_available_providers(): return []
"""


@pytest.mark.parametrize(
    "program",
    [
        "from sayso.models.local import engine; engine.gpus()",
        "from sayso.service.ops.health_checks import run_checks; list(run_checks())",
    ],
    ids=["models", "doctor"],
)
def test_onnx_runtime_is_told_to_report_nothing(tmp_path, program):
    """With a stand-in for it, so that nothing is reported if this fails."""
    (tmp_path / "onnxruntime.py").write_text(STAND_IN)
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True)
    assert done.stdout.split()[:2] == [b"1", b"disabled"], done.stderr
