"""A web site as a source: the pages under one path of one origin."""

import hashlib
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import SplitResult, unquote, urlsplit

from sayso.documents import formats
from sayso.documents.passages import Passage
from sayso.documents.sources.remote import pages
from sayso.documents.sources.remote.client import Client, Reply, SkipError, normalised
from sayso.documents.sources.remote.types import (
    Address,
    Fetch,
    FetchError,
    File,
    Listing,
)

MOST_PAGES = 5_000
_MOST_SITEMAPS = 50
# A site that fails this many requests in a row is down, and is asked no further.
_MOST_FAILURES = 5
_BY_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "application/pdf": ".pdf",
}
# What a site is made of, though Sayso could read some of it.
_ASSETS = re.compile(
    r"(?i)(?:\.(?:css|m?js|map|xml|png|jpe?g|gif|svg|webp|ico|bmp|tiff?|woff2?|[ot]tf|eot|zip|gz|mp[34])"
    r"|/404\.html)$"
)
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"\\|?*]|(?:^|(?<=/))[.~]')
# A page that stands in for all others may still differ in a time or a request's id.
_IDS = re.compile(rb"[0-9a-fA-F]+")
# JSON may be a search index, which repeats every page, restricted ones included. Its name does not tell.
_NOT_A_PAGE = "it is data, not a page; name its address to read it"
_ALL_ALIKE = (
    "most pages now give one same answer, as during maintenance or before a sign-in; "
    "if that is meant, run `sayso collections remove` on it"
)


def address(parts: SplitResult) -> Address:
    return Address(normalised(parts.geturl()), parts.netloc.rpartition("@")[0])


def family(url: str) -> str:
    return f"site {_page(url).partition('://')[2].rstrip('/')}/"


def fetch(job: Fetch) -> Listing:
    with Client(job) as client:
        return _Crawl(job, client).run()


def link(url: str, path: str, passage: Passage) -> str:
    if path.endswith(".html") and (anchor := pages.anchor(path, passage)):
        return f"{url}#{anchor}"
    return f"{url}#page={passage.page}" if passage.page else url


def _without_index(url: str) -> str:
    return re.sub(r"/index\.html?$", "/", url)


def _page(url: str) -> str:
    """What a page's spellings share. A second copy would get another name, which its rule would not match."""
    return unquote(_without_index(url))


