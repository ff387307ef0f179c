"""A collection's roots with their patterns compiled: which files belong, and who may read each."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from sayso.core.errors import SaysoError
from sayso.core.text import storable
from sayso.documents import access
from sayso.documents.filters import Filters
from sayso.documents.patterns import Patterns, compiled


@dataclass(frozen=True)
class Root:
    """A file or folder, with patterns in `.gitignore` syntax that are relative to it."""

    path: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    access: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Pattern -> the groups that may read what it matches."""


class Selection:
    """One root, compiled."""

    def __init__(self, root: Root) -> None:
        self.path = root.path
        self.base = _as_folder(str(Path(root.path).parent) if Path(root.path).is_file() else root.path)
        self.include = compiled(root.include) if root.include else None
        self.exclude = compiled(root.exclude) if root.exclude else None
        self.rules = [(_rule(pattern), groups) for pattern, groups in root.access.items()]

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(_as_folder(self.path))

    def relative(self, path: str) -> str:
        """A root that is itself a file goes by its name, even on a machine that lacks it."""
        return path[len(self.base) :].replace(os.sep, "/") or Path(path).name

    def wants(self, path: str) -> bool:
        """A folder's path ends with a slash. Includes cannot rule one out, since any file in it may match."""
        if self.exclude and self.exclude.covers(self.relative(path)):
            return False
        return not self.include or path.endswith("/") or self.include.covers(self.relative(path))

    def conditions(self, path: str) -> Iterable[tuple[str, ...]]:
        if self.rules and self.holds(path):
            relative = _folded(self.relative(path))
            # With a slash too, since the path may be that of a folder which could not be listed.
            yield from (groups for rule, groups in self.rules if rule.covers(f"{relative}/"))


class Layout:
    """All the roots, as they are defined at this moment."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self.selections = [Selection(root) for root in roots]
        self.fingerprint = hashlib.sha256(b"".join(sorted(map(msgspec.json.encode, roots)))).hexdigest()
        self.has_rules = any(root.access for root in roots)

    def audience(self, path: str) -> access.Audience:
        """Who the path rules allow to read a file. Every rule that matches must hold."""
        audience = access.EVERYONE
        for selection in self.selections:
            for groups in selection.conditions(path):
                audience = access.narrowed(audience, groups)
        return audience

    def relative(self, path: str) -> str:
        return path[len(self._common) :].lstrip(os.sep).replace(os.sep, "/") or Path(path).name

    def overlaps(self, other: "Layout") -> bool:
        return any(a.holds(b.path) or b.holds(a.path) for a in self.selections for b in other.selections)

    def locate(self, filters: Filters) -> Filters:
        """The filters, with each folder as every absolute path that it can mean."""
        if not filters.folders:
            return filters
        bases = ["", *(selection.base for selection in self.selections)]
        folders = {os.path.realpath(Path(base, folder)) for base in bases for folder in filters.folders}
        return replace(filters, folders=sorted(map(storable, folders)))

    @cached_property
    def _common(self) -> str:
        try:
            return os.path.commonpath([selection.base for selection in self.selections])
        except ValueError:  # They are on different drives.
            return ""


def under(selections: Iterable[Selection], path: str) -> bool:
    return any(selection.holds(path) for selection in selections)


def _rule(pattern: str) -> Patterns:
    if not pattern.strip() or pattern.startswith(("!", "#")):
        raise SaysoError(f"the access rule {pattern!r} would restrict nothing; name the files, as in hr/")
    return compiled((_folded(pattern),))


def _folded(text: str) -> str:
    """Rules ignore case and accents' encoding, or renaming `HR` to `hr` would lift one."""
    return unicodedata.normalize("NFC", text.casefold())


def _as_folder(path: str) -> str:
    return path.rstrip(os.sep) + os.sep
