"""List what an answer cites, and verify its sentences again.

The agent's own verdicts are not read: the point is to notice when its check is off, or wrong.
"""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.runtime.checks import Draft, Revise

if TYPE_CHECKING:
    from sayso.research.brief import Brief

_MARK = re.compile(r"\[([^\[\]\n]{1,200})\](?!\()")


def brief_of(run: Run) -> "Brief | None":
    if run.output is None:  # So that an eval of a plain agent loads no research code.
        return None
    from sayso.research.brief import brief_in

    return brief_in(run.output)


def cited_sources(run: Run) -> list[str]:
    """A brief's citations or, for any other agent, the `[marks]` in its answer."""
    if brief := brief_of(run):
        return list(dict.fromkeys(citation.source for citation in brief.citations))
    marks = _MARK.findall(run.text) if run.status is RunStatus.COMPLETED else []
    return list(dict.fromkeys(source.strip() for mark in marks for source in re.split("[,;]", mark)))


def is_cited(name: str, run: Run) -> bool:
    """Whether the answer cites `name`. A brief's source may also be named by its file."""
    paths = [PurePath(citation.path) for citation in brief.citations] if (brief := brief_of(run)) else []
    parts = PurePath(name).parts
    return name in cited_sources(run) or any(path.parts[-len(parts) :] == parts for path in paths)


def unsupported(run: Run) -> Iterator[str]:
    """Yield each problem of support. Giving no answer is one, or silence would pass this check."""
    from sayso.verify import require_support

    if run.status is not RunStatus.COMPLETED:
        yield f"there is no answer to verify; the run is {run.status}"
    elif brief := brief_of(run):
        yield from _unsupported_in(brief, run)
    elif isinstance(outcome := require_support()(Draft(run.text, results=run.results)), Revise):
        yield from outcome.problems


def _unsupported_in(brief: "Brief", run: Run) -> Iterator[str]:
    from sayso.research.check.evidence import as_evidence
    from sayso.research.retrieved import Retrieved
    from sayso.verify import Verifier

    retrieved, verifier = {hit.id: hit for hit in Retrieved.of(run.results).passages}, Verifier()
    before = ""
    for sentence in brief.sentences:
        hits = [retrieved.get(citation.passage) for citation in sentence.citations]
        if not (hits and all(hits)):
            yield f'"{sentence.text}" cites no passage that this run retrieved'
            continue
        finding = verifier.verify(sentence.text, [as_evidence(hit) for hit in hits if hit], before=before)
        if not finding.passed:
            yield f'"{sentence.text}" {finding.problem}'
        before = sentence.text
