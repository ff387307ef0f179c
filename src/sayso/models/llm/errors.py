"""Classifying an LLM server's errors as failures. One table serves every provider."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from sayso.core.budgets import Usage
from sayso.core.failures import Failure, FailureClass
from sayso.core.text import clip
from sayso.core.values import Json, as_text
from sayso.models.llm.endpoints import Endpoint
from sayso.redaction import redact
from sayso.system.http import retry_after

NO_TOOLS = "no_tools"
"""The failure code for a model or server that cannot call tools."""
IN_STREAM = 200
"""The HTTP status given to an error that arrived in the middle of a stream."""


@dataclass
class ServerError(Exception):
    status: int
    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Rule:
    kind: FailureClass
    code: str
    statuses: Container[int] = ()
    wording: str = "(?!)"
    remedy: str = ""


_F = FailureClass
# In order. Wording comes before status where a status misleads: no money is a 429 or a 400, and
# llama.cpp refuses tools with a 500.
_RULES = (
    _Rule(_F.UNAVAILABLE, "redirect", range(300, 400), remedy="no redirect is followed, so correct {url}"),
    _Rule(
        _F.QUOTA,
        "quota",
        [402],
        r"insufficient_quota|credit.balance|billing_(hard|error)|spend_limit|usage.limit",
        "add credit or raise the account's limit",
    ),
    _Rule(_F.RATE_LIMITED, "rate_limited", [429], r"rate_limit_e"),
    _Rule(
        _F.TOO_LONG,
        "too_long",
        [413],
        r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
        r"|exceeds? the (available )?context|longer than the context|too large to process"
        r"|exceeds the maximum number of tokens|input is too long|too large for model",
        "set the model's context_tokens",
    ),
    _Rule(
        _F.UNAVAILABLE,
        NO_TOOLS,
        wording=r"does not support tool|enable-auto-tool-choice|requires --jinja|support tool (use|call)",
        remedy="choose a model that calls tools, or start its server with tool calling on",
    ),
    _Rule(_F.REFUSED, "refused", wording=r"content_filter|policy_violation|invalid_prompt|bio_policy"),
    _Rule(_F.UNAVAILABLE, "bad_key", [401, 403], r"authentication_error", "set {key} to a valid key"),
    _Rule(_F.UNAVAILABLE, "unknown_model", [404], r"model_not_found", "check the model's name and {url}"),
    _Rule(_F.TIMEOUT, "timeout", [408, 504]),
    _Rule(_F.TRANSIENT, "server_error", [409, *range(500, 600)]),
    _Rule(_F.UNAVAILABLE, "bad_request", range(400, 500), "invalid_request", "check the model's settings"),
)
_DEFAULT_RULE = _Rule(_F.TRANSIENT, "server_error")


def classify(error: ServerError, endpoint: Endpoint) -> Failure:
    body = as_text(error.body)
    rule = next(
        (s for s in _RULES if error.status in s.statuses or re.search(s.wording, body, re.IGNORECASE)),
        _DEFAULT_RULE,
    )
    said = _error_message(error.body)
    said = redact(clip(said.replace(endpoint.key, "[secret]") if endpoint.key else said, 400))
    verb = "broke off" if error.status == IN_STREAM else f"answered {error.status}"
    remedy = rule.remedy.format(key=endpoint.key_variable, url=endpoint.provider.variable("url"))
    message = f"{endpoint.url} {verb}" + (f" ({said})" if said else "") + (f"; {remedy}" if remedy else "")
    # A rejected request used no tokens. After any other error, the usage is unknown.
    rejected = error.status != IN_STREAM and (error.status < 500 or error.status in (503, 529))
    return Failure(rule.kind, message, rule.code, retry_after(error.headers), Usage() if rejected else None)


def _error_message(body: Json) -> str:
    while isinstance(body, dict) and (
        inner := body.get("message") or body.get("error") or body.get("detail")
    ):
        body = inner
    return as_text(body or "")
