"""A policy's rules on arguments. Where a value cannot be judged, the stricter outcome applies."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sayso.core.values import Arguments, Json

_LONGEST_PATH = 4096


class Condition(Struct, frozen=True, forbid_unknown_fields=True):
    """Tests on one argument. All that are given must hold."""

    under: str | None = None
    matches: str | None = None
    one_of: list[Json] | None = None
    at_most: float | None = None

    def __post_init__(self) -> None:
        if all(test is None for test in (self.under, self.matches, self.one_of, self.at_most)):
            raise ValueError("a condition needs one of: under, matches, one_of, at_most")
        if self.under is not None and real_path(self.under) is None:
            raise ValueError(f"`under` takes a full path, not {self.under!r}")
        try:
            re.compile(self.matches or "")
        except re.error as error:
            raise ValueError(f"`matches` takes a regular expression ({error})") from None

    def surely_holds(self, value: Json) -> bool:
        return all(result is True for result in self._results(value))

    def may_hold(self, value: Json) -> bool:
        return False not in self._results(value)

    def _results(self, value: Json) -> Iterator[bool | None]:
        """Each test's result, or None where the value is of a kind that it cannot judge."""
        if self.under is not None:
            yield _stays_under(value, self.under)
        if self.matches is not None:
            yield bool(re.fullmatch(self.matches, value, re.DOTALL)) if isinstance(value, str) else None
        if self.one_of is not None:
            yield value in self.one_of or (None if isinstance(value, dict | list) else False)
        if self.at_most is not None:
            yield value <= self.at_most if type(value) in (int, float) else None


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    tool: str
    then: Literal["allow", "ask", "deny"]
    when: dict[str, Condition] = {}
    reason: Annotated[str, Meta(max_length=500)] = ""

    def applies_to(self, arguments: Arguments, *, if_left_out: bool = False) -> bool:
        """Of a list, every item must pass to allow the call, and one is enough to stop it."""
        for name, condition in self.when.items():
            value = arguments.get(name)
            items = [] if value is None else value if isinstance(value, list) else [value]
            if self.then == "allow":
                holds = bool(items) and all(map(condition.surely_holds, items))
            else:
                holds = if_left_out if value is None else any(map(condition.may_hold, items))
            if not holds:
                return False
        return True


def real_path(value: Json) -> Path | None:
    """With links and `..` followed. None for a relative path, since only the server knows its base."""
    if not isinstance(value, str) or len(value) > _LONGEST_PATH or "\0" in value:
        return None
    path = os.path.expanduser(value)  # noqa: PTH111 (`Path` raises for an unknown user)
    if not os.path.isabs(path):  # noqa: PTH117
        return None
    # A server may drop `link/..` before it follows the link, or after. If those differ, neither is sure.
    real = os.path.realpath(path)
    return Path(real) if ".." not in path or real == os.path.realpath(os.path.normpath(path)) else None


def _stays_under(value: Json, under: str) -> bool | None:
    """None for a folder above too, since a move or a search of that takes in what is below."""
    path, folder = real_path(value), real_path(under)
    if not (path and folder) or value.startswith("~"):  # Only the server knows whether it expands `~`.
        return None
    if (is_inside := is_under(path, folder)) is not False:
        return is_inside
    return False if is_under(folder, path) is False else None


def is_under(path: Path, folder: Path) -> bool | None:
    """None if that depends on whether the disk ignores case and the form of accents, as a Mac's does."""
    if not _folded(path).startswith(_folded(folder)):
        return False
    return path.is_relative_to(folder) or None


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFD", str(path)).casefold().rstrip(os.sep) + os.sep
