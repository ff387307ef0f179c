"""Provenance of tool arguments: where each value first appeared, so that an injected one stands out."""

import re
from collections.abc import Container, Iterable
from enum import IntEnum

from sayso.core.values import Json, leaves
from sayso.runtime.calls import amounts

USER = "the user's request"
AMBIGUOUS = "the user's request, where the number can also be read another way"
DEFAULT = "the tool's default"
APPLICATION = "the application"
EDIT = "an edit by"
NOWHERE = "nowhere; the model made it"


class _Presence(IntEnum):
    ABSENT = 0
    POSSIBLE = 1
    CERTAIN = 2


def origin_of(value: Json, fields: Container[str], sources: Iterable[tuple[str, Json]]) -> str:
    """The name of the first source that holds all of `value`, ignoring the schema's own `fields`."""
    parts = list(leaves(value, fields))
    for name, source in sources:
        text = "\n".join(map(str, leaves(source)))
        if presence := min((_presence(part, text) for part in parts), default=_Presence.ABSENT):
            return AMBIGUOUS if presence is _Presence.POSSIBLE and name == USER else name
    return NOWHERE


def is_trusted(origin: str) -> bool:
    """Whether a person or the application's own code chose the value."""
    return origin in (USER, DEFAULT, APPLICATION) or origin.startswith(EDIT)


def _presence(part: Json, text: str) -> _Presence:
    """Whether `part` is in `text` whole: `bob@example.co` is not in `jimbob@example.com`, nor 25 in 250."""
    if isinstance(part, bool) or part is None or part == "":
        return _Presence.ABSENT
    if wanted := amounts.canonical_number(str(part)):
        holding = [found for it in amounts.NUMBER.findall(text) if wanted in (found := amounts.meanings(it))]
        return _Presence(bool(holding) + ({wanted} in holding))
    # ASCII folding only: the Kelvin sign and a dotless i must not pass for `k` and `i`.
    whole = rf"(?<![\w@])(?<!\w[.+\-/])(?ai:{re.escape(str(part))})(?![\w@]|[.+\-/]\w)"
    # Nor is "50 EUR" in "12,50 EUR", or "EUR 12" in "EUR 12,50".
    inside = {at for it in amounts.NUMBER.finditer(text) for at in range(it.start() + 1, it.end())}
    uncut = any(inside.isdisjoint(found.span()) for found in re.finditer(whole, text))
    is_doubtful = any(len(amounts.meanings(it)) > 1 for it in amounts.NUMBER.findall(str(part)))
    return _Presence(uncut + (uncut and not is_doubtful))
