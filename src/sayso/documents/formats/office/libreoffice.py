"""Word's and PowerPoint's formats from before 2007, which LibreOffice converts if it is installed."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from sayso.documents.formats.errors import UnreadableError
from sayso.documents.formats.office import slides, word
from sayso.documents.passages import Document

_USUAL_FOLDERS = ("/Applications/LibreOffice.app/Contents/MacOS", r"C:\Program Files\LibreOffice\program")
_OPENINGS = (b"\xd0\xcf\x11\xe0", b"{\\rtf", b"PK")
_SECONDS = 100
# A new profile runs no macros. This also stops it from fetching the pictures that a file links to.
_PROFILE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
</item></oor:items>"""


def read_doc(file: BinaryIO) -> Iterator[Document]:
    return _converted(file, "doc", word.read)


def read_ppt(file: BinaryIO) -> Iterator[Document]:
    return _converted(file, "ppt", slides.read)


def _converted(
    file: BinaryIO, old: str, read: Callable[[BinaryIO], Iterator[Document]]
) -> Iterator[Document]:
    if not (content := file.read()).startswith(_OPENINGS):  # LibreOffice would take any bytes for text.
        raise ValueError("it has no Office header")
    path = os.pathsep.join([os.environ.get("PATH", ""), *_USUAL_FOLDERS])
    if not (program := shutil.which("soffice", path=path)):
        raise UnreadableError(
            f"reading .{old} needs LibreOffice; install it and run `sayso index`, or save the file as .{old}x"
        )
    with tempfile.TemporaryDirectory() as name:
        source, profile = Path(name, f"file.{old}"), Path(name, "profile")
        source.write_bytes(content)
        (profile / "user").mkdir(parents=True)
        (profile / "user/registrymodifications.xcu").write_text(_PROFILE)
        options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", f"{old}x"]
        try:
            subprocess.run(
                [program, *options, "--outdir", name, source], capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise UnreadableError(f"LibreOffice took over {_SECONDS} seconds; save it as .{old}x") from error
        if not (converted := source.with_suffix(f".{old}x")).exists():
            raise UnreadableError("LibreOffice cannot open it; if it has a password, save a copy without one")
        with converted.open("rb") as opened:
            yield from read(opened)
