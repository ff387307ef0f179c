"""`PendingCall`: a call on its way through the gate, with its tool, final arguments and context."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from sayso.core import events as e
from sayso.core.fold import canonical_call
from sayso.core.model import Call
from sayso.core.principal import Principal
from sayso.core.state import CallState, State
from sayso.core.text import clip, storable
from sayso.core.values import Arguments, Json, canonical
from sayso.runtime.calls import origins
from sayso.runtime.session import Session
from sayso.runtime.stored.views import View
from sayso.runtime.tools.context import Context
from sayso.runtime.tools.definition import Hook, Tool
from sayso.runtime.tools.earlier import Earlier
from sayso.runtime.tools.isolation import run_isolated
from sayso.runtime.tools.parameters import Values, hook_arguments

_RELAYED = "outside Sayso"
_IMPORTED = "a result in the imported history"


@dataclass
class PendingCall:
    run: Session
    state: CallState
    tool: Tool
    arguments: Arguments
    values: Values
    """`arguments` as the Python values that the function gets."""

    @property
    def call(self) -> Call:
        return Call(self.tool.name, self.arguments, self.state.proposal.id)

    @cached_property
    def access(self) -> e.Access:
        """The call's access. A read that needs approval, for whatever reason, is treated as a write."""
        asked = self.tool.access is e.Access.READ and (self.state.request or self.has_an_ambiguous_amount)
        return e.Access.WRITE if asked else self.tool.access

    @property
    def has_an_ambiguous_amount(self) -> bool:
        return any(self.origin(name) == origins.AMBIGUOUS for name in self.tool.from_user)

    @cached_property
    def key(self) -> str:
        """The idempotency key, derived from the journaled proposal. It changes only once it is closed."""
        run = self.run.journal.lease.record
        parts = [run.tenant, run.id, self.state.number, self.state.tries.count, canonical_call(self.call)]
        return self.state.key or self.run.journal.lease.key.sign(b"effect", canonical(parts).encode()).hex()

    @cached_property
    def principal(self) -> Principal | None:
        """The requester's current rights. A lost right applies at once; a new group only in a new run."""
        then = self.run.state.started.principal
        now = self.run.refreshed(then)
        return now and replace(then, roles=now.roles, groups=set(now.groups) & set(then.groups))

    @cached_property
    def context(self) -> Context[Any]:
        requester = self.principal or replace(self.run.state.started.principal, groups=(), roles=())
        shown = self.state.request.preview if self.state.request and self.state.decision else None
        return Context(
            self.run.inherited_deps,
            requester,
            self.run.state.started.run_id,
            self.key,
            shown.effect if shown else None,
        )

    def work(self) -> partial[Any]:
        """The tool's function, bound to its arguments."""
        wants = self.tool.parameters.context
        values = self.values | {wants: self.context} if wants else self.values
        if self.tool.isolated:
            return partial(run_isolated, self.tool.function, values)
        return partial(self.tool.function, **values)

    def hook(self, hook: Hook, **more: Any) -> partial[Any]:
        """A hook, bound to copies of the arguments, so that it cannot alter what runs."""
        return partial(
            hook, **hook_arguments(hook, deepcopy(self.values) | more, lambda: self.context, self._earlier)
        )

    def record_notes(self) -> None:
        notes = self.context.policy_notes if "context" in vars(self) else []
        while notes:
            self.run.record(
                e.PolicyNoted(tool=self.tool.name, message=storable(f"{self.tool.name}: {notes.pop(0)}"))
            )

    def origin(self, name: str) -> str:
        """Where an argument's value first appeared."""
        for edit in reversed(self.state.edits):
            if edit.by and name in edit.arguments:
                return f"{origins.EDIT} {edit.by.name}"
        if name not in self.tool.parameters.given(self.state.proposal.arguments):
            return origins.DEFAULT
        if self.run.state.started.proposal:
            return _RELAYED if self.tool.relayed else origins.APPLICATION
        return origins.origin_of(self.arguments[name], self.tool.parameters.fields, self._sources())

    def stored_family(self) -> list[View]:
        """Every run of the family, as the store has it. Empty for an agent that works alone."""
        if not (self.run.parent or self.run.setup.children):
            return []
        root = self.run.lineage[0].journal
        return View.of(root.store, root.lease.record).family

    def _earlier(self) -> Earlier:
        """Calls before this one in its reply count while they wait, so a split sum is not hidden."""
        before = self.run.state.calls[: self.state.number - 1]
        after = self.run.state.calls[self.state.number :]
        others = (call for state in self._relatives() for call in state.calls)
        counted = [*before, *(call for call in (*after, *others) if call.tries.count)]
        return Earlier(self.tool.name, tuple(deepcopy(call.call) for call in counted if _stands(call)))

    def _relatives(self) -> Iterator[State]:
        """The states of the family's other runs. Those that this process holds are newer than the store's."""
        yield from (session.state for session in self.run.lineage[:-1])
        held = {session.state.started.run_id for session in self.run.lineage}
        yield from (view.state for view in self.stored_family() if view.record.id not in held)

    def _sources(self) -> Iterator[tuple[str, Json]]:
        """The named texts that a value may come from. Only the root's input is the user's, not a child's."""
        lineage = self.run.lineage
        root = lineage[0].state.started
        history = root.history or ()
        answers = [it.answer.text for session in lineage for it in session.state.calls if it.answer]
        said = [*(asked for asked, _ in root.earlier), *(it.user for it in history if it.user), root.input]
        yield origins.APPLICATION if root.proposal else origins.USER, [*said, *answers]
        for session in lineage:
            for result in session.state.results:
                yield (
                    f"the result of {clip(str(result.call), 80)}",
                    result.text if result.failure else result.value,
                )
        yield _IMPORTED, [it.result.value for it in history if it.result]


def _stands(call: CallState) -> bool:
    """Whether the call passed the gate, and has had its effect or still may."""
    failed = call.result and call.result.failure
    return bool(call.cleared and not failed and not call.not_repeated)
