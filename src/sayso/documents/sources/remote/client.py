"""A crawler's HTTP client. It stays on one origin, and obeys `robots.txt` and `Retry-After`."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urljoin

import httpx2
from protego import Protego

from sayso.core.text import clip
from sayso.documents.sources.remote.types import LARGEST_FILE, TOO_LARGE, Fetch, FetchError, File
from sayso.system.http import is_local, retry_after

_AGENT = "sayso"
_TIMEOUT = httpx2.Timeout(30, connect=10)
_MOST_REDIRECTS, _MOST_TRIES = 8, 3
# A longer `Retry-After` ends this fetch, and holds off the next one, for a day at most.
_LONGEST_WAIT_SECONDS, _LONGEST_HOLD_SECONDS = 30.0, 86_400.0
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_DOUBLED_SLASH = re.compile(r"(?<!:)//+")


class SkipError(Exception):
    """The site has answered, and this page is not to be had."""

    def __init__(self, reason: str, *, is_gone: bool = False) -> None:
        super().__init__(reason)
        self.is_gone = is_gone


@dataclass(frozen=True)
class Reply:
    url: str
    """After any redirects."""
    type: str = ""
    content: bytes = b""
    validators: tuple[str, ...] = ()
    is_unchanged: bool = False


def normalised(url: str, base: str = "") -> str:
    """One spelling for each page, with no credential or fragment. Empty if it is not valid."""
    try:
        found = httpx2.URL(urljoin(base, url.strip()))
    except (httpx2.InvalidURL, ValueError):
        return ""
    return f"{found.scheme}://{found.netloc.decode()}{_DOUBLED_SLASH.sub('/', found.raw_path.decode())}"


class Client:
    def __init__(self, job: Fetch) -> None:
        self._job, self._robots, self._asked = job, Protego.parse(""), 0.0
        self.origin = normalised("/", job.address.url).rstrip("/")
        user, _, password = map(unquote, job.address.login.partition(":"))
        auth = (user, password) if job.address.login else None
        direct = httpx2.HTTPTransport() if is_local(self.origin) else None
        self._http = httpx2.Client(
            timeout=_TIMEOUT, headers={"user-agent": _AGENT}, auth=auth, transport=direct
        )

    def __enter__(self) -> Self:
        try:
            self._read_robots()
        except BaseException:
            self._http.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @property
    def sitemaps(self) -> list[str]:
        return [normalised(url, self.origin) for url in self._robots.sitemaps]

    def optional(self, url: str) -> Reply | None:
        """A file that a site need not have."""
        try:
            return self.get(url)
        except SkipError:
            return None
        except FetchError as error:
            if error.retry_after:
                raise
            return None

    def get(self, url: str, known: Callable[[str], File | None] = lambda _: None) -> Reply:
        """Follow redirects within the origin. `known` gives a page's earlier copy, if there is one."""
        for _ in range(_MOST_REDIRECTS):
            if not url.startswith(f"{self.origin}/"):
                elsewhere = clip(url.partition("?")[0], 200)
                raise SkipError(f"it redirects to {elsewhere}, another origin; name that address to read it")
            if not self._robots.can_fetch(url, _AGENT):
                raise SkipError("the site's robots.txt forbids it; name its repository or a folder instead")
            if isinstance(reply := self._request(url, known(url)), Reply):
                return reply
            url = reply
        raise SkipError("it redirects in a loop; tell the site's owner")

    def _read_robots(self) -> None:
        """As RFC 9309 has it, a missing file allows everything, and a failing one nothing."""
        with suppress(SkipError):
            reply = self.get(f"{self.origin}/robots.txt")
            self._robots = Protego.parse(reply.content.decode("utf-8-sig", "replace"))

    def _request(self, url: str, known: File | None) -> Reply | str:
        """The page, or the address that it redirects to."""
        asked = zip(_VALIDATORS.values(), known.tag if known else (), strict=False)
        conditions, wait = {name: value for name, value in asked if value and value.isascii()}, 0.0
        for _ in range(_MOST_TRIES):
            self._pause(wait)
            try:
                with self._http.stream("GET", url, headers=conditions) as response:
                    status = response.status_code
                    if response.has_redirect_location:
                        return normalised(response.headers["location"], url)
                    if status == 304 and conditions:
                        return Reply(url, is_unchanged=True)
                    if status == 200:
                        return self._reply(url, response)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                raise FetchError(f"{clip(str(error), 200) or 'no answer'}; check the address") from None
            if status in (404, 410):
                raise SkipError(f"there is no such page ({status}); check the address", is_gone=True)
            remedy = "write https://USER:PASSWORD@HOST/PATH" if status == 401 else "try it in a browser"
            if status < 500 and status != 429:
                raise SkipError(f"the site refuses it ({status}); {remedy}")
            if (told := retry_after(response.headers)) is None or (wait := told) > _LONGEST_WAIT_SECONDS:
                break
        remedy = f"it asks for a pause of {wait:,.0f} seconds" if wait else remedy
        raise FetchError(f"{url} answers {status}; {remedy}", min(wait, _LONGEST_HOLD_SECONDS))

    def _pause(self, wait: float) -> None:
        due = max(wait, self._asked + (self._robots.crawl_delay(_AGENT) or 0) - time.monotonic())
        time.sleep(min(due, self._job.seconds_left()))
        self._job.seconds_left()
        self._asked = time.monotonic()

    def _reply(self, url: str, response: httpx2.Response) -> Reply:
        content = bytearray()
        for chunk in response.iter_bytes():
            self._job.seconds_left()
            self._job.count(len(chunk))
            content += chunk
            if len(content) > LARGEST_FILE:
                raise SkipError(TOO_LARGE)
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind.startswith("text/") and response.charset_encoding:  # The file must read without its header.
            with suppress(LookupError, UnicodeError):
                content = bytearray(content.decode(response.charset_encoding).encode())
        return Reply(url, kind, bytes(content), tuple(response.headers.get(name, "") for name in _VALIDATORS))
