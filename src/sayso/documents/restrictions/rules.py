"""A named collection's access rules, and the record of what they have matched.

The record is kept beside the definition, so it outlasts any index.
"""

import os
import shlex
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

import msgspec
from msgspec.structs import replace

from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.core.text import counted
from sayso.documents.index import Index
from sayso.documents.index.backend import CatalogStore
from sayso.documents.restrictions import tracking
from sayso.documents.restrictions.similar_files import lookalikes
from sayso.documents.restrictions.tracking import PathState
from sayso.documents.sources.patterns import Patterns, compiled
from sayso.documents.sources.roots import Root, Selection, under
from sayso.documents.sources.scanning import Scan, is_readable, scan

FORMAT = 1
SUFFIX = ".files"
"""Appended to a definition's key to make the key of its record."""


class _Record(msgspec.Struct):
    format: int
    roots: list[Root] = []
    """The roots and their rules at the last scan."""
    seen: dict[str, PathState] = {}


class Restrictions:
    def __init__(self, name: str, roots: Sequence[Root], store: CatalogStore, key: str) -> None:
        self.name, self.roots = name, roots
        self._store, self._key = store, key
        self._selections = [Selection(root) for root in roots]
        rules = {pattern: groups for root in roots for pattern, groups in root.access.items()}
        self._rules = [(pattern, _rule(pattern), groups) for pattern, groups in rules.items()]

    def names(self, path: str) -> set[str]:
        """What the rules match against: the path relative to each root that holds it."""
        holders = (one for one in self._selections if one.holds(path) and path != one.base)
        return {_folded(selection.relative(path)) for selection in holders}

    def matching(self, names: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The pattern and groups of each rule that matches any of the names."""
        # With a slash too, since the path may be that of a folder which could not be listed.
        folded = [_folded(name).removesuffix("/") + "/" for name in names]
        return {pattern: groups for pattern, rule, groups in self._rules if any(map(rule.covers, folded))}

    def match(self, name: str) -> bool:
        return bool(self.matching({name}))

    def conditions(self, path: str) -> list[tuple[str, ...]]:
        """The groups of each rule that matches the path, or a name that the file had before."""
        return list(self.matching(self.names(path) | self._former_names(path)).values())

    def track_moves(self, scanned: Sequence[Selection] = (), found: Scan | None = None) -> None:
        """Scan the files, and record where restricted ones are. `found` reuses a scan of `scanned`."""
        done = [selection.root for selection in scanned]
        rest = scan([s for s in self._selections if s.root not in done and is_readable(s.path)])
        if found:
            rest.files |= found.files
            rest.folders |= found.folders
        before = self._seen or self._paths_in_index()
        if self._record.roots != list(self.roots):
            before = self._with_current_rules(before)
        elif tracking.is_unchanged(before, rest):
            return
        away = [selection for selection in self._selections if not any(map(selection.holds, rest.files))]
        similar = partial(lookalikes, self._index, lambda path: frozenset(self.matching(before[path].names)))
        seen = tracking.Tracker(self, before).track_moves(
            rest, lambda path: under(away, path) or os.path.lexists(path), similar
        )
        if (record := _Record(FORMAT, list(self.roots), seen)) != self._record:
            self._save(record)

    def moved(self) -> dict[str, list[str]]:
        """Each file that a rule restricts only because of where it was, with the patterns of those rules."""
        files = {
            path: one.names for path, one in self._seen.items() if one.names and one.stamp and not one.gone
        }
        kept = {
            path: self.matching(names).keys() - self.matching(self.names(path)).keys()
            for path, names in files.items()
            if not names <= self.names(path)
        }
        return {path: sorted(patterns) for path, patterns in sorted(kept.items()) if patterns}

    def open(self, path: str) -> int:
        """Forget a file's or folder's former names. Returns how many files that frees of a rule."""
        self.track_moves()
        before, inside = self.moved(), Selection(Root(path)).holds
        if inherited := self.matching(tracking.inherited_names(self._seen, path) - self.names(path)):
            raise SaysoError(
                f"{path}: the folder that holds it keeps the rule {next(iter(inherited))!r}; "
                "open that folder, or move this out of it and then open it"
            )
        for one in filter(inside, self._seen):
            self._seen[one].names = frozenset()
        self._record.roots = []  # Forces the scan to apply the rules again, and to save.
        self.track_moves()
        return len(before.keys() - self.moved().keys())

    def unmatched_rules(self) -> Iterator[str]:
        """A warning for each rule that matched no file at the last scan."""
        here = [path for path, one in self._seen.items() if one.names and one.stamp and not one.gone]
        for pattern, _, _ in self._rules if self._seen else ():
            if not any(pattern in self.matching(self.names(path)) for path in here):
                yield (
                    f"{self.name}: the access rule {pattern!r} matches no file; "
                    f"write it relative to {self.roots[0].path}"
                )

    def warnings(self) -> Iterator[str]:
        """Warnings about the rules. They name no file, since any caller may see them."""
        yield from self.unmatched_rules()
        if moved := self.moved():
            name = shlex.quote(self.name)
            yield (
                f"{self.name}: {counted(len(moved), 'file')} kept a restriction after a move or a copy; "
                f"`sayso collections show {name}` lists them, "
                f"and `sayso collections open {name} PATH` lifts it"
            )

    def _former_names(self, path: str) -> frozenset[str]:
        own = self._seen.get(path) or self._seen.get(path + os.sep)
        return own.names if own else frozenset(tracking.inherited_names(self._seen, path))

    @cached_property
    def _index(self) -> Index:
        return Index(self._store.storage(self._key))

    @property
    def _seen(self) -> dict[str, PathState]:
        return self._record.seen

    @cached_property
    def _record(self) -> _Record:
        if (content := self._store.read(self._key + SUFFIX)) is None:
            return _Record(FORMAT)
        place = self._store.place(self._key + SUFFIX)
        try:
            record = msgspec.json.decode(content, type=_Record)
        except msgspec.DecodeError as error:
            raise SaysoError(
                f"{place}: damaged ({error}), so it is unknown which files of {self.name} were moved out of "
                "restricted places; restore it, or delete it and check the rules"
            ) from error
        refuse_newer_format(place, record.format, FORMAT)
        return record

    def _save(self, record: _Record) -> None:
        self._store.write(self._key + SUFFIX, msgspec.json.encode(record))
        self._record = record

    def _with_current_rules(self, seen: dict[str, PathState]) -> dict[str, PathState]:
        """The last scan's result, with the current rules applied."""
        named = {path: replace(one, names=one.names | self.names(path)) for path, one in seen.items()}
        for path, one in named.items():
            if one.stamp:
                one.names = seen[path].names | frozenset(filter(self.match, one.names))
        return tracking.prune_folder_names(self, named)

    def _paths_in_index(self) -> dict[str, PathState]:
        """The paths in the index, which stand in for the last scan until there is a record."""
        stamps: dict[str, str] = {}
        with suppress(SaysoError):
            stamps = self._index.stamps() if self._index.storage.exists() else {}
        folders = {folder for path in stamps for folder in tracking.folders_of(path) if self.names(folder)}
        return {folder: PathState() for folder in folders} | {
            path: PathState(stamp) for path, stamp in stamps.items()
        }


def _rule(pattern: str) -> Patterns:
    if not pattern.strip() or pattern.startswith(("!", "#")):
        raise SaysoError(f"the access rule {pattern!r} would restrict nothing; name the files, as in hr/")
    return compiled((_folded(pattern),))


def _folded(text: str) -> str:
    """Rules ignore case and Unicode normalisation, or renaming `HR` to `hr` would lift one."""
    return unicodedata.normalize("NFC", text.casefold())
