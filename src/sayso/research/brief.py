"""The `Brief` type (a research run's checked answer), its citations, and its rendering as text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from sayso.core.text import counted
from sayso.documents.display_paths import shown_path
from sayso.documents.passages import Block
from sayso.documents.results import Coverage, Hit
from sayso.documents.sources.remote import at_lines

DEFAULT_WORDS = 120
_LISTED_FILES = 5
# Chinese and Japanese put no spaces between words, which average two characters.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{1,2}")


def count_words(text: str) -> int:
    return len(text.split() if text.isascii() else _UNSPACED.sub(" w ", text).split())


@dataclass(frozen=True)
class Citation:
    """An unbroken stretch of a document, less its markup, and where it stands."""

    source: str
    path: str
    quote: str
    page: int | None = None
    lines: tuple[int, int] | None = None
    place: str | None = None
    """The position where it is neither line nor page: `slide 3`."""
    date: str | None = None
    """The date that the document gives for itself."""
    passage: str = ""
    """The id of the retrieved passage that holds the quote."""
    url: str | None = None
    """Where the quote is in its repository or site. `path` is then the copy in Sayso's home."""
    commit: str | None = None
    offset: int | None = field(default=None, compare=False)
    """Where the quote starts in its passage, counted through the text of its blocks."""


def citation_of(hit: Hit, quoted: Block) -> Citation:
    place, url = (quoted.page, quoted.lines, quoted.place), at_lines(hit.url, quoted.lines)
    return Citation(
        hit.source, hit.path, quoted.text, *place, hit.date, hit.id, url, hit.commit, quoted.offset
    )


@dataclass(frozen=True)
class Sentence:
    text: str
    """Without citation marks."""
    verdict: str
    """`quoted` or `supported`."""
    citations: tuple[Citation, ...]
    bullet: str = ""
    """What stands before it in a list: `-` or `2.`."""

    @property
    def marked(self) -> str:
        marks = " ".join(f"[{source}]" for source in dict.fromkeys(c.source for c in self.citations))
        # A mark on the line of a closing fence would break the fence.
        gap = "\n" if self.text.endswith("\n```") else " "
        return f"{self.bullet} {self.text}{gap}{marks}".lstrip(" ")


@dataclass(frozen=True)
class Conflict:
    """Two retrieved passages that disagree."""

    reason: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Brief:
    """What `run.output` holds. With no evidence it has no sentences."""

    sentences: tuple[Sentence, ...] = ()
    answer: str | None = None
    """A short span of a checked sentence, where one answers the question."""
    conflicts: tuple[Conflict, ...] = ()
    unanswered: tuple[str, ...] = ()
    """The parts of the question that were not answered, in the user's words."""
    mentions: tuple[Citation, ...] = ()
    """For "which documents mention X": each document that does."""
    notes: tuple[str, ...] = ()
    """What the reader should know about how the brief was made, such as a fallback."""
    first_pass: bool = False
    """Whether the first draft passed the check as it stood."""
    nearest: tuple[Citation, ...] = ()
    """With no evidence: the quotes that came closest. They are not an answer."""

    @property
    def citations(self) -> list[Citation]:
        parts: list[Sentence | Conflict] = [*self.sentences, *self.conflicts]
        return [citation for part in parts for citation in part.citations]


def brief_in(output: object) -> Brief | None:
    """The brief in a run's output, if any. A run that was loaded without its agent holds it as plain JSON."""
    if isinstance(output, dict) and {"sentences", "conflicts", "first_pass"} <= output.keys():
        with suppress(msgspec.ValidationError):
            return msgspec.convert(output, Brief)
    return output if isinstance(output, Brief) else None


def render(brief: Brief) -> str:
    """The brief as text: cited sentences, conflicts, unanswered parts, sources and notes."""
    cited = {citation.source for citation in brief.citations}
    others = [citation for citation in brief.mentions if citation.source not in cited]
    sections = [
        [sentence.marked for sentence in brief.sentences],
        [conflict_line(conflict) for conflict in brief.conflicts],
        [f"Unanswered: {part}" for part in brief.unanswered],
        ["Sources:", *(f"  {line}" for line in source_lines(brief.citations))],
        ["Also mentioned in:", *(f"  {line}" for line in source_lines(others))] if others else [],
        [f"Note: {note}" for note in brief.notes],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def render_no_evidence(
    collection: str, coverage: Coverage, nearest: Sequence[Citation], notes: Iterable[str]
) -> str:
    """The text of a no-evidence result: what was searched. It does not repeat the question."""
    unread = [skip for skip in (*coverage.skipped, *coverage.partly_read) if not skip.is_empty]
    lines = [
        f"No matching evidence in {collection}",
        f"Searched {counted(coverage.passages, 'passage')} in {counted(coverage.documents, 'document')}.",
        *(f"Could not read {shown_path(path)}: {reason}" for path, reason in unread[:_LISTED_FILES]),
    ]
    if (more := len(unread) - _LISTED_FILES) > 0:
        lines.append(f"Could not read {counted(more, 'more file')}; `sayso index` lists them.")
    lines += (f"Note: {note}" for note in notes)
    if nearest:
        lines += ["", "Nearest, but not an answer:"]
        lines += (f'  "{" ".join(each.quote.split())}" ({locations([each])})' for each in nearest)
    return "\n".join(lines)


def conflict_line(conflict: Conflict) -> str:
    sides = " and ".join(f"[{citation.source}] ({citation.date})" for citation in conflict.citations)
    return f"Conflict: {sides} disagree; {conflict.reason}."


def source_lines(citations: Iterable[Citation]) -> dict[str, str | None]:
    """A line for each source, with the URL of its first citation."""
    by_source: dict[str, list[Citation]] = {}
    for citation in citations:
        by_source.setdefault(citation.source, []).append(citation)
    return {f"[{source}] {locations(cited)}": cited[0].url for source, cited in by_source.items()}


def locations(citations: list[Citation]) -> str:
    """`path:3-5, 9` in a text file, and `path, page 2` elsewhere. A URL takes the place of a path."""
    path = citations[0].url or shown_path(citations[0].path)
    spans: list[list[int]] = []
    for first, last in sorted(c.lines for c in citations if c.lines):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    if spans and citations[0].url:
        links = (
            at_lines(c.url, (a, b)) for a, b in spans for c in citations if c.lines and a <= c.lines[0] <= b
        )
        return ", ".join(filter(None, dict.fromkeys(links)))
    if spans:
        return f"{path}:" + ", ".join(
            f"{first}-{last}" if last > first else str(first) for first, last in spans
        )
    places = (c.place or (f"page {c.page}" if c.page else "") for c in citations)
    return ", ".join([path, *filter(None, dict.fromkeys(places))])
