"""The cache of converted models.

A model's folder appears by one rename, after its files are on disk, so a folder that exists was whole.
Work in progress lives beside it under a lock, and the next attempt clears what a killed one left.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.models.local import integrity
from sayso.models.local.catalog import Job, ModelUnavailableError, Source
from sayso.models.local.converted import ConvertedModel, Manifest, PublishedManifest
from sayso.progress import Progress

# Bump this when the same weights would be converted differently. It is part of each folder's name, so
# two releases can share a cache and neither opens the other's files.
FORMAT = 1

_MANIFEST = "manifest.json"


class DamagedModelError(ModelUnavailableError):
    """The model is in the cache, but not as it was written."""


def find(job: Job, *, thorough: bool = False) -> ConvertedModel | None:
    """The job's model, or None if it is not in the cache. `thorough` reads every byte to check it."""
    source = job.source()
    if not (folder := _folder(job, source)).is_dir():
        return None
    try:
        record = json.loads((folder / _MANIFEST).read_bytes())
        integrity.verify(folder, record["sizes"], record.get("checksums"), thorough)
        kind = PublishedManifest if "output" in record["manifest"] else Manifest
        return ConvertedModel(folder, record["identity"], kind(**record["manifest"]))
    except integrity.DamageError as error:
        fault = str(error)
    except OSError as error:
        fault = f"{Path(error.filename or folder).name} cannot be read: {error.strerror}"
    except (ValueError, KeyError, TypeError):
        fault = f"{_MANIFEST} is not as it was written"
    raise DamagedModelError(f"the cached {job.name}, {source.name}, is damaged ({fault})")


def is_ready(job: Job) -> bool:
    try:
        return find(job) is not None
    except DamagedModelError:
        return False


def obtain(job: Job, progress: Progress) -> ConvertedModel:
    """The job's model, fetched and converted first if it is missing or damaged."""
    try:
        return find(job) or _make(job, progress)
    except DamagedModelError as damage:
        progress.note(f"{damage}; making it again")
        try:
            return _make(job, progress)
        except SaysoError as error:
            progress.note(f"the {job.name} could not be made again")
            raise ModelUnavailableError(f"{damage}, and {error}") from error


def _make(job: Job, progress: Progress) -> ConvertedModel:
    source = job.source()
    folder = _folder(job, source)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder, source, progress):
            with suppress(DamagedModelError):
                if found := find(job):  # Another process made it meanwhile.
                    return found
            return _build(job, source, folder, progress)
    except OSError as error:
        raise ModelUnavailableError(
            f"{source.name} cannot be stored in {folder.parent} ({error.strerror or error}); "
            "free some space there, or set SAYSO_CACHE to another folder"
        ) from error


@contextmanager
def _locked(folder: Path, source: Source, progress: Progress) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        with progress.task(f"Waiting for another process to fetch {source.name}", None):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _build(job: Job, source: Source, folder: Path, progress: Progress) -> ConvertedModel:
    work = Path(f"{folder}.partial")
    shutil.rmtree(work, ignore_errors=True)
    try:
        (built := work / "built").mkdir(parents=True)
        files, version, fetch_graph = _source_files(job, source, work / "download", progress)
        from sayso.models.local.convert.build import convert

        with progress.task(f"Preparing {source.name}", None):
            manifest = convert(job, source, files, built, fetch_graph)
        identity = (
            f"{files.name if source.folder else source.name}@{version[:12]}/{source.precision}/{FORMAT}"
        )
        _write_manifest(built, identity, manifest)
        shutil.rmtree(folder, ignore_errors=True)  # A damaged copy.
        built.rename(folder)
        return ConvertedModel(folder, identity, manifest)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _source_files(
    job: Job, source: Source, scratch: Path, progress: Progress
) -> tuple[Path, str, Callable[[], object]]:
    """A folder with the model's own files, their version, and how to add its ONNX graph if it is needed."""
    if source.folder:
        return source.folder, _digest(_stamps(source.folder)), lambda: None
    from sayso.models.local.convert.hub import Download

    download = Download(job, source, scratch, progress)
    return scratch, download.checkpoint(), download.graph


def _write_manifest(built: Path, identity: str, manifest: Manifest) -> None:
    sizes = {file.name: file.stat().st_size for file in built.iterdir()}
    checksums = {name: integrity.checksum(built / name) for name in sizes}
    files = {"sizes": sizes, "checksums": checksums}
    record = {"format": FORMAT, "identity": identity, **files, "manifest": asdict(manifest)}
    (built / _MANIFEST).write_text(json.dumps(record, indent=2), encoding="utf-8")
    for path in built.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _folder(job: Job, source: Source) -> Path:
    origin: list[object] = (
        [str(source.folder), _stamps(source.folder)] if source.folder else [source.name, source.revision]
    )
    origin += [source.updated_layers] * bool(source.updated_layers)
    label = re.sub(r"[^\w.-]", "-", (source.folder or Path(source.name)).name)[:60]
    return settings.cache() / "models" / f"{label}-{_digest([FORMAT, origin, job.head, source.precision])}"


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    # Beside safetensors, a graph is only an export of them, and does not make it another model.
    graphs = () if (folder / "model.safetensors").exists() else folder.glob("onnx/**/*")
    found = (*folder.iterdir(), *folder.glob("1_Pooling/*"), *graphs)
    files = sorted(path for path in found if path.is_file())
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
