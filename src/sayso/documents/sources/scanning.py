"""Finding a collection's files, and telling from `stat` alone whether one may have changed."""

# Paths are plain strings here: a Path for each file would cost more than its `stat`.
# ruff: noqa: PTH110, PTH116, PTH118

import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayso import settings
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.text import storable
from sayso.documents.sources import ignores
from sayso.documents.sources.ignores import Ignores
from sayso.documents.sources.roots import Selection

_MACHINE_FOLDERS = {"node_modules", "__pycache__", "__MACOSX", "$RECYCLE.BIN", "System Volume Information"}
# Editors' lock and backup files, what file managers leave behind, and package managers' lock files.
_JUNK_PREFIXES = (".", "~$")
_JUNK_SUFFIXES = (
    "~", ".lock", ".lck", ".swp", ".tmp", "Thumbs.db", "desktop.ini", "-lock.json", "-lock.yaml", "go.sum",
)  # fmt: skip


@dataclass
class Scan:
    files: dict[str, str] = field(default_factory=dict)
    """Path -> stamp."""
    folders: set[str] = field(default_factory=set)
    """Each ends with a separator."""
    refused: dict[str, str] = field(default_factory=dict)
    """Path -> why it is not opened, with the remedy."""


def stamp(status: os.stat_result) -> str:
    """Size, mtime and ctime. It changes with every write, since tools cannot restore `ctime`."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0] or 0)


def current_stamp(path: str) -> str | None:
    try:
        return stamp(os.stat(path))
    except OSError:
        return None


def origin(path: str) -> str:
    """A folder's host, device and inode, which tell a mounted drive from its mount point."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{socket.gethostname()} {status.st_dev} {status.st_ino}"


def is_readable(path: str) -> bool:
    return os.access(path, os.R_OK)


def never_indexed(path: str) -> NotFoundError:
    return NotFoundError(
        f"{path}: no such file, folder or collection on this machine, and none is indexed; "
        "check the spelling, or run `sayso index` on a machine that has it"
    )


def existing(path: str) -> str:
    """Return the path, or raise if nothing readable is there."""
    if not os.path.exists(path):
        raise NotFoundError(f"{path}: no such file, folder or collection; check the spelling")
    if not is_readable(path):
        raise SaysoError(f"{path}: cannot be read; check its permissions")
    if storable(path) != path:
        raise SaysoError(f"{path}: the name is not valid Unicode; rename it")
    return path


def scan(selections: Sequence[Selection]) -> Scan:
    found = Scan()
    for selection in selections:
        path = Path(existing(selection.path))
        if path.is_dir():
            _Walk(selection, found).run()
        elif path.is_file():
            found.files[selection.path] = stamp(path.stat())
        else:
            raise SaysoError(f"{path}: neither a file nor a folder; save its content to a file first")
    return found


def is_ignored(selection: Selection, file: str) -> bool:
    """Whether the current ignore files exclude a file under this root."""
    if file == selection.path:
        return False
    rules, folder, path = selection.ignores_above, Path(selection.path), Path(file)
    for part in path.relative_to(folder).parts:
        if folder not in selection.ignores_in:
            selection.ignores_in[folder] = rules.entering(folder)
        rules, folder = selection.ignores_in[folder], folder / part
        if rules.match(path.as_posix() if folder == path else ignores.slashed(folder)):
            return True
    return False


def is_passed_over(name: str) -> bool:
    """Whether a scan leaves out a file or folder of this name or, for a virtual environment, its folder."""
    is_junk = name.startswith(_JUNK_PREFIXES) or name.endswith(_JUNK_SUFFIXES)
    return is_junk or name in (*_MACHINE_FOLDERS, "pyvenv.cfg")


class _Walk:
    """One folder's tree. No link is followed, so there are no loops and nothing outside is reached."""

    def __init__(self, selection: Selection, found: Scan) -> None:
        self._selection, self._found = selection, found
        self._own = {str(settings.home().resolve()), str(settings.cache().resolve())}
        self._links: list[str] = []
        self._folders: list[tuple[str, Ignores]] = [(selection.path, selection.ignores_above)]

    def run(self) -> None:
        if self._selection.path in self._own:
            raise SaysoError(
                f"{self._selection.path}: Sayso keeps its own state here; set SAYSO_HOME elsewhere"
            )
        while self._folders:
            folder, rules = self._folders.pop()
            self._found.folders.add(os.path.join(folder, ""))
            try:
                self._visit(folder, rules)
            except OSError as error:
                self._found.refused[folder] = f"it cannot be listed ({error.strerror}); check its permissions"
        for link in self._links:
            target = os.path.realpath(link)
            if not (target in self._found.files or (self._selection.holds(target) and Path(target).is_dir())):
                self._found.refused[link] = "it links to something outside the collection; add that as a path"

    def _visit(self, folder: str, rules: Ignores) -> None:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if "pyvenv.cfg" in entries and folder != self._selection.path:
            return
        if not ignores.NAMES.isdisjoint(entries):
            rules = rules.entering(Path(folder))
        files, selective = self._found.files, rules.lists or self._selection.is_selective
        for name, entry in entries.items():
            if name.startswith(_JUNK_PREFIXES) or name.endswith(_JUNK_SUFFIXES):
                continue
            if selective and self._is_left_out(entry, rules):
                continue
            if (entry.is_file(follow_symlinks=False) and name.isascii()) or self._admit(entry, rules):
                try:
                    files[entry.path] = stamp(entry.stat())
                except FileNotFoundError:  # Gone since the listing.
                    continue

    def _admit(self, entry: os.DirEntry[str], rules: Ignores) -> bool:
        """Handle a link, a folder or a non-ASCII name. True if it is a file to read."""
        path = entry.path
        if (legible := storable(path)) != path:
            self._found.refused[legible] = "its name is not valid Unicode; rename it"
        elif entry.is_symlink() or getattr(entry, "is_junction", bool)():
            self._links.append(path)
        elif not entry.is_dir():
            return entry.is_file()
        elif entry.name not in _MACHINE_FOLDERS and path not in self._own:
            self._folders.append((path, rules))
        return False

    def _is_left_out(self, entry: os.DirEntry[str], rules: Ignores) -> bool:
        is_folder = entry.is_dir(follow_symlinks=False)
        path = entry.path.replace(os.sep, "/") + ("/" if is_folder else "")
        return not self._selection.wants(path) or rules.match(path)
