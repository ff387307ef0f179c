"""`AgentConfig`: an agent's prompt, checks, guardrails, retries and timeouts."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sayso.core.errors import SaysoError
from sayso.core.model import Call, ToolResult
from sayso.core.retries import MODEL_RETRY, READ_RETRY, RetryPolicy
from sayso.core.values import is_positive
from sayso.runtime.checks import Check
from sayso.runtime.tools.context import Context
from sayso.runtime.tools.definition import Guardrail, freeze_functions
from sayso.runtime.tools.parameters import hook_arguments


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    system_prompt: str | Callable[..., str | Awaitable[str]] = ""
    """Text, or a function of any of `context`, `input` and `settings`. A run journals it, and keeps it."""
    prompt_revision: str = ""
    """Names the prompt in traces. A digest of it if empty."""
    checks: Sequence[Check] = ()
    """Completion checks, in order. Each sees the draft as the one before left it."""
    output_from_checks: bool = False
    """The model writes prose, and a check supplies the value of the agent's `output_type`."""

    authorize: Callable[[Call, Context[Any]], bool | str | Awaitable[bool | str]] | None = None
    """Asked about every call. Only True allows it; a string is the reason for denying it."""
    continue_after_denial: bool = False
    input_guardrails: Sequence[Guardrail[str]] = ()
    output_guardrails: Sequence[Guardrail[str]] = ()
    tool_guardrails: Sequence[Guardrail[Call]] = ()
    result_guardrails: Sequence[Guardrail[ToolResult]] = ()

    retry: RetryPolicy = READ_RETRY
    model_retry: RetryPolicy | None = None
    """For the model alone. Without it the model follows a `retry` that was given, or else `MODEL_RETRY`."""
    model_timeout: float = 120.0
    hook_timeout: float = 30.0
    """For each guardrail, rule and other hook."""
    reflect: bool = False
    """Have the model review each turn's results before it continues. That costs a step."""

    def __post_init__(self) -> None:
        freeze_functions(
            self, "checks", *(f"{stage}_guardrails" for stage in ("input", "output", "tool", "result"))
        )
        if not isinstance(self.system_prompt, str):
            _check_prompt_function(self.system_prompt)
        if not (is_positive(self.model_timeout) and is_positive(self.hook_timeout)):
            raise SaysoError("model_timeout and hook_timeout must be positive, finite numbers of seconds")

    @property
    def model_retry_policy(self) -> RetryPolicy:
        return self.model_retry or (MODEL_RETRY if self.retry is READ_RETRY else self.retry)


def _check_prompt_function(given: object) -> None:
    if not callable(given):
        raise SaysoError(f"system_prompt is {given!r}; give text, or a function that returns it")
    try:
        hook_arguments(given, {"input": None, "settings": None}, lambda: NotImplemented)
    except SaysoError as error:
        raise SaysoError(f"system_prompt cannot be called, as {error}") from None