class _Crawl:
    """A page leaves the copy only when the site says that it is gone, never because it was not reached."""

    def __init__(self, job: Fetch, client: Client) -> None:
        self._job, self._client, self._start = job, client, job.address.url
        self._scope = _without_index(self._start).rstrip("/") + "/"
        self._listing = Listing(files=dict(job.previous))
        self._names = {file.url: name for name, file in job.previous.items()}
        self._spellings = {_page(url): url for url in self._names}
        self._queue, self._queued, self._visited = deque[str](), set[str](), set[str]()
        self._seen_instead = Counter[object]()
        """How many of the earlier pages now give one same refusal, redirect or text."""

    def run(self) -> Listing:
        last_part = _page(self._start).rpartition("/")[2]
        listed = [self._start] if "." in last_part and formats.can_read(last_part) else self._llms_txt()
        self._add(listed or [self._start, *self._sitemaps(), *self._earlier_links()])
        # Earlier pages go last, so that a site too slow for one fetch is finished by later ones.
        self._queue = deque(sorted(self._queue, key=self._names.__contains__))
        self._add([] if listed else self._names)
        self._crawl(follow=not listed)
        if listed and not self._listing.problem:
            for url in self._names:
                if _page(url) not in self._visited:
                    self._drop(url)
        if max(self._seen_instead.values(), default=0) > max(len(self._names) / 2, 2):
            raise FetchError(_ALL_ALIKE)
        return self._listing

    def _crawl(self, *, follow: bool) -> None:
        failures = 0
        while self._queue and failures < _MOST_FAILURES:
            try:
                self._add(self._visit(self._queue.popleft()) * follow)
                failures = 0
            except FetchError as error:
                self._listing.problem, self._listing.retry_after = str(error), error.retry_after
                failures += _MOST_FAILURES if error.retry_after else 1
            self._job.advance(1)

    def _add(self, urls: Iterable[str]) -> None:
        for url in (self._spellings.get(_page(each), each) for each in urls):
            is_wanted = url == self._start or url in self._names or self._is_in_scope(url)
            if is_wanted and _page(url) not in self._queued:
                if len(self._queued) >= MOST_PAGES and url not in self._names:
                    self._listing.problem = f"it has over {MOST_PAGES:,} pages; name a part of it"
                    continue
                self._queued.add(_page(url))
                self._queue.append(url)

    def _earlier_links(self) -> Iterator[str]:
        for url, name in self._names.items():
            if name.endswith(".html"):
                yield from pages.links(url, (self._job.copy / name).read_bytes())

    def _is_in_scope(self, url: str) -> bool:
        return f"{url}/".startswith(self._scope) and "?" not in url and not _ASSETS.search(url)

    def _llms_txt(self) -> list[str]:
        for url in dict.fromkeys([f"{self._scope}llms.txt", f"{self._client.origin}/llms.txt"]):
            if (reply := self._client.optional(url)) and reply.type != "text/html":
                return list(filter(self._is_in_scope, pages.markdown_links(reply)))
        return []

    def _sitemaps(self) -> Iterator[str]:
        sitemaps = [f"{self._scope}sitemap.xml", *self._client.sitemaps, f"{self._client.origin}/sitemap.xml"]
        for at, url in enumerate(sitemaps):  # An index of sitemaps adds to the list.
            if at < _MOST_SITEMAPS and url not in sitemaps[:at] and (reply := self._client.optional(url)):
                listed, further = pages.sitemap_links(reply)
                sitemaps += further
                yield from listed

    def _visit(self, url: str) -> list[str]:
        """Bring one page up to date, and return its links."""
        if _page(url) in self._visited:
            return []
        self._visited.add(_page(url))
        if url != self._start and url.lower().endswith(".json"):
            self._drop(url, _NOT_A_PAGE)
            return []
        try:
            reply = self._client.get(url, lambda url: self._job.previous.get(self._names.get(url, "")))
        except SkipError as skip:
            self._drop(url, "" if skip.is_gone and url != self._start else str(skip))
            self._seen_instead[str(skip)] += url in self._names and not skip.is_gone
            return []
        if reply.url != url:
            self._drop(url)
            self._seen_instead[reply.url.partition("?")[0]] += url in self._names
            is_seen = _page(reply.url) != _page(url) and _page(reply.url) in self._visited
            if is_seen or not (url == self._start or self._is_in_scope(reply.url)):
                return []
            self._visited.add(_page(reply.url))
        return [] if reply.is_unchanged else self._keep(reply)

    def _keep(self, reply: Reply) -> list[str]:
        self._drop(reply.url)
        name, content = self._name(reply.url, reply.type), reply.content
        is_html = name.endswith(".html")
        if is_html and pages.needs_javascript(content):
            reason = "it is empty without JavaScript; name its repository, or save it from a browser"
        elif not formats.can_read(name):
            reason = "its format is not one that Sayso reads"
        else:
            is_same = name in self._job.previous and (self._job.copy / name).read_bytes() == content
            reason = "" if is_same else self._job.write(name, content)
            self._seen_instead[hash(_IDS.sub(b"", content))] += name in self._job.previous and not is_same
        if reason:
            self._listing.skipped[name] = reply.url, reason
        else:
            self._listing.files[name] = File(reply.url, reply.validators)
        return pages.links(reply.url, content) if is_html else []

    def _drop(self, url: str, reason: str = "") -> None:
        self._listing.files.pop(self._names.get(url, ""), None)
        if reason:
            self._listing.skipped[self._name(url, "text/html")] = url, reason

    def _name(self, url: str, content_type: str) -> str:
        """`/hr/` becomes `hr/hr.html`: its source is `hr`, and a rule for the folder covers it."""
        page = _without_index(url)
        path = page.removeprefix(self._scope) if page.startswith(self._scope) else urlsplit(page).path
        path = _UNSAFE_IN_A_NAME.sub("_", "/".join(filter(None, unquote(path).split("/"))))
        is_bare_text = content_type == "text/plain" and not PurePosixPath(path).suffix
        suffix = ".txt" if is_bare_text else _BY_TYPE.get(content_type, "")
        in_folder = f"{path}/{PurePosixPath(path).name}" if path else "index"
        name = path if path and path.endswith(suffix) else in_folder + suffix
        holder = self._listing.files.get(name) or self._job.previous.get(name)
        if holder is None or holder.url == url:
            return name
        taken = PurePosixPath(name)
        return str(taken.with_stem(f"{taken.stem}-{hashlib.sha256(url.encode()).hexdigest()[:6]}"))
