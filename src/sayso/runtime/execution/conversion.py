"""Converting what user code returns or raises into JSON values and classed failures."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sayso.core.budgets import Usage
from sayso.core.errors import SaysoError
from sayso.core.failures import Failure, FailureClass, ToolError
from sayso.core.text import clip, storable
from sayso.core.values import Json
from sayso.redaction import redact_secrets

_LONGEST_MESSAGE = 2000
_OUTAGES = (
    ((TimeoutError,), FailureClass.TIMEOUT),
    ((ConnectionError, socket.gaierror), FailureClass.TRANSIENT),
)
_OTHER_FAULTS = (
    ((PermissionError,), FailureClass.DENIED),
    ((OSError, SaysoError), FailureClass.UNAVAILABLE),
    ((Exception,), FailureClass.BUG),
)


def jsonable(value: object, describe: Callable[[object], str] = repr) -> Json:
    """A copy as plain JSON. It never fails, as a write's receipt must not be lost to its type.

    `describe` gives the text that stands for an object which has no JSON form.
    """
    if value is None or type(value) is str:
        return value and storable(value)
    convert = partial(_convert, describe)
    encoder = json.JSONEncoder(ensure_ascii=False, default=convert)
    for converted in (False, True):  # Only the second pass handles keys such as dates.
        with suppress(Exception):
            return _DECODER.decode(storable(encoder.encode(convert(value) if converted else value)))
    return f"<a {type(value).__name__} that cannot be written as JSON>"


def classify(error: Exception) -> Failure:
    """An exception as a `Failure`. Its causes are searched too, as HTTP clients wrap network errors."""
    if isinstance(error, ToolError):
        return storable_failure(error.failure)
    message = clip(
        redact_secrets(storable(f"{type(error).__name__}: {error}"[: _LONGEST_MESSAGE * 4])), _LONGEST_MESSAGE
    )
    kinds = [kind for types, kind in _OUTAGES if any(isinstance(cause, types) for cause in _causes(error))]
    kinds += [kind for types, kind in _OTHER_FAULTS if isinstance(error, types)]
    return Failure(kinds[0], message)


def storable_failure(failure: Failure) -> Failure:
    code = None if failure.code is None else storable(clip(str(failure.code), 80))
    message = storable(str(failure.message)[:_LONGEST_MESSAGE])
    return Failure(
        FailureClass(failure.kind),
        message,
        code,
        _seconds(failure.retry_after),
        storable_usage(failure.usage),
    )


def storable_usage(usage: Usage | None) -> Usage | None:
    """Usage as whole numbers, or None if the server left a count out, so that the estimate is charged."""
    if usage is None or None in (usage.input_tokens, usage.output_tokens):
        return None
    return Usage(max(0, int(usage.input_tokens)), max(0, int(usage.output_tokens)))


def _seconds(given: Any) -> float | None:
    try:
        return float(given)
    except (TypeError, ValueError):
        return None


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _convert(describe: Callable[[object], str], value: object) -> Json:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=describe, bytes_mode="base64")


_DECODER = json.JSONDecoder(parse_constant=str)
