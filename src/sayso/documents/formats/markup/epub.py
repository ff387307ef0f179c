"""EPUB: the chapters of its spine, in order, each read as HTML."""

import posixpath
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import unquote
from zipfile import ZipFile

from sayso.documents.formats import blocks
from sayso.documents.formats.archives import open_archive, xml_in
from sayso.documents.formats.decoding import decode
from sayso.documents.formats.errors import UnreadableError
from sayso.documents.formats.markup import html
from sayso.documents.passages import Document


def read(file: BinaryIO) -> Iterator[Document]:
    archive = open_archive(file)
    package_name = xml_in(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = xml_in(archive, package_name)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    spine = [items[entry.get("idref")] for entry in package.iter("{*}itemref") if entry.get("idref") in items]
    names = [
        posixpath.normpath(posixpath.join(posixpath.dirname(package_name), unquote(item.get("href"))))
        for item in spine
        if "nav" not in item.get("properties", "").split()
    ]
    if _encrypted(archive) & set(names):
        raise UnreadableError("it is encrypted with DRM; use a copy without it")
    chapters = (html.parse(decode(archive.read(name)), on_site=False) for name in names)
    made = [block for chapter in chapters for block in chapter.blocks]
    title, date = package.findtext(".//{*}title") or "", package.findtext(".//{*}date")
    yield Document(
        tuple(blocks.under_headings(made)), title=blocks.one_line(title) or None, date=blocks.iso_date(date)
    )


def _encrypted(archive: ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in archive.namelist():
        return set()
    references = xml_in(archive, "META-INF/encryption.xml").iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
