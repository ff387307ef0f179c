"""Hides server paths from callers: `/srv/team/notes/backups.md` is shown as `notes/backups.md`."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.documents.catalog import Catalog
from sayso.documents.results import Hit
from sayso.research.brief import Brief, Citation

_T = TypeVar("_T")
_Located = TypeVar("_Located", Citation, Hit)
_LOCAL_REPOSITORY = re.compile(r"git\+file://\S*?/(?=[^/\s@#]+(?:[@#\s]|$))")
# In any server's home, since the servers of one store each have their own.
_UPLOADS = re.compile(r"(?<![^\s(\"'])[^\s(\"']*[/\\]uploads(?:[/\\][\w-]*[0-9a-f]{24}){2}[/\\]uploads")


class Aliases:
    """Replaces the path of each root, a file or a folder, with its last component."""

    def __init__(self, roots: Iterable[str], files: Iterable[str] = ()) -> None:
        """`files` come from unknown roots. In text, their folders are shortened as roots are."""
        self._roots = sorted(map(Path, roots), key=lambda root: len(root.parts))
        own = {str(settings.home()): "SAYSO_HOME", str(settings.cache()): "SAYSO_CACHE"}
        folders = {str(Path(file).parent): Path(file).parent.name for file in files if Path(file).parent.name}
        self._names = (
            own | folders | {form: root.name for root in self._roots if root.name for form in _forms(root)}
        )
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._mention = re.compile(rf"(?:{longest_first})(?![\w-])")

    def path(self, real: str) -> str:
        if found := _UPLOADS.search(real):
            return Path("uploads" + real[found.end() :]).as_posix()
        path = Path(real)
        root = next((root for root in self._roots if path.is_relative_to(root)), path)
        return Path(root.name, path.relative_to(root)).as_posix()

    def within(self, value: _T) -> _T:
        """Shorten the paths in a message or in JSON. Not for a quote, which must stay verbatim."""
        found: Any = value
        if isinstance(value, str):
            found = _UPLOADS.sub("uploads", self._mention.sub(self._alias, _LOCAL_REPOSITORY.sub("", value)))
        elif isinstance(value, dict):
            found = {key: self._field(key, item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            found = type(value)(map(self.within, value))
        result: _T = found
        return result

    def located(self, found: _Located) -> _Located:
        return replace(found, path=self.path(found.path), url=self.within(found.url))

    def citations(self, citations: Iterable[Citation]) -> tuple[Citation, ...]:
        return tuple(map(self.located, citations))

    def brief(self, brief: Brief) -> Brief:
        return replace(
            brief,
            sentences=tuple(replace(one, citations=self.citations(one.citations)) for one in brief.sentences),
            conflicts=tuple(replace(one, citations=self.citations(one.citations)) for one in brief.conflicts),
            mentions=self.citations(brief.mentions),
            nearest=self.citations(brief.nearest),
            notes=self.within(brief.notes),
        )

    def _field(self, key: str, value: Any) -> Any:
        is_path = key in ("path", "collection") and isinstance(value, str) and Path(value).is_absolute()
        return self.path(value) if is_path else self.within(value)

    def _alias(self, found: re.Match[str]) -> str:
        before = found.string[found.start() - 1 : found.start()]
        return found[0] if before.isalnum() or before in ("/", ".", "_", "-") else self._names[found[0]]


def roots_of(tenant: str, targets: Iterable[str]) -> list[str]:
    """The files and folders behind collections' names and paths, as far as they are still defined."""
    with suppress(SaysoError):  # A server also calls this to explain that its database is down.
        return [root.path for root in Catalog(tenant).roots(targets)]
    return []


def _forms(root: Path) -> list[str]:
    """Absolute and relative: a run writes a path inside its working folder as a relative one."""
    relative = str(root).removeprefix(str(Path.cwd()).rstrip(os.sep) + os.sep)
    return [str(root), relative]
