"""The report on a checked draft: one self-contained HTML file, and the summary line."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from sayso.documents.display_paths import shown_path
from sayso.html_page import render_page
from sayso.research.brief import Citation
from sayso.research.review.reviewer import Reviewed
from sayso.verify import Verdict

RESCUED = "Rescued: the local model was unsure, and it passed on an LLM's word."


def page(title: str, sentences: Sequence[Reviewed]) -> str:
    parts = [(part, list(within)) for part, within in groupby(sentences, lambda sentence: sentence.part)]
    runs = [(kind, list(alike)) for kind, alike in groupby(parts, lambda each: each[0].kind)]
    return render_page(
        __package__, title=title, runs=runs, summary=summary(sentences), place=place, rescued=RESCUED
    )


def summary(sentences: Sequence[Reviewed]) -> str:
    findings = [each.finding for each in sentences if each.finding.verdict is not Verdict.NOT_CHECKED]
    if not findings:
        return "Nothing was checked: no sentence of the draft states a fact."
    counts = Counter(finding.verdict for finding in findings)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    others = {
        "not checked": len(sentences) - len(findings),
        "rescued": sum(finding.rescued for finding in findings),
        "disputed": sum(bool(sentence.disputed_by) for sentence in sentences),
    }
    passed = f"{sum(finding.passed for finding in findings)} of {len(findings)} passed: {verdicts}."
    return " ".join([passed, *(f"{count} {name}." for name, count in others.items() if count)])


def place(citation: Citation) -> str:
    where = citation.place or (citation.page and f"page {citation.page}")
    line = f":{citation.lines[0]}" if citation.lines else ""
    file = citation.url or shown_path(citation.path) + line
    return f"[{citation.source}] {file}{f', {where}' if where else ''}"
