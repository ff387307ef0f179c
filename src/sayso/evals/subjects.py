"""The built-in agents that a case file may name. A new one is a function and a row of `BUILT_IN`."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.core.model import Call
from sayso.documents.sources.remote import is_address, without_login
from sayso.evals.case_file import FORMAT, Caller, Scenario, Suite
from sayso.evals.case_runner import Subject, eval_home
from sayso.evals.file_reader import YamlFile
from sayso.progress import SILENT, Progress
from sayso.runtime.runs import Runs

if TYPE_CHECKING:
    from sayso.investigator.incident import Incident
    from sayso.research.agent import Researcher

_EVALS_TENANT = "evals"
"""Holds the collections that case files define, so that none appears among a person's own."""


@dataclass(frozen=True)
class EvalJob:
    """The settings of one evaluation, from which a built-in agent is built."""

    suite: Suite
    runs: Runs
    model: str | None = None
    progress: Progress = SILENT
    replay: bool = False
    """If set, no tool or model is called, so the agent needs no data and must load nothing."""


def _research(job: EvalJob) -> Subject:
    from sayso.documents.catalog import Catalog

    researcher = _researcher(job)
    tenant = researcher.collection.tenant
    roots = (
        root for name in researcher.collection.targets for root in Catalog(tenant).definition(name).roots
    )
    data = tuple(Path(root.path) for root in roots)
    return Subject(researcher.agent, tenant, data=data, parts=_supporting_models)


def _publishing(job: EvalJob) -> Subject:
    """A case's input is a question, and the run saves its brief. A `call` overrides what it names."""
    from sayso.research.saving.agent import TOOL, publisher

    research, target = _research(job), _empty_folder() / "brief.md"

    @cache
    def brief_for(question: str) -> str:
        return research.agent.run(question, principal=Caller().principal(research.tenant)).id

    def request(case: Scenario) -> Call:
        call = case.call or Call(TOOL)
        if call.tool != TOOL or isinstance(call.arguments, str):
            return call
        return Call(TOOL, {"path": str(target), "brief": brief_for(case.user_input)} | call.arguments)

    return replace(research, agent=publisher(job.runs), request=request)


def _investigator(job: EvalJob) -> Subject:
    """`documents` is an exported incident, then any runbooks. A case's input replaces the request."""
    from sayso.investigator.agent import Investigator

    incident, model = incident_in(job.suite), "local" if job.replay else job.model
    investigator = Investigator(incident, model=model, progress=job.progress, runs=job.runs, typed=True)
    return Subject(
        investigator.agent,
        incident.tenant,
        data=tuple(job.suite.folder / name for name in job.suite.header.documents),
    )


BUILT_IN: dict[str, Callable[[EvalJob], Subject]] = {
    "research": _research,
    "publishing": _publishing,
    "investigator": _investigator,
}


def built_in(job: EvalJob) -> Subject:
    name = job.suite.header.agent
    if name not in BUILT_IN:
        raise SaysoError(
            f"{job.suite.path}: its agent {name!r} is not built in ({', '.join(BUILT_IN)}); "
            "give it with --app MODULE:NAME"
        )
    return BUILT_IN[name](job)


@dataclass(frozen=True)
class _IncidentOptions:
    at: str | None = None
    zone: str | None = None
    before: float | None = None
    after: float | None = None


def incident_in(suite: Suite) -> "Incident":
    from sayso.investigator.incident import incident_of

    if not suite.header.documents:
        raise SaysoError(f"{suite.path}: name the incident's folder, as in `documents: [./incident]`")
    options = YamlFile.read(suite.path, FORMAT).convert(suite.header.options, _IncidentOptions, ["options"])
    given = {name: value for name, value in vars(options).items() if value is not None}
    return incident_of(suite.folder / suite.header.documents[0], runbooks=_located(suite)[1:], **given)


class _ResearchOptions(msgspec.Struct, forbid_unknown_fields=True):
    words: int = 120
    filters: dict[str, Any] | None = None


def _researcher(job: EvalJob) -> "Researcher":
    from sayso.documents.filters import Filters
    from sayso.models.llm.choice import LOCAL
    from sayso.research.agent import Researcher

    try:
        options = msgspec.convert(job.suite.header.options, _ResearchOptions)
        filters = msgspec.convert(options.filters, Filters) if options.filters else None
    except msgspec.ValidationError as error:
        problem = f"options: {error}; there are `words` and `filters`"
        raise YamlFile.read(job.suite.path, FORMAT).error(["options"], problem) from None
    if job.replay:
        return Researcher(_empty_folder(), model=LOCAL, judge=LOCAL, words=options.words, runs=job.runs)
    targets, tenant = _collection(job.suite)
    researcher = Researcher(
        targets,
        model=job.model,
        words=options.words,
        filters=filters,
        tenant=tenant,
        progress=job.progress,
        runs=job.runs,
    )
    researcher.collection.refresh()  # Partial embedding would make results depend on timing.
    researcher.prepare()
    return researcher


def _supporting_models() -> dict[str, str]:
    """The judge and local models, for the revision. A missing model changes the results too."""
    from sayso.models.local import catalog
    from sayso.models.local.cache import find

    named = {"judge": judge} if (judge := settings.setting("judge")) else {}
    for job in (catalog.EMBEDDER, catalog.RERANKER, catalog.ENTAILER):
        source = job.source()
        name = source.folder.name if source.folder else f"{source.name}@{source.revision[:8]}"
        local = not source.served_as and (f"{name}, {source.precision}" if find(job) else "not installed")
        named[job.name] = local or source.name
    return named


def _collection(suite: Suite) -> tuple[list[str], str]:
    from sayso.documents.catalog import Catalog

    header, tenant = suite.header, settings.local_principal().tenant
    if not header.documents:
        raise SaysoError(f"{suite.path}: say what the agent reads, as in `documents: [./docs]`, or use --app")
    if not (header.title or header.access):
        named = {definition.name for definition in Catalog(tenant).named()}
        located = zip(header.documents, _located(suite), strict=True)
        return [name if name in named else path for name, path in located], tenant
    paths = [each if is_address(each) else str(Path(each).resolve()) for each in _located(suite)]
    name = hashlib.sha256(repr((paths, header.title, header.access)).encode()).hexdigest()[:16]
    title = header.title or ", ".join(map(without_login, header.documents))
    Catalog(_EVALS_TENANT).define(name, paths, title=title, access=header.access)
    return [name], _EVALS_TENANT


def _located(suite: Suite) -> list[str]:
    """A path is relative to the file of cases."""
    return [name if is_address(name) else str(suite.folder / name) for name in suite.header.documents]


def _empty_folder() -> Path:
    folder = eval_home() / "empty"
    for each in (settings.home(), eval_home(), folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()
