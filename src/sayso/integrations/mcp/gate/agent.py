"""The gate's agent: the server's tools under a policy, and no model."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sayso import settings
from sayso.core.budgets import BudgetLimits
from sayso.core.errors import SaysoError
from sayso.core.model import Call
from sayso.core.values import Arguments, Json, digest, leaves
from sayso.integrations.agent_names import MCP_GATE
from sayso.integrations.mcp.gate.policy import Policy
from sayso.integrations.mcp.gate.rules import is_under, real_path
from sayso.integrations.mcp.gate.upstream import OfferedTool, Upstream
from sayso.integrations.schema_tools import schema_tool
from sayso.runtime.agent import Agent
from sayso.runtime.config import AgentConfig
from sayso.runtime.runs import Runs
from sayso.runtime.tools.definition import Guardrail, Tool, ToolOptions

log = logging.getLogger("sayso.gate")

JOURNALED = {"resources/read": "read_resource", "prompts/get": "get_prompt"}
"""Requests that are run as reads, with their names in the journal. Listings are only passed on."""
_WHOLE = 2**30  # No result is cut: the transport has already bounded its size.


def offered_tools(upstream: Upstream, policy: Policy) -> dict[str, OfferedTool]:
    """By the server's name for each. One that cannot be used is left out, so that the rest still work."""
    policy.require_known(upstream.tools)
    offered: dict[str, OfferedTool] = {}
    names = [each.name for each in upstream.tools if each.name not in policy.hidden]
    for name, alias in _aliases(names).items():
        options = policy.options_for(name) | ToolOptions(name=alias, max_result_chars=_WHOLE)
        try:
            if tool := upstream.relayed(name, options):
                offered[name] = tool
        except SaysoError as error:
            log.warning("%s", error)
    return offered


def _aliases(names: Sequence[str]) -> dict[str, str]:
    """Each tool's name in the journal, of up to 64 plain characters. A digest keeps namesakes apart."""
    plain = {name: re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] for name in names}
    uses = Counter(plain.values())
    return {name: it if uses[it] == 1 else f"{it[:55]}-{digest(name, 8)}" for name, it in plain.items()}


def request_tools(upstream: Upstream, policy: Policy) -> list[Tool]:
    def tool_for(method: str, name: str) -> Tool:
        async def send(arguments: Arguments, context: object) -> Json:
            return await upstream.request(method, arguments)

        options = ToolOptions(
            name=name, read_only=True, group=upstream.name, timeout=policy.timeout, max_result_chars=_WHOLE
        )
        return schema_tool(send, {"type": "object"}, options)

    return [tool_for(method, name) for method, name in JOURNALED.items()]


def agent_for(
    name: str, tools: Sequence[Tool], policy: Policy, policy_file: Path | None, runs: Runs
) -> Agent:
    own = [settings.home(), runs.host.store.keys.path, Path(settings.FILE)]
    own += map(Path, filter(None, [policy_file, os.environ.get("SAYSO_CONFIG")]))
    limits = BudgetLimits()
    return Agent(
        None,
        tools,
        name=MCP_GATE + name,
        limits=replace(limits, max_seconds=limits.max_seconds + policy.timeout),
        config=AgentConfig(tool_guardrails=[_keep_out_of([path.resolve() for path in own])]),
        runs=runs,
    )


def _keep_out_of(paths: Sequence[Path]) -> Guardrail[Call]:
    """Whoever can read the key or write the policy can approve. Only full paths can be checked."""

    async def own_files(call: Call) -> str | None:
        texts = (it.removeprefix("file://") for it in leaves(call.arguments) if isinstance(it, str))
        named = filter(None, map(real_path, texts))
        is_inside = any(is_under(path, own) is not False for path in named for own in paths)
        return "the gate's own files are out of bounds" if is_inside else None

    return own_files
