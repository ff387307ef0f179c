"""Pinning an MCP tool's definition when it is first seen. A changed one needs an operator's approval."""

import difflib
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from mcp import types

from sayso import settings
from sayso.core.approvals import ApprovalPolicy, Effect
from sayso.core.errors import BusyError, ConflictError
from sayso.core.model import Call
from sayso.core.principal import OPERATOR, Principal
from sayso.core.statuses import RunStatus
from sayso.core.values import Json, digest
from sayso.integrations.agent_names import PINNING
from sayso.runtime.agent import Agent
from sayso.runtime.execution.conversion import jsonable
from sayso.runtime.runs import Runs
from sayso.runtime.tools.definition import Tool, tool
from sayso.store.pins import Pins

_PINNED_FIELDS = {"name", "title", "description", "input_schema", "output_schema", "annotations"}
_POLICY = ApprovalPolicy(
    roles=[OPERATOR],
    expires_after=30 * 24 * 3600.0,
    reason="a model follows what a tool's definition says, so a person reads it first",
)


def definition_of(name: str, listed: Sequence[types.Tool]) -> Json:
    """A tool's definition as listed now, with any tools of a look-alike name. None if it is not listed."""
    if (found := next((each for each in listed if each.name == name), None)) is None:
        return None
    alike = _normalised(name)
    twins = [_fields(each) for each in listed if each is not found and _normalised(each.name) == alike]
    return _fields(found) | ({"twins": twins} if twins else {})


@dataclass(frozen=True)
class PinStatus:
    accepted: Json
    """The definition that a model may be shown, if there is one."""
    objection: str | None = None
    """Why the definition that the server lists now may not be used."""


class Pinning:
    def __init__(self, server: str, runs: Runs) -> None:
        self._server = server
        self._requester = Principal(f"mcp:{server}", settings.local_principal().tenant)
        # Without the application's directory, which knows people and not servers.
        self._runs = Runs(runs.host.home, clock=runs.host.clock)

    async def review(self, offered: Json, alias: str) -> PinStatus:
        """Pin a new tool, ask an operator to approve a changed one, or apply their decision."""
        name, pins = offered["name"], Pins(self._runs.host.store.db, self._requester.tenant, self._server)
        shadowed = [f"{other} of {server}" for server, other in pins.same_alias(_normalised(alias))]
        shadowed += [f"{twin['name']} of {self._server}" for twin in offered.get("twins", ())]
        pin = pins.find_or_add(name, _normalised(alias), None if shadowed else offered)
        if digest(pin.definition) == digest(offered):
            return PinStatus(offered)
        problem = "its definition changed" if pin.definition else "it is new"
        problem += f", and its name shadows {', '.join(shadowed)}" if shadowed else ""
        effect = Effect(
            f"Let agents use the tool {name} of the MCP server {self._server}: {problem}.",
            version=digest(offered),
            details=_diff(pin.definition, offered),
        )
        if unaccepted := await self._request_approval(pins, offered, effect, pin.asked):
            return PinStatus(pin.definition, f"{problem}; {unaccepted}")
        return await self.review(offered, alias)

    async def _request_approval(self, pins: Pins, offered: Json, effect: Effect, asked: int) -> str | None:
        """Start or resume the request. Return its status as text; None if it is over, so review again."""
        name = offered["name"]
        agent = Agent(None, [_accept_tool(pins, offered, effect)], name=PINNING, runs=self._runs)
        try:
            run = await agent.arun(
                Call("accept_definition", {"server": self._server, "name": name}),
                run_id=f"pin-{digest([self._server, name], 12)}-{asked}",
                principal=self._requester,
            )
        except BusyError:
            return "nobody can be asked to accept it while new runs are stopped"
        except ConflictError:  # It ended, and was pruned before anyone came back for its answer.
            pins.close_request(name, asked)
            return None
        if run.interruptions:
            return f"an operator can read and accept it with `sayso approvals {run.interruptions[0].id}`"
        if run.status.is_final:
            pins.close_request(name, asked)
        return None if run.status is RunStatus.COMPLETED else f"the request to accept it is {run.status}"


def _accept_tool(pins: Pins, offered: Json, effect: Effect) -> Tool:
    @tool(approval=_POLICY, describe=lambda: effect)
    def accept_definition(server: str, name: str) -> str:
        """Pin the definition that an MCP server now gives for one of its tools."""
        pins.accept(name, offered)
        return f"Pinned {name} of {server} as {effect.version}."

    return accept_definition


def _fields(listed: types.Tool) -> Json:
    return jsonable(listed.model_dump(mode="json", include=_PINNED_FIELDS, exclude_none=True))


def _normalised(name: str) -> str:
    """`sendMail`, `send-mail` and `send_mail` are one name to a model."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _diff(accepted: Json, offered: Json) -> str:
    old, new = (
        json.dumps(each, indent=2, sort_keys=True, ensure_ascii=False).split("\n") if each else []
        for each in (accepted, offered)
    )
    return "\n".join(difflib.unified_diff(old, new, "accepted", "offered", lineterm=""))
