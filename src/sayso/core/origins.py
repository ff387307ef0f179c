"""Where an argument's value first appeared, so that a planted recipient stands out."""

import re
from collections.abc import Container, Iterable

from sayso.core.values import Json, leaves

USER = "the user's request"
DEFAULT = "the tool's default"
APPLICATION = "the application"
EDIT = "an edit by"
NOWHERE = "nowhere; the model made it"

_NUMBER = re.compile(r"(?<![\w.,-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\w]|[.,]\d)")


def origin_of(value: Json, fields: Container[str], sources: Iterable[tuple[str, Json]]) -> str:
    """The name of the first source that holds all of `value`, but for keys that its type dictates."""
    parts = list(leaves(value, fields))
    for name, source in sources:
        text = "\n".join(map(str, leaves(source)))
        if parts and all(_appears(part, text) for part in parts):
            return name
    return NOWHERE


def is_trusted(origin: str) -> bool:
    """Whether a person or the application's own code chose the value."""
    return origin in (USER, DEFAULT, APPLICATION) or origin.startswith(EDIT)


def _appears(part: Json, text: str) -> bool:
    """As a whole: `bob@example.co` does not appear in `jimbob@example.com`, nor 25 in 250."""
    if isinstance(part, bool) or part is None or part == "":
        return False
    if isinstance(part, int | float) or _NUMBER.fullmatch(part):
        wanted = _plain(str(part))
        return any(_plain(found) == wanted for found in _NUMBER.findall(text))
    # ASCII folding only: the Kelvin sign and a dotless i must not pass for `k` and `i`.
    whole = rf"(?<![\w@])(?<!\w[.+\-/])(?ai:{re.escape(part)})(?![\w@]|[.+\-/]\w)"
    return re.search(whole, text) is not None


def _plain(number: str) -> str:
    digits = number.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
