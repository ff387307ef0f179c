"""Real repositories as sources, over `file` and Git's own HTTP backend on loopback."""

import base64
import json
import os
import shutil
import subprocess
from email.parser import BytesHeaderParser
from pathlib import Path

import pytest
from support.web_site import serving

from sayso import Collection, Principal, SaysoError

ME = Principal("me")
LEAVE = "# Leave\n\nAsk your manager first.\n\nStaff get 25 days of leave a year.\n"


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(repository, files):
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).unlink() if text is None else (repository / name).write_text(text)
    git(repository, "add", "-f", ".")
    git(repository, "commit", "-qm", "Change")
    return git(repository, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (folder := tmp_path / "handbook").mkdir()
    git(folder, "init", "-qb", "main")
    commit(folder, {"docs/leave.md": LEAVE, "README.md": "The handbook is kept here.\n"})
    return folder


def indexed(address):
    collection = Collection(address)
    return collection, collection.refresh("none", retry=True)


def sources(collection):
    return sorted(each.source for each in collection.sources(ME))


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_an_answer_cites_the_commit_and_the_lines(repository, sayso):
    head, address = git(repository, "rev-parse", "HEAD"), f"git+{repository.as_uri()}"
    answer = json.loads(sayso("ask", "How many days of leave do staff get?", address, "--json").stdout)
    (cited,) = [c for each in answer["sentences"] for c in each["citations"] if "25 days" in c["quote"]]
    assert (cited["commit"], cited["url"]) == (head, f"{address}@{head}/docs/leave.md#L5-L5")
    assert f"{head}/docs/leave.md#L" in answer["text"]
    assert "copies" not in answer["text"]


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("https://github.com/acme/hb.git", "https://github.com/acme/hb/blob/{}/docs/leave.md?plain=1#L1-L5"),
        (
            "ssh://git@gitlab.acme.example/a/hb",
            "https://gitlab.acme.example/a/hb/-/blob/{}/docs/leave.md?plain=1#L1-5",
        ),
        ("https://bitbucket.org/acme/hb", "https://bitbucket.org/acme/hb/src/{}/docs/leave.md#lines-1:5"),
    ],
)
def test_the_usual_hosts_get_links_to_the_lines(repository, address, link):
    # The user's own settings hold, so nothing but the local repository is reached.
    git(repository, "config", "--global", f"url.{repository.as_uri()}.insteadOf", address)
    (hit,) = indexed(f"git+{address}")[0].read("leave", ME)
    assert hit.url == link.format(git(repository, "rev-parse", "HEAD"))


@pytest.mark.parametrize("ending", ["@release/1#docs", "@release/1#subdirectory=docs/"])
def test_a_branch_and_a_folder_choose_what_is_read(repository, ending):
    git(repository, "checkout", "-qb", "release/1")
    commit(repository, {"docs/pay.md": "Pay comes monthly.\n"})
    git(repository, "checkout", "-q", "main")
    assert sources(indexed(f"git+{repository.as_uri()}{ending}")[0]) == ["leave", "pay"]


def test_an_update_reads_only_what_changed_and_keeps_no_history(repository, home):
    address = f"git+{repository.as_uri()}"
    indexed(address)
    head = commit(repository, {"README.md": None, "docs/pay.md": "Pay comes monthly.\n"})
    collection, report = indexed(address)
    assert (report.added, report.changed, report.removed) == (1, 0, 1)
    assert collection.read("leave", ME)[0].commit == head
    (state,) = home.glob("copies/*/*/state")
    assert git(state, "cat-file", "--batch-all-objects", "--batch-check").count("commit") == 1


def test_nothing_of_the_repository_runs_and_no_link_is_followed(repository, tmp_path, home):
    (tmp_path / "private.md").write_text("The door code is kept in the safe.\n")
    (repository / "link.md").symlink_to(tmp_path / "private.md")
    git(repository, "config", "--global", "filter.run.smudge", f"touch {tmp_path}/ran")
    commit(repository, {".gitattributes": "*.md filter=run\n", ".gitignore": "*.md\n"})
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git(repository, "commit", "-qm", "Add a submodule")
    collection, report = indexed(f"git+{repository.as_uri()}")
    assert sources(collection) == ["README", "leave"]
    assert [skip.path.rpartition("/")[2] for skip in report.skipped] == ["link.md", "vendor"]
    assert not (tmp_path / "ran").exists()
    assert b"door code" not in stored_bytes(home)


def test_a_file_in_git_lfs_is_named_as_unread(repository):
    indexed(address := f"git+{repository.as_uri()}")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
    commit(repository, {"docs/leave.md": pointer})
    collection, report = indexed(address)
    (skip,) = report.skipped
    assert sources(collection) == ["README"] and skip.path.endswith("leave.md") and "Git LFS" in skip.reason


def test_a_download_over_the_limit_is_stopped_and_leaves_the_disk(repository, home, monkeypatch):
    monkeypatch.setattr("sayso.documents.sources.remote.git.MOST_BYTES", 50_000)
    commit(repository, {"dump.txt": os.urandom(100_000).hex()})
    with pytest.raises(SaysoError, match="its download is over"):
        indexed(f"git+{repository.as_uri()}#docs")
    assert not list(home.glob("copies/*/*/state"))


