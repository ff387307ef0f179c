"""Downloading a model from the Hugging Face hub. Imported only when one is missing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

# Read at import. Without it the client adds the caller's environment to its requests.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm

from sayso.models.local.catalog import Job, ModelUnavailableError, Source
from sayso.models.local.checkpoint import Checkpoint
from sayso.models.local.convert import published
from sayso.models.local.convert.architectures import ARCHITECTURES
from sayso.progress import Progress

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_SETTINGS = (
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
    "1_Pooling/config.json",
)
_VOCABULARY = ("vocab.json", "merges.txt", "vocab.txt")
# A network that drops packets must not hold up an answer that needs no model.
_TIMEOUT_SECONDS = 10


class Download:
    """Puts a model's files in a folder, all from one commit."""

    def __init__(self, job: Job, source: Source, folder: Path, progress: Progress) -> None:
        self._job, self._source, self._folder, self._progress = job, source, folder, progress
        if constants.HF_HUB_OFFLINE:
            raise _unavailable(job, source, "HF_HUB_OFFLINE is set")
        with _hub_errors(job, source):
            self._commit = self._metadata(_CONFIG, source.revision).commit_hash or source.revision
            listing = huggingface_hub.model_info(source.name, revision=self._commit, timeout=_TIMEOUT_SECONDS)
        self._offered = {file.rfilename for file in listing.siblings or ()}
        if self._offered.isdisjoint([_WEIGHTS, *published.GRAPHS]):
            raise _refused(job, source, f"it has no {_WEIGHTS} and no model.onnx")

    def checkpoint(self) -> str:
        """The settings, the tokenizer, and the weights if we can convert them. Returns the commit."""
        vocabulary = ("tokenizer.json",) if "tokenizer.json" in self._offered else _VOCABULARY
        with _hub_errors(self._job, self._source):
            for name in filter(self._offered.__contains__, (_CONFIG, *_SETTINGS, *vocabulary)):
                self._fetch(name, lambda done: None)
        with suppress(ValueError, AttributeError, TypeError):  # Converting says what is wrong with it.
            if Checkpoint(self._folder).config.get("model_type") in ARCHITECTURES:
                self._fetch_large([_WEIGHTS])
        return self._commit

    def graph(self) -> None:
        """The ONNX file, if there is one, and the files that hold its weights."""
        if name := next(filter(self._offered.__contains__, published.GRAPHS), None):
            self._fetch_large([name])
            beside = published.data_files(self._folder / name)
            self._fetch_large([str(PurePosixPath(name).parent / file) for file in beside])

    def _fetch_large(self, names: list[str]) -> None:
        if not (names := sorted(self._offered.intersection(names))):
            return
        with _hub_errors(self._job, self._source):
            size = sum(self._metadata(name, self._commit).size or 0 for name in names)
            with self._progress.task(f"Fetching {self._source.name}", size, "bytes") as advance:
                for name in names:
                    self._fetch(name, advance)

    def _fetch(self, name: str, advance: Callable[[int], None]) -> None:
        huggingface_hub.hf_hub_download(
            self._source.name, name, revision=self._commit, local_dir=self._folder, tqdm_class=_bar(advance)
        )

    def _metadata(self, name: str, revision: str) -> huggingface_hub.HfFileMetadata:
        address = huggingface_hub.hf_hub_url(self._source.name, name, revision=revision)
        return huggingface_hub.get_hf_file_metadata(address, timeout=_TIMEOUT_SECONDS)


@contextmanager
def _hub_errors(job: Job, source: Source) -> Iterator[None]:
    try:
        yield
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise _refused(job, source, "the hub has no such model, or it is private") from error
    except errors.RemoteEntryNotFoundError as error:
        raise _refused(job, source, f"it has no {_CONFIG}") from error
    except errors.HfHubHTTPError as error:
        raise _refused(job, source, f"the hub answered {error.response.status_code}") from error
    except Exception as error:  # The client's transport differs by version, and its errors with it.
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise  # The disk, not the network.
        raise _unavailable(job, source, f"the hub cannot be reached ({type(error).__name__})") from error


def _bar(advance: Callable[[int], None]) -> type[tqdm]:
    """A tqdm class that draws nothing and reports its progress to `advance`."""

    class Relay(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            advance(int(n or 0))

    return Relay


def _unavailable(job: Job, source: Source, cause: str) -> ModelUnavailableError:
    return ModelUnavailableError(
        f"{source.name} must be fetched, and {cause}; "
        f"run `sayso models fetch {job.name}` with a network, or set {job.variable} to a model's folder"
    )


def _refused(job: Job, source: Source, cause: str) -> ModelUnavailableError:
    return ModelUnavailableError(
        f"{source.name} cannot be fetched: {cause}; set {job.variable} to another model's name or folder"
    )
