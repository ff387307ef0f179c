"""The gates that `sayso.toml` names. Each has one connection to its server, which all its callers share."""

from typing import TYPE_CHECKING

from sayso.runtime.runs import Runs
from sayso.server.config import ByTenantAndName, GateEntry
from sayso.system.files import expand_home

if TYPE_CHECKING:
    from sayso.integrations.mcp.gate.gate import Gate


def open_gates(entries: ByTenantAndName[GateEntry], runs: Runs) -> "ByTenantAndName[Gate]":
    return {(tenant, name): _open(entry, tenant, runs) for (tenant, name), entry in entries.items()}


def _open(entry: GateEntry, tenant: str, runs: Runs) -> "Gate":
    from sayso.integrations.mcp.gate.address import Address  # Only a server with a gate needs the extra.
    from sayso.integrations.mcp.gate.gate import Gate

    address = Address.of(entry.command, entry.env, entry.url, entry.headers)
    return Gate(entry.name, address, expand_home(entry.policy) if entry.policy else None, runs, tenant)
