"""A Git repository as a source: `git+URL[@BRANCH][#FOLDER]`, fetched by the user's own `git`.

Nothing is checked out. Blobs are read from a bare, shallow repository, so no hook, filter, attribute,
submodule or link of the source's takes effect.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

from sayso.core.errors import SaysoError
from sayso.core.text import clip, storable
from sayso.documents.passages import Passage
from sayso.documents.sources.remote.types import (
    LARGEST_FILE,
    MOST_BYTES,
    TOO_LARGE,
    Address,
    Fetch,
    FetchError,
    File,
    Listing,
)
from sayso.system.subprocesses import kill_tree

# A word of the host's name -> the path of a file at a commit, and the fragment that marks lines.
_HOSTS = {
    "github": ("blob", "?plain=1#L{}-L{}"),
    "gitlab": ("-/blob", "?plain=1#L{}-{}"),
    "bitbucket": ("src", "#lines-{}:{}"),
    "codeberg": ("src/commit", "?display=source#L{}-L{}"),
    "gitea": ("src/commit", "?display=source#L{}-L{}"),
    "forgejo": ("src/commit", "?display=source#L{}-L{}"),
}
_NOT_FILES = {
    "120000": "it is a link, and links in a repository are not followed",
    "160000": "it is a submodule; name its repository as another source",
}
# Set while one of Git's hooks runs, these would point the commands at the user's own repository.
_OTHER_REPOSITORY = "DIR WORK_TREE COMMON_DIR INDEX_FILE OBJECT_DIRECTORY QUARANTINE_PATH SHALLOW_FILE"
_SETTINGS = (f"core.hooksPath={os.devnull}", "gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1")
_STALLED_SECONDS, _POLL_SECONDS = 30, 0.5
_TOO_MUCH = f"its download is over {MOST_BYTES // 10**9} GB; clone what you need, and name the folder"


class _Entry(NamedTuple):
    mode: str
    blob: str
    size: int
    path: str


def address(parts: SplitResult) -> Address:
    (login, _, host), is_ssh = parts.netloc.rpartition("@"), parts.scheme == "git+ssh"
    user = f"{parts.username}@" if is_ssh and parts.username else ""
    folder = parts.fragment.removeprefix("subdirectory=").strip("/")
    url = f"{parts.scheme}://{user}{host.lower()}{parts.path.rstrip('/')}{'#' * bool(folder)}{folder}"
    if any(character in _split(url)[1] for character in ":*^~ ") or ".." in folder.split("/"):
        raise SaysoError(f"{url}: that is no branch or folder; write git+URL@BRANCH#FOLDER")
    return Address(url, "" if is_ssh else login)


def family(url: str) -> str:
    """The repository, whichever protocol reaches it."""
    parts = urlsplit(_split(url)[0])
    return f"git {parts.hostname}{parts.path.removesuffix('.git').lower()}/"


def fetch(job: Fetch) -> Listing:
    repository, branch, folder = _split(job.address.url)
    listing, changed = Listing(commit=(commit := _fetch_commit(job, repository, branch))), {}
    for entry in _entries(job, commit, folder):
        name = entry.path.removeprefix(f"{folder}/") if entry.path != folder else folder.rpartition("/")[2]
        url = _url(repository, commit, entry.path)
        if any(part.startswith(".") and part != ".saysoignore" for part in name.split("/")):
            continue
        if reason := _NOT_FILES.get(entry.mode) or (TOO_LARGE if entry.size > LARGEST_FILE else None):
            listing.skipped[name] = url, reason
            continue
        job.count(entry.size)
        listing.files[name] = File(url, (entry.blob,))
        if name not in job.previous or job.previous[name].tag != (entry.blob,):
            changed[name] = entry
    if not listing.files and folder:
        raise FetchError(f"it has no files under {folder}; check the folder's name")
    with _git(job, "cat-file", "--batch", stdin="".join(f"{it.blob}\n" for it in changed.values())) as blobs:
        for name, entry in changed.items():
            blobs.readline()
            content = blobs.read(entry.size + 1)[:-1]
            if reason := job.write(name, content):
                listing.skipped[name] = listing.files.pop(name).url, reason
    return listing


def link(url: str, path: str, passage: Passage) -> str:
    if not passage.lines:
        return url
    known = _host(url) if url.startswith("http") else None
    return url + (known[1] if known else "#L{}-L{}").format(*passage.lines)


def _split(url: str) -> tuple[str, str, str]:
    """The repository as Git names it, the branch and the folder."""
    parts = urlsplit(url.removeprefix("git+"))
    path, _, branch = parts.path.partition("@")
    return f"{parts.scheme}://{parts.netloc}{path}", unquote(branch) or "HEAD", unquote(parts.fragment)


def _host(url: str) -> tuple[str, str] | None:
    return next((_HOSTS[word] for word in (urlsplit(url).hostname or "").split(".") if word in _HOSTS), None)


def _url(repository: str, commit: str, path: str) -> str:
    if not (known := _host(repository)):
        return f"git+{repository}@{commit}/{quote(path)}"
    parts = urlsplit(repository)
    site = f"https://{parts.hostname}" if parts.scheme == "ssh" else f"{parts.scheme}://{parts.netloc}"
    return f"{site}{parts.path.removesuffix('.git')}/{known[0]}/{commit}/{quote(path)}"


def _fetch_commit(job: Fetch, repository: str, branch: str) -> str:
    # Left by a kill: the copy's own lock keeps other fetches out.
    for leftover in [*job.state.rglob("*.lock"), *job.state.glob("objects/pack/tmp_*")]:
        leftover.unlink()
    _run(job, "init", "--quiet", "--bare", "--template=")
    before = _run(job, "for-each-ref", "--format=%(objectname)")
    options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    if login := job.address.login:
        repository = repository.replace("://", f"://{login}@", 1)
    most_bytes = _bytes_in(job.state) + MOST_BYTES
    _run(job, "fetch", *options, "--", repository, f"+{branch}:refs/copy", most_bytes=most_bytes)
    if before and before != _run(job, "rev-parse", "refs/copy"):
        _run(job, "gc", "--quiet", "--prune=now")  # Text that the source has removed leaves the disk too.
    return _run(job, "rev-parse", "refs/copy^{commit}").strip()


def _entries(job: Fetch, commit: str, folder: str) -> Iterator[_Entry]:
    for line in _run(job, "ls-tree", "-r", "-z", "--long", commit, "--", folder or ".").split("\0")[:-1]:
        described, path = line.split("\t", 1)
        mode, _, blob, size = described.split()
        yield _Entry(mode, blob, int(size) if size.isdecimal() else 0, path)


def _run(job: Fetch, *arguments: str, most_bytes: int = 0) -> str:
    with _git(job, *arguments, most_bytes=most_bytes) as output:
        return storable(os.fsdecode(output.read()))


@contextmanager
def _git(job: Fetch, *arguments: str, stdin: str = "", most_bytes: int = 0) -> Iterator[IO[bytes]]:
    """Run Git to its end, and yield what it printed. It has no terminal, so it cannot wait for a password."""
    environment = dict(os.environ, GIT_TERMINAL_PROMPT="0", GIT_LITERAL_PATHSPECS="1")
    for name in _OTHER_REPOSITORY.split():
        environment.pop(f"GIT_{name}", None)
    settings = (*_SETTINGS, f"http.lowSpeedTime={_STALLED_SECONDS}")
    command = ["git", f"--git-dir={job.state}", *(word for each in settings for word in ("-c", each))]
    if ":" in job.address.login:  # Or Git would hand the password to a helper, which stores it.
        command += ["-c", "credential.helper="]
    with (
        tempfile.TemporaryFile(dir=job.state.parent) as given,
        tempfile.TemporaryFile(dir=job.state.parent) as output,
        tempfile.TemporaryFile(dir=job.state.parent) as errors,
    ):
        given.write(stdin.encode())
        given.seek(0)
        try:
            git = subprocess.Popen(
                [*command, *arguments],
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=job.state.parent,
                env=environment,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise FetchError("git is not installed; install it, or download the files") from None
        if not _ends_within(job, git, most_bytes):
            shutil.rmtree(job.state, ignore_errors=True)
            raise FetchError(_TOO_MUCH)
        if git.returncode:
            errors.seek(0)
            cause = _cause(errors.read().decode(errors="replace"))
            raise FetchError(f'git says "{cause}"; check that `git ls-remote` needs no prompt for it')
        output.seek(0)
        yield output


def _ends_within(job: Fetch, git: subprocess.Popen[bytes], most_bytes: int) -> bool:
    """Wait for Git. It is killed at the job's deadline, or once the repository outgrows any `most_bytes`."""
    try:
        while git.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                git.wait(min(job.seconds_left(), _POLL_SECONDS))
            if most_bytes and _bytes_in(job.state) > most_bytes:
                return False
        return True
    finally:
        if git.poll() is None:
            kill_tree(git.pid)
            git.wait()


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # Git renames its files as it goes.
                total += Path(parent, name).stat().st_size
    return total


def _cause(said: str) -> str:
    """Git's first line, less any login and any path of this machine, since a server's callers see it."""
    line = said.strip().partition("\n")[0].removeprefix("fatal: ")
    return clip(re.sub(r"(?<=://)[^/\s]*@|(?<=')/[^']*/", "", line), 200)
