"""A collection's roots with their patterns compiled, which say what files belong."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sayso.documents.sources import ignores
from sayso.documents.sources.patterns import compiled


@dataclass(frozen=True)
class Root:
    """A file or folder, with patterns in `.gitignore` syntax that are relative to it."""

    path: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    access: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Pattern -> the groups that may read what it matches."""
    address: str | None = None
    """The repository or site that the folder is a copy of."""

    @property
    def is_copy(self) -> bool:
        """Whether it is a folder of Sayso's own, whose place in the home means nothing to a reader."""
        return bool(self.address)


class Selection:
    """One root with compiled patterns. `remembered` folders' excludes apply in it like ignore files."""

    def __init__(self, root: Root, remembered: Sequence[Root] = ()) -> None:
        self.root, self.path = root, root.path
        excludes = ignores.Ignores()
        for other in sorted(remembered, key=lambda other: other.path):
            excludes = excludes.plus(Path(other.path), other.exclude)
        self._remembered = excludes.exempting(Path(root.path))
        self.is_selective = bool(root.include or root.exclude or remembered)
        self.base = _as_folder(str(Path(root.path).parent) if Path(root.path).is_file() else root.path)
        self.include = compiled(root.include) if root.include else None
        self.exclude = compiled(root.exclude) if root.exclude else None
        self.ignores_in: dict[Path, ignores.Ignores] = {}
        """Each folder's patterns, kept as they are first read, since many hits share their folders."""

    @cached_property
    def ignores_above(self) -> ignores.Ignores:
        return ignores.Ignores() if self.root.is_copy else ignores.above(Path(self.path))

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(_as_folder(self.path))

    def relative(self, path: str) -> str:
        """The path relative to the root. A root that is a file gives its name, even if it is missing."""
        return path[len(self.base) :].replace(os.sep, "/") or Path(path).name

    def wants(self, path: str) -> bool:
        """Whether the patterns admit a path. Includes never rule out a folder, whose path ends with `/`."""
        if self._remembered.match(path) or (self.exclude and self.exclude.covers(self.relative(path))):
            return False
        return not self.include or path.endswith("/") or self.include.covers(self.relative(path))


def under(selections: Iterable[Selection], path: str) -> bool:
    return any(selection.holds(path) for selection in selections)


def overlap(ours: Iterable[Root], theirs: Sequence[Root]) -> bool:
    pairs = ((_as_folder(a.path), _as_folder(b.path)) for a in ours for b in theirs)
    return any(a.startswith(b) or b.startswith(a) for a, b in pairs)


def _as_folder(path: str) -> str:
    return path.rstrip(os.sep) + os.sep
