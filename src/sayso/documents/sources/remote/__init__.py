"""Documents that live elsewhere. Each source is copied into a folder of the home, and indexed as any other.

A new kind of source is one module with the functions of `Source`, and one row of `SOURCES`.
"""

import re
from importlib import import_module
from typing import TypeGuard, cast
from urllib.parse import urlsplit

from sayso.core.errors import SaysoError
from sayso.core.text import printable
from sayso.documents.sources.remote.types import Address, Source

SOURCES = {
    "git+https": "git",
    "git+http": "git",
    "git+ssh": "git",
    "git+file": "git",
    "https": "site",
    "http": "site",
}
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|git\+[\w.-]+@|git@[\w.-]+:", re.IGNORECASE)
_LINES = re.compile(r"(#L|#lines-)\d+(-L|-|:)\d+$")


def is_address(target: object) -> TypeGuard[str]:
    return isinstance(target, str) and bool(_ADDRESS.match(target))


def parse(target: str) -> Address:
    """Split off the credentials. No error repeats the target, since it may hold them."""
    source = source_of(target)
    try:
        parts = urlsplit(target.strip())
        is_valid = parts.port != 0 and printable(target) == target and "\n" not in target
    except ValueError:
        is_valid = False
    if not is_valid or not (parts.hostname or parts.scheme == "git+file") or not source.address(parts).url:
        raise SaysoError("that address is not valid; check its host and port, and percent-encode a password")
    if parts.query:
        raise SaysoError("an address may have no query, which could hold a key; leave out `?` and the rest")
    return source.address(parts)


def without_login(target: str) -> str:
    """Any target, as it may be shown and stored."""
    return parse(target).url if is_address(target) else target


def may_overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((source_of(each).family(each) for each in (one, other)), key=len)
    return longer.startswith(shorter)


def source_of(address: str) -> Source:
    if not (module := SOURCES.get(address.partition("://")[0].lower())):
        raise SaysoError(
            "Sayso cannot read that kind of address; write https://HOST/PATH for a site, and "
            "git+https://HOST/PATH, git+ssh://git@HOST/PATH or git+file:///PATH for a repository"
        )
    return cast(Source, import_module(f"{__name__}.{module}"))


def at_lines(url: str | None, lines: tuple[int, int] | None) -> str | None:
    """A link to a passage's lines, narrowed to those of a quote. Any other link stays as it is."""
    return _LINES.sub(rf"\g<1>{lines[0]}\g<2>{lines[1]}", url) if url and lines else url
