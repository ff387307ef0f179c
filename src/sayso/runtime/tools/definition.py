"""`Tool`, the `@tool` decorator with its options, and `ToolRegistry`."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, overload

from sayso.core.approvals import ApprovalPolicy
from sayso.core.errors import SaysoError
from sayso.core.events import Access
from sayso.core.failures import FailureClass
from sayso.core.model import Call, ToolResult, ToolSpec
from sayso.core.values import digest, is_positive
from sayso.runtime.tools.parameters import HintedParameters, Parameters, hook_arguments

T = TypeVar("T")
Guardrail: TypeAlias = Callable[[T], str | bool | Awaitable[str | bool | None] | None]
"""Returns None or True to let its subject pass, and a reason or False to block it."""
Hook: TypeAlias = Callable[..., Any]
"""Sync or async. It takes whichever of the call's arguments it names, `context` and `earlier`."""


def freeze_functions(owner: object, *names: str) -> None:
    """Store these fields as tuples. An iterator would be used up by one run, and leave the rest unguarded."""
    for name in names:
        given = getattr(owner, name)
        functions = tuple(given) if isinstance(given, Iterable) else (None,)
        if not all(map(callable, functions)):
            raise SaysoError(f"{name} is {given!r}; give a list of functions")
        object.__setattr__(owner, name, functions)


@dataclass(frozen=True)
class Applied:
    """From `reconcile`: the write landed, and this is its receipt."""

    receipt: Any = None


@dataclass(frozen=True)
class KeyClosed:
    """From `reconcile`: the write has not landed, and the destination will now refuse its key."""


