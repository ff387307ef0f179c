"""Naming a model, and where its requests and keys go. Default addresses are inspected, never contacted."""

import shlex
import subprocess
import sys

import pytest
from support.llm.requests import respond
from support.llm.server import Server, Whole

from sayso import Agent, BudgetLimits, Price, SaysoError, llm

HOSTED = {
    "OPENAI_API_KEY": "hosted-1",
    "OPENAI_ADMIN_KEY": "hosted-2",
    "OPENAI_ORG_ID": "hosted-3",
    "OPENAI_CUSTOM_HEADERS": "X-Token: hosted-4\nAuthorization: Bearer hosted-5",
    "ANTHROPIC_API_KEY": "hosted-6",
    "ANTHROPIC_AUTH_TOKEN": "hosted-7",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Api-Key: hosted-8",
    "OLLAMA_API_KEY": "hosted-9",
}


@pytest.fixture
def hosted_keys(monkeypatch):
    for name, value in HOSTED.items():
        monkeypatch.setenv(name, value)


def test_no_hosted_key_reaches_a_local_server(server, provider, hosted_keys, monkeypatch):
    monkeypatch.setenv(f"SAYSO_{provider.upper()}_URL", server.url(provider))
    assert respond(llm(f"{provider}:m")).text == "Hello."
    headers = server.requests[0].headers
    assert "hosted" not in str(headers) and "authorization" not in headers


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("openai", "OPENAI_BASE_URL"), ("anthropic", "ANTHROPIC_BASE_URL"), ("ollama", "OLLAMA_HOST")],
)
def test_the_sdks_own_variable_moves_the_endpoint_but_not_the_key(
    server, provider, variable, hosted_keys, monkeypatch
):
    monkeypatch.setenv(variable, server.url(provider))
    model = llm(f"{provider}:m")
    assert server.url(provider) in repr(model)
    assert respond(model).text == "Hello." and "hosted" not in str(server.requests[0].headers)


def test_a_key_goes_only_to_the_address_that_is_set_beside_it(server, provider, monkeypatch):
    monkeypatch.setenv(f"SAYSO_{provider.upper()}_URL", server.url(provider) + "/")
    monkeypatch.setenv(f"SAYSO_{provider.upper()}_KEY", "ours\n")
    with Server() as other:
        respond(llm(f"{provider}:m")), respond(other.model(provider))
    assert server.requests[0].headers["authorization"] == "Bearer ours"
    assert "authorization" not in other.requests[0].headers


@pytest.mark.parametrize(
    ("model", "given", "url", "key"),
    [
        ("openai:m", None, "https://api.openai.com/v1", "hosted-1"),
        ("anthropic:m", None, "https://api.anthropic.com", "hosted-6"),
        ("ollama:m:7b", None, "http://127.0.0.1:11434", ""),
        ("ollama:m", "https://ollama.com", "https://ollama.com", "hosted-9"),
        ("openai:m", "https://api.openai.com.example/v1", "https://api.openai.com.example/v1", ""),
        ("openai:m", "http://api.openai.com/v1", "http://api.openai.com/v1", ""),
        ("compatible:m", "https://api.anthropic.com/v1", "https://api.anthropic.com/v1", ""),
    ],
)
def test_a_vendors_key_is_for_that_vendors_address_alone(hosted_keys, model, given, url, key):
    made = llm(model, url=given)
    assert (made.name, made._endpoint.url, made._endpoint.key) == (model, url, key)


@pytest.mark.parametrize(("host", "url"), [("box", "http://box:11434"), ("box:99", "http://box:99")])
def test_ollama_host_may_be_a_bare_name(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert repr(llm("ollama:m")) == f"<ollama:m at {url}>"


@pytest.mark.parametrize("status", [301, 307, 308])
def test_a_redirect_is_not_followed(server, provider, status):
    with Server() as other:
        moved = Whole(status, "", {"location": other.url("openai") + "/responses"})
        failure = respond(server.model(provider, moved, key="ours"))
    assert (failure.kind, failure.code, other.requests) == ("unavailable", "redirect", [])


def test_a_local_server_is_not_reached_through_a_proxy(server, provider, monkeypatch):
    with Server() as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url("ollama"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert respond(server.model(provider)).text == "Hello."
    assert proxy.requests == []


def test_settings_come_from_arguments_then_variables_then_the_file(home, server, monkeypatch):
    (home / "sayso.toml").write_text(
        f'model = "compatible:m"\ncompatible_url = "{server.url("compatible")}"\n'
        '[llm."compatible:m"]\ncontext_tokens = 4000\ninput_price = 0\noutput_price = 2.5\n'
    )
    assert (llm().name, llm().context_tokens, llm().price) == ("compatible:m", 4000, Price(0, 2.5))
    assert (llm("compatible:other").context_tokens, llm("compatible:other").price) == (None, None)
    monkeypatch.setenv("SAYSO_LLM_CONTEXT_TOKENS", "5000")
    assert (llm().context_tokens, llm(context_tokens=6000).context_tokens) == (5000, 6000)


def test_a_cost_limit_without_a_price_refuses_to_start(server):
    with pytest.raises(SaysoError, match="price of openai:m is unknown"):
        Agent(server.model("openai"), limits=BudgetLimits(max_cost=1)).run("Hello?")
    assert server.requests == []


@pytest.mark.parametrize(
    ("model", "variables", "remedy"),
    [
        (None, {}, "set SAYSO_MODEL"),
        ("gpt", {}, "write provider:name, with one of openai, anthropic, ollama, compatible"),
        ("openai:", {}, "write provider:name"),
        ("llama3:8b", {}, "write provider:name"),
        ("openai:m", {}, "set OPENAI_API_KEY"),
        ("openai:m", {"OPENAI_API_KEY": "sécret"}, "set OPENAI_API_KEY again"),
        ("compatible:m", {}, "set SAYSO_COMPATIBLE_URL"),
        ("compatible:m", {"SAYSO_COMPATIBLE_URL": "box:8080"}, "not an HTTP address"),
        ("compatible:m", {"SAYSO_COMPATIBLE_URL": "http://box:port"}, "not an HTTP address"),
        (
            "compatible:m",
            {"SAYSO_COMPATIBLE_URL": "http://me:sécret@box"},
            "put any key in SAYSO_COMPATIBLE_KEY",
        ),
        ("ollama:m", {"SAYSO_LLM_CONTEXT_TOKENS": "8k"}, "a whole number above zero"),
        ("ollama:m", {"SAYSO_LLM_INPUT_PRICE": "nan"}, "a number, zero or more"),
        ("ollama:m", {"SAYSO_LLM_INPUT_PRICE": "1"}, "both input_price and output_price"),
    ],
)
def test_a_bad_setting_names_its_remedy(monkeypatch, model, variables, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SaysoError, match=remedy) as raised:
        llm(model)
    assert "sécret" not in str(raised.value)


def test_a_misspelt_option_is_refused(home):
    (home / "sayso.toml").write_text('[llm."ollama:m"]\ncontext = 4000\n')
    with pytest.raises(SaysoError, match="context_tokens"):
        llm("ollama:m")


def test_a_missing_sdk_gives_the_command_that_installs_it():
    program = "import sys, sayso; sys.modules['openai'] = None; sayso.llm('compatible:m', url='http://box')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    words = shlex.split(done.stderr.rpartition("run: ")[2])
    assert words[-1] == "sayso[openai]"
    assert sys.executable in words, "the pip on the path may be another environment's"
