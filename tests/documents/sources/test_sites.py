"""Sites as sources, served on loopback. One is built by a real generator."""

import base64
import gzip
import json
import os

import pytest
from support.web_site import generate, serving

from sayso import Collection, Principal, SaysoError
from sayso.documents.sources.remote import site as crawler

ME = Principal("me")


def page(title, *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<html><body><h1>{title}</h1><p>All about {title}.</p><nav>{anchors}</nav></body></html>"


@pytest.fixture
def site(tmp_path):
    def publish(files):
        for name, text in files.items():
            (path := tmp_path / "www" / name).parent.mkdir(parents=True, exist_ok=True)
            written = path.stat().st_mtime if path.exists() else 1e9
            path.write_bytes(text.encode() if isinstance(text, str) else text)
            os.utime(path, (written + 10, written + 10))

    with serving(tmp_path / "www") as server:
        server.publish = publish
        publish({"docs/index.html": page("Home", "a.html", "b/", "b/index.html#top", "../blog.html", "?p=2")})
        publish({"docs/a.html": page("Alpha", "./"), "docs/b/index.html": page("Beta", "../c.html")})
        publish({"docs/c.html": page("Gamma"), "docs/lone.html": page("Lone"), "blog.html": page("Blog")})
        yield server


def indexed(address):
    collection = Collection(address)
    report = collection.refresh("none", retry=True)
    return sorted(each.title for each in collection.sources(ME)), report


ALL = ["Alpha", "Beta", "Gamma", "Home"]


def test_an_answer_from_a_generated_site_cites_its_page_and_anchor(tmp_path, sayso):
    (docs := tmp_path / "docs").mkdir()
    (docs / "index.md").write_text("# Welcome\n\nThis manual is for staff.\n")
    (docs / "leave.md").write_text("# Leave\n\nRead on.\n\n## Sick days\n\nStaff get 12 sick days a year.\n")
    with serving(tmp_path / "www") as server:
        generate(docs, tmp_path / "www", server.url)
        answer = json.loads(sayso("ask", "How many sick days do staff get?", server.url, "--json").stdout)
    assert answer["sentences"][0]["citations"][0]["url"] == f"{server.url}/leave/#sick-days"
    assert f"[leave] {server.url}/leave/#sick-days" in answer["text"]


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html"])
def test_links_are_followed_under_the_path_and_each_page_is_read_once(site, start):
    assert indexed(site.url + start)[0] == ALL
    assert not {"/blog.html", "/docs/?p=2", "/docs/b/index.html"} & set(site.asked)


def test_a_file_is_read_by_itself(site):
    assert indexed(f"{site.url}/docs/a.html")[0] == ["Alpha"]


@pytest.mark.parametrize("name", ["search_index.json", "pages.json", "research.json"])
def test_json_is_named_as_skipped_and_read_by_its_own_address(site, name):
    site.publish({"docs/c.html": page("Gamma", name), f"docs/{name}": '{"text": "All about Beta."}'})
    titles, report = indexed(f"{site.url}/docs/")
    assert (titles, [skip.path for skip in report.skipped]) == (ALL, [f"{site.url}/docs/{name}"])
    assert indexed(f"{site.url}/docs/{name}")[1].documents == 1


def test_a_sitemap_adds_unlinked_pages_and_llms_txt_takes_the_place_of_both(site):
    listing = (
        "<{0} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'><{1}><loc>{2}</loc></{1}></{0}>".format
    )
    site.publish({"sitemap.xml": listing("sitemapindex", "sitemap", f"{site.url}/pages.xml.gz")})
    site.publish({"pages.xml.gz": gzip.compress(listing("urlset", "url", "/docs/lone.html").encode())})
    assert indexed(f"{site.url}/docs")[0] == [*ALL, "Lone"]
    site.publish({"llms.txt": "# Site\n\n- [A](/docs/a.md): the first\n", "docs/a.md": "# First\n\nText.\n"})
    assert indexed(site.url)[0] == ["First"]


def test_robots_txt_is_obeyed_and_what_it_forbids_is_named(site):
    site.publish({"robots.txt": "User-agent: *\nDisallow: /*/a.html$\n"})
    titles, report = indexed(f"{site.url}/docs")
    assert (titles, "/docs/a.html" in site.asked) == (ALL[1:], False)
    assert [(skip.path, "robots.txt" in skip.reason) for skip in report.skipped] == [
        (f"{site.url}/docs/a.html", True)
    ]


def test_no_link_redirect_or_sitemap_leads_to_another_origin(site, tmp_path):
    with serving(tmp_path / "www") as other:
        site.publish({"robots.txt": f"Sitemap: {other.url}/sitemap.xml\n"})
        site.publish(
            {"docs/c.html": page("Gamma", f"{other.url}/docs/", f"{site.url}@{other.url[7:]}/docs/")}
        )
        moved = 302, {"location": f"{other.url}/docs/a.html"}, b""
        site.override = lambda request: moved if request.path == "/docs/a.html" else None
        assert indexed(f"{site.url}/docs")[0] == ALL[1:]
        with pytest.raises(SaysoError, match="another origin"):
            indexed(f"{site.url}/docs/a.html")
    assert other.asked == []


def test_a_refresh_is_conditional_and_follows_edits_and_removals(site, tmp_path):
    indexed(address := f"{site.url}/docs/")
    site.publish({"docs/a.html": page("Delta")})
    (tmp_path / "www/docs/c.html").unlink()
    titles, report = indexed(address)
    assert (titles, report.changed, report.removed) == (["Beta", "Delta", "Home"], 1, 1)
    assert site.statuses["/docs/b/"] == 304


@pytest.mark.parametrize(
    "reply",
    [
        (500, {}, b""),
        (404, {}, b""),
        (403, {}, b""),
        (200, {"content-type": "text/html"}, page("Back soon").encode()),
        (302, {"location": "/blog.html"}, b""),
    ],
)
def test_a_site_that_is_down_serves_its_last_copy_and_says_how_old(site, reply):
    indexed(address := f"{site.url}/docs/")
    site.override = lambda request: reply if request.path.startswith("/docs") else None
    titles, report = indexed(address)
    assert titles == ALL
    assert "using the copy made just now" in report.notes[0]


def test_a_sign_in_page_with_links_of_its_own_replaces_nothing(site):
    site.publish({"index.html": page("Top", "docs/"), "login.html": page("Sign in", "blog.html")})
    before = indexed(site.url)[0]
    site.override = lambda it: "log" not in it.path and (302, {"location": f"/login.html?to={it.path}"}, b"")
    assert indexed(site.url)[0] == before


def test_a_page_that_is_now_refused_leaves_the_copy(site):
    indexed(address := f"{site.url}/docs/")
    site.override = lambda request: request.path == "/docs/a.html" and (403, {}, b"")
    assert indexed(address)[0] == ALL[1:]


def test_a_rule_for_a_section_covers_its_first_page_and_no_other_address_gets_round_it(site):
    Collection.define("manual", f"{site.url}/docs/", access={"b/": ["hr"]})
    assert indexed("manual")[0] == ["Alpha", "Gamma", "Home"]
    for address in (site.url, f"{site.url}/docs", f"{site.url}/docs/b/"):
        with pytest.raises(SaysoError, match="overlaps the collection manual"):
            Collection(address)


def test_a_rule_for_a_page_covers_each_spelling_of_its_address(site):
    site.publish({"docs/c.html": page("Gamma", "%61.html", f"{site.url}/docs//a.html")})
    Collection.define("manual", f"{site.url}/docs/", access={"a.html": ["hr"]})
    assert indexed("manual")[0] == ALL[1:]


def test_a_fetch_that_is_cut_short_keeps_what_it_did_not_reach(site, monkeypatch):
    monkeypatch.setattr(crawler, "MOST_PAGES", 3)
    titles, report = indexed(address := f"{site.url}/docs/")
    assert (titles, "over 3 pages" in report.notes[0]) == (["Alpha", "Beta", "Home"], True)
    site.override = lambda request: (502, {}, b"") if request.path == "/docs/b/" else None
    assert indexed(address)[0] == titles


def test_a_short_retry_after_is_waited_for_and_a_long_one_holds_off_later_fetches(site):
    busy = iter([(429, {"retry-after": 0}, b"")])
    site.override = lambda request: next(busy, None) if request.path == "/docs/a.html" else None
    assert indexed(address := f"{site.url}/docs/")[0] == ALL
    site.override = lambda request: (503, {"retry-after": 600}, b"")
    site.asked.clear()
    assert indexed(address)[0] == indexed(address)[0] == ALL
    assert site.asked == ["/robots.txt"]


def test_a_page_that_is_empty_without_javascript_is_named(site):
    site.publish({"docs/c.html": '<body><div id="app">Loading…</div><script src="app.js"></script></body>'})
    (skip,) = indexed(f"{site.url}/docs/")[1].skipped
    assert (skip.path, "JavaScript" in skip.reason) == (f"{site.url}/docs/c.html", True)


def test_no_address_writes_outside_the_copy(site, home):
    site.publish({"docs/c.html": page("Gamma", "..%2F..%2F..%2Fout", "a.html/x", "x" * 300)})
    odd = 200, {"content-type": "text/html"}, page("Odd").encode()
    site.override = lambda request: odd if request.path.endswith(("out", "x")) else None
    for _ in range(2):
        assert indexed(f"{site.url}/docs/")[0] == [*ALL, "Odd"]
    assert all("files" in path.parts for path in home.parent.rglob("out.html"))


def test_credentials_in_the_address_are_used_and_go_nowhere_else(site, sayso, home):
    login = base64.b64encode(b"ada:s3cret").decode()
    site.override = lambda request: request.headers["authorization"] != f"Basic {login}" and (401, {}, b"")
    assert "USER:PASSWORD" in sayso("index", site.url).stderr
    done = sayso("search", "Gamma", f"{site.url}/docs".replace("//", "//ada:s3cret@"), "--mentions")
    assert f"{site.url}/docs/c.html" in done.stdout
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"s3cret" not in stored + (done.stdout + done.stderr).encode()
    assert login.encode() not in stored


def test_a_local_site_is_not_reached_through_a_proxy(site, tmp_path, monkeypatch):
    with serving(tmp_path) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert indexed(f"{site.url}/docs/")[0] == ALL and proxy.asked == []
