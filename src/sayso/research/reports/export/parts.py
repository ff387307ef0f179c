"""What a report says, as a list of parts that every format writes in its own way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from sayso.core.statuses import RunStatus
from sayso.core.text import counted, printable
from sayso.research.brief import Brief, Citation, Conflict, Sentence, conflict_line, locations, source_lines
from sayso.research.reports.report import Change, Kind, Report, Section

_CODE = re.compile(r"```\n(.*?)\n```", re.DOTALL)
_INLINE_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_CHANGES = {
    Change.CHANGED: "changed",
    Change.NEW: "new",
    Change.SAME: "asked again with the same answer",
    Change.KEPT: "not asked again, as the evidence is the same",
}


class Style(StrEnum):
    TITLE = auto()
    HEADING = auto()
    TEXT = auto()
    STRONG = auto()
    ITEM = auto()
    CODE = auto()
    QUOTE = auto()
    NOTE = auto()
    SOURCE = auto()


@dataclass(frozen=True)
class Part:
    style: Style
    text: str
    url: str | None = None
    """Always http or https."""

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """Its text, cut at inline code, and whether each piece is code. A command keeps its backticks."""
        cut = [self.text] if self.style in (Style.CODE, Style.SOURCE) else _INLINE_CODE.split(self.text)
        return [(text, at % 2 == 1) for at, text in enumerate(cut) if text]


def writable(text: str) -> str:
    """Escape what could mislead a reader, or that XML cannot hold."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")


def summary(report: Report) -> str:
    answered = sum(section.status is RunStatus.COMPLETED for section in report.sections)
    whole = counted(len(report.sections), "question" if report.kind is Kind.QUESTIONS else "section")
    counts = [f"{answered} of {whole} answered", counted(len(report.conflicts), "conflict")]
    if report.kind is Kind.QUESTIONS:
        counts.append(
            f"{sum(bool(section.needs_person) for section in report.sections)} for a person to finish"
        )
    return ", ".join(counts) + "."


def report_parts(report: Report) -> list[Part]:
    sections = (part for section in report.sections for part in _section(section))
    return [Part(Style.TITLE, report.title), *_opening(report), *sections]


def brief_parts(question: str, brief: Brief) -> list[Part]:
    return [Part(Style.TITLE, question), *_brief(brief)]


def as_text(report: Report) -> str:
    """The report for a terminal, and for `run.text`."""
    lines = []
    for part in report_parts(report):
        if part.style in (Style.TITLE, Style.HEADING):
            lines += ["", part.text, ("=" if part.style is Style.TITLE else "-") * min(len(part.text), 80)]
        else:
            indent = {Style.ITEM: "- ", Style.CODE: "    ", Style.QUOTE: "  ", Style.SOURCE: "  "}
            lines += (indent.get(part.style, "") + line for line in part.text.split("\n"))
    return "\n".join(lines).strip()


def _opening(report: Report) -> Iterator[Part]:
    yield Part(Style.STRONG, summary(report))
    changes = Counter(section.change for section in report.sections)
    if counts := [f"{changes[change]} {words}" for change, words in _CHANGES.items() if changes[change]]:
        yield Part(Style.TEXT, f"Since the last report: {'; '.join(counts)}.")
    yield from (Part(Style.NOTE, f"Note: {note}") for note in report.notes)
    answered = [it for it in report.sections if it.status is RunStatus.COMPLETED]
    lists = {
        "What changed": [f"{it.heading} ({it.why_changed})" for it in report.sections if it.why_changed],
        "Not answered": [it.heading for it in report.sections if it.status is not RunStatus.COMPLETED],
        "Answered, but to be looked at": [
            f"{it.heading} ({it.needs_person})" for it in answered if it.needs_person
        ],
        "What is here": list(report.contents),
    }
    for title, items in lists.items():
        yield from [Part(Style.HEADING, title)] * bool(items) + [Part(Style.ITEM, item) for item in items]
    if report.conflicts:
        yield Part(Style.HEADING, "Where the documents seem to disagree")
        yield from (part for conflict in report.conflicts for part in _conflict(conflict))


def _section(section: Section) -> Iterator[Part]:
    yield Part(Style.HEADING, section.heading)
    if section.yes_no:
        yield Part(Style.STRONG, f"{section.yes_no.title()}.")
    if section.brief.sentences:
        yield from _brief(_without_labels(section.brief, section.title))
    else:
        why = section.stop_reason or "it has not been asked yet"
        yield Part(Style.STRONG, f"Not answered: {why}.")
        yield from (Part(Style.NOTE, f"Note: {note}") for note in section.brief.notes)
        yield from [Part(Style.NOTE, "Nearest, but not an answer:")] * bool(section.brief.nearest)
        yield from map(_quote, section.brief.nearest)
    if section.why_changed:
        before = section.previous_text and f" Before: {' '.join(section.previous_text.split())}"
        yield Part(Style.NOTE, f"Changed, as {section.why_changed}.{before or ''}")


def _without_labels(brief: Brief, title: str) -> Brief:
    """A quote opens with its headings, which need not be repeated where they are the section's own."""
    labels = re.compile(f"^(?:(?:{'|'.join(map(re.escape, title.split(' > ')))}): )+", re.IGNORECASE)
    return replace(
        brief, sentences=tuple(replace(it, text=labels.sub("", it.text)) for it in brief.sentences)
    )


def _brief(brief: Brief) -> Iterator[Part]:
    yield from _paragraphs(brief.sentences)
    yield from (part for conflict in brief.conflicts for part in _conflict(conflict, quotes=False))
    yield from (Part(Style.STRONG, f"Unanswered: {part}") for part in brief.unanswered)
    yield Part(Style.NOTE, "Sources:")
    for line, url in source_lines([*brief.citations, *brief.mentions]).items():
        yield Part(Style.SOURCE, line, _link(url))
    yield from (Part(Style.NOTE, f"Note: {note}") for note in brief.notes)


def _paragraphs(sentences: Sequence[Sentence]) -> Iterator[Part]:
    for sentence in sentences:
        style = Style.ITEM if sentence.bullet == "-" else Style.TEXT
        for at, text in enumerate(_CODE.split(sentence.marked.removeprefix("- "))):
            if words := " ".join(text.split()):
                yield Part(Style.CODE, text) if at % 2 else Part(Style.TEXT if at else style, words)


def _conflict(conflict: Conflict, *, quotes: bool = True) -> Iterator[Part]:
    yield Part(Style.TEXT, conflict_line(conflict))
    yield from map(_quote, conflict.citations if quotes else ())


def _quote(citation: Citation) -> Part:
    return Part(
        Style.QUOTE, f'"{" ".join(citation.quote.split())}" ({locations([citation])})', _link(citation.url)
    )


def _link(url: str | None) -> str | None:
    return url if url and re.fullmatch(r"https?://[^\s<>\\`]+", url) else None
