"""A tenant's collections: which files each one stands for, and where its index lives."""

import hashlib
import os
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sayso import settings
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.text import storable
from sayso.documents.access import EVERYONE
from sayso.documents.layout import Layout, Root
from sayso.documents.scanning import existing, scan

FORMAT = 1
_NAME = re.compile(r"\w[\w.-]{0,63}")

Target = str | os.PathLike[str]
"""A collection's name, a file or a folder."""


@dataclass(frozen=True)
class Definition:
    name: str
    """The name that was given, or else the one root's path."""
    title: str | None
    roots: tuple[Root, ...]
    format: int = FORMAT


class Catalog:
    """Definitions are read from disk on every use, so a changed rule holds at once in every process."""

    def __init__(self, tenant: str) -> None:
        self._folder = settings.home() / "indexes" / _file_name(tenant)

    def identify(self, target: Target) -> str:
        """A collection's name, or else an absolute path. A name wins, or its rules could be sidestepped."""
        if isinstance(target, str) and _NAME.fullmatch(target) and self.is_defined(target):
            return target
        if not os.fspath(target).strip() or "\0" in os.fspath(target):
            raise SaysoError(f"{os.fspath(target)!r} is not a path; name a file, a folder or a collection")
        return os.path.realpath(os.path.expanduser(target))  # noqa: PTH111 - pathlib raises on `~nobody`

    def resolve(self, targets: Sequence[Target]) -> dict[str, str]:
        """Each target's name or absolute path, and the title under which it is shown."""
        if not targets:
            raise SaysoError("there is nothing to search; name a file, a folder or a collection")
        titles = {}
        for target in targets:
            definition = self.definition(self.identify(target))
            for root in definition.roots:
                existing(root.path)
            titles[definition.name] = definition.title or storable(os.fspath(target))
        return titles

    def definition(self, name: str) -> Definition:
        try:
            return _decode(self._file(name))
        except (FileNotFoundError, NotADirectoryError):
            if Path(name).is_absolute():
                return Definition(name, None, (Root(name),))
            raise NotFoundError(f"{name}: no such collection; `sayso collections` lists them") from None

    def named(self) -> list[Definition]:
        found = (_decode(file) for file in self._folder.glob("*.json"))
        return sorted((one for one in found if _NAME.fullmatch(one.name)), key=lambda one: one.name)

    def define(
        self,
        name: str,
        paths: Sequence[Target],
        *,
        title: str | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        access: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """Create a named collection, or replace its whole definition."""
        if not _NAME.fullmatch(name):
            raise SaysoError(
                f"{name!r} cannot name a collection; use up to 64 letters, digits, `-`, `_` and `.`"
            )
        if not paths:
            raise SaysoError(f"{name}: a collection needs a file or folder; name one")
        if isinstance(include, str) or isinstance(exclude, str):
            raise SaysoError('include and exclude are lists of patterns; write ["*.md"]')
        rules = {pattern: _groups(pattern, groups) for pattern, groups in (access or {}).items()}
        found = [existing(self.identify(Path(path))) for path in paths]
        self.save(
            Definition(name, title, tuple(Root(path, (*include,), (*exclude,), rules) for path in found))
        )

    def save(self, definition: Definition) -> None:
        Layout(definition.roots)  # Refuses a bad pattern now, not at the first question.
        self.prepare()
        draft = self._folder / f"{uuid.uuid4().hex}.draft"
        try:
            with draft.open("wb") as stream:
                stream.write(msgspec.json.encode(definition))
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self._file(definition.name))
        finally:
            draft.unlink(missing_ok=True)

    def idle_rules(self, name: str) -> list[str]:
        """A warning for each access rule that matches no file: a slip in a pattern would leave files open."""
        roots = self.definition(name).roots
        patterns = dict.fromkeys(pattern for root in roots for pattern in root.access)
        files = scan(Layout(roots).selections).files if patterns else {}

        def restricts(pattern: str) -> bool:
            alone = Layout([Root(root.path, access={pattern: ("any",)}) for root in roots])
            return any(alone.audience(path) != EVERYONE for path in files)

        return [
            f"{name}: the access rule {pattern!r} matches no file, so it restricts nothing; "
            f"write it relative to {roots[0].path}"
            for pattern in patterns
            if not restricts(pattern)
        ]

    def is_defined(self, name: str) -> bool:
        return self._file(name).is_file()

    def forget(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def prepare(self) -> None:
        """Make the tenant's folder. It holds documents' text, so it is for its owner's eyes only."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SaysoError(
                f"{self._folder}: cannot be made ({error.strerror}); set SAYSO_HOME to a writable folder"
            ) from error

    def index_folder(self, names: Sequence[str]) -> Path:
        """Each set of paths has an index of its own, so no other folder colours its term statistics."""
        return self._folder / _file_name("\0".join(sorted(names)))

    def index_folders(self) -> list[Path]:
        return sorted(path for path in self._folder.glob("*") if path.is_dir())

    def _file(self, name: str) -> Path:
        return self._folder / f"{_file_name(name)}.json"


def _groups(pattern: str, groups: Sequence[str]) -> tuple[str, ...]:
    if isinstance(groups, str) or not groups or not all(groups):
        raise SaysoError(f"the access rule for {pattern!r} needs a list of groups; name at least one")
    return tuple(groups)


def _file_name(name: str) -> str:
    """Recognisable, yet safe and distinct whatever the name holds and whether or not case matters."""
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:24]
    return "-".join([*re.findall("[A-Za-z0-9]{1,20}", name)[-2:], digest])


def _decode(file: Path) -> Definition:
    try:
        content = msgspec.json.decode(file.read_bytes(), type=dict)
        if content.get("format", FORMAT) > FORMAT:
            raise SaysoError(f"{file}: written by a newer release of Sayso; upgrade Sayso")
        return msgspec.convert(content, Definition)
    except (msgspec.DecodeError, TypeError) as error:
        raise SaysoError(f"{file}: damaged ({error}); delete it and define the collection again") from error
