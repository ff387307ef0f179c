"""`sayso check`: whether each sentence of a text is supported by a folder."""

import os
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso import settings
from sayso.cli.batch import Row, answer_lines
from sayso.cli.terminal import Bars, json_option, say, say_json, tell
from sayso.core.errors import SaysoError
from sayso.core.text import clip
from sayso.documents.locations import shown_path
from sayso.workflows.reports import finding_as_json, reviewed_as_json

if TYPE_CHECKING:
    from sayso.research.brief import Citation
    from sayso.research.review import Reviewed, Reviewer
    from sayso.verify import Verifier

_WIDTH, _MARGIN = 100, 14
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{1,4}|[~.]?/\S+")
_TEXT_SUFFIXES = ("", ".md", ".markdown", ".txt")


@click.command()
@click.argument("draft")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--judge", metavar="PROVIDER:NAME", help="An LLM that must agree with each supported sentence.")
@json_option
def check(draft: str, paths: tuple[str, ...], judge: str | None, as_json: bool) -> None:
    """Check each sentence of DRAFT against documents.

    DRAFT is a file, or the text itself. A sentence that ends in [source] is held to that document; for
    any other, evidence is searched for. Exits 1 if a sentence fails.

    With - for DRAFT, read JSON Lines of {id, claim, evidence: [text]} from stdin and write one result a
    line. Lines that bring their evidence need no PATH.
    """
    from sayso.encoders import LocalModels
    from sayso.providers import llm
    from sayso.verify import ModelJudge, Verifier

    if draft != "-" and not paths:
        raise click.UsageError("name the file or folder to check DRAFT against")
    file = _file_named(draft)
    text, progress = _read(file) if file else draft, Bars()
    verifier = Verifier(LocalModels(progress), judge=ModelJudge(llm(judge)) if judge else None)
    reviewer = _reviewer(paths, file, verifier, progress) if paths else None
    if draft == "-" or reviewer is None:
        answer_lines("claim", lambda row: _answer(row, verifier, reviewer))
        return
    sentences = _review(text, reviewer, progress)
    if as_json:
        say_json({"sentences": [reviewed_as_json(sentence) for sentence in sentences]})
    else:
        say("\n\n".join([*map(_report, sentences), _summary(sentences)]))
    sys.exit(0 if all(sentence.finding.passed for sentence in sentences) else 1)


def _file_named(draft: str) -> Path | None:
    if draft != "-" and os.path.exists(draft):  # noqa: PTH110 - unlike Path, it takes text of any length
        return Path(draft)
    if _FILE_NAME.fullmatch(draft):
        raise SaysoError(f"{draft}: no such file; correct the name, or give the text itself")
    return None


def _read(path: Path) -> str:
    from sayso.documents import formats
    from sayso.documents.formats.decoding import decode

    if path.is_dir():
        raise SaysoError(f"{path}: is a folder; give the draft first, and then what to check it against")
    try:
        if path.suffix.lower() in _TEXT_SUFFIXES:
            return decode(path.read_bytes())
        return "\n\n".join(block.labelled for document in formats.read(path) for block in document.blocks)
    except formats.UnreadableError as error:
        raise SaysoError(f"{path}: cannot be checked, {error}") from error


def _reviewer(paths: tuple[str, ...], file: Path | None, verifier: "Verifier", progress: Bars) -> "Reviewer":
    from sayso.documents.collection import Collection
    from sayso.research.review import Reviewer

    principal = settings.local_principal()
    collection = Collection(paths, tenant=principal.tenant, progress=progress)
    collection.refresh("if_quick")
    if skipped := collection.coverage(principal).skipped:
        tell(f"note: {len(skipped):,} of the files could not be read; `sayso index` says why")
    return Reviewer(collection, principal, verifier, ignore=file and file.resolve())


def _review(text: str, reviewer: "Reviewer", progress: Bars) -> list["Reviewed"]:
    claims = reviewer.claims(text)
    if not claims:
        raise SaysoError("the draft has no sentence to check; give some text, or a file that holds it")
    sentences = []
    with progress.task("Checking sentences", len(claims)) as advance:
        for sentence in reviewer.review(claims):
            sentences.append(sentence)
            advance(1)
    return sentences


def _answer(row: Row, verifier: "Verifier", reviewer: "Reviewer | None") -> Row:
    """A claim of several sentences is as good as its worst."""
    evidence = row.get("evidence")
    if evidence is None and reviewer:
        if not (claims := reviewer.claims(row["claim"])):
            raise SaysoError('its "claim" has no sentence; give one')
        return reviewed_as_json(min(reviewer.review(claims), key=lambda sentence: sentence.finding.score))
    if not isinstance(evidence, list) or not all(isinstance(each, str) for each in evidence):
        raise SaysoError('it has no list of texts under "evidence"; add one, or name a PATH to search')
    return finding_as_json(verifier.verify(row["claim"], evidence))


def _report(sentence: "Reviewed") -> str:
    finding = sentence.finding
    label = finding.verdict if finding.passed else finding.verdict.upper()
    lines = [_wrapped(sentence.text, label)]
    if finding.problem:
        lines.append(_wrapped(f"It {finding.problem}."))
    for citation in sentence.citations[: None if finding.passed else 1]:
        quote = "" if finding.verdict == "quoted" else f' "{clip(citation.quote, 240)}"'
        lines.append(_wrapped(f"{'' if finding.passed else 'Closest: '}{_place(citation)}{quote}"))
    for other in sentence.disputed_by:
        dated = f" ({other.date})" if other.date else ""
        lines.append(_wrapped(f'But {_place(other)}{dated} disagrees: "{clip(other.quote, 240)}"'))
    return "\n".join(lines)


def _place(citation: "Citation") -> str:
    where = citation.place or (citation.page and f"page {citation.page}")
    line = f":{citation.lines[0]}" if citation.lines else ""
    return f"[{citation.source}] {shown_path(citation.path)}{line}{f', {where}' if where else ''}"


def _wrapped(text: str, label: str = "") -> str:
    first, rest = label.ljust(_MARGIN), " " * _MARGIN
    return textwrap.TextWrapper(_WIDTH, first, rest, break_on_hyphens=False, break_long_words=False).fill(
        text
    )


def _summary(sentences: list["Reviewed"]) -> str:
    counts = Counter(sentence.finding.verdict for sentence in sentences)
    passed = sum(sentence.finding.passed for sentence in sentences)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    disputed = sum(bool(sentence.disputed_by) for sentence in sentences)
    return f"{passed} of {len(sentences)} passed: {tally}." + f" {disputed} disputed." * bool(disputed)
