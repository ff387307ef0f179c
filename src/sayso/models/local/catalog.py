"""The default local model for each job, and the settings that replace it."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.models.local import engine
from sayso.system.files import expand_home

_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w./-]*))?", re.ASCII)
# The providers that have an API for each job.
_PROVIDERS = {"embedder": ("compatible", "openai", "ollama"), "reranker": ("compatible",)}


class ModelUnavailableError(SaysoError):
    """The model cannot be fetched or run now, or its server fails. Callers fall back, and say so."""


class Head(StrEnum):
    """What a network gives for a sequence."""

    STATES = "states"  # A vector for each token.
    CLASSES = "classes"  # A logit for each label.


class Precision(StrEnum):
    FLOAT32 = "float32"
    INT8 = "int8"


@dataclass(frozen=True)
class Source:
    """A model on the hub, in a folder, or on a server."""

    name: str
    revision: str = "main"
    precision: Precision = Precision.FLOAT32
    folder: Path | None = None
    updated_layers: int = 0
    """How many of its top layers take a low-rank update, if we have trained one for it."""
    served_as: str = ""
    """For a model on a server, the job whose settings say where that is."""


@dataclass(frozen=True)
class Job:
    """A model's role, such as `embedder`. Its name is also the setting that replaces its model."""

    name: str
    head: Head
    megabytes: int  # The default model's download.
    default: Source

    @property
    def variable(self) -> str:
        return f"SAYSO_{self.name.upper()}"

    def source(self) -> Source:
        """The model in use. One that a person names keeps full precision: int8 is unmeasured on it."""
        named, english = settings.setting(self.name), self.name.removeprefix("multilingual_")
        if named is None and english != self.name and (shared := JOBS[english]._served()):
            return shared
        if served := self._served():
            return served
        if named is None or named == self.default.name:
            # The int8 operators run on a CPU only.
            return replace(self.default, precision=Precision.FLOAT32) if engine.gpus() else self.default
        if found := _HUB_NAME.fullmatch(named):
            if not found["revision"] and Path(named).is_dir():  # The working folder must not decide which.
                raise SaysoError(
                    f"{named} names both a folder here and a model on the hub; set {self.variable} to "
                    f"./{named} for the folder, or to {named}@main for the hub's"
                )
            if (found["name"], found["revision"]) == (self.default.name, self.default.revision):
                return replace(self.default, precision=Precision.FLOAT32)
            return Source(found["name"], found["revision"] or "main")
        if (folder := expand_home(named)).is_dir():
            return Source(named, folder=folder.resolve())
        servers = " or ".join(f"{provider}:NAME" for provider in self._providers())
        raise SaysoError(
            f"{named}: no such folder; set {self.variable} to a model's folder, or to its name on the "
            f"Hugging Face hub, such as {self.default.name}" + (servers and f", or for a server to {servers}")
        )

    def _served(self) -> Source | None:
        provider, colon, _ = (named := settings.setting(self.name) or "").partition(":")
        return Source(named, served_as=self.name) if colon and provider in self._providers() else None

    def _providers(self) -> tuple[str, ...]:
        return _PROVIDERS.get(self.name.removeprefix("multilingual_"), ())


def _job(name: str, head: Head, megabytes: int, model: str, revision: str, updated_layers: int = 0) -> Job:
    return Job(name, head, megabytes, Source(model, revision, Precision.INT8, None, updated_layers))


EMBEDDER = _job(
    "embedder",
    Head.STATES,
    91,
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
)
RERANKER = _job(
    "reranker",
    Head.CLASSES,
    91,
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    updated_layers=6,
)
ENTAILER = _job(
    "entailer",
    Head.CLASSES,
    369,
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    updated_layers=6,
)
MULTILINGUAL_EMBEDDER = _job(
    "multilingual_embedder",
    Head.STATES,
    480,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
MULTILINGUAL_RERANKER = _job(
    "multilingual_reranker",
    Head.CLASSES,
    488,
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
)

FOR_ENGLISH = (EMBEDDER, RERANKER, ENTAILER)
JOBS = {job.name: job for job in (*FOR_ENGLISH, MULTILINGUAL_EMBEDDER, MULTILINGUAL_RERANKER)}
