"""An Open XML file (Word, PowerPoint or Excel): its parts, found through their relationships."""

import posixpath
from functools import cache
from typing import Any, BinaryIO
from urllib.parse import unquote

from lxml import etree

from sayso.documents.formats.archives import open_archive, xml_in
from sayso.documents.formats.runs import Mark

SCRIPTS = {"superscript": Mark.RAISED, "subscript": Mark.LOWERED}
"""By the value of `vertAlign`."""


class Package:
    def __init__(self, file: BinaryIO) -> None:
        self.archive = open_archive(file)
        self._names = {name.lower(): name for name in self.archive.namelist()}
        self.xml = cache(self._xml)
        self._relationships = cache(self._read_relationships)
        self.main = self.related("", "officeDocument")
        if not self.main:
            raise ValueError("it has no main part")

    def related(self, part: str, kind_or_id: str) -> str:
        """The name of the part that this one refers to by that id, or the first of that kind. Else empty."""
        return self._relationships(part).get(kind_or_id, "")

    def _xml(self, part: str) -> Any:
        """A part's root element, which is an empty one if there is no such part."""
        return xml_in(self.archive, part) if part else etree.Element("none")

    def _read_relationships(self, part: str) -> dict[str, str]:
        folder, name = posixpath.split(part)
        listed = self._xml(self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower(), ""))
        found: dict[str, str] = {}
        for link in listed.iter("Relationship"):
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
            if member := self._names.get(target.lstrip("/").lower()):
                found[link.get("Id")] = member
                found.setdefault(link.get("Type", "").rpartition("/")[2], member)
        return found


def value(element: Any, path: str) -> str | None:
    """The `val` of the element at that path: empty if it has none, and None if there is no such element."""
    found = element.find(path)
    return None if found is None else str(found.get("val", ""))


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off", "none")
