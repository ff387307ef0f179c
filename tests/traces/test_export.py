import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE
from opentelemetry.trace import SpanKind, StatusCode

from sayso import Agent, BudgetLimits, Reply, Runs, SaysoError, Usage, tool, traces
from sayso.testing import Crash, FakeClock, ScriptedModel, call, crash_after, with_faults

START = 1_800_000_000


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def collector(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.status, server.address = [], 200, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def received(collector):
    requests = (ExportTraceServiceRequest.FromString(body) for _, _, body in collector.posts)
    return [span for request in requests for span in request.resource_spans[0].scope_spans[0].spans]


def spans_of(run):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(memory := InMemorySpanExporter()))
    traces.export(run, provider)
    return memory.get_finished_spans()


@pytest.fixture
def agent():
    clock = FakeClock(START)

    @tool(read_only=True)
    def look_up(query: str) -> str:
        clock.advance(2)
        return "a private result"

    first = Reply(calls=(call("look_up", query="a private query"),), usage=Usage(120, 7), opaque="private")
    tools = [with_faults(look_up, ConnectionError("a private fault"))]
    return Agent(ScriptedModel([first, "A private answer."]), tools, name="desk", runs=Runs(clock=clock))


def test_a_run_is_one_trace_with_the_times_at_which_things_happened(agent):
    *children, root = spans_of(agent.run("Go."))
    names = ["chat scripted", "execute_tool look_up", "execute_tool look_up", "chat scripted"]
    assert (root.name, [span.name for span in children]) == ("invoke_agent desk", names)
    assert root.parent is None and all(span.parent == root.context for span in children)
    assert root.start_time == START * 10**9
    assert children[2].end_time - children[2].start_time == 2 * 10**9
    assert [event.name for event in root.events][:2] == ["run_admitted", "tool_authorized"]


def test_attributes_follow_the_conventions_for_generative_ai(agent):
    chat, failed, _, _, root = spans = spans_of(agent.run("Go.", conversation="c-1"))
    known = {value for name, value in vars(gen_ai).items() if name.startswith("GEN_AI_")} | {ERROR_TYPE}
    operations = {operation.value for operation in gen_ai.GenAiOperationNameValues}
    for span in spans:
        assert {name for name in span.attributes if not name.startswith("sayso.")} <= known
        assert span.attributes[gen_ai.GEN_AI_OPERATION_NAME] in operations
    assert chat.kind is SpanKind.CLIENT and chat.attributes[gen_ai.GEN_AI_USAGE_INPUT_TOKENS] == 120
    assert (failed.status.status_code, failed.attributes[ERROR_TYPE]) == (StatusCode.ERROR, "transient")
    assert root.attributes[gen_ai.GEN_AI_CONVERSATION_ID] == "c-1"
    assert root.status.status_code is StatusCode.UNSET


def test_a_run_that_did_not_complete_is_an_error_named_by_its_status():
    root = spans_of(Agent(ScriptedModel([call("erase_all")])).run("Go."))[-1]
    assert (root.status.status_code, root.attributes[ERROR_TYPE]) == (StatusCode.ERROR, "denied")
    assert "tool_denied" in [event.name for event in root.events]


def test_an_attempt_that_died_with_its_process_does_not_last_until_the_resume():
    agent = Agent(ScriptedModel(["Done."]), runs=Runs(clock=(clock := FakeClock(START))))
    with pytest.raises(Crash):
        agent.run("Go.", run_id="r", on_event=crash_after("model_requested"))
    clock.advance(600)
    lost, second, _ = spans_of(agent.resume("r"))
    assert (lost.end_time, lost.attributes[ERROR_TYPE]) == (START * 10**9, "interrupted")
    assert second.start_time == (START + 600) * 10**9


def test_the_wait_for_a_person_is_a_span():
    @tool
    def label(ticket: str) -> None: ...

    runs = Runs(clock=(clock := FakeClock(START)))
    agent = Agent(ScriptedModel([call("label", ticket="T-1"), "Done."]), [label], runs=runs)
    waiting = agent.run("Go.")
    clock.advance(90)
    runs.approve(waiting.interruptions[0].id)
    (span,) = [span for span in spans_of(agent.resume(waiting.id)) if span.name == "approval label"]
    assert (span.end_time - span.start_time, span.attributes["sayso.verdict"]) == (90 * 10**9, "approved")


def test_a_child_run_hangs_under_the_call_that_started_it():
    child = Agent(ScriptedModel(["Tidied."]), name="clerk").as_tool("Tidies.")
    run = Agent(ScriptedModel([call("clerk", request="Tidy up."), "Done."]), [child]).run("Go.")
    spans = {span.name: span for span in spans_of(run)}
    assert spans["invoke_agent clerk"].parent == spans["execute_tool clerk"].context


def test_a_collector_gets_the_spans_and_none_of_the_text(agent, collector):
    trace_id = traces.export(agent.run("A private request."), collector.address)
    assert [span.trace_id.hex() for span in received(collector)] == [trace_id] * 5
    ((path, _, body),) = collector.posts
    assert path == "/v1/traces" and b"private" not in body


def test_exporting_again_gives_the_same_trace_and_another_run_another(agent, collector):
    run = agent.run("Go.")
    first, again, other = (
        traces.export(r, collector.address) for r in (run, Runs().get(run.id), agent.run("Go."))
    )
    assert first == again != other


def test_a_long_run_loses_no_span_and_no_event(collector):
    @tool(read_only=True)
    async def page(number: int) -> int:
        return number

    model = ScriptedModel([[call("page", number=number) for number in range(600)], "Done."])
    run = Agent(model, [page], limits=BudgetLimits(max_tool_calls=600, max_tool_attempts=600)).run("Go.")
    traces.export(run, collector.address)
    spans = received(collector)
    assert (len(spans), len(spans[-1].events)) == (603, 603)


def test_the_standard_variables_name_the_collector(agent, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{collector.address}/otlp/")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
    traces.export(agent.run("Go."))
    ((path, headers, _),) = collector.posts
    assert (path, headers["x-team"]) == ("/otlp/v1/traces", "blue")


def test_a_run_is_not_exported_unless_someone_asks(agent, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.address)
    agent.run("Go.")
    assert collector.posts == []


@pytest.mark.parametrize("address", [None, "", "collector:4318", "file:///traces", "http://["])
def test_without_a_collectors_address_no_exporter_is_even_made(agent, address, monkeypatch):
    monkeypatch.setattr("opentelemetry.exporter.otlp.proto.http.trace_exporter.OTLPSpanExporter", None)
    with pytest.raises(SaysoError, match="collector"):
        traces.export(agent.run("Go."), address)


def test_a_collector_that_refuses_is_an_error(agent, collector):
    collector.status = 401
    with pytest.raises(SaysoError, match=collector.address):
        traces.export(agent.run("Go."), collector.address)


def test_without_the_extra_the_other_views_work_and_export_says_what_to_install(collector):
    script = f"""
import sys
sys.modules["opentelemetry"] = None
from sayso import Agent, traces
from sayso.testing import ScriptedModel
run = Agent(ScriptedModel(["Done."])).run("Go.")
print(len(traces.timeline(run)))
traces.export(run, "{collector.address}")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert int(done.stdout) > 0 and "sayso[otel]" in done.stderr.splitlines()[-1]
