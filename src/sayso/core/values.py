"""JSON values, which are all that a journal holds."""

import hashlib
import json
import math
from collections.abc import Container, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any
Arguments: TypeAlias = dict[str, Json]

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))
_READABLE = json.JSONEncoder(ensure_ascii=False)


def canonical(value: Json) -> str:
    """Canonical JSON, for comparing and signing. Unlike `==`, it tells 1 from true."""
    return _CANONICAL.encode(value)


def digest(value: Json, length: int = 32) -> str:
    """A short hash of the value's canonical JSON. Stored ids and approvals depend on it."""
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:length]


def as_text(value: Json) -> str:
    """A value as a model or a person reads it."""
    return value if isinstance(value, str) else _READABLE.encode(value)


def is_amount(value: object) -> bool:
    """Whether it is a finite number, zero or more."""
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


def is_positive(value: object) -> bool:
    return is_amount(value) and value != 0


def leaves(value: Json, skipped_keys: Container[str] = ()) -> Iterator[Json]:
    """Every key, string, number, boolean and null inside a value."""
    if isinstance(value, dict):
        yield from (key for key in value if key not in skipped_keys)
        yield from leaves(list(value.values()), skipped_keys)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, skipped_keys)
    else:
        yield value