def test_a_repository_that_is_gone_serves_its_last_copy_and_says_how_old(repository, sayso):
    address = f"git+{repository.as_uri()}"
    indexed(address)
    shutil.rmtree(repository)
    collection, report = indexed(address)
    assert sources(collection) == ["README", "leave"]
    assert "using the copy made just now" in report.notes[0]
    answer = json.loads(sayso("ask", "How many days of leave do staff get?", address, "--json").stdout)
    assert (answer["status"], answer["notes"]) == ("completed", list(report.notes[:1]))


def test_a_copy_belongs_to_one_tenant(repository):
    indexed(address := f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    with pytest.raises(SaysoError, match="cannot be fetched"):
        Collection(address, tenant="other").refresh("none")


@pytest.mark.services
def test_on_postgresql_a_machine_that_lacks_the_copy_gives_its_links(
    repository, database, home, tmp_path, monkeypatch
):
    (here,) = indexed(address := f"git+{repository.as_uri()}")[0].read("leave", ME)
    shutil.rmtree(home / "copies")
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "other"))
    (there,) = indexed(address)[0].read("leave", ME)
    assert here.url and (there.url, there.commit) == (here.url, here.commit)
    assert not (tmp_path / "other/copies").exists()


def test_a_name_that_a_folder_shares_shows_no_path_of_the_home(repository):
    collection = indexed([f"git+{repository.as_uri()}", repository / "docs"])[0]
    assert sources(collection) == ["README", "handbook/docs/leave.md", "leave.md"]


def test_a_named_collection_has_access_rules_and_takes_its_copy_with_it(repository, sayso, home):
    Collection.define("staff", address := f"git+{repository.as_uri()}", access={"docs/": ["hr"]})
    assert sources(indexed("staff")[0]) == sources(indexed(address)[0]) == ["README"]
    sayso("collections", "remove", "staff")
    assert list(home.glob("copies/*/*"))
    sayso("collections", "remove", address)
    assert not list(home.glob("copies/*/*"))


def test_credentials_in_the_address_are_used_and_go_nowhere_else(repository, tmp_path, sayso, home):
    def backend(request):
        if request.headers["authorization"] != f"Basic {base64.b64encode(b'ada:s3cr/et').decode()}":
            return 401, {"www-authenticate": "Basic"}, b""
        path, _, query = request.path.partition("?")
        cgi = {"GIT_PROJECT_ROOT": str(tmp_path), "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path}
        cgi |= {"REQUEST_METHOD": request.command, "QUERY_STRING": query}
        cgi |= {"CONTENT_TYPE": request.headers.get("content-type", "")}
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | cgi, capture_output=True)
        headers, _, body = done.stdout.partition(b"\r\n\r\n")
        return 200, dict(BytesHeaderParser().parsebytes(headers)), body

    with serving(tmp_path) as server:
        server.override = backend
        address = f"git+{server.url}/handbook".replace("//", "//ada:s3cr%2Fet@")
        refused = sayso("index", address.replace("ada", "bob"))
        added = sayso("collections", "add", "staff", address)
        found = sayso("ask", "How many days of leave do staff get?", address, "--json")
    assert refused.returncode == 2
    assert "25 days" in found.stdout
    shown = "".join(each.stdout + each.stderr for each in (refused, added, found)).encode()
    for secret in (b"s3cr", base64.b64encode(b"ada:s3cr/et")):
        assert secret not in shown + stored_bytes(home)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("git+{}@nowhere", "couldn't find remote ref nowhere"),
        ("git+{}#nowhere", "no files under nowhere"),
        ("git+{}#../..", "no branch or folder"),
        ("git+{}@a:b", "no branch or folder"),
        ("git+ext://sh -c true", "cannot read that kind of address"),
        ("git@example.com:acme/hb.git", r"git\+ssh://git@HOST/PATH"),
        ("git+https://ada:s3cret@/hb", "not valid"),
        ("http://ada:s3cret@127.0.0.999/", "not valid"),
        ("git+{}?token=s3cret", "no query"),
    ],
)
def test_a_bad_address_is_refused_with_its_cause(repository, address, cause):
    with pytest.raises(SaysoError, match=cause) as refused:
        indexed(address.format(repository.as_uri()))
    assert "s3cret" not in str(refused.value)


def test_a_copy_of_the_first_format_is_searched_while_its_repository_is_gone(repository, home):
    address = f"git+{repository.as_uri()}"
    Collection.define("hb", address)
    fixture = Path(__file__).with_name("copy-1.json").read_text()
    stored = json.loads(fixture.replace("git+file:///srv/handbook", address))
    next(home.glob("indexes/*/hb-*.json")).write_text(json.dumps(stored["definition"]))
    next(home.glob("copies/*/*/copy.json")).write_text(json.dumps(stored["copy"]))
    next(home.glob("copies/*/*/files/handbook")).joinpath("leave.md").write_text(LEAVE)
    shutil.rmtree(repository)

    (hit,) = indexed("hb")[0].read("leave.md", ME)
    assert hit.commit == stored["copy"]["listing"]["commit"] and hit.commit in hit.url
