"""Putting a report together from its plan and its sections' results. No sentence is added to a brief."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from sayso.core.model import ToolResult
from sayso.core.statuses import RunStatus
from sayso.research.brief import Conflict, render
from sayso.research.reports.export.parts import as_text, summary
from sayso.research.reports.plans.refreshing import compared
from sayso.research.reports.questionnaires import with_rows_reviewed
from sayso.research.reports.report import Change, Heading, Kind, Report, Request, Section
from sayso.research.reports.results import Plan, Research, plan_in, research_in
from sayso.research.reports.yes_no import is_closed, yes_or_no
from sayso.runtime.checks import Accept, Draft
from sayso.verify import Verifier


@dataclass(frozen=True)
class ReportCheck:
    """The report's completion check. It is `completed` if any section is, and `no_evidence` if all are."""

    request: Request
    verifier: Verifier

    def __call__(self, draft: Draft) -> Accept:
        report = with_rows_reviewed(self.request, assembled(self.request, draft.results, self.verifier))
        unanswered = [part for section in report.sections for part in section.brief.unanswered]
        status, reason = RunStatus.NO_EVIDENCE, summary(report).rstrip(".")
        if any(section.status is RunStatus.COMPLETED for section in report.sections):
            status = RunStatus.COMPLETED
        elif stopped := next((it for it in report.sections if it.status is not RunStatus.NO_EVIDENCE), None):
            status, reason = RunStatus.UNVERIFIED, f"no section has an answer, and one ended {stopped.status}"
        return Accept(as_text(report), msgspec.to_builtins(report), status, unanswered, reason)


def assembled(request: Request, results: Sequence[ToolResult], verifier: Verifier | None = None) -> Report:
    """The report as far as it has come. Without a verifier, no section gains a yes or a no."""
    plan, done = plan_in(results) or Plan(headings=request.headings), research_in(results)
    headings = plan.headings
    if done.keys() - {heading.question for heading in headings}:  # An LLM chose the sections.
        headings = tuple(Heading(question, question) for question in done)
    sections = [_section(heading, done.get(heading.question)) for heading in headings]
    notes = [*request.notes, *plan.notes]
    if request.previous:
        sections = list(_with_changes(sections, done, plan))
        now = {name for section in sections for name in (section.question, section.title)}
        gone = (it.section for it in plan.earlier if now.isdisjoint((it.section.question, it.section.title)))
        notes += (f"No longer a section: {section.title}" for section in gone)
    if request.kind is Kind.QUESTIONS:
        sections = [_reviewed(section, verifier) for section in sections]
    else:
        sections = list(_without_repeats(sections))
    conflicts = _distinct([*plan.conflicts, *(it for section in sections for it in section.brief.conflicts)])
    return Report(request.kind, request.title, tuple(sections), conflicts, plan.contents, tuple(notes))


def _section(heading: Heading, research: Research | None) -> Section:
    section = research.section if research else Section(heading.title, heading.question)
    return replace(section, title=heading.title, label=heading.label)


def _with_changes(sections: Iterable[Section], done: dict[str, Research], plan: Plan) -> Iterator[Section]:
    by_question = {research.section.question: research for research in plan.earlier}
    by_title = {research.section.title: research for research in plan.earlier}
    for section in sections:
        earlier = by_question.get(section.question) or by_title.get(section.title)
        yield compared(section, now, earlier) if (now := done.get(section.question)) else section


def _reviewed(section: Section, verifier: Verifier | None) -> Section:
    # Without its section's name, "Is data encrypted?" would be confirmed by any data.
    stands_alone = section.question == section.title
    if verifier and stands_alone and not (section.change is Change.KEPT and section.yes_no):
        section = replace(section, yes_no=yes_or_no(section.title, section.brief, verifier))
    return replace(section, needs_person=_why_a_person(section))


def _why_a_person(section: Section) -> str | None:
    if section.status is RunStatus.NO_EVIDENCE:
        return "no answer was found in the documents"
    if section.status is not RunStatus.COMPLETED:
        return f"it has no answer ({section.status})"
    if section.brief.conflicts:
        return "the documents disagree"
    if section.brief.unanswered:
        return "part of it is unanswered"
    if section.brief.notes:
        return " ".join(section.brief.notes).rstrip(".")
    if is_closed(section.title) and not section.yes_no:
        return "neither yes nor no could be confirmed"
    return None


def _without_repeats(sections: Iterable[Section]) -> Iterator[Section]:
    """Drop the passages that an earlier section has cited, and a section that then says nothing new.

    A sentence is not dropped for its words alone: two procedures may share a step, or a "Never:".
    """
    cited: set[str] = set()
    said: set[str] = set()
    for section in sections:
        every = section.brief.sentences
        fresh = tuple(it for it in every if cited.isdisjoint(each.passage for each in it.citations))
        if every and said.issuperset(it.text for it in fresh):
            continue
        cited.update(each.passage for it in fresh for each in it.citations)
        said.update(it.text for it in fresh)
        if fresh == every:
            yield section
        else:
            brief = replace(section.brief, sentences=fresh, answer=None)
            yield replace(section, brief=brief, text=render(brief))


def _distinct(conflicts: Iterable[Conflict]) -> tuple[Conflict, ...]:
    return tuple({frozenset(side.quote for side in it.citations): it for it in conflicts}.values())