@dataclass(frozen=True, eq=False)
class Tool:
    """A function and its options. Make one with `@tool`; calling it calls the function, with no gate."""

    function: Callable[..., Any]
    _: KW_ONLY
    name: str
    description: str
    read_only: bool = False
    timeout: float = 30.0
    max_result_chars: int = 50_000
    failure_codes: Mapping[str, FailureClass] = field(default_factory=dict)
    required: bool = False
    repeatable: bool = False
    isolated: bool = False
    revision: str = ""
    group: str | None = None

    authorize: Hook | None = None
    from_user: Sequence[str] = ()
    guardrails: Sequence[Guardrail[Call]] = ()
    result_guardrails: Sequence[Guardrail[ToolResult]] = ()

    needs_approval: bool | Hook | Mapping[str, Hook] = True
    approval: ApprovalPolicy = field(default_factory=ApprovalPolicy)
    describe: Hook | None = None
    verify: Hook | None = None
    reconcile: Hook | None = None
    deduplicates: bool = False
    compensation: "Tool | None" = None

    declared_parameters: Parameters | None = None
    """In place of the function's type hints."""
    relayed: bool = False
    """Its calls are proposed outside Sayso, so where their arguments came from is not known."""

    def __post_init__(self) -> None:
        freeze_functions(self, "guardrails", "result_guardrails")
        for problem in self._problems():
            raise SaysoError(f"tool {self.name}: {problem}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.parameters.schema)

    @cached_property
    def parameters(self) -> Parameters:
        return self.declared_parameters or HintedParameters(self.function, self.name)

    @property
    def access(self) -> Access:
        """A read that a person must approve is treated as a write: alone, and at most once."""
        return Access.READ if self.read_only and self.needs_approval is False else Access.WRITE

    @property
    def writes(self) -> bool:
        """Whether the function itself changes something. A child agent's writes are its own tools'."""
        return not self.read_only and self.access is not Access.CHILD

    @cached_property
    def rules(self) -> dict[str, Hook]:
        """The rules of `needs_approval`, by the name that a preview gives each."""
        given = self.needs_approval
        if isinstance(given, Mapping):
            return {str(name): rule for name, rule in given.items()}
        name = getattr(given, "__name__", "")
        return {name if name.isidentifier() else "needs_approval": given} if callable(given) else {}

    @cached_property
    def digest(self) -> str:
        """A digest of all that an approver relies on. If it changes, the person is asked again."""
        undo = self.compensation and self.compensation.name
        policy = asdict(self.approval)
        if self.approval.approvers == 1:  # Approvals that wait from before this field keep their digest.
            del policy["approvers"]
        parts = [asdict(self.spec), self.revision, policy, list(self.from_user), undo]
        flags = [self.read_only, self.repeatable, self.deduplicates]
        return digest([parts, flags])

    def _problems(self) -> Iterator[str]:
        names = self.parameters.names
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            yield "a name has up to 64 letters, digits, `_` and `-`; pass name="
        for flag in ("read_only", "deduplicates", "needs_approval"):
            value = getattr(self, flag)
            if not (isinstance(value, bool) or (flag == "needs_approval" and self.rules)):
                yield f"{flag} is {value!r}; give True or False"
        if not all(map(callable, self.rules.values())):
            yield "needs_approval must map each rule's name to a function"
        if not (is_positive(self.timeout) and is_positive(self.max_result_chars)):
            yield "timeout and max_result_chars must be positive and finite"
        if not (
            isinstance(self.failure_codes, Mapping) and set(self.failure_codes.values()) <= set(FailureClass)
        ):
            yield "failure_codes must map each code to a FailureClass"
        if not isinstance(self.approval, ApprovalPolicy):
            yield "approval must be an ApprovalPolicy"
        if not isinstance(self.from_user, list | tuple | set) or not set(self.from_user) <= set(names):
            yield f"from_user must be a list of its parameters: {', '.join(names)}"
        if self.deduplicates and not self.parameters.context:
            yield "deduplicates=True needs the idempotency key; add a parameter `context: Context`"
        yield from self._hook_problems(dict.fromkeys(names))

    def _hook_problems(self, arguments: dict[str, None]) -> Iterator[str]:
        names = ("authorize", "describe", "reconcile", "verify")
        hooks = {name: getattr(self, name) for name in names}
        hooks["compensation"] = self.compensation and self.compensation.function
        for name, hook in [*hooks.items(), *(("needs_approval", rule) for rule in self.rules.values())]:
            offered = arguments | {"receipt": None} if name in ("verify", "compensation") else arguments
            try:
                if callable(hook):
                    hook_arguments(
                        hook, offered, lambda: NotImplemented, None if name == "compensation" else object
                    )
            except SaysoError as error:
                yield f"{name} cannot be called, as {error}"


class ToolOptions(TypedDict, total=False):
    name: str
    description: str
    read_only: bool
    timeout: float
    max_result_chars: int
    failure_codes: Mapping[str, FailureClass]
    required: bool
    repeatable: bool
    isolated: bool
    revision: str
    group: str
    authorize: Hook
    from_user: Sequence[str]
    guardrails: Sequence[Guardrail[Call]]
    result_guardrails: Sequence[Guardrail[ToolResult]]
    needs_approval: bool | Hook | Mapping[str, Hook]
    approval: ApprovalPolicy
    describe: Hook
    verify: Hook
    reconcile: Hook
    deduplicates: bool
    compensation: Tool


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Make a typed function a tool. It is a write that needs approval unless its options say otherwise."""

    def make(function: Callable[..., Any]) -> Tool:
        return Tool(function, **with_defaults(function, options))

    return make if function is None else make(function)


def with_defaults(function: Callable[..., Any], options: ToolOptions) -> ToolOptions:
    defaults: ToolOptions = {
        "name": getattr(function, "__name__", ""),
        "description": inspect.getdoc(function) or "",
        "needs_approval": options.get("read_only") is not True,
    }
    return defaults | options


class ToolRegistry:
    """The tools that an agent holds. Nothing else runs, and nothing is added later."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self._tools: dict[str, Tool] = {}
        for item in tools:
            if not isinstance(item, Tool):
                raise SaysoError(f"{getattr(item, '__name__', item)!r} is not a tool; decorate it with @tool")
            if self._tools.setdefault(item.name, item) is not item:
                raise SaysoError(f"two tools are named {item.name}; rename one with @tool(name=...)")

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)
