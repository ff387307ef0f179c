"""The `Report` type and its sections, and the `Request` for one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from sayso.core.statuses import RunStatus
from sayso.documents.results import Hit
from sayso.research.brief import Brief, Conflict, render
from sayso.research.path_aliases import Aliases

NAME = "reporting"


class Kind(StrEnum):
    QUESTIONS = "questions"
    TOPIC = "topic"
    OVERVIEW = "overview"


class Change(StrEnum):
    """How a section compares with the report that was refreshed."""

    KEPT = "kept"  # Its evidence is the same, so it was not asked again.
    SAME = "same"
    CHANGED = "changed"
    NEW = "new"


@dataclass(frozen=True)
class Heading:
    """A section that is yet to be researched."""

    title: str
    question: str
    """What its research run is asked."""
    label: str = ""
    """The questionnaire's own number for it."""
    row: tuple[int, int] | None = None
    """Its table and row in the questionnaire."""


@dataclass(frozen=True)
class Questionnaire:
    """The user's own file, kept so that any process can fill in a copy."""

    name: str
    content: bytes

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def holds(self, hit: Hit) -> bool:
        """Whether a passage is from this very file."""
        with suppress(OSError):
            return Path(hit.path).name == self.name and Path(hit.path).read_bytes() == self.content
        return False


@dataclass(frozen=True)
class Request:
    kind: Kind
    title: str
    headings: tuple[Heading, ...] = ()
    questionnaire: Questionnaire | None = None
    notes: tuple[str, ...] = ()
    previous: str | None = None
    """The id of the report that this one refreshes."""


@dataclass(frozen=True)
class Section:
    title: str
    question: str
    label: str = ""
    run_id: str | None = None
    status: RunStatus = RunStatus.QUEUED
    text: str = ""
    brief: Brief = field(default_factory=Brief)
    stop_reason: str = ""
    tokens: int = 0
    cost: float | None = 0.0
    yes_no: str | None = None
    """`yes` or `no`, only where the judge finds that the brief supports it."""
    needs_person: str | None = None
    """Why a person has to finish it, if one has."""
    change: Change | None = None
    why_changed: str | None = None
    previous_text: str | None = None

    @property
    def heading(self) -> str:
        return f"{self.label} {self.title}".strip()


@dataclass(frozen=True)
class Report:
    """What a report's `run.output` holds."""

    kind: Kind
    title: str
    sections: tuple[Section, ...]
    conflicts: tuple[Conflict, ...] = ()
    contents: tuple[str, ...] = ()
    """For an overview: what is here, a line for each folder."""
    notes: tuple[str, ...] = ()


def aliased(report: Report, aliases: Aliases, sanitise: Callable[[str], str] | None = None) -> Report:
    """The report with no path of this machine in it. `sanitise` is for the text that quotes no brief."""
    clean = sanitise or aliases.within

    def shown(section: Section) -> Section:
        brief = aliases.brief(section.brief)
        text = render(brief) if brief.sentences else clean(section.text)
        reason, why = clean(section.stop_reason), section.needs_person and clean(section.needs_person)
        return replace(section, brief=brief, text=text, stop_reason=reason, needs_person=why)

    return replace(
        report,
        sections=tuple(map(shown, report.sections)),
        conflicts=aliases.brief(Brief(conflicts=report.conflicts)).conflicts,
        notes=aliases.within(report.notes),
    )
